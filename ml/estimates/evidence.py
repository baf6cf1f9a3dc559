"""One share, from a model's prediction of it and a sample."""

from typing import NamedTuple, Self

import numpy as np

from ml import scipy
from ml.arrays import Floats
from ml.estimates.estimate import LEVEL, Estimate

#: While the checks agree with the prediction, it is worth this many times as much as they are.
TRUST = 1.5
#: The share of that worth by which the interval narrows. The rest is a margin for the times when it misleads.
CLAIMED = 0.2
#: At a disagreement of this many standard errors, the prediction is as likely to be at fault as chance.
TELLING = 2.2


class Evidence(NamedTuple):
    share: float
    #: As precise as this many equal checks.
    size: float
    #: From 0 to 1: how firmly the checks refute the prediction.
    doubt: float

    @classmethod
    def of(cls, predicted: float, sampled: float, checks: float, most: float) -> Self:
        """`sampled` is what the checks make of the share, and they are as good as `checks` equal ones.

        The prediction counts as `most` checks at best, and for less the more they contradict it. So it never draws
        the result away from theirs by more than about half of their standard error.
        """
        sampled = min(max(sampled, 0), 1)
        between = (checks * (predicted + sampled) / 2 + 0.5) / (checks + 1)
        conflict = (sampled - predicted) ** 2 * checks / (between * (1 - between))
        worth = min(TRUST * checks, most) / (1 + conflict)
        share = (checks * sampled + worth * predicted) / (checks + worth)
        return cls(share, checks + CLAIMED * worth, conflict**2 / (conflict**2 + TELLING**4))

    def estimate(self, population: int) -> Estimate:
        """Jeffreys' interval for the share among `population` items."""
        hits, misses = self.share * self.size, (1 - self.share) * self.size
        # A beta distribution with the mean and variance of the beta-binomial one, whose quantiles would be slow.
        finite = max(population - 1, 0.5) / (population + self.size + 1)
        low, high = scipy.special.betaincinv(
            finite * (hits + 0.5), finite * (misses + 0.5), [(1 - LEVEL) / 2, (1 + LEVEL) / 2]
        )
        low = round(low * population) / population if hits * finite >= 1 else 0.0
        high = round(high * population) / population if misses * finite >= 1 else 1.0
        return Estimate(self.share, min(low, self.share), max(high, self.share))

    def draws(self, n: int, rng: np.random.Generator) -> Floats:
        """(n,) shares that fit the evidence."""
        return rng.beta(self.share * self.size + 1 / 3, (1 - self.share) * self.size + 1 / 3, n)
