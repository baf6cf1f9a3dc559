"""Grouping segments by voice, with no labels. It would rather split one person than join two."""

import numpy as np

from ml import scipy
from ml.arrays import Floats, Ints
from ml.learning.geometry import unit_length
from ml.speaker.backend import Backend
from ml.speaker.compensation import means_of

#: A tree costs the square of its leaves. So it is grown on a sample, and again on what fits none of its clusters.
SAMPLE, PASSES, CHUNK = 3000, 8, 4096
SMALLEST = 3
#: The mean cosine within a cluster, about the middle of all voices. Where cosines hardly vary, as those of a GMM's
#: long supervectors, it is this many of their deviations instead.
ALIKE, DEVIATIONS = 0.35, 3
#: A segment joins a cluster with this share of that.
JOINS = 0.57


def cluster(backend: Backend, prints: Floats) -> tuple[Ints, Floats]:
    """(n, dims) → (n,) clusters from 1, the largest first, or 0; and (n,) how typical of its cluster each is."""
    clusters, typicality = np.zeros(len(prints), np.int32), np.zeros(len(prints), np.float32)
    rng, middle = np.random.default_rng(0), None
    for _ in range(PASSES):
        if len(rest := np.flatnonzero(clusters == 0)) < SMALLEST:
            break
        points = backend.points(prints[np.sort(rng.permutation(rest)[:SAMPLE])])
        # What all of a corpus shares, such as its microphone and language, makes different people look alike.
        middle = points.sum(axis=0) / (len(points) + 10) if middle is None else middle
        means, alike = _means(unit_length(points - middle))
        if not len(means):
            break
        taken, directions = clusters.max(), unit_length(means)
        for rows in np.array_split(rest, len(rest) // CHUNK + 1):
            points = unit_length(backend.points(prints[rows]) - middle)
            nearest = (points @ directions.T).argmax(axis=1)
            typicality[rows] = np.einsum("ij,ij->i", points, means[nearest])
            clusters[rows] = np.where(typicality[rows] >= JOINS * alike, taken + 1 + nearest, 0)
        if len(rest) <= SAMPLE:
            break
    return _by_size(clusters), typicality


def _means(points: Floats) -> tuple[Floats, float]:
    """The (clusters, dims) means that average linkage finds, and the cosine at which its tree was cut."""
    cosines = (points @ points.T)[np.triu_indices(len(points), 1)]
    alike = min(ALIKE, DEVIATIONS * float(cosines.std()))
    groups = scipy.cluster.hierarchy.fcluster(
        scipy.cluster.hierarchy.linkage((1 - cosines).clip(0), "average"), 1 - alike, "distance"
    )
    return means_of(points, groups)[np.bincount(groups) >= SMALLEST], alike


def _by_size(clusters: Ints) -> Ints:
    sizes = np.bincount(clusters, minlength=1)
    sizes[0] = 0
    numbers: Ints = np.where(sizes >= SMALLEST, 1 + np.argsort(np.argsort(-sizes, kind="stable")), 0)
    return numbers[clusters]
