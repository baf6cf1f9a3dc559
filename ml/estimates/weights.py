"""How much of today's unlabelled pool each check stands for."""

import numpy as np

from ml.arrays import Floats, Ints, Records

#: Quantiles of the unlabelled segments' confidence that part it into bands. The lowest band is all but labelled.
BANDS = (0.02, 0.25, 0.5, 0.75)
BAND_SAMPLE = 10_000


def draw_weights(checks: Records, recordings: Ints, open_rows: Ints) -> tuple[Floats, Floats]:
    """Undo the probabilities of the draws, also where recordings were added between them.

    `recordings` is (segments,). Returns (checks,) how many unlabelled segments each stands for, and each open row's
    reach: the number of checks that the whole pool would have if it were checked as densely as that row's part.
    """
    # The checks of one era could reach the same recordings. A part is what an era was the first to reach.
    limits, era, draws = np.unique(checks["newest"], return_inverse=True, return_counts=True)
    parts = np.searchsorted(limits, recordings)
    own, open_parts = np.minimum(parts[checks["row"]], era), parts[open_rows]
    sizes, left = (np.bincount(p, minlength=len(limits) + 1)[:-1] for p in (parts, open_parts))
    reached = np.maximum(np.cumsum(sizes), 1)
    # Several eras could reach an early part. Each speaks for it as densely as it drew.
    density = np.append(np.cumsum((draws / reached)[::-1])[::-1], 0)
    weights = left[own] / np.maximum(sizes[own], 1) / (checks["chance"] * reached[era] * density[own])
    return weights, density[open_parts] * len(recordings)


def survival(checks: Floats, unlabelled: Floats, labelled: Floats, count: int) -> Floats:
    """For the confidence of each check, the share of the segments about as sure that are still unlabelled.

    Labelling takes the doubtful segments out of the pool, so a doubtful check stands for fewer than it did at its
    draw. `labelled` are the held-out confidences of a sample of the `count` labelled segments.
    """
    edges = np.quantile(unlabelled[:: len(unlabelled) // BAND_SAMPLE + 1], BANDS)
    left, gone = (np.bincount(np.searchsorted(edges, c), minlength=len(BANDS) + 1) for c in (unlabelled, labelled))
    shares: Floats = (left + 0.5) / (left + 0.5 + gone * count / len(labelled))
    return shares[np.searchsorted(edges, checks)]


def effective_size(weights: Floats) -> float:
    """How many equal weights would be as precise (Kish)."""
    return float(weights.sum() ** 2 / np.square(weights).sum()) if weights.any() else 0.0
