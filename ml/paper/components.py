"""The ten principal components in which the paper's classifiers and detectors work."""

from weakref import WeakKeyDictionary

import numpy as np
from sklearn.utils.extmath import randomized_svd

from ml.arrays import Floats
from ml.learning.pool import Pool
from ml.learning.space import SAMPLE

COMPONENTS = 10

_maps: WeakKeyDictionary[Pool, tuple[Floats, Floats]] = WeakKeyDictionary()


def components(pool: Pool, places: Floats) -> Floats:
    """(n, PLACE_DIMS) places in the pool's space → (n, 10), along the principal axes of the pool's vectors.

    Over the pool their mean is 0 and their variances add up to 1. The paper gives no scale. At this one its γ from
    0.1 to 1 runs from a nearly flat kernel to one as wide as the data.
    """
    if pool not in _maps:
        _maps[pool] = _fit(pool)
    centre, matrix = _maps[pool]
    return (places - centre) @ matrix


def _fit(pool: Pool) -> tuple[Floats, Floats]:
    rows = np.sort(np.random.default_rng(0).choice(len(pool), min(len(pool), SAMPLE), replace=False))
    vectors, places = pool.vectors(rows), pool.segments["place"][rows].astype(np.float64)
    left, lengths, _ = randomized_svd(vectors - vectors.mean(axis=0), COMPONENTS, random_state=0)
    # What is left of identical segments is rounding, which must not be scaled up.
    scores = left * lengths / max(float(np.linalg.norm(lengths)) / np.sqrt(len(rows)), 1e-3)
    # A labelled example is known only by its place, so the components are expressed in those.
    centre = places.mean(axis=0)
    matrix = np.linalg.lstsq(places - centre, scores, rcond=1e-5)[0]
    return centre, np.pad(matrix, ((0, 0), (0, COMPONENTS - matrix.shape[1])))
