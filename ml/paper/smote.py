"""Balancing classes by synthetic minority over-sampling (Chawla et al., 2002)."""

import numpy as np

from ml import scipy
from ml.arrays import Floats, Ints

NEIGHBOURS = 5
#: An RBF SVM's time grows with the square of its examples. Past this many, large classes are sampled down.
MOST_EXAMPLES = 20_000


def smote(vectors: Floats, labels: Ints, rng: np.random.Generator) -> tuple[Floats, Ints]:
    """(n, dims) vectors and (n,) labels → the same, with every class filled up to the size of the largest."""
    classes, counts = np.unique(labels, return_counts=True)
    size = min(int(counts.max()), max(1, MOST_EXAMPLES // len(classes)))
    return np.vstack([_resized(vectors[labels == label], size, rng) for label in classes]), classes.repeat(size)


def _resized(members: Floats, size: int, rng: np.random.Generator) -> Floats:
    """A new member lies on the line from a real one to one of its nearest neighbours. A lone one is repeated."""
    if len(members) >= size:
        return members[np.sort(rng.choice(len(members), size, replace=False))]
    if len(members) == 1:
        return members.repeat(size, axis=0)
    # The nearest of all is the member itself.
    neighbours = scipy.spatial.KDTree(members).query(members, range(2, min(NEIGHBOURS + 1, len(members)) + 1))[1]
    origins = np.resize(rng.permutation(len(members)), size - len(members))
    ends = neighbours[origins, rng.integers(neighbours.shape[1], size=len(origins))]
    return np.vstack([members, members[origins] + rng.random((len(origins), 1)) * (members[ends] - members[origins])])
