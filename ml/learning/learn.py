"""One tier's part of a round: from labelled segments to a belief about all of them."""

from collections.abc import Collection, Mapping

import numpy as np

from ml.arrays import Ints
from ml.learning.belief import RULED_OUT, Belief
from ml.learning.pool import Part, Pool
from ml.learning.svm import HeldOut, train


def learn(
    pool: Pool,
    labels: Ints,
    extra: tuple[Part, Ints] | None = None,
    allowed: Mapping[int, Collection[int]] | None = None,
) -> tuple[Belief, HeldOut | None]:
    """Train on the rows of the pool whose label is not 0, and on `extra` examples from outside it.

    `allowed` limits the labels that can be suggested in some recordings. What is held out is in that same order.
    """
    rows = np.flatnonzero(labels)
    known, targets = pool.segments["place"][rows], labels[rows]
    if extra:
        known, targets = np.vstack([known, extra[0].segments["place"]]), np.concatenate([targets, extra[1]])
    if len(np.unique(targets)) < 2:
        return Belief(pool, known, targets, None, np.zeros((len(pool), 0), np.float32)), None

    vectors = np.vstack([pool.vectors(rows), extra[0].vectors()]) if extra else pool.vectors(rows)
    classifier, held_out = train(vectors, targets)
    scores = pool.times(classifier.weights) + classifier.bias
    if allowed:
        recordings, index = np.unique(pool.segments["recording"], return_inverse=True)
        classes = classifier.classes.tolist()
        out = np.array([[c not in allowed.get(r, [c]) for c in classes] for r in recordings.tolist()])
        scores[out[index]] = RULED_OUT
    return Belief(pool, known, targets, classifier, scores), held_out
