"""A whole project's conversations at once. It finds what `turns` does, but on arrays, for a million intervals."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from conversations.ml.said import STRETCH, on_one_clock
from conversations.ml.turns import Conversation, Talk
from ml.arrays import Ints, Records
from ml.time import Span


class Total(NamedTuple):
    """One speaker's, over all conversations."""

    speaker: str
    conversations: int
    turns: int
    talk_ms: int
    talk_share: float


@dataclass(frozen=True)
class Survey:
    #: Of `SAID`, in order of recording, and then as a `Conversation` has them.
    said: Records
    #: (conversations + 1,) the row at which each begins, and the end.
    firsts: Ints
    #: (conversations,) of `STRETCH`.
    spans: Records
    names: Mapping[int, str]

    @classmethod
    def of(cls, said: Records, names: Mapping[int, str], gap_ms: int) -> Survey:
        """`said` is the speaker tier, with no points, and `names` are those of its labels."""
        labels = np.array(sorted(names), int)
        said = said[np.isin(said["label"], labels)]
        by_name = np.argsort(sorted(range(len(labels)), key=lambda at: names[int(labels[at])]))
        starts, ends = on_one_clock(said, "start"), on_one_clock(said, "end")
        order = np.lexsort([by_name[labels.searchsorted(said["label"])], ends, starts])
        said, reached = said[order], np.maximum.accumulate(ends[order])
        firsts = np.flatnonzero(starts[order] - np.append(-gap_ms, reached[:-1]) >= gap_ms)
        spans = said[["recording", "start", "end"]][firsts].astype(STRETCH)
        spans["end"] = np.maximum.reduceat(said["end"], firsts)
        return cls(said, np.append(firsts, len(said)), spans, names)

    def __len__(self) -> int:
        return len(self.spans)

    def said_in(self, at: int) -> Records:
        return self.said[self.firsts[at] : self.firsts[at + 1]]

    @cached_property
    def totals(self) -> list[Total]:
        """Whoever talks most comes first."""
        labels, speaker = np.unique(self.said["label"], return_inverse=True)
        conversation = np.repeat(np.arange(len(self)), np.diff(self.firsts))
        is_turn = (np.diff(speaker, prepend=-1) != 0) | (np.diff(conversation, prepend=-1) != 0)
        turns = np.bincount(speaker[is_turn])

        # Speaker by speaker, with a stretch of the clock for each of their conversations.
        order = np.argsort(speaker, kind="stable")
        speaker, conversation = speaker[order], conversation[order]
        is_first = (np.diff(speaker, prepend=-1) != 0) | (np.diff(conversation, prepend=-1) != 0)
        starts, ends = ((np.cumsum(is_first) << 32) + self.said[edge][order] for edge in ("start", "end"))
        reached = np.append(0, np.maximum.accumulate(ends))[:-1]
        talk = np.bincount(speaker, (ends - np.maximum(starts, reached)).clip(0)).astype(int)

        columns = (np.bincount(speaker[is_first]), turns, talk, talk / talk.sum())
        names = [self.names[label] for label in labels.tolist()]
        totals = map(Total, names, *(each.tolist() for each in columns), strict=True)
        return sorted(totals, key=lambda total: (-total.talk_ms, total.speaker))


def as_conversation(said: Records, names: Mapping[int, str]) -> Conversation:
    rows = said[["start", "end", "label"]].tolist()
    return Conversation(sorted(Talk(Span(start, end), names[label]) for start, end, label in rows))
