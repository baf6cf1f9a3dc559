"""Finding every segment of some kinds, against all the others."""

from dataclasses import dataclass

import numpy as np

from ml.arrays import Floats, Ints, Records
from ml.estimates.estimate import Estimate
from ml.learning.pool import Part, Pool

MISS, HIT = 1, 2


@dataclass(frozen=True)
class Trail:
    #: Rows to ask about, first to ask first.
    rows: Ints
    #: (len(open_rows),) the probability of each being drawn as the hunt's next check.
    chances: Floats
    #: How many of the open rows are hits. None while the checks cannot tell.
    remaining: Estimate | None


def hunt(
    pool: Pool,
    sides: Ints,
    extra: tuple[Part, Ints] | None,
    open_rows: Ints,
    checks: Records,
    n: int,
    rng: np.random.Generator,
) -> Trail:
    """`sides` is `HIT`, `MISS` or 0 for each row of the pool, and `extra` has the same for examples from outside it.

    Each of `checks` is a `CHECK` that was drawn by an earlier trail's `chances`. `open_rows` may be empty.
    """
    return Trail(open_rows[:n], np.ones(len(open_rows)) / max(1, len(open_rows)), None)
