"""From a classifier's own confidence to the probability that its suggestion is right."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.optimize import minimize
from scipy.special import expit, logit

from ml.arrays import Floats, Ints, Mask

#: In log odds. The curve may bend here, as it must when even the surest suggestions are wrong now and then.
BEND = 1.5
SUREST = 1 - 1e-6
#: Prior deviations: of the level, of each slope, of a label's own level, and of the chosen examples' level.
LEVEL_PRIOR, SLOPE_PRIOR, LABEL_PRIOR, CHOSEN_PRIOR = 0.7, 0.4, 0.5, 0.5
FLATTEST = 0.02


@dataclass(frozen=True)
class Calibration:
    """Platt's scaling with one bend, and a level for each suggested class. It rises with the confidence."""

    level: float
    slopes: Floats  # (2,) below and above the bend
    classes: Floats  # (classes,)

    @classmethod
    def fit(cls, confidence: Floats, suggested: Ints, right: Mask, chosen: Mask, weights: Floats, classes: int) -> Self:
        """The likeliest curve for (n,) held-out suggestions, under a prior that leaves confidences as they are.

        `chosen` examples were not drawn at random. They help to shape the curve, but have a level of their own.
        """
        design = np.column_stack([*_legs(confidence), np.ones(len(right)), chosen])
        usual = np.r_[1, 1, np.zeros(2 + classes)]
        deviations = np.r_[SLOPE_PRIOR, SLOPE_PRIOR, LEVEL_PRIOR, CHOSEN_PRIOR, np.full(classes, LABEL_PRIOR)]

        def loss(values: Floats) -> tuple[float, Floats]:
            odds, away = design @ values[:4] + values[4:][suggested], (values - usual) / deviations
            errors = weights * (expit(odds) - right)
            slope = np.concatenate([errors @ design, np.bincount(suggested, errors, classes)]) + away / deviations
            return weights @ (np.logaddexp(0, odds) - right * odds) + away @ away / 2, slope

        bounds = [(FLATTEST, None)] * 2 + [(None, None)] * (2 + classes)
        best = minimize(loss, usual, jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-7}).x
        return cls(float(best[2]), best[:2], best[4:])

    def __call__(self, confidence: Floats, suggested: Ints) -> Floats:
        """(n,) from (n,) confidences and the indices of the suggested classes."""
        below, above = _legs(confidence)
        right: Floats = expit(self.level + self.slopes[0] * below + self.slopes[1] * above + self.classes[suggested])
        return right


def _legs(confidence: Floats) -> tuple[Floats, Floats]:
    odds = logit(confidence.clip(1 - SUREST, SUREST))
    return np.minimum(odds, BEND), np.maximum(odds - BEND, 0)
