"""Recall and UAR, by drawing the confusion matrix of the unlabelled pool many times."""

import numpy as np

from ml.arrays import Floats, Ints, Mask, Records
from ml.estimates.estimate import LEVEL, Estimate
from ml.estimates.evidence import Evidence
from ml.estimates.trials import Trials

DRAWS, CENTRAL_DRAWS = 400, 100
#: An example that was not drawn at random counts as this much of a check.
DISCOUNT = 0.5
#: How many checks the calibration is worth for the precision of one class.
PRECISION_PRIOR = 6.0
#: How many mistakes the runners-up are worth: for how often a class is missed, and for what one is mistaken for.
MISS_PRIOR, CONFUSION_PRIOR = 2.0, 10.0
#: The share of the mistakes in which the truth is taken to be the runner-up. The rest are spread evenly.
RUNNER_UP = 0.5


def recalls(
    pool: Records, right: Floats, trials: Trials, accuracy: Evidence, classes: int
) -> tuple[Estimate, dict[int, Estimate]]:
    """The UAR, and the recall of each class that a check has. `pool` is of `GUESS`, each `right` with that probability.

    A class counts only in the draws that leave some of it in the pool.
    """
    rng = np.random.default_rng(0)
    # Doubt about the accuracy sets the intervals. It is lopsided near 100%, so the values are drawn without it.
    accuracies = np.append(accuracy.draws(DRAWS, rng), np.full(CENTRAL_DRAWS, accuracy.share))
    tested, worth = trials.joined(DISCOUNT)
    sizes = np.bincount(pool["suggested"], minlength=classes)
    mean = (np.bincount(pool["suggested"], right, classes) / np.maximum(sizes, 1)).clip(1e-4, 1 - 1e-4)
    evidence = PRECISION_PRIOR + np.bincount(tested["suggested"], worth, classes)
    precisions = rng.beta(mean * evidence, (1 - mean) * evidence, (len(accuracies), classes))
    hits = rng.binomial(sizes, _moved(precisions, (precisions @ sizes / len(pool))[:, None], accuracies[:, None]))

    wrong = tested["suggested"] != tested["truth"]
    members = hits + _misses(sizes - hits, _expected(pool, 1 - right, classes), tested[wrong], worth[wrong], rng)
    shares, present = hits / np.maximum(members, 1), members > 0
    central = np.arange(len(accuracies)) >= DRAWS
    each = {
        k: _summary(shares[present[:, k], k], central[present[:, k]])
        for k in np.unique(trials.checks["truth"]).tolist()
        if present[:DRAWS, k].any() and present[DRAWS:, k].any()
    }
    return _summary(shares.sum(axis=1) / present.sum(axis=1), central), each


def _moved(shares: Floats, mean: Floats, target: Floats) -> Floats:
    """Bring `shares` from their `mean` to `target`, by scaling down either the hits or the mistakes."""
    lower = shares * (target / np.maximum(mean, 1e-12))
    higher = 1 - (1 - shares) * ((1 - target) / np.maximum(1 - mean, 1e-12))
    return np.where(target < mean, lower, higher).clip(0, 1)


def _misses(mistakes: Ints, expected: Floats, seen: Records, worth: Floats, rng: np.random.Generator) -> Ints:
    """Sort (draws, classes) `mistakes`, counted by the class suggested, by their true class instead."""
    classes = len(expected)
    counts = _table(seen["suggested"], seen["truth"], worth, classes)
    evidence = MISS_PRIOR + counts.sum(axis=0)
    expected = expected * evidence / (MISS_PRIOR + _expected(seen, worth, classes).sum(axis=0))
    towards = counts + CONFUSION_PRIOR * expected / expected.sum(axis=1, keepdims=True)
    leanings = rng.gamma(evidence, 1 / evidence, mistakes.shape)
    shares = (mistakes / (leanings @ towards.T)) @ towards * leanings + 1e-12
    return rng.multinomial(mistakes.sum(axis=1), shares / shares.sum(axis=1, keepdims=True))


def _expected(guesses: Records, weights: Floats, classes: int) -> Floats:
    """(suggested, true) where mistakes of these `weights` would fall, going by the runners-up."""
    rivals = _table(guesses["suggested"], guesses["rival"].clip(0), weights * (guesses["rival"] >= 0), classes)
    rest = np.bincount(guesses["suggested"], weights, classes) - RUNNER_UP * rivals.sum(axis=1) + 1e-9
    expected: Floats = RUNNER_UP * rivals + rest[:, None] * (1 - np.eye(classes)) / (classes - 1)
    return expected


def _table(rows: Ints, columns: Ints, weights: Floats, classes: int) -> Floats:
    cells = np.bincount(rows.astype(np.int64) * classes + columns, weights, classes**2)
    return cells.reshape(classes, classes).astype(float)


def _summary(draws: Floats, central: Mask) -> Estimate:
    low, high = np.quantile(draws[~central], [(1 - LEVEL) / 2, (1 + LEVEL) / 2]).tolist()
    value = float(draws[central].mean())
    return Estimate(value, min(low, value), max(high, value))
