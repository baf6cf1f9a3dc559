"""What the speaker models are trained on: LibriSpeech's background speakers, through made-up rooms and real noises."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np
import soxr

from ml.arrays import Floats
from ml.audio.load import load
from ml.audio.mel import RATE
from ml.mixing.surroundings import Surroundings
from ml.speaker.conditions import ALONE, heard, made_up

#: Speech that is played faster or slower sounds like someone else, so each reader gives five voices.
SPEEDS = (1.0, 0.9, 1.1, 0.82, 1.2)
WINDOW_S = (1.0, 4.0)
#: Kept for measuring: these kinds of noise, the fifth fold of every other kind, and both measured rooms.
UNHEARD_KINDS, UNHEARD_FOLD = ("chainsaw", "fire-crackling", "rain"), "5"
RECIPE = replace(ALONE, ambient=0.7)
#: The shares of windows that stay as they were recorded, and that go down a telephone line.
CLEAN, NARROW = 0.1, 0.08


def readers(data: Path) -> list[Floats]:
    return [load(file) for file in sorted((data / "librispeech" / "background").glob("*.opus"))]


def surroundings(data: Path, rng: np.random.Generator) -> Surroundings:
    invented = made_up(rooms=2000, noises=200, rng=rng)
    kinds = [kind for kind in sorted((data / "esc10").glob("*/")) if kind.name not in UNHEARD_KINDS]
    real = [[load(file) for file in sorted(kind.glob("*.opus")) if file.name[0] != UNHEARD_FOLD] for kind in kinds]
    # Half of the noise is real.
    return replace(invented, ambient=[*invented.ambient, *real * (len(invented.ambient) // len(real))])


def windows(
    speech: Floats, speed: float, count: int, around: Surroundings, rng: np.random.Generator
) -> Iterator[Floats]:
    """`count` stretches of one voice, each heard in its own way."""
    voice = soxr.resample(speech, RATE * speed, RATE)
    for _ in range(count):
        length = min(len(voice), round(rng.uniform(*WINDOW_S) * RATE))
        window = voice[rng.integers(len(voice) - length + 1) :][:length]
        if rng.random() >= CLEAN:
            window = heard(window, around, rng, RECIPE)
        if rng.random() < NARROW:
            window = soxr.resample(soxr.resample(window, RATE, 8000), 8000, RATE)
        yield window
