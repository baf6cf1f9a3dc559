"""How good a model's suggestions are on the segments that are still unlabelled."""

from dataclasses import dataclass

import numpy as np
from scipy.special import betaincinv

from ml.arrays import Floats, Ints, Records
from ml.estimates import recalls
from ml.estimates.calibration import Calibration
from ml.estimates.estimate import FEWEST_CHECKS, LEVEL, Estimate
from ml.estimates.trials import guesses, trials
from ml.estimates.weights import draw_weights, effective_size, survival
from ml.learning.belief import Belief
from ml.learning.svm import HeldOut

#: How many checks the calibration is worth by itself, however many other examples it has seen.
PRIOR_CHECKS = 8.0
#: The other examples count as this many at most, so that thousands of imported ones cannot drown the checks.
MOST_CHOSEN = 300
#: A part of the pool is out of reach if, checked as thinly as that part, the whole would have fewer checks than this.
THINNEST = 4
MOST_UNREACHED = 0.2


@dataclass(frozen=True)
class Assessment:
    #: (segments,) for every row of the pool, the calibrated probability that its suggestion is right.
    confidence: Floats
    #: (checks,) what the model suggests for each check when it is trained without it.
    suggested: Ints
    #: (checks,) the share of the unlabelled segments that each check stands for.
    weights: Floats
    #: None while the checks cannot tell.
    accuracy: Estimate | None
    uar: Estimate | None
    #: By label. A label that no check has is absent.
    recalls: dict[int, Estimate]


def assess(belief: Belief, held_out: HeldOut | None, labels: Ints, open_rows: Ints, checks: Records) -> Assessment:
    """`belief` and `held_out` are what `learn` made of the (segments,) `labels`. Each of `checks` is a `CHECK`."""
    suggestions, classifier = belief.suggestions(), belief.classifier
    own = np.where(suggestions["label"] > 0, suggestions["confidence"], 0)
    suggested, weights = np.zeros(len(checks), np.int64), np.zeros(len(checks))
    rows = np.flatnonzero(labels)
    answered = np.flatnonzero(labels[checks["row"]])
    if not (classifier and held_out and len(answered)):
        return Assessment(own, suggested, weights, None, None, {})

    classes, everything = len(classifier.classes), guesses(classifier, suggestions)
    examples, at = trials(belief, classifier, held_out, rows), np.searchsorted(rows, checks["row"][answered])
    testable = examples["suggested"] >= 0
    suggested[answered] = np.where(testable[at], classifier.classes[examples["suggested"][at]], 0)
    first = np.unique(at, return_index=True)[1]
    first = first[testable[at[first]]]
    used, at = answered[first], at[first]
    if not len(used):
        return Assessment(own, suggested, weights, None, None, {})

    chosen = testable.copy()
    chosen[at] = False
    tested = np.concatenate([examples[at], examples[chosen]])
    is_chosen = np.arange(len(tested)) >= len(at)
    worth = np.where(is_chosen, min(1, MOST_CHOSEN / max(chosen.sum(), 1)), 1.0)
    right = tested["suggested"] == tested["truth"]
    curve = Calibration.fit(tested["confidence"], tested["suggested"], right, is_chosen, worth, classes)
    calibrated = curve(everything["confidence"], everything["suggested"])
    trust = len(at) / (len(at) + PRIOR_CHECKS)
    confidence = np.where(suggestions["label"] > 0, trust * calibrated + (1 - trust) * own, 0).astype(np.float32)

    open_rows = open_rows[suggestions["label"][open_rows] > 0]
    if not len(open_rows):
        return Assessment(confidence, suggested, weights, None, None, {})
    pool, recordings, checked = everything[open_rows], belief.segments["recording"], examples[at]
    stands_for, reach = draw_weights(checks[used], recordings[rows[at]], recordings[open_rows])
    stands_for *= survival(checked["confidence"], pool["confidence"], tested["confidence"])
    weights[used] = shares = stands_for / stands_for.sum()
    unreached = float(np.mean(reach < THINNEST))
    if len(at) < FEWEST_CHECKS or unreached > MOST_UNREACHED:
        return Assessment(confidence, suggested, weights, None, None, {})

    size, expected = effective_size(shares), calibrated[open_rows]
    residual = shares @ (right[: len(at)] - curve(checked["confidence"], checked["suggested"]))
    value = float(np.clip(expected.mean() + residual * size / (size + PRIOR_CHECKS), 0, 1))
    size += PRIOR_CHECKS
    finite = 1 / (1 / size + 1 / len(pool))
    low, high = betaincinv(value * finite + 0.5, (1 - value) * finite + 0.5, [(1 - LEVEL) / 2, (1 + LEVEL) / 2])
    high = 1 if (1 - value) * finite < 1 else high
    accuracy = Estimate(
        value, float(min(low * (1 - unreached), value)), float(max(high + unreached * (1 - high), value))
    )

    accuracies = np.random.default_rng(0).beta(value * size + 0.25, (1 - value) * size + 0.25, recalls.DRAWS)
    hits, misses = recalls.simulate(pool, expected, tested, np.where(is_chosen, worth / 2, 1), accuracies, classes)
    uar, each = recalls.recalls(hits, misses, np.unique(checked["truth"]))
    by_label = {int(classifier.classes[k]): recall for k, recall in each.items()}
    return Assessment(confidence, suggested, weights, accuracy, uar, by_label)
