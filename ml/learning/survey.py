"""A sample of the pool, in the directions in which it varies most. All learning from unlabelled segments uses it."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ml.arrays import Floats, Ints

SAMPLE = 3000
AXES = 192
#: A sample supports one axis for this many segments. Fainter directions are mostly chance.
SEGMENTS_PER_AXIS = 6


@dataclass(frozen=True)
class Survey:
    rows: Ints  # (sample,) of the pool, ascending
    axes: Floats  # (dims, axes) the principal components, widest first
    coordinates: Floats  # (sample, axes)
    #: The variance below which a direction is not to be trusted.
    noise: float

    @classmethod
    def of(cls, rows: Ints, vectors: Floats) -> Self:
        """`vectors` are the (sample, dims) unit vectors of `rows`."""
        from sklearn.utils.extmath import randomized_svd  # the web server holds pools, and never surveys them

        _, lengths, axes = randomized_svd(vectors, min(AXES, *vectors.shape), n_iter=1, random_state=0)
        faintest = float(lengths[min(len(rows) // SEGMENTS_PER_AXIS, len(lengths) - 1)])
        return cls(rows, np.ascontiguousarray(axes.T), vectors @ axes.T, max(faintest**2 / len(rows), 1e-5))
