"""Spectrograms as pictures: time across, 0 to 8 kHz upwards."""

import io
import zlib

import numpy as np
from PIL import Image

from ml import scipy
from ml.arrays import Floats
from ml.audio import mel

COLUMNS = 1000
FFT_SIZE = 512
ROWS = FFT_SIZE // 2
RANGE_DB = 65
LIFTED_FROM_HZ = 700
QUIETEST_PEAK_DB = -50  # so that silence is drawn dark, not stretched into noise
# From quiet to loud. Lightness rises all the way, so it reads without colour too.
_STOPS = np.array([(13, 15, 28), (38, 30, 84), (110, 42, 122), (190, 66, 108), (246, 136, 82), (253, 240, 178)])
_PALETTE = np.column_stack([np.interp(np.linspace(0, 5, 256), range(6), channel) for channel in _STOPS.T])


def spectrogram(samples: Floats, columns: int = COLUMNS) -> Floats:
    """(samples,) at 16 kHz → (ROWS, about `columns`) from 0 to 1, highest frequency first. Its loudest point is 1."""
    # Speech falls off by about 6 dB an octave. Differencing lifts that, as Praat does.
    framed = mel.frames(np.diff(samples, prepend=samples[:1]), hop=max(16, len(samples) // columns))
    decibels = 10 * np.log10(mel.power_spectra(framed, FFT_SIZE)[:, :0:-1].T + 1e-14)
    shades: Floats = (1 + (decibels - max(decibels.max(), QUIETEST_PEAK_DB)) / RANGE_DB).clip(0, 1)
    return shades


def on_fixed_scale(framed: Floats, rate: int, loud: float) -> Floats:
    """(columns, channels, samples) → (ROWS, columns) from 0 to 1, from `highest_hz` down.

    Shades depend on `loud`, the height of the recording's loud peaks, and not on the other columns.
    """
    size = round(ROWS * rate / highest_hz(rate))
    window = np.hanning(framed.shape[-1] + 2)[1:-1].astype(np.float32)
    spectra = scipy.fft.rfft(framed * (window * 2 / window.sum()), size)[..., ROWS:0:-1]
    # Powers are added, not samples, so that channels in opposite phase do not cancel.
    power = (np.square(spectra.real) + np.square(spectra.imag)).sum(axis=1).T
    lift = np.square(np.arange(ROWS, 0, -1) * rate / size / LIFTED_FROM_HZ, dtype=np.float32)[:, None] + 1
    # A voice spreads its power over many harmonics, so even the strongest lies well below the waveform's peak.
    shades: Floats = (1 + 10 * np.log10(power * lift / (loud / 2) ** 2 + 1e-14) / RANGE_DB).clip(0, 1)
    return shades


def highest_hz(rate: int) -> float:
    return min(rate, mel.RATE) / 2


def as_png(shades: Floats) -> bytes:
    image = Image.fromarray(np.ascontiguousarray(shades * 255, np.uint8))
    image.putpalette(_PALETTE.astype(np.uint8).tobytes())
    buffer = io.BytesIO()
    image.save(buffer, "PNG", compress_type=zlib.Z_RLE)  # noise has no repeats to search for
    return buffer.getvalue()
