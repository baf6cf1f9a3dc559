"""Recordings of conversations whose kinds are known: they differ in their voices, or only in how turns are taken."""

import numpy as np

from ml.time import Span
from tests.sounds import HIGH, LOW, noise, vowel, with_sounds

#: Each conversation has six vowels of a second, two seconds apart, and begins this long after the last began.
EVERY_S, GAP_MS = 16, 3000
DIALOGUE, LECTURE = "ababab", "aaaaab"


def span_of(n):
    return Span(1000 * EVERY_S * n + 500, 1000 * EVERY_S * n + 11_500)


def starts(n):
    return [EVERY_S * n + 0.5 + 2 * turn for turn in range(6)]


def sound(pitches):
    """A conversation at each pitch."""
    rng = np.random.default_rng(0)
    vowels = {start: vowel(1, hz * rng.uniform(0.95, 1.05)) for n, hz in enumerate(pitches) for start in starts(n)}
    return with_sounds(noise(EVERY_S * len(pitches)), vowels)


def speakers(orders, file="talks.wav"):
    """A label file in which each conversation's turns go to the speakers in its order."""
    turns = (turn for n, order in enumerate(orders) for turn in zip(starts(n), order, strict=True))
    return "file,start,end,tier,label\n" + "".join(f"{file},{at},{at + 1},speaker,{name}\n" for at, name in turns)


#: Every pairing of the two, three times over.
PITCHES, ORDERS = [LOW, HIGH] * 6, [DIALOGUE, DIALOGUE, LECTURE, LECTURE] * 3
