"""Which segments to rate next. These are strategies as `ml.learning.strategies` has them, over a `Forecast`."""

import numpy as np
from modAL.models import ActiveLearner

from ml.affect.forecast import Forecast
from ml.arrays import Ints
from ml.errors import EarmarkError
from ml.learning.strategies import Choice, Strategy, covering, outliers, random

#: A batch is picked among this many. Those that the committee most disagrees on are too much alike to be taken alone.
WIDTH = 300


def default(learner: ActiveLearner, rows: Ints, n_instances: int, batch: int) -> Choice:
    """A spread-out batch from among those that the committee most disagrees on, or from all until there is one."""
    forecast: Forecast = learner.estimator
    order = disagreement(learner, rows, len(rows), batch)[0]
    width = max(batch, min(WIDTH, len(rows) // 2))
    worth = np.ones(len(rows), np.float32)
    chosen = covering(forecast.segments["place"], forecast.known, rows, order, worth, n_instances, batch, width)
    return chosen, -forecast.disagreement[rows[chosen]]


def disagreement(learner: ActiveLearner, rows: Ints, n_instances: int, batch: int) -> Choice:
    scores = -learner.estimator.disagreement[rows]
    chosen = np.argsort(scores, kind="stable")[:n_instances]
    return chosen, scores[chosen]


STRATEGIES: dict[str, Strategy] = {
    "default": default,
    "random": random,
    "disagreement": disagreement,
    "outliers": outliers,
}


def named(name: str) -> Strategy:
    if name not in STRATEGIES:
        raise EarmarkError(f'There is no strategy "{name}" for a rating tier. Choose from {", ".join(STRATEGIES)}.')
    return STRATEGIES[name]
