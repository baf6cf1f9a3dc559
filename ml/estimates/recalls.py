"""Recall and UAR, by simulating the unlabelled pool's confusion matrix many times."""

import numpy as np

from ml.arrays import Floats, Ints, Records
from ml.estimates.estimate import LEVEL, Estimate

DRAWS = 400
#: How many checks the calibration is worth for the precision of one class.
PRECISION_PRIOR = 6.0
#: How many mistakes the runners-up are worth for how often a class is the one missed.
MISS_PRIOR = 2.0
#: The share of the mistakes in which the truth is taken to be the runner-up. The rest are spread evenly.
RUNNER_UP = 0.5


def simulate(
    pool: Records, right: Floats, tested: Records, worth: Floats, accuracies: Floats, classes: int
) -> tuple[Floats, Floats]:
    """(draws, classes) segments of each class that are suggested rightly, and that are missed.

    `pool` is of `GUESS`, each `right` with that probability. Each of `tested` is a `TRIAL` that counts as `worth`
    checks. Each of the (draws,) `accuracies` is one that the whole pool might have.
    """
    rng, shape = np.random.default_rng(0), (len(accuracies), classes)
    sizes = np.bincount(pool["suggested"], minlength=classes)
    mean = (np.bincount(pool["suggested"], right, classes) / np.maximum(sizes, 1)).clip(1e-4, 1 - 1e-4)
    evidence = PRECISION_PRIOR + np.bincount(tested["suggested"], worth, classes)
    precisions = rng.beta(mean * evidence, (1 - mean) * evidence, shape)
    hits = rng.binomial(sizes, moved(precisions, (precisions @ sizes / len(pool))[:, None], accuracies[:, None]))

    towards = _confusions(pool, 1 - right, classes)
    towards /= towards.sum(axis=1, keepdims=True)
    wrong = tested["suggested"] != tested["truth"]
    seen = np.bincount(tested["truth"][wrong], worth[wrong], classes)
    expected = _confusions(tested[wrong], worth[wrong], classes).sum(axis=0)
    leanings = rng.gamma(MISS_PRIOR + seen, 1 / (MISS_PRIOR + expected), shape)
    shares = ((sizes - hits) / (leanings @ towards.T)) @ towards * leanings + 1e-12
    misses = rng.multinomial(len(pool) - hits.sum(axis=1), shares / shares.sum(axis=1, keepdims=True))
    return hits.astype(float), misses.astype(float)


def moved(shares: Floats, mean: Floats | float, target: Floats | float) -> Floats:
    """Bring `shares` from their `mean` to `target`, by scaling down either the hits or the mistakes."""
    lower = shares * (target / np.maximum(mean, 1e-12))
    higher = 1 - (1 - shares) * ((1 - target) / np.maximum(1 - mean, 1e-12))
    return np.where(target < mean, lower, higher).clip(0, 1)


def recalls(hits: Floats, misses: Floats, wanted: Ints) -> tuple[Estimate, dict[int, Estimate]]:
    """The UAR, and the recall of each `wanted` class. A class counts only in the draws that leave some of it."""
    present = hits + misses > 0
    shares = hits / np.maximum(hits + misses, 1)
    each = {k: _summary(shares[present[:, k], k]) for k in wanted.tolist() if present[:, k].any()}
    return _summary(shares.sum(axis=1) / present.sum(axis=1)), each


def _confusions(guesses: Records, weights: Floats, classes: int) -> Floats:
    """(suggested, true) where mistakes of these `weights` would be expected to fall."""
    rivalled = guesses["rival"] >= 0
    cells = guesses["suggested"][rivalled].astype(np.int64) * classes + guesses["rival"][rivalled]
    rivals = RUNNER_UP * np.bincount(cells, weights[rivalled], classes**2).reshape(classes, classes)
    rest = np.bincount(guesses["suggested"], weights, classes) - rivals.sum(axis=1) + 1e-9
    expected: Floats = rivals + rest[:, None] * (1 - np.eye(classes)) / (classes - 1)
    return expected


def _summary(draws: Floats) -> Estimate:
    low, middle, high = np.quantile(draws, [(1 - LEVEL) / 2, 0.5, (1 + LEVEL) / 2]).tolist()
    return Estimate(middle, low, high)
