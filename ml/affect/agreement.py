"""How well a model's ratings agree with people's."""

from typing import NamedTuple

import numpy as np

from ml import scipy
from ml.arrays import Floats, Ints, Records
from ml.estimates.accuracy import MOST_UNREACHED
from ml.estimates.estimate import FEWEST_CHECKS, LEVEL, THINNEST, Estimate
from ml.estimates.weights import draw_weights, effective_size


class Agreement(NamedTuple):
    #: Pearson's r: whether the two rise and fall together.
    correlation: float
    #: Lin's concordance correlation coefficient, which is also lowered by a difference in mean or in range.
    ccc: float


def agreement(given: Floats, predicted: Floats, weights: Floats | None = None) -> Agreement | None:
    """Of (n,) ratings, passing over any NaN prediction. None if too few are left, or people's do not vary."""
    kept = ~np.isnan(predicted) & (weights is None or weights > 0)
    given, predicted, weights = given[kept], predicted[kept], None if weights is None else weights[kept]
    if len(given) < FEWEST_CHECKS or not np.ptp(given):
        return None
    if not np.ptp(predicted):
        return Agreement(0, 0)
    (ours, shared), (_, theirs) = np.cov(given, predicted, bias=True, aweights=weights)
    gap = np.average(given - predicted, weights=weights)
    return Agreement(float(shared / np.sqrt(ours * theirs)), float(2 * shared / (ours + theirs + gap**2)))


def estimate(
    ratings: Floats, held_out: Floats, checks: Records, recordings: Ints, open_rows: Ints
) -> tuple[Estimate, Estimate] | None:
    """The correlation and the CCC on the segments that are still unrated, or None while the checks cannot tell.

    `ratings` and `recordings` are (segments,), `held_out` is a `Forecast`'s, and each of `checks` is a rated `CHECK`.
    The queue picks the other examples for being hard and unlike each other, so they are no fair sample.
    """
    if len(checks) < FEWEST_CHECKS or not len(open_rows):
        return None
    weights, reach = draw_weights(checks, recordings, open_rows)
    examples = np.searchsorted(np.flatnonzero(~np.isnan(ratings)), checks["row"])
    found, size = agreement(ratings[checks["row"]], held_out[examples], weights), effective_size(weights)
    if not found or size < THINNEST or np.mean(reach < THINNEST) > MOST_UNREACHED:
        return None
    return _with_interval(found.correlation, size), _with_interval(found.ccc, size)


def _with_interval(value: float, size: float) -> Estimate:
    """By Fisher's transformation."""
    middle, margin = np.arctanh(np.clip(value, -0.999, 0.999)), scipy.special.ndtri((1 + LEVEL) / 2) / np.sqrt(size - 3)
    return Estimate(value, float(np.tanh(middle - margin)), max(value, float(np.tanh(middle + margin))))
