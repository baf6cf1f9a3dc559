"""Lengths and distances of row vectors."""

import numpy as np

from ml.arrays import Floats

CHUNK = 2000


def unit_length(rows: Floats) -> Floats:
    """Scale each row to length 1. A row of zeros stays as it is."""
    lengths = np.sqrt(np.einsum("ij,ij->i", rows, rows))
    unit: Floats = rows / np.maximum(lengths, np.float32(1e-12))[:, None]
    return unit


def squared_distances(a: Floats, b: Floats) -> Floats:
    """(n, dims), (m, dims) → (n, m)."""
    distances: Floats = np.square(a).sum(axis=1)[:, None] + np.square(b).sum(axis=1) - 2 * a @ b.T
    return np.maximum(distances, 0, out=distances)


def nearest(a: Floats, b: Floats) -> Floats:
    """(n, dims), (m, dims) → (n,) each one's squared distance to the nearest of `b`, or infinity if there is none."""
    least = np.full(len(a), np.inf, np.float32)
    for first in range(0, len(b), CHUNK):
        least = np.minimum(least, squared_distances(a, b[first : first + CHUNK]).min(axis=1))
    return least
