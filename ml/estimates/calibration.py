"""From a classifier's own confidence to the probability that its suggestion is right."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ml import scipy
from ml.arrays import Floats, Records

#: In log odds. The curve may bend here, as it must when even the surest suggestions are wrong now and then.
BEND = 1.5
SUREST = 1 - 1e-6
#: Prior deviations of each slope, of the level, and of a class's own level.
SLOPE_PRIOR, LEVEL_PRIOR, CLASS_PRIOR = 0.4, 0.7, 0.5
FLATTEST = 0.02
SHIFT_SAMPLE, FURTHEST_SHIFT = 10_000, 30


@dataclass(frozen=True)
class Calibration:
    """Platt's scaling with one bend, and a level for each suggested class. It rises with the confidence."""

    slopes: Floats  # (2,) below and above the bend
    levels: Floats  # (classes,)

    @classmethod
    def fit(cls, trials: Records, worth: Floats, classes: int) -> Self:
        """The likeliest curve for (n,) of `TRIAL`, under a prior that leaves confidences as they are."""
        design = np.column_stack([*_legs(trials["confidence"]), np.ones(len(trials))])
        suggested, right = trials["suggested"].copy(), trials["suggested"] == trials["truth"]
        usual = np.r_[1, 1, np.zeros(1 + classes)]
        deviations = np.r_[SLOPE_PRIOR, SLOPE_PRIOR, LEVEL_PRIOR, np.full(classes, CLASS_PRIOR)]

        def loss(values: Floats) -> tuple[float, Floats]:
            odds, away = design @ values[:3] + values[3:][suggested], (values - usual) / deviations
            errors = worth * (scipy.special.expit(odds) - right)
            slope = np.concatenate([errors @ design, np.bincount(suggested, errors, classes)]) + away / deviations
            return worth @ (np.logaddexp(0, odds) - right * odds) + away @ away / 2, slope

        bounds = [(FLATTEST, None)] * 2 + [(None, None)] * (1 + classes)
        best = scipy.optimize.minimize(
            loss, usual, jac=True, method="L-BFGS-B", bounds=bounds, options={"ftol": 1e-7}
        ).x
        return cls(best[:2], best[2] + best[3:])

    def __call__(self, guesses: Records) -> Floats:
        """(n,) for (n,) of `GUESS`."""
        below, above = _legs(guesses["confidence"])
        right: Floats = scipy.special.expit(
            self.slopes[0] * below + self.slopes[1] * above + self.levels[guesses["suggested"]]
        )
        return right


def shifted(probabilities: Floats, among: Floats, mean: float) -> Floats:
    """(n,) `probabilities` with their odds multiplied by the factor that gives those `among` this `mean`."""
    sample = _log_odds(among[:: len(among) // SHIFT_SAMPLE + 1])
    mean = min(max(mean, 1 - SUREST), SUREST)
    shift = scipy.optimize.brentq(
        lambda by: scipy.special.expit(sample + by).mean() - mean, -FURTHEST_SHIFT, FURTHEST_SHIFT, xtol=1e-4
    )
    moved: Floats = scipy.special.expit(_log_odds(probabilities) + shift)
    return moved


def _legs(confidence: Floats) -> tuple[Floats, Floats]:
    odds = _log_odds(confidence)
    return np.minimum(odds, BEND), np.maximum(odds - BEND, 0)


def _log_odds(probabilities: Floats) -> Floats:
    odds: Floats = scipy.special.logit(probabilities.clip(1 - SUREST, SUREST))
    return odds
