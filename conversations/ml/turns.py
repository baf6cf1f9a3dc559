"""Conversations, and how their speakers take turns."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby, pairwise
from operator import attrgetter
from typing import NamedTuple

from ml.time import Span, union

#: This long with nobody speaking ends a conversation, unless the user says otherwise.
GAP_MS = 60_000


class Talk(NamedTuple):
    """A stretch in which one person speaks."""

    span: Span
    speaker: str


class Transfer(NamedTuple):
    """The floor passes to `speaker`, after a gap of `offset_ms`, or with an overlap if that is negative."""

    speaker: str
    offset_ms: int


@dataclass(frozen=True)
class Conversation:
    #: At least one, in order of start, then of end, then of speaker. None is a point.
    intervals: list[Talk]

    @cached_property
    def span(self) -> Span:
        return Span(self._speech[0].start, self._speech[-1].end)

    @cached_property
    def turns(self) -> list[Talk]:
        """Each run of one speaker's intervals, from its first start to its latest end."""
        runs = (list(run) for _, run in groupby(self.intervals, attrgetter("speaker")))
        return [Talk(Span(run[0].span.start, max(talk.span.end for talk in run)), run[0].speaker) for run in runs]

    @cached_property
    def talk(self) -> dict[str, list[Span]]:
        """The union of each speaker's intervals, in the order in which they first speak."""
        spans = defaultdict(list)
        for span, speaker in self.intervals:
            spans[speaker].append(span)
        return {speaker: union(own) for speaker, own in spans.items()}

    @cached_property
    def pauses(self) -> list[Span]:
        """Where nobody speaks."""
        return [Span(before.end, after.start) for before, after in pairwise(self._speech)]

    @cached_property
    def overlaps(self) -> list[Span]:
        """Where two or more people speak at once."""
        shared, reached = [], 0
        for span in sorted(span for own in self.talk.values() for span in own):
            if span.start < reached:
                shared.append(Span(span.start, min(span.end, reached)))
            reached = max(reached, span.end)
        return union(shared)

    @cached_property
    def transfers(self) -> list[Transfer]:
        """A turn takes the floor if it outlasts all before it. So an "mhm" within another's turn takes nothing."""
        transfers, floor = [], self.turns[0]
        for turn in self.turns:
            if turn.span.end > floor.span.end:
                if turn.speaker != floor.speaker:
                    transfers.append(Transfer(turn.speaker, turn.span.start - floor.span.end))
                floor = turn
        return transfers

    @cached_property
    def _speech(self) -> list[Span]:
        return union(talk.span for talk in self.intervals)


def conversations(intervals: Iterable[Talk], gap_ms: int = GAP_MS) -> Iterator[Conversation]:
    """One recording's, in order. Points have no extent, and so are no talk."""
    current: list[Talk] = []
    reached = 0
    for talk in sorted(talk for talk in intervals if talk.span.length):
        if current and talk.span.start - reached >= gap_ms:
            yield Conversation(current)
            current = []
        current.append(talk)
        reached = max(reached, talk.span.end)
    if current:
        yield Conversation(current)


def total_ms(spans: Iterable[Span]) -> int:
    return sum(span.length for span in spans)
