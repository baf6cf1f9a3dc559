"""The paper's two strategies, and its SVM alone as a control. They ignore Earmark's own classifier and outliers."""

from collections.abc import Callable

import numpy as np
from modAL.models import ActiveLearner

from ml.arrays import Floats, Ints
from ml.learning.belief import Belief
from ml.learning.strategies import Choice, borda
from ml.paper.baselines import RbfSvm
from ml.paper.components import components
from ml.paper.detectors import gmm_ranks, svdd_votes

BATCH = 50
#: Of a larger pool, a random sample of this size is ranked.
MOST_RANKED = 20_000


def svdd(learner: ActiveLearner, rows: Ints, n_instances: int, batch: int) -> Choice:
    """Borda over the RBF SVM's margin and the votes of the SVDD grid."""
    return _choose(learner.estimator, rows, n_instances, svdd_votes)


def gmm(learner: ActiveLearner, rows: Ints, n_instances: int, batch: int) -> Choice:
    """Borda over the RBF SVM's margin and the GMM's outliers."""
    return _choose(learner.estimator, rows, n_instances, gmm_ranks)


def boundary(learner: ActiveLearner, rows: Ints, n_instances: int, batch: int) -> Choice:
    """The nearest to the RBF SVM's boundary, or at random until there is one."""
    return _choose(learner.estimator, rows, n_instances, lambda points: np.zeros(len(points)))


def _choose(belief: Belief, rows: Ints, n: int, detector: Callable[[Floats], Floats]) -> Choice:
    points = components(belief.pool, belief.segments["place"][rows[:MOST_RANKED]])
    distances, unusualness = np.full(len(rows), np.inf), np.zeros(len(rows))
    unusualness[: len(points)] = detector(points)
    if len(np.unique(belief.targets)) > 1:
        # A strategy's only source of chance is the order of its rows.
        svm = RbfSvm.fit(components(belief.pool, belief.known), belief.targets, np.random.default_rng(rows[:8]))
        distances[: len(points)] = svm.distances(points)
    # The SVM's subset is what lies within its margin. All that a subset leaves out share its last rank.
    ranks = borda([np.minimum(distances, 1), -unusualness], [1, 1])
    chosen = np.lexsort((distances, ranks))[:n]
    return chosen, ranks[chosen]
