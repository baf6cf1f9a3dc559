"""Where a stretch of voice changes from one speaker to another, or between speech and an event."""

import numpy as np
from scipy import fft

from ml.arrays import Floats
from ml.audio import mel

#: Change it with any change to the cuts that come out.
VERSION = "split1"

SHORTEST = 80  # frames of 10 ms
PENALTY = 2.5


def cuts(samples: Floats) -> list[int]:
    """The ms at which to cut (samples,) at 16 kHz, ascending, by the Bayesian information criterion."""
    if len(samples) < 2 * SHORTEST * mel.HOP:
        return []
    bands = mel.power_spectra(mel.frames(samples)) @ mel.mel_filters(26)
    return [10 * frame for frame in _bic(fft.dct(np.log(bands + 1e-10), norm="ortho")[:, 1:13].astype(float))]


def _bic(cepstra: Floats) -> list[int]:
    n, size = cepstra.shape
    if not (places := range(SHORTEST, n - SHORTEST, 10)):
        return []

    def cost(part: Floats) -> float:
        return float(len(part) / 2 * np.linalg.slogdet(np.cov(part.T, bias=True) + 1e-3 * np.eye(size))[1])

    least, at = min((cost(cepstra[:at]) + cost(cepstra[at:]), at) for at in places)
    if cost(cepstra) - least < PENALTY * size * (size + 3) / 4 * np.log(n):
        return []
    return [*_bic(cepstra[:at]), at, *(at + later for later in _bic(cepstra[at:]))]
