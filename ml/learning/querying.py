"""Running a strategy by its name."""

from typing import Any

import numpy as np
from modAL.models import ActiveLearner

from ml.arrays import Ints
from ml.errors import EarmarkError
from ml.learning.entropy import entropy
from ml.learning.plugins import PlugIn
from ml.learning.strategies import Choice, Strategy, default, margin, outliers, random
from ml.paper import strategies as paper

LARGEST_BATCH = 50

STRATEGIES: dict[str, Strategy] = {
    "default": default,
    "random": random,
    "margin": margin,
    "entropy": entropy,
    "outliers": outliers,
    "paper-svdd": paper.svdd,
    "paper-gmm": paper.gmm,
}
_plugged_in: dict[str, Strategy] = {}


def plug_in(name: str) -> None:
    """Make a name usable in this process, by importing it if it is a path. Never call it with a name from a request."""
    if "." in name or ":" in name:
        _plugged_in[name] = PlugIn.load(name)
    named(name)


def named(name: str) -> Strategy:
    if found := STRATEGIES.get(name) or _plugged_in.get(name):
        return found
    raise EarmarkError(f'There is no strategy "{name}". Choose from {", ".join(STRATEGIES)}.')


def query(
    belief: object, rows: Ints, n: int, *, batch: int, rng: np.random.Generator, strategy: str | Strategy = "default"
) -> Ints:
    """Up to `n` of `rows`, first to ask first. `batch` is how many will be labelled before the next round.

    `belief` is the estimator that the strategy expects: a `Belief`, for any that is given by name.
    """
    choose = named(strategy) if isinstance(strategy, str) else strategy
    if not min(n, len(rows)):
        return rows[:0]
    raised: list[BaseException] = []

    def once(*arguments: Any) -> Choice:
        # modAL swallows whatever a strategy raises, even Ctrl-C, and runs it again.
        try:
            return choose(*arguments)
        except BaseException as error:
            raised.append(error)
            return rows[:0], np.zeros(0)

    # modAL's own fitting fails on current scikit-learn, so its learner gets a fitted estimator and only queries.
    learner = ActiveLearner(belief, once)
    chosen: Ints = learner.query(rng.permutation(rows), min(n, len(rows)), min(batch, LARGEST_BATCH))[1]
    if raised:
        raise raised[0]
    return chosen
