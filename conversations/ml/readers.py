"""A tier's model for live windows: a round's least-squares SVM or ridge regression, without what needs a whole pool."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ml.affect.material import FEWEST_EXAMPLES, sample
from ml.arrays import Floats, Ints
from ml.learning.pool import Pool
from ml.learning.svm import class_weights, signs, solve

#: A request waits for the fit, so it is kept to a fraction of a second.
MOST_EXAMPLES = 1500


@dataclass(frozen=True)
class Labeller:
    labels: Ints  # (classes,)
    solution: Floats  # (dims + 1, classes)

    @classmethod
    def fit(cls, pool: Pool, labels: Ints) -> Self | None:
        """To the (rows,) labels that are not 0. None without two different ones."""
        rows = _some(np.flatnonzero(labels))
        classes, index = np.unique(labels[rows], return_inverse=True)
        if len(classes) < 2:
            return None
        return cls(classes, solve(pool.vectors(rows), signs(index), class_weights(index))[0])

    def __call__(self, vector: Floats) -> int:
        return int(self.labels[np.argmax(vector @ self.solution[:-1] + self.solution[-1])])


@dataclass(frozen=True)
class Rater:
    ratings: Floats  # (examples,)
    solution: Floats  # (dims + 1,), for ratings less their mean

    @classmethod
    def fit(cls, pool: Pool, ratings: Floats) -> Self | None:
        """To the (rows,) ratings that are not NaN. None with too few, or if all are the same."""
        rows = _some(np.flatnonzero(~np.isnan(ratings)))
        if len(rows) < FEWEST_EXAMPLES or not np.ptp(own := ratings[rows].astype(np.float32)):
            return None
        return cls(own, solve(pool.vectors(rows), (own - own.mean())[:, None], np.ones(len(rows)))[0][:, 0])

    def __call__(self, vector: Floats) -> float:
        rating = self.ratings.mean() + vector @ self.solution[:-1] + self.solution[-1]
        return float(np.clip(rating, self.ratings.min(), self.ratings.max()))


def _some(rows: Ints) -> Ints:
    return rows[sample(len(rows), MOST_EXAMPLES)]
