"""Other people's modAL strategies. They expect vectors and a scikit-learn estimator, where Earmark's own get rows."""

import inspect
import logging
import pkgutil
import random
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, redirect_stdout
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Self

import numpy as np
from modAL.models import ActiveLearner
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError

from ml.arrays import Floats, Ints
from ml.errors import EarmarkError
from ml.learning.belief import Belief
from ml.learning.pool import Pool
from ml.learning.strategies import Choice
from ml.learning.svm import Classifier, train

#: Of a larger pool, a plug-in sees a random sample of this size. Some hold the distances of all pairs.
MOST_SHOWN = 10_000

_warn_once = cache(logging.getLogger(__name__).warning)


class Estimator(ClassifierMixin, BaseEstimator):  # type: ignore[misc]
    """Earmark's classifier on (n, dims) vectors. It counts as not fitted until two classes are labelled."""

    classifier_: Classifier | None = None

    def fit(self, X: Floats, y: Ints) -> Self:
        self.classifier_ = train(np.asarray(X, np.float32), np.asarray(y))[0] if len(np.unique(y)) > 1 else None
        return self

    @property
    def classes_(self) -> Ints:
        return self._fitted().classes

    def decision_function(self, X: Floats) -> Floats:
        scores = self._fitted().scores(X)
        return scores[:, 1] if scores.shape[1] == 2 else scores

    def predict_proba(self, X: Floats) -> Floats:
        return self._fitted().probabilities(self._fitted().scores(X))

    def predict(self, X: Floats) -> Ints:
        predicted: Ints = self.classes_[self.predict_proba(X).argmax(axis=1)]
        return predicted

    def _fitted(self) -> Classifier:
        if not self.classifier_:
            raise NotFittedError("Fewer than two classes are labelled.")
        return self.classifier_


@dataclass(frozen=True)
class PlugIn:
    """A modAL strategy, callable as one of Earmark's."""

    path: str
    function: Callable[..., Any]

    @classmethod
    def load(cls, path: str) -> Self:
        """Import `package.module.function` or `package.module:function`, which may lie in the working folder."""
        # Last, so that nothing in that folder can take the place of an installed package.
        if (here := str(Path.cwd())) not in sys.path:
            sys.path.append(here)
        try:
            with redirect_stdout(sys.stderr):
                function = pkgutil.resolve_name(path)
        except (Exception, SystemExit) as error:  # importing runs the user's code
            raise EarmarkError(
                f'The strategy "{path}" cannot be imported ({type(error).__name__}: {error}). Name a function as in '
                "modAL.uncertainty.entropy_sampling, or as mine.pick for one in mine.py in the working folder."
            ) from error
        if not _takes(function, "learner", "X") and not _takes(function, "learner", "X", n_instances=1):
            raise EarmarkError(f'"{path}" is no strategy. That is a function of (learner, X, n_instances).')
        return cls(path, function)

    def __call__(self, learner: ActiveLearner, rows: Ints, n_instances: int, batch: int) -> Choice:
        belief: Belief = learner.estimator
        theirs, vectors = self._learner(belief), _vectors(belief.pool, rows[: max(MOST_SHOWN, n_instances)])
        left, chosen = np.arange(len(vectors)), np.zeros(0, int)
        with _seeded(rows), redirect_stdout(sys.stderr):
            # Many pick one at a time.
            while wanted := n_instances - len(chosen):
                picked = self._ask(theirs, vectors[left], wanted)[:wanted]
                chosen, left = np.concatenate([chosen, left[picked]]), np.delete(left, picked)
        return chosen, np.arange(len(chosen), dtype=float)

    def _learner(self, belief: Belief) -> ActiveLearner:
        estimator = Estimator()
        estimator.classifier_ = belief.classifier
        learner = ActiveLearner(estimator, self.function)
        rows, labels = _examples(belief)
        if len(rows):
            # Set afterwards, or modAL would fit again.
            learner.X_training, learner.y_training = _vectors(belief.pool, rows), labels
        return learner

    def _ask(self, learner: ActiveLearner, vectors: Floats, n: int) -> Ints:
        options = {"n_instances": n} if _takes(self.function, learner, vectors, n_instances=n) else {}
        try:
            result = self.function(learner, vectors, **options)
        except (Exception, SystemExit) as error:
            at = traceback.extract_tb(error.__traceback__)[-1]
            failure = f'The strategy "{self.path}" failed at {at.filename}, line {at.lineno}: {error!r}.'
            if learner.estimator.classifier_:
                raise EarmarkError(failure) from error
            # modAL's users start from some labels, so a strategy need not cope without.
            if not isinstance(error, NotFittedError):
                _warn_once(f"{failure} Until two classes are labelled, the picks are random instead.")
            return np.arange(n)  # the rows are in random order
        return self._indices(result, len(vectors))

    def _indices(self, result: Any, size: int) -> Ints:
        """From indices, or from a pair of indices and anything else."""
        is_pair = isinstance(result, tuple) and len(result) == 2 and not isinstance(result[1], int | np.integer)
        try:
            indices = np.ravel(result[0] if is_pair else result)
        except ValueError:
            indices = np.array([None])
        if not len(indices):
            fault = "no indices"
        elif indices.dtype.kind not in "iu":
            fault = "something other than whole numbers"
        elif len(outside := indices[(indices < 0) | (indices >= size)]):
            fault = f"the index {outside[0]}, but X has {size} rows"
        else:
            return np.array(list(dict.fromkeys(indices.tolist())))  # modAL's own batch sampling can repeat one
        raise EarmarkError(
            f'The strategy "{self.path}" returned {fault}. It must return indices into X, or (indices, scores).'
        )


def _takes(function: Any, *args: Any, **kwargs: Any) -> bool:
    try:
        inspect.signature(function).bind(*args, **kwargs)
    except TypeError, ValueError:
        return False
    return True


def _vectors(pool: Pool, rows: Ints) -> Floats:
    """In the order of `rows`."""
    ascending, order = np.unique(rows, return_inverse=True)
    return pool.vectors(ascending)[order]


def _examples(belief: Belief) -> tuple[Ints, Ints]:
    """The rows and labels of the examples that are segments of the pool. A belief knows them by their places."""
    places = belief.segments["place"]
    row_at = {places[row].tobytes(): row for row in np.flatnonzero(np.isin(places[:, 0], belief.known[:, 0]))}
    rows = np.array([row_at.get(place.tobytes(), -1) for place in belief.known], int)
    return rows[rows >= 0], belief.targets[rows >= 0]


@contextmanager
def _seeded(rows: Ints) -> Iterator[None]:
    """modAL draws from the global generators. The rows' order stands for the seed."""
    before = np.random.get_state(), random.getstate()
    np.random.seed(rows[:8])
    random.seed(rows[:8].tobytes())
    try:
        yield
    finally:
        np.random.set_state(before[0])
        random.setstate(before[1])
