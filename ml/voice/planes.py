"""The network's input: each band against the loudest sound nearby, and against its own noise floor.

Neither changes with the recording's gain.
"""

import numpy as np

from ml import scipy
from ml.arrays import Floats
from ml.voice.spectra import BANDS, SILENT

# Lengths are in steps of 20 ms.
NEARBY = 750  # on either side
SMOOTHING = 5
BLOCK = 8
FLOOR_BLOCKS = 25
DEEPEST_DB = 75
#: Natural logarithms of power are scaled by this, to lie within a few units of 0.
SCALE = np.float32(0.2)


def loudest_nearby(levels: Floats) -> Floats:
    """(…, steps) dB → the same shape: the highest power within 15 s that is held for 100 ms."""
    powers = np.power(10, levels / 10, dtype=np.float64)
    held = scipy.ndimage.correlate1d(powers, np.full(SMOOTHING, 1 / SMOOTHING))
    loudest: Floats = scipy.ndimage.maximum_filter1d(held, 2 * NEARBY + 1).astype(np.float32)
    return loudest


def planes(powers: Floats, loudest: Floats) -> Floats:
    """(steps, BANDS) and (steps,) → (2, steps rounded up to whole blocks, BANDS)."""
    steps = len(powers)
    both = np.empty((2, steps + -steps % BLOCK, BANDS), np.float32)
    shares, floor = both
    np.multiply(powers, 1 / (loudest[:, None] + SILENT), out=shares[:steps])
    shares[steps:] = shares[steps - 1]
    shares += np.float32(10 ** (-DEEPEST_DB / 10))
    np.log(shares, out=shares)
    shares *= SCALE
    blocks = shares.reshape(-1, BLOCK, BANDS)
    lowest = scipy.ndimage.minimum_filter1d(np.full(BLOCK, 1 / BLOCK, np.float32) @ blocks, FLOOR_BLOCKS, axis=0)
    np.subtract(blocks, lowest[:, None], out=floor.reshape(blocks.shape))
    shares += 2
    return both
