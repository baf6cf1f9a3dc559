"""Voice as energy above a noise floor that follows the recording."""

from collections.abc import Callable

import numpy as np

from ml import scipy
from ml.arrays import Floats
from ml.audio.levels import band_levels, frame_length
from ml.time import Span, from_samples
from ml.voice.stretches import LONGEST_PAUSE, as_spans, joined, runs

# Lengths are in frames of 10 ms.
FLOOR_WINDOW = 1201  # a level held for longer than this is noise
SMOOTHING = 15
LOUDEST_WINDOW = 6001
SHORTEST = 4  # an event of 50 ms fills at least four frames
LONGEST_CLOSURE = 15

# Below the dither of 16-bit audio lies digital silence, left by an editor or a noise gate. It says nothing about the
# room, so there the floor is taken to lie as far below the loudest sound nearby as in a very quiet one.
DIGITAL_SILENCE_DB = -100
QUIET_ROOM_DB = 65
# How far above the floor a sound must rise to count, and stay to go on.
ONSET_DB, SUSTAIN_DB = 9, 6
# A clean recording picks up rustle that a noisy one hides, so the floor counts as no further than this below the
# loudest sound nearby. One bang must not hide the talk around it, so it is lifted only so far.
DEEPEST_FLOOR_DB = 42
MOST_LIFT_DB = 13
MASKING_DB = 35  # below a sound close by, where echo and codec noise lie

SOFT_EDGE_MS = 100  # room for a weak consonant or a breath at either end of a clip


def find_voice(levels: Floats, rate: int, duration_ms: int) -> list[Span]:
    """The segments of a recording, in order, from its (frames, bands) `band_levels`."""
    total = _total(levels)
    excess = above_floor(levels)
    unmasked = total > scipy.ndimage.maximum_filter1d(total, 2 * LONGEST_PAUSE + 1) - MASKING_DB
    sounding = (excess > SUSTAIN_DB) & unmasked
    # A click alone is too short to count, but beside a longer sound it may be the release of a "t".
    lasting = scipy.ndimage.binary_opening(sounding, np.ones(SHORTEST))
    stretches = joined(runs(sounding & scipy.ndimage.maximum_filter1d(lasting, 2 * LONGEST_CLOSURE + 1)))
    onsets = excess > ONSET_DB
    return as_spans([(start, end) for start, end in stretches if onsets[start:end].any()], total, rate, duration_ms)


def without_silent_ends(levels: Floats, rate: int, duration_ms: int) -> Span:
    """A clip from just before its first sound to just after its last, or all of it if nothing stands out."""
    total = _total(levels)
    loud = np.flatnonzero(total > total.max() - MASKING_DB)
    start, end = (from_samples(int(frame) * frame_length(rate), rate) for frame in (loud[0], loud[-1] + 1))
    return Span(max(0, start - SOFT_EDGE_MS), min(end + SOFT_EDGE_MS, duration_ms))


def _total(levels: Floats) -> Floats:
    total: Floats = 10 * np.log10(np.power(10, levels / 10).sum(axis=1))
    return total


def above_floor(levels: Floats) -> Floats:
    """(frames,) dB above the noise floor, in the band where that is most."""
    excess, total = np.zeros(len(levels), np.float32), _total(levels)
    quiet_room = np.maximum(scipy.ndimage.maximum_filter1d(total, LOUDEST_WINDOW) - QUIET_ROOM_DB, DIGITAL_SILENCE_DB)
    for band in np.ascontiguousarray(levels.T):
        # An opening (the lowest level nearby, then the highest of those) follows a step in the noise at once.
        # The second window is the wider by what the smoothing took off the step.
        whole_frames = np.append(band[:-1], band[-2:][0])  # the last is padded with zeros
        lowest = scipy.ndimage.minimum_filter1d(scipy.ndimage.uniform_filter1d(whole_frames, SMOOTHING), FLOOR_WINDOW)
        floor = scipy.ndimage.maximum_filter1d(lowest, FLOOR_WINDOW + 2 * SMOOTHING)
        floor = np.where(floor < DIGITAL_SILENCE_DB, quiet_room, floor)
        # A median smooths without moving edges.
        excess = np.maximum(excess, scipy.ndimage.median_filter(band, 5) - floor)
    excess -= (scipy.ndimage.maximum_filter1d(excess, LOUDEST_WINDOW) - DEEPEST_FLOOR_DB).clip(0, MOST_LIFT_DB)
    return excess


class Energy:
    version = "energy1"

    def listener(self, rate: int) -> Levels:
        return Levels(rate, find_voice)


class Levels:
    """A `Listener` that keeps the band levels, and hands them to `find` with the rate and the duration."""

    def __init__(self, rate: int, find: Callable[[Floats, int, int], list[Span]]) -> None:
        self._rate, self._find = rate, find
        self._levels: list[Floats] = []

    def hear(self, block: Floats) -> None:
        self._levels.append(band_levels(block, self._rate))

    def spans(self, duration_ms: int) -> list[Span]:
        return self._find(np.vstack(self._levels), self._rate, duration_ms)
