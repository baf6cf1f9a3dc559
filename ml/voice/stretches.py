"""From frames of 10 ms that hold voice to spans: pauses are closed, and long stretches split."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from ml import scipy
from ml.arrays import Floats, Ints, Mask
from ml.audio.levels import frame_length
from ml.time import Span, from_samples

# Lengths are in frames.
LONGEST = 1000
LONGEST_PAUSE = 30


def runs(mask: Mask) -> Ints:
    """(runs, 2): where each run of True starts and ends."""
    return np.flatnonzero(np.diff(mask, prepend=False, append=False)).reshape(-1, 2)


def joined(runs: Ints, pause: int = LONGEST_PAUSE) -> list[tuple[int, int]]:
    """Close the pauses within speech."""
    breaks = np.flatnonzero(runs[1:, 0] - runs[:-1, 1] > pause) + 1
    groups = pairwise([0, *breaks, len(runs)]) if len(runs) else ()
    return [(int(runs[first, 0]), int(runs[last - 1, 1])) for first, last in groups]


def as_spans(stretches: Iterable[tuple[int, int]], levels: Floats, rate: int, duration_ms: int) -> list[Span]:
    """Stretches of frames in milliseconds, the long ones split by the recording's (frames,) levels in dB."""
    pieces = (piece for start, end in stretches for piece in _split(start, end, levels))
    length = frame_length(rate)
    return [Span(*(min(from_samples(frame * length, rate), duration_ms) for frame in piece)) for piece in pieces]


def _split(start: int, end: int, levels: Floats) -> list[tuple[int, int]]:
    """Cut a long stretch at its quietest points, leaving no piece shorter than a fifth of the longest."""
    cuts, margin = [start], LONGEST // 5
    while end - cuts[-1] > LONGEST:
        first, last = cuts[-1] + margin, min(cuts[-1] + LONGEST, end - margin)
        cuts.append(first + int(scipy.ndimage.uniform_filter1d(levels[first:last], 9).argmin()))
    return list(pairwise([*cuts, end]))
