"""The paper's three classifiers. Each is fitted after SMOTE, to (n, 10) `components` and their (n,) labels."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Protocol, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.svm import SVC

from ml.arrays import Floats, Ints
from ml.paper.mlp import Mlp
from ml.paper.smote import smote

TREES = 300
C = 1.0
CELLS = 1 << 22  # decisions held at a time


class Predictor(Protocol):
    def predict(self, vectors: Floats) -> Ints:
        """(n, 10) → (n,) labels."""


def forest(vectors: Floats, labels: Ints, rng: np.random.Generator) -> Predictor:
    trees: Predictor = _fitted(RandomForestClassifier(TREES, random_state=rng.integers(1 << 31)), vectors, labels, rng)
    return trees


def rbf(vectors: Floats, labels: Ints, rng: np.random.Generator) -> Predictor:
    if len(np.unique(labels)) > 1:
        return RbfSvm.fit(vectors, labels, rng)
    constant: Predictor = DummyClassifier().fit(vectors, labels)
    return constant


def mlp(vectors: Floats, labels: Ints, rng: np.random.Generator) -> Predictor:
    return Mlp.fit(*smote(vectors, labels, rng), rng)


BASELINES: dict[str, Callable[[Floats, Ints, np.random.Generator], Predictor]] = {
    baseline.__name__: baseline for baseline in (forest, rbf, mlp)
}


@dataclass(frozen=True)
class RbfSvm:
    """One machine for each pair of classes, with γ one over the examples' total variance."""

    machines: SVC

    @classmethod
    def fit(cls, vectors: Floats, labels: Ints, rng: np.random.Generator) -> Self:
        """The labels must be of at least two classes."""
        return cls(_fitted(SVC(C=C, gamma="scale", decision_function_shape="ovo"), vectors, labels, rng))

    def predict(self, vectors: Floats) -> Ints:
        predicted: Ints = self.machines.predict(vectors)
        return predicted

    def distances(self, vectors: Floats) -> Floats:
        """(n, 10) → (n,) how far each is from the nearest boundary of its likeliest class. The margin ends at 1."""
        classes = len(self.machines.classes_)
        first, second = np.triu_indices(classes, 1)
        step, distances = max(1, CELLS // classes**2), []
        for start in range(0, len(vectors), step):
            decisions = self.machines.decision_function(vectors[start : start + step]).reshape(-1, len(first))
            leads = np.full((len(decisions), classes, classes), np.inf)
            leads[:, first, second], leads[:, second, first] = decisions, -decisions
            distances.append(np.abs(leads.min(axis=2).max(axis=1)))
        return np.concatenate(distances)


def _fitted(estimator: BaseEstimator, vectors: Floats, labels: Ints, rng: np.random.Generator) -> BaseEstimator:
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The number of unique classes")  # early on, most classes have one label
        return estimator.fit(*smote(vectors, labels, rng))
