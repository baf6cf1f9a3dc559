"""More voices, and more ways of using them, made from one read utterance for each speaker."""

from dataclasses import dataclass

import numpy as np
import soxr
from scipy import fft, ndimage, signal

from ml.arrays import Floats, Ints
from ml.audio.mel import HOP, RATE
from ml.mixing.dynamics import at_reference
from scripts.train_voice.synthesis import decibels, placed, swell
from scripts.train_voice.voices import whispered

#: Played at another speed, a speaker has another pitch and other formants, and so is someone else.
SPEEDS = (0.87, 1.0, 1.15)
_STFT = signal.ShortTimeFFT(np.hanning(513)[:-1], 256, RATE)


@dataclass(frozen=True)
class Take:
    """Speech at the reference loudness, with no long pause."""

    samples: Floats
    #: Samples at which it is quiet, as between words, and at which a vowel peaks.
    lulls: Ints
    vowels: Ints


def takes(utterance: Floats, speed: float, rng: np.random.Generator) -> list[Take]:
    """One voice: as it was read, and livelier."""
    samples = soxr.resample(utterance, RATE * speed, RATE)
    return [_take(samples), _take(_lively(samples, rng))]


def _take(samples: Floats) -> Take:
    frames = samples[: len(samples) // HOP * HOP].reshape(-1, HOP)
    levels = 10 * np.log10(ndimage.uniform_filter1d(np.square(frames).mean(axis=1), 3).clip(1e-10))
    floor, loud = np.percentile(levels, [5, 95])
    kept = np.flatnonzero(ndimage.maximum_filter1d(levels > max(loud - 30, min(floor + 8, loud - 12)), 27))[10:-10]
    lulls = signal.find_peaks(-levels[kept], prominence=10)[0]
    vowels = signal.find_peaks(levels[kept], height=loud - 8, distance=10)[0]
    return Take(at_reference(frames[kept].ravel()), np.append(0, lulls) * HOP, vowels * HOP)


def _lively(samples: Floats, rng: np.random.Generator) -> Floats:
    """With a pitch, pace and effort that wander as an excited or tired person's do, and the same formants."""
    seconds = len(samples) // RATE + 2

    def wandering(deviation: float, at: Floats) -> Floats:
        return np.interp(at / RATE, np.cumsum(rng.uniform(0.3, 2, 4 * seconds)), rng.normal(0, deviation, 4 * seconds))

    rates = 2 ** (wandering(0.27, np.arange(2.0 * len(samples))) + rng.uniform(-0.15, 0.45))
    places = np.cumsum(rates)
    finer = soxr.resample(samples, RATE, 4 * RATE)
    spectra = _STFT.stft(finer[(4 * places[places < len(samples) - 1]).astype(int)]).T
    cepstra = fft.irfft(np.log(ndimage.maximum_filter1d(np.abs(spectra), 7) + 1e-5))
    cepstra[:, 26:-25] = 0
    envelope, bins, times = fft.rfft(cepstra).real, np.arange(spectra.shape[1]), np.arange(len(spectra)) * _STFT.hop
    moved = (bins * rates.take(times, mode="clip")[:, None]).astype(int).clip(max=bins[-1])
    effort = wandering(0.4, times.astype(float))[:, None] * (1 + np.minimum(bins / 50, 1))
    change = (np.take_along_axis(envelope, moved, axis=1) - envelope).clip(-3, 2.5) + effort
    lively: Floats = _STFT.istft((spectra * np.exp(change)).T).astype(np.float32)
    return lively


def phrase(take: Take, length: int, rng: np.random.Generator) -> Floats:
    """About `length` samples from one lull to another, going round to the start if need be."""
    start = int(rng.choice(take.lulls))
    ends = (take.lulls - start - length + RATE // 5) % len(take.samples) - RATE // 5
    length = max(RATE // 5, length + min(int(ends.min()), RATE // 3))
    return softened(take.samples.take(np.arange(start, start + length), mode="wrap"))


def softened(samples: Floats, fade: int = HOP) -> Floats:
    steps = np.arange(len(samples), dtype=np.float32)
    ramp: Floats = np.minimum(np.minimum(steps, steps[::-1]) / fade, 1)
    return samples * ramp


def chuckle(take: Take, rng: np.random.Generator) -> Floats:
    """One of the speaker's own vowels again and again, so that not every event has a synthetic source."""
    peak, speed = int(rng.choice(take.vowels)), 2 ** rng.uniform(-0.1, 0.7)
    vowel, period = take.samples.take(np.arange(peak - 800, peak + 1600), mode="wrap"), rng.uniform(0.15, 0.28)
    calls = []
    for n in range(rng.integers(3, 9)):
        call = np.interp(np.arange(0, len(vowel), speed), np.arange(len(vowel)), vowel).astype(np.float32)
        air = whispered(vowel, rng) * swell(len(vowel), 0.3) * decibels(rng, -10, 6)
        at = period * (n + rng.normal(0, 0.06))
        calls += [(at, air), (at + 0.04, call * swell(len(call), rng.uniform(0.15, 0.5)) * decibels(rng, -4 - n, 0))]
        speed *= rng.uniform(0.92, 1.04)
    return placed(calls)
