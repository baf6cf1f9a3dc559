"""Which segments to ask about next. A strategy is a plain function with modAL's query signature.

It gets the learner, whose estimator is a `Belief`, and the rows of the pool that it may choose from, in random order,
so that ties fall by the seed. It returns indices into those rows, first to ask first, and a score for each.
"""

from collections.abc import Callable, Sequence

import numpy as np
from modAL.models import ActiveLearner

from ml.arrays import Floats, Ints
from ml.learning.belief import Belief
from ml.learning.spread import is_copy, spread

type Choice = tuple[Ints, Floats]
type Strategy = Callable[..., Choice]

MARGIN_WEIGHT, OUTLIER_WEIGHT = 2.0, 0.5
#: A batch is picked among this many batches' worth of the best.
WIDTH = 6
#: Covering a segment is worth exp(−this × its margin): there is little to learn where the model is sure.
DOUBT = 3
COLD_WIDTH = 300
#: How many segments stand for the pool when coverage is measured.
AUDIENCE = 1000
#: Coverage is quadratic, so it picks this many at most. The rest of a longer list follows by rank.
MOST_SPREAD = 500


def borda(scores: Sequence[Floats], weights: Sequence[float]) -> Floats:
    """Join (n,) scores by the weighted geometric mean of their ranks. Lowest goes first."""
    logs = sum(weight * _log_ranks(score) for score, weight in zip(scores, weights, strict=True))
    joined: Floats = np.exp(logs / sum(weights))
    return joined


def _log_ranks(scores: Floats) -> Floats:
    """Tied items share a rank, so identical segments are not ordered by accident. SciPy's ranking is slower."""
    _, index, counts = np.unique(scores, return_inverse=True, return_counts=True)
    logs: Floats = np.log(counts.cumsum() - (counts - 1) / 2)[index]
    return logs


def default(learner: ActiveLearner, rows: Ints, n_instances: int, batch: int) -> Choice:
    """Borda over margin, SVDD and GMM, then a spread-out batch from the top."""
    belief: Belief = learner.estimator
    if belief.classifier:
        margins = belief.margins(rows)
        ranks = borda([margins, *_usualness(belief, rows)], [MARGIN_WEIGHT, OUTLIER_WEIGHT, OUTLIER_WEIGHT])
        order = np.argsort(ranks, kind="stable")
        width = batch * WIDTH
    else:
        margins = np.zeros(len(rows), np.float32)
        ranks = borda(_usualness(belief, rows), [1, 1])
        order = np.argsort(ranks > np.median(ranks), kind="stable")  # the more outlying half first, still shuffled
        width = min(COLD_WIDTH, max(batch, len(rows) // 2))

    worth = np.exp(-DOUBT * margins)
    chosen = covering(belief.segments["place"], belief.known, rows, order, worth, n_instances, batch, width)
    return chosen, ranks[chosen]


def covering(
    places: Floats, known: Floats, rows: Ints, order: Ints, worth: Floats, n_instances: int, batch: int, width: int
) -> Ints:
    """Indices into `rows`, spread out among the first of their `order`. `worth` is what covering each row counts."""
    # Copies teach nothing, and could fill the top by themselves. Usually only the head need be searched for them.
    for head in (order[: 4 * (n_instances + width)], order):
        copies = is_copy(places[rows[head]], known)
        if (distinct := int((~copies).sum())) >= n_instances + width:
            break
    order = np.concatenate([head[~copies], head[copies], order[len(head) :]])
    n_spread = min(n_instances, MOST_SPREAD, distinct)
    candidates, others = np.split(order, [min(n_spread + width, distinct)])
    others = np.sort(others)[:AUDIENCE]
    worth = worth[np.concatenate([candidates, others])]
    picked = spread(
        places[rows[candidates]], places[rows[others]], known, n_spread, batch=batch, width=width, weights=worth
    )
    return np.concatenate([order[picked], np.delete(order, picked)])[:n_instances]


def margin(learner: ActiveLearner, rows: Ints, n_instances: int, batch: int) -> Choice:
    """The smallest SVM margins, or at random until there is an SVM."""
    belief: Belief = learner.estimator
    return _lowest(belief.margins(rows) if belief.classifier else np.zeros(len(rows)), n_instances)


def outliers(learner: ActiveLearner, rows: Ints, n_instances: int, batch: int) -> Choice:
    """Borda over SVDD and GMM alone."""
    return _lowest(borda(_usualness(learner.estimator, rows), [1, 1]), n_instances)


def random(learner: ActiveLearner, rows: Ints, n_instances: int, batch: int) -> Choice:
    return _lowest(np.zeros(len(rows)), n_instances)


def _usualness(belief: Belief, rows: Ints) -> list[Floats]:
    return [-belief.segments[detector][rows] for detector in ("svdd", "gmm")]


def _lowest(scores: Floats, n: int) -> Choice:
    chosen = np.argsort(scores, kind="stable")[:n]
    return chosen, scores[chosen]
