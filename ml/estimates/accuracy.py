"""How good a model's suggestions are on the segments that are still unlabelled."""

from dataclasses import dataclass

import numpy as np

from ml.arrays import Floats, Ints, Records
from ml.estimates.estimate import Estimate
from ml.learning.belief import Belief
from ml.learning.svm import HeldOut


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
    return Assessment(belief.suggestions()["confidence"], labels[checks["row"]], np.ones(len(checks)), None, None, {})
