"""Drawing segments at random with known probabilities."""

import numpy as np

from ml.arrays import Floats, Ints

#: One item in this many is a check, at most.
EVERY = 5
#: An answered check. `row` is its segment's in the pool, and `chance` the probability that it had in its own draw.
#: `newest` is the highest recording id that the pool had then: segments of later recordings could not be drawn.
CHECK = np.dtype([("row", "i8"), ("chance", "f8"), ("newest", "i8")])


def chances(suggested: Ints) -> Floats:
    """(n,) the probability of each unlabelled segment in one draw, from its suggested label, or 0 for none."""
    _, index, sizes = np.unique(suggested, return_inverse=True, return_counts=True)
    mixed: Floats = (1 / max(len(suggested), 1) + 1 / (len(sizes) * sizes[index])) / 2
    return mixed


def draw(chances: Floats, n: int, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """Up to `n` different indices in the order drawn, and the probability that each had, given those before it."""
    if not chances.any():
        return np.zeros(0, np.int64), np.zeros(0)
    drawn = rng.choice(len(chances), min(n, int(np.count_nonzero(chances))), replace=False, p=chances / chances.sum())
    own = chances[drawn] / chances.sum()
    return drawn, np.minimum(own / (1 - np.cumsum(own) + own), 1)
