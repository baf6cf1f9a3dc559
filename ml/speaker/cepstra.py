"""The frames that the GMM and the i-vectors are made of: 18 MFCCs and their deltas, normalised over a short time."""

import numpy as np

from ml import scipy
from ml.arrays import Floats
from ml.audio import mel
from ml.features.extractor import at_fixed_level

COEFFICIENTS, BANDS = 18, 40
DIMS = 2 * COEFFICIENTS
#: Schulze's window of 2.56 s.
WINDOW_FRAMES = 256
#: Frames this far below the loud ones are pauses.
QUIET_DB = 30


def cepstra(samples: Floats) -> Floats:
    """(samples,) at 16 kHz → (frames, DIMS) of the frames that are not pauses. There is at least one."""
    bands = mel.power_spectra(mel.frames(at_fixed_level(samples))) @ mel.mel_filters(BANDS) + np.float32(1e-9)
    statics = scipy.fft.dct(np.log(bands), norm="ortho")[:, :COEFFICIENTS]
    deltas = scipy.ndimage.correlate1d(statics, np.arange(-2, 3) / 10, axis=0, mode="nearest")
    levels = 10 * np.log10(bands.sum(axis=1))
    frames: Floats = np.hstack([statics, deltas])[levels >= np.percentile(levels, 95) - QUIET_DB]
    return frames


def normalised(frames: Floats) -> Floats:
    """Short-term CMVN: each window of about 256 frames gets a mean of 0 and a deviation of 1."""
    windows = np.array_split(frames, max(1, round(len(frames) / WINDOW_FRAMES)))
    return np.vstack([(window - window.mean(axis=0)) / (window.std(axis=0) + 1e-3) for window in windows])
