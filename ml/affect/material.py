"""What every regressor is given, and what it gives back."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ml.arrays import Floats, Ints, Mask
from ml.learning.centring import Centring
from ml.learning.pool import Pool

#: Nothing is suggested from fewer examples, or from ratings that are all the same.
FEWEST_EXAMPLES = 5
FOLDS = 5
#: The regressors that are not linear see this many of the survey's axes.
AXES = 64


@dataclass(frozen=True)
class Material:
    pool: Pool
    centring: Centring | None
    #: (examples,) rows of the pool, or −1 for an example from outside it.
    rows: Ints
    #: (examples, dims) centred.
    vectors: Floats
    #: (examples,) with a mean of 0 and a deviation of 1.
    ratings: Floats

    def times(self, matrix: Floats) -> Floats:
        """(segments, k) every segment's centred vector times a (dims, k) matrix."""
        return self.centring.times(self.pool, matrix) if self.centring else self.pool.times(matrix)

    @cached_property
    def points(self) -> tuple[Floats, Floats]:
        """The (examples, axes) and (segments, axes) coordinates in the survey. The pool's variances add up to 1."""
        axes = self.pool.survey.axes[:, :AXES]
        everything = self.times(axes)
        size = np.float32(max(np.sqrt(everything[self.pool.survey.rows].var(axis=0).sum()), 1e-3))
        everything /= size
        return self.vectors @ axes / size, everything


class Opinion(NamedTuple):
    """In the units of `Material.ratings`."""

    #: (segments,)
    ratings: Floats
    #: (segments,) the deviation among models that were fitted to different examples.
    disagreement: Floats
    #: (examples,) each from a model that was fitted without it.
    held_out: Floats


type Regressor = Callable[[Material], Opinion]


def folds(n: int) -> Iterator[Mask]:
    """(n,) which examples to leave out, for each member of a committee."""
    numbers = np.random.default_rng(0).permutation(n) % FOLDS
    return (numbers == fold for fold in range(min(n, FOLDS)))


def sample(n: int, most: int) -> Ints:
    """Up to `most` of the numbers below `n`, ascending, and the same each time."""
    return np.sort(np.random.default_rng(0).permutation(n)[:most])
