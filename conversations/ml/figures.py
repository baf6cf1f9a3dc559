"""Each speaker's part in a conversation. docs/conversations.md defines the figures."""

from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import mean, median
from typing import NamedTuple

from conversations.ml.turns import Conversation, total_ms
from ml.time import Span


class Lengths(NamedTuple):
    """Of some lengths in milliseconds. With none there is no mean, median or longest."""

    n: int
    total_ms: int
    mean_ms: int | None
    median_ms: int | None
    longest_ms: int | None

    @classmethod
    def of(cls, lengths: Iterable[int]) -> Lengths:
        if not (every := list(lengths)):
            return cls(0, 0, None, None, None)
        return cls(len(every), sum(every), round(mean(every)), round(median(every)), max(every))

    @classmethod
    def of_spans(cls, spans: Iterable[Span]) -> Lengths:
        return cls.of(span.length for span in spans)


@dataclass(frozen=True)
class Part:
    speaker: str
    talk_ms: int
    #: Of all speakers' talk, so a conversation's shares add up to 1.
    talk_share: float
    turns: Lengths
    #: Silences with this speaker on both sides.
    pauses: Lengths
    #: Where this speaker and another talk at once.
    overlaps: Lengths
    #: Turns that start while someone else is talking.
    turns_begun_over: int
    #: The offsets of the transfers to this speaker.
    transfers: Lengths


def parts(conversation: Conversation) -> list[Part]:
    """In the order in which they first speak."""
    turns, offsets = defaultdict(list), defaultdict(list)
    for span, speaker in conversation.turns:
        turns[speaker].append(span)
    for speaker, offset_ms in conversation.transfers:
        offsets[speaker].append(offset_ms)
    everyone = _Edges([span for own in conversation.talk.values() for span in own])
    all_talk_ms, pauses = sum(map(total_ms, conversation.talk.values())), dict(conversation.pauses)

    def part(speaker: str, talk: list[Span]) -> Part:
        own = _Edges(talk)
        silences = map(Span, own.ends, own.starts[1:], strict=False)
        return Part(
            speaker,
            total_ms(talk),
            total_ms(talk) / all_talk_ms,
            Lengths.of_spans(turns[speaker]),
            Lengths.of_spans(span for span in silences if pauses.get(span.start) == span.end),
            Lengths.of(shared for span in talk for shared in _shared(span, conversation.overlaps)),
            sum(everyone.around(turn.start) > own.around(turn.start) for turn in turns[speaker]),
            Lengths.of(offsets[speaker]),
        )

    return [part(*each) for each in conversation.talk.items()]


class _Edges:
    def __init__(self, spans: Sequence[Span]) -> None:
        self.starts, self.ends = map(sorted, zip(*spans, strict=True))

    def around(self, ms: int) -> int:
        """How many of the spans start before this moment and end after it."""
        return bisect_left(self.starts, ms) - bisect_right(self.ends, ms)


def _shared(span: Span, apart: Sequence[Span]) -> list[int]:
    """How long `span` overlaps each that it meets of some spans, which are in order and apart."""
    first = bisect_right(apart, span.start, key=lambda other: other.end)
    last = bisect_left(apart, span.end, key=lambda other: other.start)
    return [span.overlap(other) for other in apart[first:last]]
