"""Made-up rooms, microphones and noises, so that one recording of a voice can stand for many."""

import numpy as np

from ml import scipy
from ml.arrays import Floats
from ml.audio.mel import RATE
from ml.mixing.recipe import Recipe
from ml.mixing.scenes import SHORTEST, scene
from ml.mixing.surroundings import Surroundings

#: One snippet with nothing before or after it.
ALONE = Recipe(snippets=(1, 1), pause_s=(0, 0), pocket=0, compress=False)
ECHO_S = (0.1, 0.9)
#: Of the direct sound over the echo: from across a seminar room to a headset.
DIRECT_DB = (-12, 15)
#: Deviations: of a microphone's response from flat, of its slope from middle to end, and of a noise's spectrum.
MICROPHONE_DB, TILT_DB, NOISE_DB = 4, 7, 9
NOISE_S = 6


def heard(samples: Floats, surroundings: Surroundings, rng: np.random.Generator, recipe: Recipe = ALONE) -> Floats:
    """(samples,) → as many, through one of the rooms and perhaps over one of the noises."""
    padded = np.pad(samples, (0, max(0, SHORTEST - len(samples))))
    mixed = scene([padded], [0], surroundings, rng, recipe)
    return mixed.samples[mixed.starts[0] :][: len(samples)]


def made_up(rooms: int, noises: int, rng: np.random.Generator) -> Surroundings:
    return Surroundings([[noise(rng)] for _ in range(noises)], (), [room(rng) for _ in range(rooms)])


def room(rng: np.random.Generator) -> Floats:
    """An impulse response: the direct sound, then noise that dies away, its high notes first, through a microphone."""
    echo_s = rng.uniform(*ECHO_S)
    seconds = np.arange(round(0.7 * echo_s * RATE)) / RATE
    white = rng.standard_normal(len(seconds))
    low = _filtered(white, [0, 0, 0, 0, 0, -3, -9, -18])
    echo = low * 10 ** (-3 * seconds / echo_s) + (white - low) * 10 ** (-3 * seconds / echo_s / rng.uniform(0.5, 1))
    echo[: rng.integers(30, 160)] = 0
    response = echo / np.linalg.norm(echo) * 10 ** (-rng.uniform(*DIRECT_DB) / 20)
    response[0] = 1
    colour = rng.normal(0, rng.uniform(0, 1.5) * MICROPHONE_DB, 12) + np.linspace(-1, 1, 12) * rng.normal(0, TILT_DB)
    return _filtered(np.pad(response, (64, 0)), colour)


def noise(rng: np.random.Generator) -> Floats:
    """A hiss, hum or rumble that may swell and fade."""
    length = NOISE_S * RATE
    colour = rng.normal(0, NOISE_DB, 8) - np.linspace(0, rng.uniform(0, 40), 8)
    swells = rng.normal(0, rng.uniform(0, 6), rng.integers(2, 40))
    loudness = 10 ** (np.interp(np.linspace(0, len(swells) - 1, length), range(len(swells)), swells) / 20)
    sound: Floats = _filtered(rng.standard_normal(length) * loudness, colour)
    return sound


def _filtered(samples: Floats, gains_db: Floats | list[int]) -> Floats:
    """The gains are at even steps of pitch from 60 Hz to 8 kHz."""
    octaves = np.log2(np.maximum(scipy.fft.rfftfreq(len(samples), 1 / RATE), 60) / 60)
    db = np.interp(octaves, np.linspace(0, np.log2(8000 / 60), len(gains_db)), gains_db)
    filtered: Floats = scipy.fft.irfft(scipy.fft.rfft(samples) * 10 ** (db / 20), len(samples)).astype(np.float32)
    return filtered
