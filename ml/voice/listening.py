"""What the trained detectors share: a stream is judged a minute at a time, and its odds are turned into spans."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from ml import scipy
from ml.arrays import Floats
from ml.time import Span
from ml.voice.planes import NEARBY, SMOOTHING, loudest_nearby, planes
from ml.voice.spectra import BANDS, Analyser, levels
from ml.voice.stretches import as_spans, joined, runs

WEIGHTS = Path(__file__).parent / "weights"
# Lengths are in steps of 20 ms, and whole blocks of the planes.
CHUNK = 3000
MARGIN = 184  # as far as the noise floor and the network reach together
#: Below the dither of 16-bit audio. The planes know no level, so they cannot tell.
DIGITAL_SILENCE_DB = -110
#: Far below the loudest sound nearby lie rustle, idle breath and the next room. There a stretch needs higher odds.
FAINT_DB, DOUBT_PER_DB = 18, 0.2
SYLLABLE = 15

#: (2, steps, BANDS) planes → (steps, …), such as the log odds of voice.
type Judge = Callable[[Floats], Floats]


@dataclass(frozen=True)
class Rule:
    """How log odds become spans."""

    #: A stretch lasts while the odds are above `sustain`, and counts if they reach `onset`.
    onset: float
    sustain: float
    #: Steps over which the odds are averaged first.
    smoothing: int
    #: Frames of 10 ms added before and after each stretch.
    padding: tuple[int, int]

    def spans(self, odds: Floats, levels: Floats, rate: int, duration_ms: int) -> list[Span]:
        """From the (steps,) log odds and levels in dB of a whole recording."""
        smooth = scipy.ndimage.uniform_filter1d(odds, self.smoothing)
        found = runs((smooth > self.sustain) & (levels > DIGITAL_SILENCE_DB))
        under_db = 10 * np.log10(loudest_nearby(levels)) - scipy.ndimage.maximum_filter1d(levels, SYLLABLE)
        onsets = (smooth > self.onset + DOUBT_PER_DB * (under_db - FAINT_DB).clip(0)).repeat(2)
        sure = [(start, end) for start, end in joined(2 * found) if onsets[start:end].any()]
        padded = (np.array(sure, int).reshape(-1, 2) + np.multiply(self.padding, (-1, 1))).clip(0, 2 * len(odds))
        stretches = joined(padded[padded[:, 0] < padded[:, 1]], pause=0)
        return [span for span in as_spans(stretches, levels.repeat(2), rate, duration_ms) if span.length]


class Judging:
    """A `Listener`. Chunks lie at fixed places, so the result does not depend on the sizes of the blocks."""

    def __init__(self, judge: Judge, rule: Rule, rate: int) -> None:
        self._judge, self._rule, self._rate = judge, rule, rate
        self._analyser = Analyser(rate)
        #: The powers that are still needed, of which the first `_past` steps have been judged.
        self._powers = [np.zeros((0, BANDS), np.float32)]
        self._past = 0
        self._verdicts: list[Floats] = []
        self._levels: list[Floats] = []

    def hear(self, block: Floats) -> None:
        for piece in self._analyser.hear(block):
            self._powers.append(piece)
            if self._waiting() >= CHUNK + MARGIN + NEARBY + SMOOTHING:
                self._advance()

    def verdicts(self) -> tuple[Floats, Floats]:
        """Ends the stream. What the judge made of each step, and the (steps,) levels in dB."""
        self._powers.append(self._analyser.rest())
        while self._waiting():
            self._advance()
        return np.concatenate(self._verdicts or [np.zeros(0)]), np.concatenate(self._levels or [np.zeros(0)])

    def spans(self, duration_ms: int) -> list[Span]:
        return self._rule.spans(*self.verdicts(), self._rate, duration_ms)

    def _waiting(self) -> int:
        return sum(map(len, self._powers)) - self._past

    def _advance(self) -> None:
        powers = np.concatenate(self._powers)
        start, end = self._past, min(self._past + CHUNK, len(powers))
        level, seen = levels(powers), slice(max(0, start - MARGIN), end + MARGIN)
        verdicts = self._judge(planes(powers[seen], loudest_nearby(level)[seen]))
        self._verdicts.append(verdicts[start - seen.start : end - seen.start].copy())
        self._levels.append(level[start:end].copy())
        self._past = min(end, MARGIN + NEARBY + SMOOTHING)
        self._powers = [powers[end - self._past :]]


@cache
def shipped(name: str) -> dict[str, Floats]:
    """The arrays that `python -m scripts.train_voice` wrote."""
    with np.load(WEIGHTS / f"{name}.npz") as arrays:
        return dict(arrays)
