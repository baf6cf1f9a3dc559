"""Examples that never repeat: tracks laid over each other as band powers, which costs far less than mixing samples."""

import numpy as np
from numpy.random import Generator
from scipy import ndimage

from ml.arrays import Floats, Ints
from ml.audio.mel import mel_edges
from ml.mixing.dynamics import gain
from ml.voice.planes import loudest_nearby, planes
from ml.voice.spectra import BANDS, levels
from scripts.train_voice.corpus import closed
from scripts.train_voice.tracks import Track, Tracks

#: What a step holds.
UNKNOWN, NOTHING, SPEECH, EVENT, CLICK = range(-1, 4)
CENTRES_HZ = mel_edges(BANDS)[1:-1].astype(np.float32)
#: Smooth curves over the bands, to add up into an equaliser.
RIPPLES = np.cos(np.outer(np.arange(1, 7), np.linspace(0, np.pi, BANDS))) / np.arange(1, 7)[:, None] ** 0.7
#: In dB below the loudest sound nearby. A sound between the two may be taken either way, and a fainter one
#: is not worth a person's time.
FAINT_DB = {SPEECH: (38, 46), EVENT: (20, 30), CLICK: (10, 18)}
EVENT_SHARES = {"event": 0.32, "splice": 0.26, "click": 0.25, "breath": 0.07, "outburst": 0.1}


class Example:
    def __init__(self, tracks: Tracks, rng: Generator, steps: int, phases: Floats) -> None:
        self._tracks, self._rng, self._steps, self._phases = tracks, rng, steps, phases
        self._powers = np.zeros((steps, BANDS), np.float32)
        self._truth = np.zeros(steps, np.int64)
        # Something louder may lie just outside the example.
        self._beyond_db = rng.uniform(0, 25) if rng.random() < 0.25 else 0.0

    def draw(self) -> tuple[Floats, Ints]:
        """(2, steps, BANDS) planes, and what each step holds."""
        rng = self._rng
        [self._scene, self._meeting, self._talk, self._events, self._noises][
            rng.choice(5, p=[0.12, 0.05, 0.33, 0.23, 0.27])
        ]()
        if rng.random() < 0.1:
            self._murmur()
        if rng.random() < 0.2:
            self._cut()
        if rng.random() < 0.8:
            self._background("ambience", rng.uniform(-75, -25))
        if rng.random() < 0.25:
            self._add(np.gradient(CENTRES_HZ) / 8000 * self._grain() * _power(rng.uniform(-60, -25)), 0)
        powers = self._recorded()
        truth = np.where(closed(self._truth > 0) & (self._truth <= 0), self._truth.max(), self._truth)
        return planes(powers, loudest_nearby(levels(powers)) * np.float32(_power(self._beyond_db))), truth

    def _scene(self) -> None:
        self._lay(self._excerpt(self._pick("scene"), self._steps), 0, 0, SPEECH)

    def _meeting(self) -> None:
        self._lay(self._excerpt(self._pick("meeting"), self._steps), 0, 0, SPEECH)
        if self._rng.random() < 0.3:
            self._noise(self._rng.uniform(-35, -15))

    def _talk(self) -> None:
        rng, quietest = self._rng, 0.0
        at = int(rng.integers(-self._steps // 4, self._steps // 2))
        while at < self._steps:
            db = -rng.uniform(0, 22) * (rng.random() < 0.4)
            length = self._event(at, db - rng.uniform(0, 15)) if rng.random() < 0.15 else self._words(at, db)
            at, quietest = at + max(10, length + int(rng.integers(-15, 130))), min(quietest, db)
        for chance in (0.7, 0.2):
            if rng.random() < chance:
                self._noise(quietest + rng.uniform(-25, 4))
        if rng.random() < 0.4:
            self._background("ambience", quietest + rng.uniform(-30, -5))
        if rng.random() < 0.2:
            self._background("lull", quietest + rng.uniform(-15, 15))

    def _events(self) -> None:
        rng = self._rng
        at = int(rng.integers(-self._steps // 8, self._steps // 2))
        while at < self._steps - 10:
            at += self._event(at, rng.uniform(-6, 0)) + int(rng.integers(20, 250))
        if rng.random() < 0.25:
            self._noise(rng.uniform(-35, -12))
        if rng.random() < 0.5:
            self._background("ambience", rng.uniform(-45, -15), self._rng.random() < 0.4)

    def _noises(self) -> None:
        rng = self._rng
        if rng.random() < 0.1:
            self._background("lull", 0)
        elif rng.random() < 0.95:
            self._noise(0)
        if rng.random() < 0.25:
            self._noise(rng.uniform(-25, 0))
        if rng.random() < 0.4:
            self._background("ambience", rng.uniform(-45, -10), self._rng.random() < 0.4)

    def _murmur(self) -> None:
        """From the next room, or another person's microphone."""
        self._words(int(self._rng.integers(self._steps)), self._beyond_db - self._rng.uniform(44, 62))

    def _words(self, at: int, db: float) -> int:
        """From one dip in an utterance to another: a syllable, or several seconds."""
        rng, whole = self._rng, self._pick("speech")
        piece = self._excerpt(whole, 24 + int(rng.integers(30) if rng.random() < 0.35 else rng.integers(250)))
        level = levels(piece.powers)
        start, end = level[:10].argmin(), len(level) - level[:-11:-1].argmin()
        heard = np.flatnonzero((level[start:end] > -35) & (piece.truth[start:end] > 0))
        if len(heard) < 4 or level[start:end].max() < -18:
            return 0
        truth = piece.truth[start:end].copy()
        truth[: heard[0]] = truth[heard[-1] + 1 :] = 0
        kind = self._unless_faint(SPEECH, db + float(level[start:end].max()))
        # What is left of the room's echo after the cut.
        echo = piece.powers[end - 1] * (rng.uniform(0.1, 0.7) ** np.arange(1, 13, dtype=np.float32))[:, None]
        self._lay(Track(np.vstack([piece.powers[start:end], echo]), np.pad(truth, (0, len(echo)))), at, db, kind)
        return int(end - start)

    def _event(self, at: int, db: float) -> int:
        name = str(self._rng.choice(list(EVENT_SHARES), p=list(EVENT_SHARES.values())))
        event, kind = self._pick(name), self._unless_faint(CLICK if name == "click" else EVENT, db)
        self._lay(event, at, db, UNKNOWN if kind == NOTHING and name not in ("click", "breath") else kind)
        return len(event.truth)

    def _unless_faint(self, kind: int, db: float) -> int:
        doubtful, faint = FAINT_DB[kind]
        return kind if self._beyond_db - db < doubtful else UNKNOWN if self._beyond_db - db < faint else NOTHING

    def _noise(self, db: float) -> None:
        self._background("recorded" if self._rng.random() < 0.5 else "synthetic", db, self._rng.random() < 0.2)

    def _background(self, name: str, db: float, passing: bool = False) -> None:
        """Throughout, or for a part of the time."""
        rng = self._rng
        length = int(rng.integers(self._steps // 6, self._steps)) if passing else self._steps
        powers = self._pick(name).powers
        steps = (rng.integers(max(1, len(powers) - length)) + np.arange(length)) % len(powers)
        self._add(powers[steps] * self._equaliser(db, 4), int(rng.integers(self._steps - length + 1)))

    def _cut(self) -> None:
        """An editor's digital silence at one end or both."""
        start, end = self._rng.integers(self._steps // 2, size=2) * (self._rng.random(2) < 0.6)
        for silent in (slice(start), slice(self._steps - end, None)):
            self._powers[silent], self._truth[silent] = 0, NOTHING

    def _recorded(self) -> Floats:
        """Through a microphone, a channel that may be a telephone's, and perhaps automatic gain or noise removal."""
        rng, response = self._rng, self._equaliser(0, 3)
        if rng.random() < 0.3:
            top_hz = rng.choice(
                [3400, 3800, 3800, rng.uniform(4000, 7500), rng.uniform(4000, 7500), rng.uniform(500, 3400)]
            )
            response = response * np.exp(-np.maximum(0, CENTRES_HZ / top_hz - 1) * rng.uniform(40, 200))
        if rng.random() < 0.25:
            response = response / (1 + (rng.uniform(80, 350) / CENTRES_HZ) ** rng.uniform(4, 10))
        powers: Floats = (self._powers * response).astype(np.float32)
        if rng.random() < 0.1:
            heard = ndimage.uniform_filter1d(powers.sum(axis=1), int(rng.integers(3, 30))).clip(0)
            powers *= ((heard + 1e-3 * heard.max() + 1e-12) ** -rng.uniform(0.2, 0.6))[:, None]
        if rng.random() < 0.08:
            powers *= (
                np.maximum(powers / (powers + rng.uniform(1, 6) * np.median(powers[::8], axis=0) + 1e-12), 0.1) ** 2
            )
        return powers

    def _lay(self, track: Track, at: int, db: float, kind: int) -> None:
        first, at = max(0, -at), max(0, at)
        part = slice(first, first + self._steps - at)
        self._add(track.powers[part] * self._equaliser(db, 3), at)
        truth = self._truth[at : at + len(known := track.truth[part])]
        truth[(known == 0.5) & (truth == NOTHING)] = UNKNOWN
        truth[(known == 1) & ((truth <= NOTHING) if kind > NOTHING else (truth == NOTHING))] = kind

    def _add(self, powers: Floats, at: int) -> None:
        """Two sounds in one band may strengthen or cancel each other, the more so the narrower it is."""
        there, first = self._powers[at : at + len(powers)], self._rng.integers(len(self._phases) - len(powers))
        there += powers + self._phases[first : first + len(powers)] * np.sqrt(there * powers)

    def _grain(self) -> Floats:
        """(steps, BANDS): how the power of steady noise varies."""
        shape = np.maximum(1.3, np.gradient(CENTRES_HZ) / 32)
        grain: Floats = self._rng.standard_gamma(shape, (self._steps, BANDS)) / shape
        return grain

    def _equaliser(self, db: float, deviation_db: float) -> Floats:
        response = 10 ** (self._rng.normal(0, deviation_db * self._rng.random(), len(RIPPLES)) @ RIPPLES / 10)
        scaled: Floats = (response * _power(db) / response[4:40].mean()).astype(np.float32)
        return scaled

    def _pick(self, name: str) -> Track:
        return self._tracks[name][self._rng.integers(len(self._tracks[name]))]

    def _excerpt(self, track: Track, steps: int) -> Track:
        first = self._rng.integers(max(1, len(track.truth) - steps))
        return Track(track.powers[first : first + steps], track.truth[first : first + steps])


class Batches:
    def __init__(self, tracks: Tracks, rng: Generator) -> None:
        self._tracks, self._rng = tracks, rng
        widths = np.maximum(1.2, np.gradient(CENTRES_HZ) / 35)
        self._phases = (2 * np.cos(rng.uniform(0, np.pi, (5000, BANDS))) / np.sqrt(widths)).astype(np.float32)

    def draw(self, count: int, steps: int) -> tuple[Floats, Ints]:
        """(count, 2, steps, BANDS) and (count, steps)."""
        drawn = [Example(self._tracks, self._rng, steps, self._phases).draw() for _ in range(count)]
        return np.stack([each for each, _ in drawn]), np.stack([truth for _, truth in drawn])


def _power(db: float) -> float:
    return gain(2 * db)
