"""The baseline, from chapter 9 of Schulze's thesis: a random forest on 18 MFCCs and their deltas."""

import numpy as np

from ml import scipy
from ml.arrays import Floats
from ml.forests import leaves
from ml.voice.listening import Judging, Rule, shipped

COEFFICIENTS = 18
RULE = Rule(onset=0.8, sustain=0.2, smoothing=9, padding=(2, 3))


class Forest:
    version = "forest1"

    def listener(self, rate: int) -> Judging:
        return Judging(lambda planes: votes(shipped("forest"), with_deltas(cepstra(planes))), RULE, rate)


def cepstra(planes: Floats) -> Floats:
    """(2, steps, BANDS) → (steps, COEFFICIENTS). The first is the level against the loudest sound nearby."""
    coefficients: Floats = scipy.fft.dct(planes[0], norm="ortho")[:, :COEFFICIENTS]
    return coefficients


def with_deltas(values: Floats) -> Floats:
    """(steps, n) → (steps, 2n), with each column's slope over five steps."""
    return np.hstack([values, scipy.ndimage.correlate1d(values, np.arange(-2, 3) / 10, axis=0, mode="nearest")])


def votes(trees: dict[str, Floats], rows: Floats) -> Floats:
    """(steps, features) → (steps,) log odds of voice. The trees have only voice's `share`, in place of `shares`."""
    share = trees["share"][leaves(trees, rows)].mean(axis=1, dtype=np.float32).clip(0.01, 0.99)
    odds: Floats = np.log(share / (1 - share))
    return odds
