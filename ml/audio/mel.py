"""Short-time spectra of 16 kHz audio, framed as Whisper frames them."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ml import scipy
from ml.arrays import Floats

RATE = 16_000
WINDOW = 400  # 25 ms
HOP = 160  # 10 ms
HANN = np.hanning(WINDOW + 1)[:-1].astype(np.float32)


def frames(samples: Floats, hop: int = HOP, length: int = WINDOW) -> Floats:
    """(samples,) → (samples // hop, length), a view. Frame i is centred on sample i × hop."""
    padded = np.pad(samples, length // 2, "reflect")
    return sliding_window_view(padded, length)[::hop][: max(1, len(samples) // hop)]


def power_spectra(framed: Floats, size: int = WINDOW) -> Floats:
    """(frames, WINDOW) → (frames, size // 2 + 1)."""
    spectra = scipy.fft.rfft(framed * HANN, size)
    power: Floats = np.square(spectra.real) + np.square(spectra.imag)
    return power


def mel_edges(bands: int) -> Floats:
    """(bands + 2,) Hz from 0 to 8,000, evenly spaced on Slaney's scale: linear to 1 kHz, logarithmic above."""
    step = np.log(6.4) / 27
    mels = np.linspace(0, 15 + np.log(RATE / 2 / 1000) / step, bands + 2)
    edges: Floats = np.where(mels < 15, mels * 200 / 3, 1000 * np.exp(step * (mels - 15)))
    return edges


@cache
def mel_filters(bands: int, size: int = WINDOW, rate: int = RATE) -> Floats:
    """(size // 2 + 1, bands) triangles of equal area between the `mel_edges`."""
    edges, hz = mel_edges(bands), scipy.fft.rfftfreq(size, 1 / rate)
    triangles = [np.interp(hz, edges[i : i + 3], [0, 2 / (edges[i + 2] - edges[i]), 0]) for i in range(bands)]
    return np.stack(triangles, axis=1).astype(np.float32)
