"""How good a model's suggestions are on the segments that are still unlabelled."""

from dataclasses import dataclass, replace

import numpy as np

from ml.arrays import Floats, Ints, Records
from ml.estimates.calibration import Calibration, shifted
from ml.estimates.estimate import FEWEST_CHECKS, THINNEST, Estimate
from ml.estimates.evidence import Evidence
from ml.estimates.recalls import recalls
from ml.estimates.trials import Trials, guesses
from ml.estimates.weights import draw_weights, effective_size, survival
from ml.learning.belief import Belief
from ml.learning.svm import HeldOut

#: With more of the unlabelled segments beyond reach, nothing is estimated.
MOST_UNREACHED = 0.2
#: The prediction is never worth more checks than this share of the other examples that it rests on.
OTHERS_WORTH = 0.5
#: Checks that look harder than the pool are corrected for that, but only by this share: the gap may just as well mean
#: that held-out confidences are on another scale than the pool's.
ASSISTANCE = 0.5


@dataclass(frozen=True)
class Assessment:
    #: (segments,) for every row of the pool, the calibrated probability that its suggestion is right, or 0 if it has
    #: none. Among the suggestions of one label, it keeps the order of the classifier's own confidence.
    confidence: Floats
    #: (checks,) what the model suggests for each check when it is trained without it, or 0 if that is not known.
    suggested: Ints
    #: (checks,) the share of the unlabelled segments that each check stands for. They add up to 1, or are all 0.
    weights: Floats
    #: None while the checks cannot tell.
    accuracy: Estimate | None
    #: Over all the labels that have an example, whether or not a check has them.
    uar: Estimate | None
    #: By label. A label that no check has is absent, and so is one of which nothing seems to be left.
    recalls: dict[int, Estimate]
    #: The share of the unlabelled segments that lie in recordings added too lately for the checks to speak for them.
    unreached: float = 0.0


def assess(
    belief: Belief,
    held_out: HeldOut | None,
    labels: Ints,
    open_rows: Ints,
    checks: Records,
    suggestions: Records | None = None,
) -> Assessment:
    """`belief` and `held_out` are what `learn` made of the (segments,) `labels`. Each of `checks` is a `CHECK`.

    A check does not count if its row has no label or has been checked before, nor does an open row that has no
    suggestion. A caller that has `belief.suggestions()` already can pass them.
    """
    suggestions, classifier = belief.suggestions() if suggestions is None else suggestions, belief.classifier
    offered = suggestions["label"] > 0
    own = suggestions["confidence"] * offered
    suggested, weights = np.zeros(len(checks), np.int64), np.zeros(len(checks))
    result = Assessment(own, suggested, weights, None, None, {})
    counted = np.unique(checks["row"], return_index=True)[1]
    counted = counted[labels[checks["row"][counted]] > 0]
    if not (classifier and held_out and len(counted)):
        return result

    classes, labelled = classifier.classes, np.flatnonzero(labels)
    trials = Trials.of(belief, classifier, held_out, labelled, checks["row"][counted])
    counted, trials = counted[trials.checks["suggested"] >= 0], trials.answered()
    if not len(counted):
        return result
    suggested[counted] = classes[trials.checks["suggested"]]
    tested, worth = trials.joined()
    curve, everything = Calibration.fit(tested, worth, len(classes)), guesses(classifier, suggestions)
    calibrated = curve(everything)
    confidence = _published(own, calibrated, len(counted))
    open_rows = open_rows[offered[open_rows]]
    if not len(open_rows):
        return replace(result, confidence=confidence)

    pool, expected = everything[open_rows], calibrated[open_rows]
    drawn, reach = draw_weights(checks[counted], belief.segments["recording"], open_rows)
    stands_for = drawn * survival(trials.checks["confidence"], pool["confidence"], tested["confidence"], len(labelled))
    weights[counted] = shares = stands_for / (stands_for.sum() or 1)
    unreached = float(np.mean(reach < min(THINNEST, len(counted) / 2)))
    if len(counted) < FEWEST_CHECKS or unreached > MOST_UNREACHED or not shares.any():
        return replace(result, confidence=confidence, unreached=unreached)

    # Weights cannot show that a part of the pool happened to get none of its few checks.
    most = 1 / float(np.mean(1 / reach[reach >= THINNEST]))
    predicted = float(expected.mean())
    evidence = _evidence(trials, curve, shares, most, predicted)
    accuracy = evidence.estimate(len(pool))
    # Few checks may be as easy as what is left. The harder pools that they were drawn from still set a floor.
    drawn /= drawn.sum()
    if (at_draws := float(drawn @ curve(trials.checks))) < predicted:
        floor = _evidence(trials, curve, drawn, most, at_draws).estimate(len(pool)).low
        accuracy = accuracy._replace(low=min(max(accuracy.low, floor), accuracy.value))
    # The curve rests on more examples than the checks' mean, so it gives way only when they refute it.
    calibrated = shifted(calibrated, expected, predicted + evidence.doubt * (evidence.share - predicted))
    uar, each = recalls(pool, expected, trials, evidence, len(classes))
    return Assessment(
        _published(own, calibrated, len(counted)),
        suggested,
        weights,
        _widened(accuracy, unreached),
        _widened(uar, unreached),
        {int(classes[k]): _widened(recall, unreached) for k, recall in each.items()},
        unreached,
    )


def _evidence(trials: Trials, curve: Calibration, shares: Floats, most: float, predicted: float) -> Evidence:
    """For the pool that the checks stand for by these `shares`. They count as `most` equal checks at best."""
    hits = trials.checks["suggested"] == trials.checks["truth"]
    sampled = float(shares @ hits + ASSISTANCE * (predicted - shares @ curve(trials.checks)))
    return Evidence.of(predicted, sampled, min(effective_size(shares), most), OTHERS_WORTH * len(trials.others))


def _published(own: Floats, calibrated: Floats, checks: int) -> Floats:
    """The calibration takes over from the classifier's own confidence check by check."""
    trust = checks**2 / (checks**2 + FEWEST_CHECKS**2)
    return np.where(own > 0, own + trust * (calibrated - own), 0).astype(np.float32)


def _widened(estimate: Estimate, unknown: float) -> Estimate:
    """For a pool of which an `unknown` share could be all right or all wrong."""
    return Estimate(estimate.value, estimate.low * (1 - unknown), estimate.high + unknown * (1 - estimate.high))
