"""How well (n,) predicted labels match the true ones. Means are over the labels that truly occur."""

from collections.abc import Callable

import numpy as np

from ml.arrays import Ints
from ml.paper.validation import gmean, recalls


def accuracy(truth: Ints, predicted: Ints) -> float:
    return float(np.mean(truth == predicted))


def uar(truth: Ints, predicted: Ints) -> float:
    return float(recalls(truth, predicted).mean())


def f1(truth: Ints, predicted: Ints) -> float:
    right, true, said = _tally(truth, predicted)
    return float(np.mean(2 * right / (true + said)))


SCORERS: dict[str, Callable[[Ints, Ints], float]] = {score.__name__: score for score in (uar, accuracy, f1, gmean)}


def _tally(truth: Ints, predicted: Ints) -> list[Ints]:
    """For each true label: how often it was rightly predicted, was true, and was predicted."""
    labels = np.unique(truth)
    return [
        np.bincount(np.searchsorted(labels, counted), minlength=len(labels))
        for counted in (truth[truth == predicted], truth, predicted[np.isin(predicted, labels)])
    ]
