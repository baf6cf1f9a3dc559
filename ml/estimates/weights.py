"""How much of today's unlabelled pool each check stands for."""

import numpy as np

from ml.arrays import Floats, Ints, Records

#: Segments are compared in this many bands of confidence, each with an equal share of the unlabelled ones.
BANDS = 4


def draw_weights(checks: Records, recordings: Ints, open_recordings: Ints) -> tuple[Floats, Floats]:
    """Undo the draws' probabilities, also where the pool grew between them.

    `recordings` is each check's, and `open_recordings` each unlabelled segment's. Returns (checks,) the number of
    segments that each stands for, and (unlabelled,) how many checks a pool like each segment's part would have had.
    """
    limits, era, draws = np.unique(checks["newest"], return_inverse=True, return_counts=True)
    own, parts = np.searchsorted(limits, recordings).clip(max=era), np.searchsorted(limits, open_recordings)
    reached = np.cumsum(np.bincount(np.concatenate([own, parts]), minlength=len(limits)))[: len(limits)]
    # Several eras could reach an early part. Each speaks for it as densely as it drew (Veach's balance heuristic).
    density = np.append(np.cumsum((draws / reached)[::-1])[::-1], 0)
    return 1 / (checks["chance"] * reached[era] * density[own]), density[parts] * len(open_recordings)


def survival(confidence: Floats, unlabelled: Floats, labelled: Floats) -> Floats:
    """For each `confidence`, the share of the segments as sure as that which are still unlabelled.

    Labelling takes the doubtful segments out of the pool, so a doubtful check stands for fewer than it once did.
    """
    edges = np.quantile(unlabelled[:: len(unlabelled) // 10_000 + 1], np.r_[0.02, np.arange(1, BANDS) / BANDS])
    left, gone = (np.bincount(np.searchsorted(edges, c), minlength=BANDS + 1) for c in (unlabelled, labelled))
    shares: Floats = ((left + 0.5) / (left + gone + 0.5))[np.searchsorted(edges, confidence)]
    return shares


def effective_size(weights: Floats) -> float:
    """How many equal weights would be as precise (Kish)."""
    return float(weights.sum() ** 2 / np.square(weights).sum()) if weights.any() else 0.0
