"""Laughs, coughs and sighs spliced from real syllables.

Were all events synthetic, the network would learn that a real sound which is not speech is a dog or a machine.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator

from ml.arrays import Floats
from ml.audio.mel import RATE
from scripts.train_voice.synthesis import (
    above,
    at_speed,
    below,
    between,
    colour,
    curve,
    decibels,
    filtered,
    placed,
    swell,
    unit,
    wander,
)
from scripts.train_voice.voices import whispered


@dataclass(frozen=True)
class Splicer:
    rng: Generator
    speech: Sequence[Floats]

    def vowel(self, seconds: float, speed: float) -> Floats:
        """Around a loud moment of any utterance, at an even level."""
        rng, length = self.rng, round(seconds * speed * RATE)
        speech = self.speech[int(rng.integers(len(self.speech)))]
        pieces = [speech[start : start + length] for start in rng.integers(len(speech) - length, size=15)]
        piece = at_speed(max(pieces, key=lambda each: np.abs(each).mean()), speed)
        loudness = curve(len(piece), [float(part.std()) for part in np.array_split(piece, 2 + len(piece) // 500)])
        return unit(piece / (loudness + 0.1 * loudness.max()))

    def air(self, seconds: float, speed: float) -> Floats:
        return whispered(self.vowel(max(seconds, 0.05), speed), self.rng)

    def laugh(self) -> Floats:
        rng, period, speed = self.rng, self.rng.uniform(0.12, 0.3), between(self.rng, 0.95, 2)
        call, breathy = self.vowel(period * rng.uniform(0.35, 0.9), speed), decibels(rng, -22, 4)
        air, sounds, at = self.air(period, min(speed, 1.2)), [], 0.0
        for _ in range(rng.integers(1, 4)):
            level, higher = decibels(rng, -6, 0), rng.uniform(1, 1.25)
            for _ in range(rng.integers(2, 8)):
                voiced, breath = at_speed(call, higher), at_speed(air, rng.uniform(0.94, 1.06))
                sounds += [(at, breath * swell(len(breath), 0.2, 2) * level * breathy)]
                sounds += [(at + period / 8, voiced * swell(len(voiced), rng.uniform(0.1, 0.5)) ** 0.7 * level)]
                at += period * rng.uniform(0.8, 1.25)
                level, higher = level * decibels(rng, -4, 2), higher * rng.uniform(0.9, 1.05)
            if rng.random() < 0.6:
                gasp = (self.air if rng.random() < 0.6 else self.vowel)(between(rng, 0.15, 0.4), speed)
                sounds.append((at + 0.05, gasp * swell(len(gasp), 0.6) * decibels(rng, -18, -2)))
            at += rng.uniform(0.3, 0.6)
        return placed(sounds)

    def cough(self) -> Floats:
        """Also the clearing of a throat."""
        rng, seconds, speed = self.rng, between(self.rng, 0.15, 0.5), between(self.rng, 0.8, 1.4)
        voice, voicing, sounds, at = self.vowel(seconds, speed), decibels(rng, -15, 10), [], 0.0
        chest = colour(rng, 4) * above(between(rng, 60, 400), 1) * below(between(rng, 500, 8000), 1)
        for n in range(rng.integers(1, 5)):
            rough = voice * np.exp(rng.uniform(0.3, 1.2) * wander(rng, len(voice), between(rng, 60, 500)))
            sound = unit(whispered(voice, rng)[: len(voice)] + unit(rough) * voicing * swell(len(voice), rng.random()))
            heights = [0, 1, rng.uniform(0.2, 0.9), rng.uniform(0.03, 0.5), 0]
            sound *= curve(len(sound), heights, [0, between(rng, 0.01, 0.1), 0.25, 0.6, 1])
            sound = filtered(np.tanh(at_speed(sound, rng.uniform(0.9, 1.15)) * between(rng, 0.1, 2)), chest)
            sounds.append((at, sound * decibels(rng, -3 - 4 * n, 0)))
            at += len(sound) / RATE + between(rng, 0.02, 0.6)
        return placed(sounds)

    def sigh(self) -> Floats:
        """A whispered vowel, drawn out."""
        rng, sounds, at = self.rng, [], 0.0
        for _ in range(rng.integers(1, 4)):
            vowel, length = self.vowel(0.15, between(rng, 0.85, 1.3)), round(between(rng, 0.3, 1.8) * RATE)
            air = whispered(np.resize(np.r_[vowel, vowel[::-1]], length), rng)
            air = filtered(air, below(between(rng, 500, 8000), 1)) * swell(length, rng.uniform(0.05, 0.5), 1.5)
            sounds += [(at, air), (at, vowel * swell(len(vowel), 0.4) * decibels(rng, -30, 6))]
            at += length / RATE + between(rng, 0.05, 0.5)
        return placed(sounds)


SPLICES: Sequence[Callable[[Splicer], Floats]] = (
    Splicer.laugh,
    Splicer.laugh,
    Splicer.cough,
    Splicer.cough,
    Splicer.sigh,
)
