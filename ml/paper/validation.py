"""How the paper tests a classifier."""

import numpy as np

from ml.arrays import Floats, Ints
from ml.errors import EarmarkError

FOLDS = 5


def blocked_folds(n: int, folds: int = FOLDS) -> Ints:
    """(n,) the fold, from 0, of each of `n` items in order of time. Each fold is one stretch of equal size."""
    if not 2 <= folds <= n:
        raise EarmarkError(f"{n} items cannot be cut into {folds} folds. Use at least 2 folds, and no more than items.")
    return np.arange(n) * folds // n


def gmean(truth: Ints, predicted: Ints) -> float:
    """The geometric mean of the recalls of the classes in `truth`: 0 if any is never found."""
    each = recalls(truth, predicted)
    return float(np.exp(np.log(each).mean())) if each.all() else 0.0


def recalls(truth: Ints, predicted: Ints) -> Floats:
    """(classes,) for the classes in `truth`, ascending."""
    index = np.unique(truth, return_inverse=True)[1]
    return np.bincount(index, truth == predicted) / np.bincount(index)
