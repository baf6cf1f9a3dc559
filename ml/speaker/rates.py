"""How often a threshold is wrong: DET curves and the equal error rate."""

from collections.abc import Mapping
from dataclasses import dataclass
from statistics import NormalDist
from typing import Self

import numpy as np

from ml.arrays import Floats
from ml.charts import Chart, Series

#: The false accepts at which a chart has points: even steps of the normal deviate, from 0.1% to 60%.
CHARTED = np.vectorize(NormalDist().cdf)(np.linspace(-3.09, 0.25, 60))


@dataclass(frozen=True)
class Det:
    """The two errors at each of some rising thresholds. A score that reaches the threshold is accepted."""

    thresholds: Floats
    false_accepts: Floats
    false_rejects: Floats

    @classmethod
    def of(cls, own: Floats, others: Floats) -> Self:
        """From a speaker's own scores and those of other people, at least one of each."""
        scores = np.unique(np.concatenate([own, others])).astype(float)
        thresholds = np.concatenate([scores[:1], (scores[1:] + scores[:-1]) / 2, np.nextafter(scores[-1:], np.inf)])
        own_below, others_below = (np.searchsorted(np.sort(each), thresholds) / len(each) for each in (own, others))
        return cls(thresholds, 1 - others_below, own_below)

    def equal_error(self) -> tuple[float, float]:
        """The rate at which the two errors cross, and the threshold there."""
        gap = self.false_rejects - self.false_accepts
        rate, threshold = (float(np.interp(0, gap, each)) for each in (self.false_rejects, self.thresholds))
        return rate, threshold

    def false_rejects_at(self, false_accepts: Floats) -> Floats:
        """The fewest that go with no more than each share of false accepts."""
        return self.false_rejects[np.searchsorted(-self.false_accepts, -false_accepts)]


def det_chart(title: str, curves: Mapping[str, Det]) -> Chart:
    series = [Series(name, CHARTED.tolist(), det.false_rejects_at(CHARTED).tolist()) for name, det in curves.items()]
    return Chart(title, "false accepts", "false rejects", series, is_det=True)
