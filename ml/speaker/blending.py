"""Letting voiceprints share in the speaker tier's model, whose own vectors hold much of the room and the noise."""

from dataclasses import replace

import numpy as np

from ml.arrays import Floats, Ints
from ml.learning.belief import RULED_OUT, Belief
from ml.learning.svm import HeldOut, calibrated, class_weights, signs, solve
from ml.speaker.backend import Backend
from ml.threads import by_rows

#: The voiceprints' share of a score: the first, unless the tier's own model gets more held-out examples right.
SHARES = (0.9, 0.25)
CHUNK = 4096


def blended(
    belief: Belief, held_out: HeldOut | None, labels: Ints, backend: Backend, prints: Floats, rows: Ints
) -> tuple[Belief, HeldOut | None]:
    """What `learn` made of the (segments,) `labels`, averaged with the same kind of SVM on voiceprints.

    `rows` has each segment's row in `prints`, or −1. One that has none keeps its scores, and all do if a label has no
    example with a voiceprint. Held-out scores are averaged too, so confidences and estimates stay true.
    """
    labelled = np.flatnonzero(labels)
    usable = np.flatnonzero(rows[labelled] >= 0)
    classes, index = np.unique(labels[labelled[usable]], return_inverse=True)
    if not (classifier := belief.classifier) or len(classes) < len(classifier.classes):
        return belief, held_out
    solution, left_out = solve(backend.points(prints[rows[labelled[usable]]]), signs(index), class_weights(index))
    share = SHARES[0]
    if held_out:
        # These are the held-out scores but for a constant in each row, which no softmax sees.
        both = np.log(np.maximum(held_out.probabilities, 1e-30)) / classifier.sharpness
        own_right, their_right = (np.sum(each.argmax(axis=1) == index) for each in (both[usable], left_out))
        share = SHARES[int(own_right > their_right)]
        both[usable] += share * (left_out - both[usable])
        again, held_out = calibrated(belief.targets, solution, both)
        classifier = replace(classifier, sharpness=again.sharpness)
    scores, printed = belief.scores.copy(), np.flatnonzero(rows >= 0)

    def blend(piece: slice) -> None:
        some = printed[piece]
        theirs = backend.points(prints[rows[some]]) @ solution[:-1] + solution[-1]
        scores[some] += share * (theirs - scores[some]) * (scores[some] > RULED_OUT)

    by_rows(blend, len(printed), CHUNK)
    return replace(belief, classifier=classifier, scores=scores), held_out
