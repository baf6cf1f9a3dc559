"""What the shipped speaker network hears: log-mel bands, less the broad colour that a room or a microphone gives."""

from functools import cache

import numpy as np

from ml import scipy
from ml.arrays import Floats
from ml.audio import mel

BANDS, FFT_SIZE = 64, 512
#: This many of the slowest ripples of the mean spectrum are taken out. The finer ones are mostly the voice's.
BROAD = 5
#: Anything this far below the mean power is silence.
FLOOR = 1e-4


def band_powers(samples: Floats) -> Floats:
    """(samples,) at 16 kHz → (frames, BANDS)."""
    return mel.power_spectra(mel.frames(samples), FFT_SIZE) @ mel.mel_filters(BANDS, FFT_SIZE)


def uncoloured(powers: Floats) -> Floats:
    """(…, frames, BANDS) powers → logarithms that depend little on the gain and the broad shape of the spectrum."""
    spectrum = powers.mean(axis=-2, keepdims=True)
    colour = np.log(spectrum + FLOOR * spectrum.mean(axis=-1, keepdims=True) + np.float32(1e-20)) @ _smoothing()
    logs: Floats = np.log(powers * np.exp(-colour) + np.float32(10 * FLOOR))
    return logs


@cache
def _smoothing() -> Floats:
    ripples = scipy.fft.dct(np.eye(BANDS, dtype=np.float32), norm="ortho")[:, :BROAD]
    projection: Floats = ripples @ ripples.T
    return projection
