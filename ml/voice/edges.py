"""Telling an edge that a person corrected from one that they drew for another reason."""

import numpy as np

from ml.arrays import Records
from ml.time import Span

#: A smaller move is a slip of the hand. After a larger one, the label is about a part of the segment, or several.
LEAST_MOVE_MS, MOST_MOVE_MS = 20, 400


def corrected_from(span: Span, channel: int, segments: Records) -> Span | None:
    """The edges of the segment that became `span`, if there is one and either edge was corrected."""
    own = segments[np.isin(segments["channel"], (0, channel))]
    moves = np.abs([own["start"] - span.start, own["end"] - span.end]).max(axis=0)
    if not len(own) or moves.min() > MOST_MOVE_MS:
        return None
    found = Span(*own[["start", "end"]][moves.argmin()].tolist())

    def edge(before: int, after: int, neighbours: str) -> int:
        # Where two segments meet there is voice on both sides, wherever the edge goes.
        return after if abs(after - before) < LEAST_MOVE_MS or before in own[neighbours] else before

    was = Span(edge(found.start, span.start, "end"), edge(found.end, span.end, "start"))
    return was if was != span and 2 * span.overlap(found) > found.length else None
