"""The ten principal components in which the paper's classifiers and detectors work."""

from weakref import WeakKeyDictionary

import numpy as np

from ml.arrays import Floats
from ml.learning.pool import Pool

COMPONENTS = 10

_maps: WeakKeyDictionary[Pool, tuple[Floats, Floats]] = WeakKeyDictionary()


def components(pool: Pool, places: Floats) -> Floats:
    """(n, PLACE_DIMS) places in the pool's space → (n, 10), along the principal axes of the pool's vectors.

    Over the rows that the pool studies, their mean is 0 and their variances add up to 1. The paper gives no scale. At
    this one its γ from 0.1 to 1 runs from a nearly flat kernel to one as wide as the data.
    """
    if pool not in _maps:
        _maps[pool] = _fit(pool)
    centre, matrix = _maps[pool]
    return (places - centre) @ matrix


def _fit(pool: Pool) -> tuple[Floats, Floats]:
    survey = pool.survey
    places = pool.segments["place"][survey.rows].astype(np.float64)
    left, lengths, _ = np.linalg.svd(survey.coordinates - survey.coordinates.mean(axis=0), full_matrices=False)
    left, lengths = left[:, :COMPONENTS], lengths[:COMPONENTS]
    # What is left of identical segments is rounding, which must not be scaled up.
    scores = left * lengths / max(float(np.linalg.norm(lengths)) / np.sqrt(len(places)), 1e-3)
    # A labelled example is known only by its place, so the components are expressed in those.
    centre = places.mean(axis=0)
    matrix = np.linalg.lstsq(places - centre, scores, rcond=1e-5)[0]
    return centre, np.pad(matrix, ((0, 0), (0, COMPONENTS - matrix.shape[1])))
