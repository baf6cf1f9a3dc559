"""The values that a rating can take, and the words for them."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ml.arrays import Floats, Ints
from ml.errors import EarmarkError

MOST_STEPS = 11
#: A continuous scale has this many stops, one for each number key.
STOPS = 9
#: A suggestion on a continuous scale is rounded to a power of ten that is no more than this share of it.
FINEST = 1 / 200
#: A value that is this share of a step away from it is on it, so that 0.33 is a third.
SLACK = 0.025


class Stop(NamedTuple):
    rating: float
    #: Empty if it has none.
    anchor: str


@dataclass(frozen=True)
class Scale:
    low: float
    high: float
    #: How many evenly spaced values it has, with both ends. 0 is a continuous scale.
    steps: int = 0
    #: Words, spread evenly from one end to the other. Those that fall between two stops are not shown.
    anchors: Sequence[str] = ()

    def __str__(self) -> str:
        if self.steps:
            return ", ".join(f"{stop.rating:g}" for stop in self.stops)
        return f"{self.low:g} to {self.high:g}"

    def check(self) -> None:
        if not self.low < self.high:
            raise EarmarkError("The low end of a scale must be below its high end.")
        if self.steps and not 2 <= self.steps <= MOST_STEPS:
            raise EarmarkError(f"A scale has from 2 to {MOST_STEPS} steps, or 0 if it is continuous.")

    def check_anchors(self) -> None:
        fitting = [n for n in range(2, self._gaps + 2) if self._gaps % (n - 1) == 0]
        if self.anchors and len(self.anchors) not in fitting:
            raise EarmarkError(
                f"Anchors are spread evenly from end to end, so this scale takes {' or '.join(map(str, fitting))}, "
                f"not {len(self.anchors)}. Some may be empty."
            )

    @property
    def stops(self) -> list[Stop]:
        """The steps of a discrete scale, or `STOPS` values along a continuous one."""
        ratings = self.rounded(np.linspace(self.low, self.high, self._gaps + 1)).tolist()
        places = (divmod(n * (len(self.anchors) - 1), self._gaps) for n in range(len(ratings)))
        words = ("" if between or not self.anchors else self.anchors[at] for at, between in places)
        return list(map(Stop, ratings, words, strict=True))

    @property
    def worded_stops(self) -> list[Stop]:
        """Those to offer words for. On a continuous scale, the ends and the middle, unless it has more anchors."""
        every = 1 if self.steps else np.gcd(STOPS // 2, self._gaps // max(len(self.anchors) - 1, 1) or 1)
        return self.stops[::every]

    def nearest_stops(self, ratings: Floats) -> Ints:
        """(n,) indices into `stops`."""
        nearest: Ints = np.rint((ratings - self.low) / self._step).clip(0, self._gaps).astype(int)
        return nearest

    def nearest(self, ratings: Floats) -> Floats:
        """(n,) the nearest values that a person could give. NaN stays NaN."""
        if self.steps:
            ratings = self.low + np.rint((ratings - self.low) / self._step) * self._step
        return self.rounded(ratings)

    def rounded(self, ratings: Floats) -> Floats:
        """(n,) within the scale, and with no more digits than are worth showing."""
        finest = self._step * SLACK if self.steps else (self.high - self.low) * FINEST
        decimals = int(np.clip(-np.floor(np.log10(max(finest, 1e-300)) + 1e-9), 0, 300))
        rounded: Floats = ratings.astype(float).round(decimals).clip(self.low, self.high) + 0.0  # −0 becomes 0
        return rounded

    def holds(self, rating: float) -> bool:
        if not self.low <= rating <= self.high:
            return False
        return not self.steps or abs((place := (rating - self.low) / self._step) - round(place)) <= SLACK + 1e-9

    @property
    def _gaps(self) -> int:
        return (self.steps or STOPS) - 1

    @property
    def _step(self) -> float:
        return max((self.high - self.low) / self._gaps, 1e-300)
