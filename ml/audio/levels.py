"""A summary of the signal every 10 ms: peaks to draw, and levels to find voice by."""

from functools import cache

import numpy as np

from ml import scipy
from ml.arrays import Floats, Ints

#: Hum and rumble lie below the first edge. Each band has its own noise floor, so hiss does not hide a murmur.
BAND_EDGES_HZ = (200, 1000, 2500, 6000)
SILENT_DB = -120.0
FULL_SCALE = 32767


def frame_length(rate: int) -> int:
    """Samples in a frame. At 22,050 Hz that is not quite 10 ms, so turn frames into time through samples."""
    return round(rate / 100)


def frame_peaks(block: Floats, rate: int) -> Ints:
    """(samples, channels) → (frames, channels, 2) int16: each frame's lowest and highest sample."""
    starts = np.arange(0, len(block), frame_length(rate))
    channels = np.ascontiguousarray(block.T)
    peaks = np.stack([extreme.reduceat(channels, starts, axis=1).T for extreme in (np.minimum, np.maximum)], axis=-1)
    return np.array(peaks.clip(-1, 1) * FULL_SCALE, np.int16)


def band_levels(block: Floats, rate: int) -> Floats:
    """(samples, channels) → (frames, bands) in dB of full scale. The last frame is padded with zeros."""
    length = frame_length(rate)
    if short := -len(block) % length:
        block = np.pad(block, ((0, short), (0, 0)))
    window, bands = _analysis(rate)
    spectra = scipy.fft.rfft(block.T.reshape(block.shape[1], -1, length) * window)
    # Powers are added, not samples, so that channels in opposite phase do not cancel.
    power = (np.square(spectra.view(np.float32)) @ bands).sum(axis=0)
    levels: Floats = 10 * np.log10(power + np.float32(10 ** (SILENT_DB / 10)))
    return levels


@cache
def _analysis(rate: int) -> tuple[Floats, Floats]:
    """The window, and the (2 × bins, bands) weights that add squared real and imaginary parts into powers."""
    length = frame_length(rate)
    window = np.hanning(length + 1)[:-1]
    band = np.digitize(scipy.fft.rfftfreq(length, 1 / rate) + 5, BAND_EDGES_HZ).repeat(2)
    weights = (band[:, None] == np.arange(1, len(BAND_EDGES_HZ))) * 2 / (length * np.square(window).sum())
    return window.astype(np.float32), weights.astype(np.float32)
