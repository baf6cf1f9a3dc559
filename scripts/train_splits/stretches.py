"""Made-up stretches of voice, with who or what is heard at each step."""

from dataclasses import dataclass

import numpy as np
from scipy import fft, ndimage

from ml.arrays import Floats, Ints
from ml.audio.load import load
from ml.audio.mel import HOP, RATE
from ml.mixing.dynamics import at_reference, compressed, gain
from ml.mixing.surroundings import pink
from ml.segments.head import STEP_MS
from ml.time import to_samples
from scripts.train_splits.voices import SPEEDS, Take, chuckle, phrase, softened, takes
from scripts.train_voice.corpus import Corpus
from scripts.train_voice.noises import NOISES
from scripts.train_voice.synthesis import between, room
from scripts.train_voice.voices import EVENTS, Mouth, vowels

STEP = STEP_MS * RATE // 1000
NOBODY = -1
#: Talk in a meeting is scarce, so each of its voices is drawn this many times as often as a reader's.
SPONTANEOUS = 8


@dataclass(frozen=True)
class Stretch:
    samples: Floats
    #: (steps,) the voice that is alone in each step, or NOBODY.
    voice: Ints
    #: (steps,) from 0 to 1, and NOBODY where either answer would do.
    change: Floats
    event: Floats


class Studio:
    def __init__(self, corpus: Corpus, rng: np.random.Generator) -> None:
        self._rng = rng
        read, spoken = [samples for samples in map(load, corpus.speech()) if len(samples) > 4 * RATE], _turns(corpus)
        self.voices = [takes(samples, speed, rng) for samples in read + spoken for speed in SPEEDS]
        chances = np.repeat([1] * len(read) + [SPONTANEOUS] * len(spoken), len(SPEEDS))
        self._chances = chances / chances.sum()
        self._mouths = [Mouth(rng, vowels(voice[0].samples, rng)) for voice in self.voices]
        noises = [*map(load, corpus.noises()), *(make(rng) for make in NOISES for _ in range(12))]
        self._noises = [at_reference(noise) for noise in noises]
        self._events = [event for file in corpus.sneezes_and_cries() for event in _bursts(load(file))]
        self._rooms = [room(rng)[: RATE // 2] for _ in range(1000)]
        for far in self._rooms[::2]:
            far[0] = np.linalg.norm(far[1:]) * gain(rng.uniform(-12, 0))
        self._pink = pink(60 * RATE, rng)
        # The gains that would give each voice the average spectrum.
        spectra = np.array([_spectrum(voice[0].samples) for voice in self.voices])
        self._unlike = np.exp((spectra.mean(axis=0) - spectra).clip(-2, 2))

    def stretch(self, steps: int) -> Stretch:
        rng, length = self._rng, steps * STEP
        people = 1 if rng.random() < 0.35 else rng.integers(2, 4)
        cast = rng.choice(len(self.voices), people, replace=False, p=self._chances)
        tracks = np.zeros((len(cast) + 1, length), np.float32)
        heard = np.zeros((len(cast) + 1, steps), bool)
        change = np.zeros(steps, np.float32)
        eventful, lively = rng.choice([0, 0.45], p=[0.55, 0.45]), rng.choice([0, 0.5, 1], p=[0.4, 0.35, 0.25])
        at, end, who, last = int(rng.integers(4 * STEP) * (rng.random() < 0.3)), 0, 0, NOBODY
        while at < length - 2 * STEP:
            take = self.voices[cast[who]][int(rng.random() < lively)]
            row = len(cast) if rng.random() < eventful and (last != len(cast) or steps < 40) else who
            if row == who:
                sound = phrase(take, int(RATE * np.exp(rng.uniform(-0.7, 1.9))), rng) * gain(rng.normal(0, 2))
            else:
                sound = self._event(take, self._mouths[cast[who]]) * gain(rng.uniform(-14, 8))
            if len(cast) in (row, last) or row == last:
                at = max(at, end - STEP)
            sound = sound[: length - at]
            tracks[row, at : at + len(sound)] += sound
            heard[row, round(at / STEP) : round((at + len(sound)) / STEP)] = True
            if last not in (NOBODY, row, len(cast)) and row != len(cast):
                _mark(change, at / STEP, min(end, at + len(sound)) / STEP)
            if at + len(sound) >= end:
                end, last = at + len(sound), row
            overlap = rng.uniform(0, min(3 * RATE, len(sound))) if rng.random() < 0.3 else 0
            at = max(0, int(end - overlap if overlap else end + rng.uniform(-0.08, 0.25) * RATE))
            if len(cast) > 1 and (row == who or rng.random() < 0.3):
                who = (who + int(rng.integers(1, len(cast)))) % len(cast)
        speaking = heard[:-1].sum(axis=0)
        voice = np.where((speaking == 1) & ~heard[-1], cast[heard[:-1].argmax(axis=0)], NOBODY)
        beside_event = ndimage.binary_dilation(heard[-1], iterations=3) & ~heard.any(axis=0)
        event = np.where(beside_event, NOBODY, heard[-1]).astype(np.float32)
        # An event is cut out anyway, whoever goes on after it.
        change[ndimage.binary_dilation(heard[-1], iterations=2)] = NOBODY
        return Stretch(self._recorded(tracks, cast), voice, change, event)

    def _event(self, take: Take, mouth: Mouth) -> Floats:
        rng = self._rng
        if (kind := rng.random()) < 0.7:
            made = chuckle(take, rng) if kind < 0.12 else (Mouth.laugh, *EVENTS)[rng.integers(len(EVENTS) + 1)](mouth)
            loud = np.flatnonzero(np.abs(made) > np.abs(made).max() / 30)
            return softened(at_reference(made[loud[0] : loud[-1] + 1][: 5 * RATE // 2].astype(np.float32)))
        sound, speed = self._events[rng.integers(len(self._events))], 2 ** rng.uniform(-1.1, 0.2)
        played = np.interp(np.arange(0, len(sound), speed), np.arange(len(sound)), sound)
        return softened(played[: int(rng.uniform(1, 2.5) * RATE)].astype(np.float32))

    def _recorded(self, tracks: Floats, cast: Ints) -> Floats:
        """Through one room and microphone, with noise. Often the speakers lose what their own microphones added."""
        rng, length = self._rng, tracks.shape[1]
        size = fft.next_fast_len(length + RATE // 2, real=True)
        hz = fft.rfftfreq(size, 1 / RATE)
        alike, spectrum = rng.random() < 0.5, np.zeros(len(hz), np.complex64)
        for row in np.flatnonzero(tracks.any(axis=1)):
            colour = self._unlike[cast[row]] if alike and row < len(cast) else np.ones(self._unlike.shape[1])
            curve = np.interp(hz, _KNOTS_HZ, colour * gain(rng.normal(0, 3))).astype(np.float32)
            spectrum += fft.rfft(tracks[row], size) * curve
        if rng.random() < 0.55:
            noise = self._noises[rng.integers(len(self._noises))]
            spectrum += fft.rfft(np.resize(np.roll(noise, rng.integers(len(noise))), length), size) * gain(
                -rng.uniform(0, 25)
            )
        if rng.random() < 0.75:
            spectrum *= fft.rfft(self._rooms[rng.integers(len(self._rooms))], size)
        curve = np.interp(hz, _KNOTS_HZ, np.exp(rng.normal(0, rng.uniform(0, 0.6), len(_KNOTS_HZ))))
        curve *= (hz < rng.choice([3600, 6000, 8000], p=[0.1, 0.1, 0.8])) + 1e-3
        if rng.random() < 0.45:  # a telephone's or another small microphone's lack of bass
            curve *= (hz / np.hypot(hz, between(rng, 150, 2500))) ** rng.uniform(1, 2.5)
        mixed = at_reference(fft.irfft(spectrum * curve.astype(np.float32), size)[:length])
        mixed += self._pink[rng.integers(50 * RATE) :][:length] * gain(-rng.uniform(15, 60))
        return compressed(mixed * 2) if rng.random() < 0.1 else mixed


_KNOTS_HZ = np.array([0, 150, 400, 800, 1400, 2200, 3200, 4500, 6000, 8000])


def _spectrum(samples: Floats) -> Floats:
    """The log amplitude around each knot, about its mean."""
    power = np.square(np.abs(fft.rfft(samples[: len(samples) // 512 * 512].reshape(-1, 512) * np.hanning(512))))
    edges = np.append(0, (_KNOTS_HZ[1:] + _KNOTS_HZ[:-1]) / 2 * 512 / RATE).astype(int)
    logs: Floats = np.log(np.add.reduceat(power.mean(axis=0), edges) + 1e-9) / 2
    return logs - float(logs[1:6].mean())


def _turns(corpus: Corpus) -> list[Floats]:
    """The long parts of meetings in which one person speaks."""
    return [
        load(file)[to_samples(part.start, RATE) : to_samples(part.end, RATE)]
        for file, turns in corpus.meetings().items()
        for turn in turns
        for part in turn.without(set(turns) - {turn})
        if part.length > 4000
    ]


def _bursts(sound: Floats) -> list[Floats]:
    """The loud runs of a clip that last a quarter of a second or more."""
    power = np.square(sound[: len(sound) // HOP * HOP]).reshape(-1, HOP).mean(axis=1)
    runs = ndimage.find_objects(ndimage.label(ndimage.binary_closing(power > power.max() / 300, np.ones(20)))[0])
    return [at_reference(sound[run.start * HOP : run.stop * HOP]) for (run,) in runs if run.stop - run.start >= 25]


def _mark(change: Floats, start: float, end: float) -> None:
    """A turn starts at one step and the one before ends at another. Only a long overlap is two changes."""
    steps = np.arange(len(change))
    for at in (start, end) if end - start > 8 else ((start + end) / 2,):
        if 2 < at < len(change) - 2:
            np.maximum(change, np.exp(-np.square((steps - at) / 1.5) / 2), out=change)
