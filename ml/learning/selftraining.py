"""A linear discriminant that also learns from unlabelled segments, by way of its own guesses about them.

A few labels cannot show how much a class varies along each direction. Thousands of mostly right guesses can.
"""

import numpy as np

from ml import scipy
from ml.arrays import Floats, Ints, Mask
from ml.learning.svm import class_weights, signs, solve

STEPS = 4
#: Guesses are the softmax of the scores times this. If they were softer, a common class would swamp a rare one.
SHARPNESS = 7
FOLDS = 5
#: A class that its guesses hardly separate is not stretched further than this gap between members and the rest.
NARROWEST_GAP = 0.05


def self_train(
    labelled: Floats, index: Ints, unlabelled: Floats, noise: float, sampled: float
) -> tuple[Floats, Floats]:
    """Fit (n, axes) examples of the classes numbered by `index`, among (m, axes) segments with no label.

    Returns the (axes + 1, classes) solution, whose last row is the bias, and (n, classes) held-out scores. Both are on
    the SVM's scale. An example's own label would come back to it through the guesses, so the held-out scores are those
    of further runs, each of which treats one fold of the examples as unlabelled from the start.
    `sampled` is the share of the segments to be scored that are among the m.
    """
    n, targets = len(index), signs(index)
    folds = np.empty(n, int)
    folds[np.lexsort([np.random.default_rng(0).random(n), index])] = np.arange(n) % FOLDS
    points = np.vstack([labelled, unlabelled])
    centre = points.mean(axis=0)
    points -= centre
    scatter = (points.T @ points).astype(float) + len(points) * noise * np.eye(len(centre))
    whitener = scipy.linalg.lapack.dtrtri(scipy.linalg.cholesky(scatter))[0].astype(np.float32)
    white = points @ whitener

    def run(taught: Ints) -> tuple[Floats, Floats, Floats]:
        start = solve(points[taught], targets[taught], class_weights(index[taught]))[0]
        return _run(white, start[:-1].T @ points.T + start[-1:].T, taught, targets[taught].T > 0)

    held_out = np.empty_like(targets)
    for fold in np.unique(folds):
        weights, bias, without_own = run(np.flatnonzero(folds != fold))
        rows = np.flatnonzero(folds == fold)
        # A segment's own guess sharpens its score. Confidences are set from these scores, so they must be as sharp.
        held_out[rows] = sampled * (white[rows] @ weights.T + bias) + (1 - sampled) * without_own.T[rows]
    weights, bias, _ = run(np.arange(n))
    weights = whitener @ weights.T
    return np.vstack([weights, bias - centre @ weights]), held_out


def _run(white: Floats, anchor: Floats, taught: Ints, truth: Mask) -> tuple[Floats, Floats, Floats]:
    """Guess and fit by turns. Returns (classes, axes) weights, the bias, and the (classes, points) scores.

    Half of each guess is the `anchor`, the SVM's scores. Without it the classes drift to whatever clusters best.
    """
    leverage, scores = np.einsum("ij,ij->i", white, white), anchor
    absent = ~truth.any(axis=1)
    for _ in range(STEPS):
        guesses = (anchor + scores) * np.float32(SHARPNESS / 2)
        guesses = np.exp(np.maximum(guesses - guesses.max(axis=0), -30))  # smaller numbers would be slow
        guesses /= guesses.sum(axis=0)
        guesses[:, taught], guesses[absent] = truth, 0
        shares = guesses.mean(axis=1, keepdims=True)
        guesses -= shares
        weights = guesses @ white
        # Without its own pull, a wrong guess cannot confirm itself.
        scores = weights @ white.T - leverage * guesses
        # Members come to score 1 on average and the rest −1, however rare the class.
        middle = scores.mean(axis=1, keepdims=True)
        gap = (guesses * scores).mean(axis=1, keepdims=True) / np.maximum(shares * (1 - shares), 1e-9)
        gap = np.maximum(gap, NARROWEST_GAP)
        stretch, bias = 2 / gap, 2 * shares - 1 - 2 * middle / gap
        scores = scores * stretch + bias
    return weights * stretch, bias[:, 0], scores
