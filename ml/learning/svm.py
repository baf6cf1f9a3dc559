"""A class-weighted, one-against-rest, linear least-squares SVM (Suykens and Vandewalle, 1999).

With squared error in place of the hinge, all classes share one linear system, and the score that each example would
get if it were left out follows from the same factorisation. That gives the confidences and the learning curve
without fitting again.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ml import scipy
from ml.arrays import Floats, Ints

C = 2.0
#: Confidence is the softmax of the scores times a sharpness, which is chosen among these.
SHARPNESSES = np.geomspace(0.5, 32, 49)
USUAL_SHARPNESS = 3.0
#: The most examples that it is chosen from, and the most scores.
CALIBRATION_SAMPLE, CALIBRATION_SCORES = 2000, 400_000


@dataclass(frozen=True)
class Classifier:
    classes: Ints  # (classes,), ascending
    examples: Ints  # (classes,) how many each had
    weights: Floats  # (dims, classes)
    bias: Floats  # (classes,)
    sharpness: float
    #: What was chosen for this tier, as a phrase for people to read. Empty if there is nothing to say.
    choice: str = ""
    #: Takes the voice out of (n, dims) vectors, if the weights were fitted to such.
    centre: Callable[[Floats], Floats] | None = None

    def scores(self, vectors: Floats) -> Floats:
        """(n, dims) of unit length → (n, classes). A class's members score about 1 and the rest about −1."""
        return (self.centre(vectors) if self.centre else vectors) @ self.weights + self.bias

    def probabilities(self, scores: Floats) -> Floats:
        probabilities: Floats = scipy.special.softmax(scores * np.float32(self.sharpness), axis=1)
        return probabilities

    def confidences(self, scores: Floats) -> Floats:
        """(n,) the highest of each row's `probabilities`."""
        columns = np.ascontiguousarray(scores.T)  # NumPy is slow along a short last axis
        highest: Floats = scipy.special.softmax(columns * np.float32(self.sharpness), axis=0).max(axis=0)
        return highest


@dataclass(frozen=True)
class HeldOut:
    """How the examples fare when each is left out in turn. The only example of a class cannot be tested."""

    accuracy: float
    uar: float
    #: (examples, classes)
    probabilities: Floats


def train(vectors: Floats, labels: Ints) -> tuple[Classifier, HeldOut | None]:
    """Fit (n, dims) vectors of unit length to (n,) labels of at least two classes."""
    index = np.unique(labels, return_inverse=True)[1]
    return calibrated(labels, *solve(vectors, signs(index), class_weights(index)))


def signs(index: Ints) -> Floats:
    """(n,) class numbers from 0 → (n, classes) targets: 1 for an example's class and −1 for the others."""
    return np.where(index[:, None] == np.arange(index.max() + 1), np.float32(1), np.float32(-1))


def class_weights(index: Ints) -> Floats:
    """(n,) weights that average 1 and give every class the same total."""
    counts = np.bincount(index)
    weights: Floats = len(index) / np.count_nonzero(counts) / counts[index]
    return weights


def calibrated(labels: Ints, solution: Floats, left_out: Floats) -> tuple[Classifier, HeldOut | None]:
    """The classifier of a (dims + 1, classes) solution, with confidences that fit the (n, classes) held-out scores."""
    classes, index, counts = np.unique(labels, return_inverse=True, return_counts=True)
    testable = counts[index] > 1
    scores, truth = left_out[testable], index[testable]
    classifier = Classifier(classes, counts, solution[:-1], solution[-1], _sharpness(scores, truth))
    if len(np.unique(truth)) < 2:
        return classifier, None
    right = scores.argmax(axis=1) == truth
    recalls = np.bincount(truth, right, len(classes)) / counts
    return classifier, HeldOut(
        float(right.mean()), float(recalls[counts > 1].mean()), classifier.probabilities(left_out)
    )


def solve(vectors: Floats, targets: Floats, weights: Floats) -> tuple[Floats, Floats]:
    """Minimise |w|² / 2 + C Σ weight × error², with the bias as one more dimension.

    Returns the (dims + 1, classes) solution and the (n, classes) leave-one-out scores.
    """
    n, dims = vectors.shape
    root = np.sqrt(weights, dtype=np.float32)[:, None]
    design = np.hstack([vectors, np.ones((n, 1))], dtype=np.float32)
    design *= root
    penalty = 1 / (2 * C)
    # Both forms give the same answer. The dual is the smaller while there are fewer examples than dimensions.
    if n <= dims:
        inverse = _inverse_root(design @ design.T, penalty)
        solution = design.T @ (inverse.T @ (inverse @ (targets * root)))
        slack = penalty * np.einsum("ij,ij->j", inverse, inverse)
    else:
        inverse = _inverse_root(design.T @ design, penalty)
        solution = inverse.T @ (inverse @ (design.T @ (targets * root)))
        slack = 1 - np.concatenate([_leverage(rows, inverse) for rows in np.array_split(design, n // 2000 + 1)])
    # Leaving an example out divides its error by one minus its leverage.
    errors = targets - design @ solution / root
    return solution, targets - errors / np.maximum(slack, 1e-6)[:, None]


def _leverage(rows: Floats, inverse: Floats) -> Floats:
    # A triangular product is half the work of a general one.
    products = scipy.linalg.blas.strmm(1, inverse, rows.T, lower=True)
    leverage: Floats = np.einsum("ij,ij->j", products, products)
    return leverage


def _inverse_root(gram: Floats, penalty: float) -> Floats:
    """The triangular R for which RᵀR is the inverse of gram + penalty × I."""
    gram[np.diag_indices_from(gram)] += penalty
    lower = scipy.linalg.cholesky(gram.T, lower=True, overwrite_a=True, check_finite=False)
    inverse: Floats = scipy.linalg.lapack.strtri(lower, lower=True, overwrite_c=True)[0]
    return inverse


def _sharpness(scores: Floats, truth: Ints) -> float:
    """The likeliest sharpness, given held-out scores. A prior keeps a handful of examples from claiming certainty."""
    step = max(len(truth) // CALIBRATION_SAMPLE, scores.size // CALIBRATION_SCORES) + 1
    scores, truth = scores[::step], truth[::step]
    likelihoods = [
        scipy.special.log_softmax(scores * s, axis=1)[np.arange(len(truth)), truth].sum() for s in SHARPNESSES
    ]
    return float(SHARPNESSES[np.argmax(likelihoods - 2 * np.square(np.log(SHARPNESSES / USUAL_SHARPNESS)))])
