"""The material of training: every sound, varied and heard in a room, as band powers with what each step holds."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.random import Generator
from scipy import ndimage

from ml.arrays import Floats, Mask
from ml.audio.load import load
from ml.audio.mel import RATE
from ml.mixing.dynamics import faded
from ml.mixing.recipe import Recipe
from ml.mixing.scenes import casts, scene
from ml.mixing.surroundings import Surroundings, through
from ml.time import Span
from ml.voice.planes import loudest_nearby
from ml.voice.spectra import band_powers, levels, step_length
from ml.voice.stretches import runs
from scripts.train_voice.corpus import Corpus, closed, sounding, steps_in
from scripts.train_voice.noises import NOISES, rustle, weather
from scripts.train_voice.splices import SPLICES, Splicer
from scripts.train_voice.synthesis import above, at_speed, between, decibels, filtered, placed, room, unit
from scripts.train_voice.voices import EVENTS, Mouth, vowels, whispered

STEP = step_length(RATE)
ANIMALS = ("dog-bark", "rooster")


@dataclass(frozen=True)
class Track:
    #: (steps, BANDS), scaled so that the loudest 100 ms have a power of 1.
    powers: Floats
    #: (steps,): 1 for voice, 0 for none, and a half where it is not known.
    truth: Floats


type Tracks = dict[str, list[Track]]


def track(samples: Floats, truth: Floats | Mask | None = None) -> Track:
    powers = band_powers(unit(samples))
    known = np.zeros(len(powers), np.float32)
    if truth is not None:
        known[: len(truth)] = truth[: len(known)]
    return Track(powers / loudest_nearby(levels(powers)).max(initial=1e-3), known)


def mixes(
    speech: Sequence[Floats], surroundings: Surroundings, rng: Generator, recipe: Recipe
) -> Iterator[tuple[Floats, Mask]]:
    """The mixer's scenes, each with the (steps,) that hold speech."""
    for cast in casts(len(speech), rng, recipe):
        mixed = scene([speech[n] for n in cast], cast, surroundings, rng, recipe)
        truth = np.zeros(-(-len(mixed.samples) // STEP), bool)
        for n, start in zip(cast, mixed.starts, strict=True):
            heard = sounding(np.pad(speech[n], (start % STEP, 0)))
            truth[start // STEP : start // STEP + len(heard)] |= heard
        yield mixed.samples, closed(truth)


def phrases(speech: Floats) -> list[Floats]:
    """An utterance cut in the middle of its pauses."""
    stretches = runs(sounding(speech))
    pieces = np.split(speech, (stretches[1:, 0] + stretches[:-1, 1]) // 2 * STEP)
    return [piece for piece in pieces if len(piece) > RATE // 4]


class Studio:
    """Makes the tracks of one part of the corpus. `size` scales how many."""

    def __init__(self, corpus: Corpus, rng: Generator, size: float = 1) -> None:
        self._corpus, self._rng, self._size = corpus, rng, size
        self._speech = [load(file) for file in corpus.speech()]
        self._noises = [(file.parent.name, load(file)) for file in corpus.noises()]
        self._mouth = Mouth(rng, np.vstack([vowels(speech, rng) for speech in self._speech]))
        self._splicer = Splicer(rng, self._speech)
        self._rooms = [room(rng) for _ in range(300)]

    def tracks(self) -> Tracks:
        return {
            "speech": [self.speech(self._speech[n % len(self._speech)]) for n in self._count(1500)],
            "event": [self._voiced(EVENTS[n % len(EVENTS)](self._mouth)) for n in self._count(3000)],
            "splice": [self._voiced(SPLICES[n % len(SPLICES)](self._splicer)) for n in self._count(2000)],
            "click": [self.click() for _ in self._count(1500)],
            "breath": list(self.breaths()),
            "outburst": list(self.outbursts()),
            "recorded": [self.recorded(*self._noises[n % len(self._noises)]) for n in self._count(2400)],
            "synthetic": [track(self._heard(NOISES[n % len(NOISES)](self._rng))) for n in self._count(3200)],
            "ambience": [track(weather(self._rng)) for _ in self._count(200)],
            "scene": list(self.scenes()),
            **self.meetings(),
        }

    def speech(self, samples: Floats) -> Track:
        rng, style = self._rng, self._rng.random()
        shouted = style > 0.85
        samples = at_speed(samples, rng.uniform(1.15, 1.6) if shouted else between(rng, 0.82, 1.22))
        truth = sounding(samples)
        if style < 0.1:
            samples = whispered(samples, rng)
        elif shouted:
            samples = np.tanh(filtered(samples, above(between(rng, 300, 1500), 1)) * between(rng, 0.1, 2))
        return track(self._heard(samples), truth)

    def click(self) -> Track:
        samples = np.pad(self._mouth.click(), (2 * STEP + int(self._rng.integers(STEP)), 4 * STEP))
        level = levels(band_powers(samples))
        return track(self._heard(samples, 0.85), closed(ndimage.binary_dilation(level > level.max() - 22)))

    def breaths(self) -> Iterator[Track]:
        """Those that readers take between phrases, as if each were close to the microphone."""
        rng = self._rng
        for speech in self._speech:
            level = levels(band_powers(speech))
            pauses = ~ndimage.binary_dilation(sounding(speech), iterations=2)
            for start, end in runs(pauses & (ndimage.median_filter(level, 5) > np.percentile(level, 3) + 12)):
                for _ in range(3 * (end - start >= 10)):
                    breath = faded(at_speed(speech[start * STEP : end * STEP], between(rng, 0.65, 1.15)))
                    period = len(breath) / RATE * rng.uniform(1.1, 2.5)
                    again = [(n * period, at_speed(breath, rng.uniform(0.92, 1.08))) for n in range(rng.integers(1, 5))]
                    yield self._voiced(placed((at, each * decibels(rng, -5, 0)) for at, each in again))

    def outbursts(self) -> Iterator[Track]:
        """Sneezes and cries. Slowed down, a baby sounds like an adult."""
        for file in self._corpus.sneezes_and_cries():
            samples = load(file)
            for _ in self._count(10):
                varied = at_speed(samples, between(self._rng, 0.55 if "cry" in file.parent.name else 0.75, 1.15))
                sure, maybe = sounding(varied, 22, 12), sounding(varied, 45, 35)
                yield track(self._heard(varied, 0.3), np.maximum(sure, maybe / 2))

    def recorded(self, kind: str, samples: Floats) -> Track:
        rng, widest = self._rng, 1.25 if kind in ANIMALS else 1.8
        samples = at_speed(np.trim_zeros(samples), between(rng, 1 / widest, widest))
        return track(self._heard(samples[::-1] if kind not in ANIMALS and rng.random() < 0.15 else samples, 0.3))

    def scenes(self) -> Iterator[Track]:
        rng, kinds = self._rng, sorted({kind for kind, _ in self._noises})
        ambient = [[samples for kind, samples in self._noises if kind == each] for each in kinds]
        surroundings = Surroundings(ambient, [rustle(rng) for _ in range(20)], self._rooms)
        speech = [phrase for n in self._count(400) for phrase in phrases(self._speech[n % len(self._speech)])]
        for samples, truth in mixes(speech, surroundings, rng, Recipe(ambient=0.8, pause_s=(0.3, 3))):
            yield track(samples, truth)

    def meetings(self) -> Tracks:
        """Whole, and the stretches between turns alone."""
        made: Tracks = {"meeting": [], "lull": []}
        for file, turns in self._corpus.meetings().items():
            samples = load(file)
            for _ in self._count(12):
                varied = self._heard(at_speed(samples, speed := between(self._rng, 0.8, 1.25)), 0.3)
                spoken = steps_in([Span(round(a / speed), round(b / speed)) for a, b in turns], len(varied) // STEP)
                # People place a turn's edges less exactly than the network should.
                near, within = (
                    ndimage.binary_dilation(spoken, iterations=6),
                    ndimage.binary_erosion(spoken, iterations=4),
                )
                # A turn also holds its pauses, and words that this microphone hardly caught.
                level = levels(band_powers(varied))[: len(spoken)]
                audible = ndimage.binary_dilation(closed(level > level.max() - 35), iterations=3)
                made["meeting"].append(track(varied, np.maximum(within & audible, near / 2)))
                made["lull"] += [
                    track(varied[start * STEP : end * STEP]) for start, end in runs(~near) if end - start > 100
                ]
        return made

    def _voiced(self, samples: Floats) -> Track:
        samples = np.pad(samples, (STEP + int(self._rng.integers(STEP)), 2 * STEP))
        return track(self._heard(samples), sounding(np.pad(samples, (0, RATE // 2)), 30, 22))

    def _heard(self, samples: Floats, indoors: float = 0.6) -> Floats:
        rng = self._rng
        return through(samples, self._rooms[rng.integers(len(self._rooms))] if rng.random() < indoors else None)

    def _count(self, usual: int) -> range:
        return range(max(1, round(usual * self._size)))
