"""The examples as tests: what the model would suggest for each if it had not been trained on it."""

import numpy as np

from ml.arrays import Ints, Records
from ml.learning.belief import RULED_OUT, Belief
from ml.learning.svm import Classifier, HeldOut

#: Classes are indices into the classifier's, and −1 is none.
GUESS = np.dtype([("suggested", "i4"), ("rival", "i4"), ("confidence", "f8")])
TRIAL = np.dtype([*GUESS.descr, ("truth", "i4")])


def guesses(classifier: Classifier, suggestions: Records) -> Records:
    """(n,) of `SUGGESTION` as `GUESS`."""
    found = np.zeros(len(suggestions), GUESS)
    found["confidence"] = suggestions["confidence"]
    for field, labels in (("suggested", suggestions["label"]), ("rival", suggestions["rival"])):
        found[field] = np.where(labels > 0, np.searchsorted(classifier.classes, labels), -1)
    return found


def trials(belief: Belief, classifier: Classifier, held_out: HeldOut, rows: Ints) -> Records:
    """(len(rows),) of `TRIAL`, for the labelled rows of the pool in order."""
    each = np.arange(len(rows))
    found = np.zeros(len(rows), TRIAL)
    found["truth"] = truth = np.searchsorted(classifier.classes, belief.targets[each])
    possible = belief.scores[rows] > RULED_OUT
    # Without its only example a class is unknown. That is how the checks count the classes that nobody has met yet.
    possible[each, truth] &= classifier.examples[truth] > 1
    odds = np.maximum(held_out.probabilities[each], 1e-30) * possible
    found["confidence"] = odds.max(axis=1) / np.maximum(odds.sum(axis=1), 1e-30)
    for field in ("suggested", "rival"):
        best = odds.argmax(axis=1)
        found[field] = np.where(odds[each, best] > 0, best, -1)
        odds[each, best] = 0
    return found
