"""Choosing segments that are unlike each other and unlike what is labelled, yet like many that are not."""

import numpy as np

from ml.arrays import Floats, Ints, Mask
from ml.learning.geometry import nearest, squared_distances, unit_length

#: Two unrelated places are at a squared distance of 2, where this makes their likeness e⁻².
GAMMA = 1.0


def spread(
    candidates: Floats, others: Floats, known: Floats, n: int, *, batch: int, width: int, weights: Floats | None = None
) -> Ints:
    """Pick `n` of `candidates` by greedy coverage, and return their indices in the order picked.

    All three are (_, dims) places. Each pick is the one that most raises how like the candidates and `others` are to
    their nearest known or picked place. Candidates come best first: a batch is picked among the best `width` left.
    `weights` says how much each of the candidates, and then of the others, counts.
    """
    if not n:
        return np.zeros(0, np.intp)
    audience = np.vstack([candidates, others])
    weights = np.ones(len(audience), np.float32) if weights is None else weights
    # Left as they are, the first few components would decide every distance.
    variances = audience.var(axis=0)
    scale = 1 / np.sqrt(variances + np.median(variances) + 1e-6)
    audience, known = unit_length(audience * scale), known * scale
    likeness = np.exp(-GAMMA * squared_distances(audience[: len(candidates)], audience))
    covered = np.exp(-GAMMA * nearest(audience, unit_length(known)))

    left, picked = list(range(len(candidates))), []
    for count in range(n):
        offered = left[: max(1, width - count % batch)]
        best = left.pop(int((np.maximum(likeness[offered] - covered, 0) @ weights).argmax()))
        covered = np.maximum(covered, likeness[best])
        picked.append(best)
    return np.array(picked, np.intp)


def is_copy(places: Floats, known: Floats) -> Mask:
    """(n,) whether each place repeats an earlier one or a known one."""
    # Four rounded coordinates make one integer, and are enough to tell sounds apart.
    keys = np.rint(np.vstack([known[:, :4], places[:, :4]]) * 4096).astype(np.int16).view(np.int64).ravel()
    copies = np.ones(len(keys), bool)
    copies[np.unique(keys, return_index=True)[1]] = False
    return copies[len(known) :]
