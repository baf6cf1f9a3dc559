"""Running a strategy by its name."""

import numpy as np
from modAL.models import ActiveLearner

from ml.arrays import Ints
from ml.errors import EarmarkError
from ml.learning.belief import Belief
from ml.learning.strategies import Strategy, default, margin, outliers, random

LARGEST_BATCH = 50

STRATEGIES: dict[str, Strategy] = {strategy.__name__: strategy for strategy in (default, margin, outliers, random)}


def query(
    belief: Belief, rows: Ints, n: int, *, batch: int, rng: np.random.Generator, strategy: str | Strategy = "default"
) -> Ints:
    """Up to `n` of `rows`, first to ask first. `batch` is how many will be labelled before the next round."""
    if isinstance(strategy, str) and strategy not in STRATEGIES:
        raise EarmarkError(f'There is no strategy "{strategy}". Choose from {", ".join(STRATEGIES)}.')
    if not min(n, len(rows)):
        return rows[:0]
    # modAL's own fitting fails on current scikit-learn, so its learner gets a fitted estimator and only queries.
    learner = ActiveLearner(belief, STRATEGIES[strategy] if isinstance(strategy, str) else strategy)
    chosen: Ints = learner.query(rng.permutation(rows), min(n, len(rows)), min(batch, LARGEST_BATCH))[1]
    return chosen
