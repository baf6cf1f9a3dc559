"""How people's intervals on one tier fall on the machine's segments: what trains, and what is left to ask."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ml.arrays import Ints, Mask, Records
from ml.time import Span

#: An interval or point that a person marked. `label` and `channel` are 0 where there is none. A `piece` was split off
#: a segment on purpose, so it never stands for the whole, however much of it it covers.
MARK = np.dtype(
    [("recording", "i8"), ("start", "i4"), ("end", "i4"), ("label", "i8"), ("channel", "i2"), ("piece", "?")]
)
#: Less than this is the slack between a person's edge and the machine's, not a sound of its own.
SHORTEST_REST_MS = 100


def marks(rows: Iterable[tuple[int, ...]]) -> Records:
    """Fields left off the end of a row are 0."""
    size = len(MARK.descr)
    return np.fromiter((row if len(row) == size else (*row, 0, 0, 0)[:size] for row in rows), MARK)


@dataclass(frozen=True)
class Coverage:
    #: (segments,) the label that each trains as, or 0.
    labels: Ints
    #: Marks that train by a vector of their own, because they cover no segment.
    loose: Records
    #: (segments,) whether all or part of each is still in the pool, to be asked about and given a suggestion.
    open: Mask
    #: What is left of the open segments that a mark cuts, by row.
    rests: dict[int, list[Span]]

    def pieces(self, segments: Records, row: int) -> list[Span]:
        """The parts of an open segment that nobody has marked."""
        return self.rests.get(row) or [_span(segments[row])]

    def open_pieces(self, segments: Records) -> tuple[Ints, Ints]:
        """All the `pieces` of all open segments, in order: the row of each, and (pieces, 2) its start and end."""
        counts = self.open.astype(int)
        counts[list(self.rests)] = [len(spans) for spans in self.rests.values()]
        rows = np.repeat(np.arange(len(segments)), counts)
        spans = np.column_stack([segments["start"][rows], segments["end"][rows]])
        if cut := [span for row in sorted(self.rests) for span in self.rests[row]]:
            spans[np.isin(rows, list(self.rests))] = cut
        return rows, spans


def cover(segments: Records, annotations: Records, complete: Records, background: int, voiceless: Records) -> Coverage:
    """Apply a tier's marks to `segments`, which have a recording, start, end and channel.

    `complete` are the stretches in which unmarked voice trains as `background`, unless that is 0. `voiceless` are
    those that a person said hold no voice.
    """
    everything = np.concatenate([annotations, voiceless, complete])
    rows, which, mostly = _overlaps(segments, everything)
    mostly &= ~everything["piece"][which]
    is_annotation, is_complete = which < len(annotations), which >= len(annotations) + len(voiceless)

    covering = mostly & is_annotation
    labels = _majority(len(segments), rows[covering], annotations["label"][which[covering]])
    loose = np.delete(annotations, which[covering])
    found = [loose[loose["end"] > loose["start"]]]

    def flag(chosen: Mask) -> Mask:
        return np.bincount(rows[chosen], minlength=len(segments)) > 0

    def unmarked(wanted: Mask, by: Mask) -> dict[int, list[Span]]:
        return _rests(segments, rows[wanted[rows] & by], everything[which[wanted[rows] & by]])

    if background:
        taught = flag(mostly & is_complete) & ~flag(mostly & ~is_complete)
        cut = flag(~is_complete)
        labels[taught & ~cut] = background
        # A sentence with a laugh marked inside it teaches the background by its rest alone. A point has no extent,
        # so nothing around it is known to be background.
        pointed = flag((everything["start"] == everything["end"])[which])
        rests = unmarked(taught & ~pointed, by=~is_complete)
        found.append(
            marks(
                (segments["recording"][row], *span, background, segments["channel"][row])
                for row in rests
                for span in rests[row]
            )
        )

    is_open = ~flag(mostly)
    rests = unmarked(is_open, by=(everything["start"] < everything["end"])[which])
    is_open[[row for row, spans in rests.items() if not spans]] = False
    return Coverage(labels, np.unique(np.concatenate(found)), is_open, rests)


def touched(segments: Records, by: Records) -> Mask:
    """(segments,) whether any of the marks overlaps each."""
    return np.bincount(pairs(segments, by)[0], minlength=len(segments)) > 0


def covered(segments: Records, by: Records) -> tuple[Ints, Ints]:
    """Each pair of a segment and a mark that covers more than half of it, as their rows."""
    rows, which, mostly = _overlaps(segments, by)
    return rows[mostly], which[mostly]


def pairs(these: Records, those: Records) -> tuple[Ints, Ints]:
    """Each pair that meets, as a row of `these` and a row of `those`. Both may overlap among themselves.

    Intervals on two different channels do not meet. Channel 0 is all of them, as is having no such field.
    """

    def timeline(spans: Records, edge: str) -> Ints:  # all recordings end to end
        times: Ints = (spans["recording"] << 32) + spans[edge]
        return times

    if not len(those):
        return np.zeros(0, np.int64), np.zeros(0, np.int64)
    starts, ends, order = timeline(these, "start"), timeline(these, "end"), None
    if (starts[1:] < starts[:-1]).any():
        order = np.argsort(starts, kind="stable")
        starts, ends = starts[order], ends[order]
    other_starts = timeline(those, "start")
    firsts = np.searchsorted(np.maximum.accumulate(ends), other_starts, "right")
    counts = (np.searchsorted(starts, timeline(those, "end"), "left") - firsts).clip(0)
    which = np.repeat(np.arange(len(those)), counts)
    at = np.arange(len(which)) + np.repeat(firsts - (np.cumsum(counts) - counts), counts)
    meets = ends[at] > other_starts[which]
    rows, which = at[meets] if order is None else order[at[meets]], which[meets]
    if all("channel" in (spans.dtype.names or ()) and spans["channel"].any() for spans in (those, these)):
        own, other = these["channel"][rows], those["channel"][which]
        shared = (own == other) | (own == 0) | (other == 0)
        return rows[shared], which[shared]
    return rows, which


def shared_ms(these: Records, those: Records) -> Ints:
    """How long each of `these` overlaps the same row of `those`."""
    shared: Ints = np.minimum(these["end"], those["end"]) - np.maximum(these["start"], those["start"])
    return shared


def _overlaps(segments: Records, others: Records) -> tuple[Ints, Ints, Mask]:
    """For each pair that meets: the segment's row, the mark's, and whether it covers more than half the segment."""
    rows, which = pairs(segments, others)
    met = segments[["start", "end"]][rows]
    return rows, which, 2 * shared_ms(met, others[which]) > met["end"] - met["start"]


def _majority(size: int, rows: Ints, labels: Ints) -> Ints:
    """(size,) the label that most votes give each row, or 0 where there are none or they tie."""
    names, index = np.unique(labels, return_inverse=True)
    ballots, votes = np.unique(rows * len(names) + index, return_counts=True)
    rows, labels = ballots // max(1, len(names)), names[ballots % max(1, len(names))]
    most = np.zeros(size, np.int64)
    np.maximum.at(most, rows, votes)
    leads = votes == most[rows]
    winners = np.zeros(size, np.int64)
    winners[rows[leads]] = labels[leads]
    winners[np.bincount(rows[leads], minlength=size) > 1] = 0
    return winners


def _rests(segments: Records, rows: Ints, cuts: Records) -> dict[int, list[Span]]:
    by_row = defaultdict(list)
    for row, cut in zip(rows.tolist(), cuts[["start", "end"]].tolist(), strict=True):
        by_row[row].append(Span(*cut))
    return {
        row: [piece for piece in _span(segments[row]).without(spans) if piece.length >= SHORTEST_REST_MS]
        for row, spans in by_row.items()
    }


def _span(segment: np.void) -> Span:
    return Span(int(segment["start"]), int(segment["end"]))
