"""What people's ratings and traces say of the segments. A `VOTE` with no length is a point of a trace."""

import numpy as np

from ml.arrays import Floats, Ints, Mask, Records
from ml.learning.coverage import MARK, covered

#: Points that are further apart belong to different strokes. The timeline saves at least one a second.
GAP_MS = 1000


class Strokes:
    """The unbroken runs of people's traces. A lone point is none."""

    def __init__(self, points: Records) -> None:
        owner = ("author", "channel", "recording")
        points = points[np.lexsort([points[field] for field in ("start", *owner)])]
        gaps = np.diff(points["start"], prepend=0)
        is_first: Mask = (gaps > GAP_MS) | np.any([np.diff(points[field], prepend=-1) for field in owner], axis=0)
        firsts, lasts = np.flatnonzero(is_first), np.flatnonzero(np.roll(is_first, -1))
        has_length = points["start"][lasts] > points["start"][firsts]
        #: (strokes,) of `MARK`.
        self.marks: Records = as_plain(points[firsts[has_length]])
        self.marks["end"] = points["start"][lasts[has_length]]
        # The strokes lie end to end on one clock, so that one running area serves them all.
        gaps[is_first] = 1
        self._clock: Ints = np.cumsum(gaps)
        self._areas = np.cumsum(gaps * (points["rating"] + np.roll(points["rating"], 1)) / 2)
        self._shifts = self._clock[firsts[has_length]] - self.marks["start"]

    def means(self, segments: Records) -> tuple[Ints, Floats]:
        """For each stroke that covers most of a segment: the segment's row, and the stroke's mean there."""
        rows, which = covered(segments, self.marks)
        if not len(rows):
            return rows, np.zeros(0)
        starts = np.maximum(segments["start"][rows], self.marks["start"][which])
        ends = np.minimum(segments["end"][rows], self.marks["end"][which])
        before, after = (np.interp(ms + self._shifts[which], self._clock, self._areas) for ms in (starts, ends))
        # A flat trace must give equal ratings, whatever the running area has rounded off.
        return rows, ((after - before) / (ends - starts)).astype(np.float32).astype(float)


def as_plain(rated: Records) -> Records:
    """`VOTE` → `MARK`."""
    return rated[list(MARK.names or ())].astype(MARK)


def segment_ratings(segments: Records, rated: Records, strokes: Strokes, voiceless: Records) -> Floats:
    """(segments,) the mean of the ratings and strokes that cover most of each, or NaN. `rated` has no points."""
    whole = rated[~rated["piece"]]
    (rows, which), (traced, means) = covered(segments, whole), strokes.means(segments)
    ratings = _means(np.append(rows, traced), np.append(whole["rating"][which], means), len(segments))
    ratings[covered(segments, voiceless)[0]] = np.nan
    return ratings


def loose_ratings(loose: Records, rated: Records) -> Floats:
    """(loose,) the mean rating of each of a `Coverage`'s loose marks, which several people may have made."""
    marks, index = np.unique(np.concatenate([loose, as_plain(rated)]), return_inverse=True)
    means: Floats = _means(index[len(loose) :], rated["rating"], len(marks))[index[: len(loose)]]
    return means


def _means(groups: Ints, values: Floats, size: int) -> Floats:
    counts = np.bincount(groups, minlength=size)
    means: Floats = np.where(counts, np.bincount(groups, values, size) / np.maximum(counts, 1), np.nan)
    return means
