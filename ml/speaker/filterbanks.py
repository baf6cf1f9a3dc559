"""Kaldi's log filterbanks, which most published speaker models were trained on."""

from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ml import scipy
from ml.arrays import Floats
from ml.audio.mel import HOP, RATE, WINDOW

FFT_SIZE, LOWEST_HZ, EMPHASIS = 512, 20, 0.97
POVEY = (np.hanning(WINDOW) ** 0.85).astype(np.float32)


def filterbanks(samples: Floats, bands: int) -> Floats:
    """(samples,) at 16 kHz, at least `WINDOW` → (frames, bands), each band less its mean. There is no dither."""
    framed = sliding_window_view(samples * np.float32(1 << 15), WINDOW)[::HOP]
    framed = framed - framed.mean(axis=1, keepdims=True)
    framed -= np.float32(EMPHASIS) * np.hstack([framed[:, :1], framed[:, :-1]])
    powers = np.square(np.abs(scipy.fft.rfft(framed * POVEY, FFT_SIZE))) @ _triangles(bands)
    logs: Floats = np.log(np.maximum(powers, np.finfo(np.float32).eps))
    logs -= logs.mean(axis=0)
    return logs


@cache
def _triangles(bands: int) -> Floats:
    mels = np.log1p(scipy.fft.rfftfreq(FFT_SIZE, 1 / RATE) / 700)
    edges = np.linspace(np.log1p(LOWEST_HZ / 700), mels[-1], bands + 2)
    return np.stack([np.interp(mels, edges[i : i + 3], [0, 1, 0]) for i in range(bands)], axis=1).astype(np.float32)
