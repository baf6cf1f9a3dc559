"""The parts that synthetic sounds are made of. Samples are at 16 kHz, and a spectrum is a gain at each of `HZ`."""

from collections.abc import Iterable

import numpy as np
import soxr
from numpy.random import Generator
from scipy import fft

from ml.arrays import Floats
from ml.audio.mel import RATE
from ml.mixing.dynamics import gain

HZ = np.linspace(1, RATE / 2, 513)


def between(rng: Generator, low: float, high: float) -> float:
    """Drawn evenly on a logarithmic scale."""
    return float(low * (high / low) ** rng.random())


def decibels(rng: Generator, low: float, high: float) -> float:
    return gain(rng.uniform(low, high))


def times(seconds: float) -> Floats:
    return np.arange(max(2, round(seconds * RATE)), dtype=np.float32) / RATE


def hiss(rng: Generator, length: int) -> Floats:
    return rng.standard_normal(length, np.float32)


def unit(samples: Floats) -> Floats:
    scaled: Floats = (samples / (np.sqrt(np.mean(np.square(samples))) + 1e-12)).astype(np.float32)
    return scaled


def at_speed(samples: Floats, speed: float) -> Floats:
    faster: Floats = soxr.resample(samples, RATE * speed, RATE, "LQ")
    return faster


def curve(length: int, values: Iterable[float], at: Iterable[float] | None = None) -> Floats:
    """(length,) straight lines through the values, which lie evenly or `at` shares of the length."""
    heights = list(values)
    places = np.linspace(0, 1, len(heights)) if at is None else np.array(list(at))
    return np.interp(np.arange(length), places * (length - 1), heights).astype(np.float32)


def wander(rng: Generator, length: int, hz: float) -> Floats:
    """(length,) of about unit deviation, that takes a new value `hz` times a second."""
    return curve(length, rng.standard_normal(2 + int(length * hz / RATE)))


def swell(length: int, peak: float, fall: float = 1) -> Floats:
    """(length,) from 0 to 1 at the share `peak`, and back. The higher `fall`, the sooner it dies away."""
    line = curve(length, [0, 1, 0], [0, peak, 1])
    line[int(peak * length) :] **= fall
    return line


def turns(hz: Floats) -> Floats:
    """The phase, in cycles, of a tone whose frequency follows (samples,) `hz`."""
    return np.cumsum(hz, dtype=np.float64) / RATE


def sine(cycles: Floats) -> Floats:
    wave: Floats = np.sin((cycles - np.floor(cycles)).astype(np.float32) * np.float32(2 * np.pi))
    return wave


def pulses(rng: Generator, hz: Floats, shimmer: float = 0) -> Floats:
    """One pulse a cycle, whose heights vary by the share `shimmer`."""
    cycles = turns(hz) + rng.random()
    at = np.flatnonzero(np.diff(np.floor(cycles)))
    late = (cycles[at + 1] % 1) * RATE / hz[at + 1]
    heights, train = np.exp(shimmer * rng.standard_normal(len(at))), np.zeros(len(hz), np.float32)
    train[at] = heights * late
    train[at + 1] += heights * (1 - late)
    train -= train.mean()
    return train


def filtered(samples: Floats, spectrum: Floats) -> Floats:
    """Through the minimum-phase filter with that spectrum, so that nothing rings before its cause."""
    cepstrum = fft.irfft(np.log(spectrum / spectrum.max() + 1e-5))
    cepstrum[1 : len(HZ) - 1] *= 2
    cepstrum[len(HZ) :] = 0
    response = fft.irfft(np.exp(fft.rfft(cepstrum))).astype(np.float32)
    size = fft.next_fast_len(len(samples) + len(response), real=True)
    return unit(fft.irfft(fft.rfft(samples, size) * fft.rfft(response, size), size)[: len(samples)])


def below(hz: float, order: float = 2) -> Floats:
    spectrum: Floats = 1 / np.sqrt(1 + (HZ / hz) ** (2 * order))
    return spectrum


def above(hz: float, order: float = 2) -> Floats:
    spectrum: Floats = 1 / np.sqrt(1 + (hz / HZ) ** (2 * order))
    return spectrum


def colour(rng: Generator, db: float, knots: int = 8) -> Floats:
    """A random spectrum whose bumps have a deviation of `db`."""
    octaves = np.log2(HZ + 150)
    bumps = np.interp(octaves, np.linspace(octaves[0], octaves[-1], knots), rng.normal(0, db, knots))
    spectrum: Floats = 10 ** (bumps / 20)
    return spectrum


def ringing(rng: Generator, hz: Floats, decay_s: float, spread_db: float = 6) -> Floats:
    """A struck object with modes at (modes,) `hz`."""
    t = times(min(6 * decay_s, 2))
    decays = decay_s * rng.uniform(0.4, 1.2, (len(hz), 1)).astype(np.float32)
    heights = (10 ** (rng.normal(0, spread_db, len(hz)) / 20) * (hz < RATE / 2)).astype(np.float32)
    return unit(heights @ (np.sin(2 * np.pi * hz[:, None].astype(np.float32) * t) * np.exp(-t / decays)))


def burst(rng: Generator, spectrum: Floats, decay_s: float) -> Floats:
    t = times(min(7 * decay_s + 0.01, 2))
    return filtered(hiss(rng, len(t)) * np.exp(-t / decay_s), spectrum)


def placed(sounds: Iterable[tuple[float, Floats]]) -> Floats:
    """The sum of sounds that each start at a time in seconds."""
    starts = [(round(max(at, 0) * RATE), sound) for at, sound in sounds]
    whole = np.zeros(max(start + len(sound) for start, sound in starts), np.float32)
    for start, sound in starts:
        whole[start : start + len(sound)] += sound
    return whole


def room(rng: Generator) -> Floats:
    """An impulse response, from a mouth at the microphone in an office to the far end of a hall."""
    reverberation_s = between(rng, 0.15, 1.2)
    t = times(reverberation_s)
    low, high = (filtered(hiss(rng, len(t)), side(between(rng, 800, 3000), 1)) for side in (below, above))
    tail = low * 10 ** (-3 * t / reverberation_s) + high * 10 ** (-3 * t / reverberation_s / rng.uniform(0.4, 1))
    tail[: rng.integers(20, 200)] = 0
    tail[rng.integers(20, 700, 8)] += rng.normal(0, 8, 8)
    tail *= decibels(rng, -20, 8) / np.linalg.norm(tail)
    tail[0] = 1
    response: Floats = tail.astype(np.float32)
    return response
