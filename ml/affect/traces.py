"""A smooth line through the ratings of a recording's segments."""

import numpy as np

from ml import scipy
from ml.arrays import Floats, Ints

#: The thesis found a Savitzky-Golay filter best, and no gain from a window of more than 25 s.
WINDOW_MS, ORDER = 25_000, 2
#: The timeline joins points that are no further apart than this.
STEP_MS = 1000
#: A longer pause breaks the line.
LONGEST_PAUSE_MS = 10_000


def trace(starts: Ints, ends: Ints, ratings: Floats) -> tuple[Ints, Floats]:
    """(segments,) times in ms and ratings → (points,) times and smoothed ratings, within the range of the given."""
    if not len(starts):
        return starts, ratings
    order = np.argsort(starts, kind="stable")
    starts, ends, ratings = starts[order], ends[order], ratings[order]
    times, values = [], []
    breaks = np.flatnonzero(starts[1:] - np.maximum.accumulate(ends)[:-1] > LONGEST_PAUSE_MS) + 1
    for run in np.split(np.arange(len(starts)), breaks):
        first, last = int(starts[run[0]]), int(ends[run].max())
        grid = np.linspace(first, last, -(-(last - first) // STEP_MS) + 1).round().astype(np.int64)
        # A rating holds through its segment, and goes straight to the next across a pause.
        edges = np.maximum.accumulate(np.column_stack([starts[run], ends[run] - 1]).ravel())
        line = np.interp(grid, edges, ratings[run].repeat(2))
        window = min(WINDOW_MS // STEP_MS, (len(line) - 1) // 2 * 2 + 1)
        times.append(grid)
        values.append(scipy.signal.savgol_filter(line, window, ORDER) if window > ORDER else line)
    return np.concatenate(times), np.concatenate(values).clip(ratings.min(), ratings.max())
