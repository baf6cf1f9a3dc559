"""Made-up projects of about ten hours, and audits of them."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ml.arrays import Floats, Ints
from ml.estimates.stretches import cohorts, cut, elsewhere, weights


class Made(NamedTuple):
    durations: Ints
    #: (recordings,) how rich in events each is, with a mean of about 1.
    richness: Floats
    #: The mean number of events that come together.
    burst: float = 1
    #: This many of the recordings are added halfway through the audit.
    late: int = 0


def _long(rng: np.random.Generator) -> Ints:
    return rng.integers(60_000, 1_740_000, 40)


PROJECTS: dict[str, Callable[[np.random.Generator], Made]] = {
    "even": lambda rng: Made(_long(rng), np.ones(40)),
    "bursts of 3": lambda rng: Made(_long(rng), np.ones(40), burst=3),
    "bursts of 6": lambda rng: Made(_long(rng), np.ones(40), burst=6),
    "a few rich recordings": lambda rng: Made(_long(rng), rng.gamma(0.2, 5, 40), burst=2),
    "rich clips among long recordings": lambda rng: Made(
        np.concatenate([_long(rng), rng.integers(500, 5000, 2000)]), np.repeat([0.5, 4], [40, 2000])
    ),
    "richer recordings added halfway": lambda rng: Made(_long(rng), np.repeat([0.4, 2], [25, 15]), late=15),
}


def audited(make: Callable[[np.random.Generator], Made], per_hour: float, n: int, seed: int) -> tuple[float, ...]:
    """The true number of events outside `n` audited stretches, then its estimate and interval."""
    rng = np.random.default_rng(seed)
    made = make(rng)
    last = len(made.durations) - 1
    stretches = cut(np.arange(last + 1), made.durations, seed)
    owner, lengths = stretches["recording"], stretches["end"] - stretches["start"]
    bursts = rng.poisson(per_hour / made.burst * made.richness[owner] * lengths / 3_600_000)
    counts = bursts + rng.poisson(bursts * (made.burst - 1))

    order = np.argsort(stretches["turn"])
    early = order[owner[order] <= last - made.late][: n // 2]
    drawn = np.concatenate([early, order[~np.isin(order, early)][: n - len(early)]])
    newest = np.where(np.arange(n) < len(early), last - made.late, last)

    standing_for, before = np.ones(n), -1
    for highest, reached in zip(*cohorts(stretches["turn"][drawn], newest), strict=True):
        own = (owner[drawn] > before) & (owner[drawn] <= highest)
        standing_for[own] = weights(lengths[drawn][own], reached, made.durations[before + 1 : highest + 1].sum())
        before = highest
    return counts.sum() - counts[drawn].sum(), *elsewhere(counts[drawn], lengths[drawn], standing_for)
