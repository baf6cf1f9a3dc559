"""The 910 values of Thiam et al. (2016): 14 functionals of 65 descriptors, every 10 ms over 25 ms."""

from functools import cache

import numpy as np

from ml import scipy
from ml.arrays import Floats
from ml.audio import mel
from ml.audio.pitch import CHUNK, PITCH_WINDOW, periodicity
from ml.features.extractor import at_fixed_level

FFT_SIZE = 512
BANDS = 26
LPC_ORDER, PLP_ORDER, MFCC_COUNT = 8, 5, 12
LOWEST_HZ, HIGHEST_HZ = 60, 500
VOICED = 0.5
TINY = 1e-10


class Classic:
    version = "classic1"
    size = 910

    def __call__(self, samples: Floats) -> Floats:
        return functionals(descriptors(at_fixed_level(samples))).ravel()


def descriptors(samples: Floats) -> Floats:
    """(samples,) at 16 kHz → (frames, 65).

    The columns are 8 LPC coefficients, F0, voicing and loudness, then 5 PLP cepstra, 12 MFCCs and log energy, the
    deltas of those 18, and their accelerations.
    """
    power = mel.power_spectra(mel.frames(samples), FFT_SIZE)
    bands = power @ mel.mel_filters(BANDS, FFT_SIZE) + TINY
    heard = np.cbrt(bands * equal_loudness())
    static = np.column_stack(
        [
            cepstra(linear_prediction(scipy.fft.irfft(heard), PLP_ORDER)),
            scipy.fft.dct(10 * np.log10(bands), norm="ortho")[:, 1 : MFCC_COUNT + 1],
            np.log(power.sum(axis=1) + TINY),
        ]
    )
    deltas = _delta(static)
    lpc = linear_prediction(scipy.fft.irfft(power), LPC_ORDER)
    return np.column_stack([lpc, *pitch(samples), heard.sum(axis=1), static, deltas, _delta(deltas)])


def functionals(values: Floats) -> Floats:
    """(frames, descriptors) → (14, descriptors)."""
    mean, deviation = values.mean(axis=0), values.std(axis=0)
    standard = (values - mean) / np.maximum(deviation, 1e-6)
    squares = np.square(standard)
    low, p1, q1, median, q3, p99, high = _quantiles(values, [0, 0.01, 0.25, 0.5, 0.75, 0.99, 1])
    skewness, kurtosis = (squares * standard).mean(axis=0), np.square(squares).mean(axis=0)
    rows = [mean, median, deviation, high, low, high - low, skewness, kurtosis, q1, q3, q3 - q1, p1, p99, p99 - p1]
    return np.array(rows, np.float32)


def linear_prediction(autocorrelation: Floats, order: int) -> Floats:
    """(frames, lags) → (frames, order): a₁… of the filter 1 + a₁z⁻¹ + …, by Levinson's recursion on all frames."""
    r = autocorrelation[:, : order + 1].astype(np.float64)
    a = np.zeros_like(r)
    a[:, 0] = 1
    error = r[:, 0] * (1 + 1e-6) + TINY  # a trace of white noise keeps pure tones and silence stable
    for i in range(1, order + 1):
        reflection = -(a[:, :i] * r[:, i:0:-1]).sum(axis=1) / error
        a[:, 1 : i + 1] += reflection[:, None] * a[:, i - 1 :: -1]
        error *= 1 - np.square(reflection)
    return a[:, 1:]


def pitch(samples: Floats) -> tuple[Floats, Floats]:
    """Each frame's F0 in Hz (0 if unvoiced) and voicing from 0 to 1, by Boersma's normalised autocorrelation."""
    lags = np.arange(mel.RATE // HIGHEST_HZ, mel.RATE // LOWEST_HZ)
    framed = mel.frames(samples, length=PITCH_WINDOW)
    strength = np.vstack([periodicity(framed[first : first + CHUNK], lags) for first in range(0, len(framed), CHUNK)])
    # Every multiple of the period correlates as well as the period, so longer lags pay a little.
    best = (strength - 0.05 * np.log2(lags)).argmax(axis=1)
    voicing = strength[np.arange(len(best)), best].clip(0, 1)
    return np.where(voicing > VOICED, mel.RATE / lags[best], 0), voicing


def _quantiles(values: Floats, shares: list[float]) -> Floats:
    """As `np.quantile` along the frames, which is several times slower than one sort."""
    ordered = np.sort(values, axis=0)
    fractions, below = np.modf(np.multiply(shares, len(values) - 1))
    low, high = (ordered.take(below.astype(int) + step, axis=0, mode="clip") for step in (0, 1))
    quantiles: Floats = low + fractions[:, None] * (high - low)
    return quantiles


@cache
def equal_loudness() -> Floats:
    """(BANDS,) Hermansky's weighting for the ear's sensitivity."""
    squared = np.square(mel.mel_filters(BANDS, FFT_SIZE).argmax(axis=0) * mel.RATE / FFT_SIZE)
    weights: Floats = np.square(squared / (squared + 1.6e5)) * (squared + 1.44e6) / (squared + 9.61e6)
    return weights


def cepstra(a: Floats) -> Floats:
    """The cepstrum c₁… of the all-pole filters with coefficients `a`."""
    c = -a.copy()
    for n in range(1, a.shape[1]):
        c[:, n] -= (np.arange(1, n + 1) * c[:, :n] * a[:, n - 1 :: -1]).sum(axis=1) / (n + 1)
    return c


def _delta(values: Floats) -> Floats:
    """The slope over five frames."""
    slopes: Floats = scipy.ndimage.correlate1d(values, np.arange(-2, 3) / 10, axis=0, mode="nearest")
    return slopes
