"""The examples as tests: what the model would suggest for each if it had not been trained on it."""

from typing import NamedTuple, Self

import numpy as np

from ml.arrays import Floats, Ints, Records
from ml.estimates.checks import EVERY
from ml.learning.belief import RULED_OUT, Belief
from ml.learning.svm import Classifier, HeldOut

#: Classes are indices into the classifier's, and −1 is none.
GUESS = np.dtype([("suggested", "i4"), ("rival", "i4"), ("confidence", "f8")])
TRIAL = np.dtype([*GUESS.descr, ("truth", "i4")])
#: The queue avoids what an example has taught, so later labels lean against it, and leaving it out takes away more
#: than it gave. This much of its influence is put back, for a tier whose labels all came through the queue.
COMPENSATED = 0.08
#: The examples that are no checks are sampled, and together count as `MOST_WORTH` checks at most.
OTHERS_SAMPLE, MOST_WORTH = 2000, 300
TINY = 1e-30


class Trials(NamedTuple):
    """Of `TRIAL`."""

    checks: Records
    others: Records

    @classmethod
    def of(cls, belief: Belief, classifier: Classifier, held_out: HeldOut, labelled: Ints, checked: Ints) -> Self:
        """`labelled` are the rows of the pool that have a label, ascending, and `checked` some of those."""
        others = np.setdiff1d(labelled, checked, assume_unique=True)
        rows = np.concatenate([checked, others[:: len(others) // OTHERS_SAMPLE + 1]])
        examples, each = np.searchsorted(labelled, rows), np.arange(len(rows))
        found = np.zeros(len(rows), TRIAL)
        found["truth"] = truth = np.searchsorted(classifier.classes, belief.targets[examples])

        kept = COMPENSATED * min(1, EVERY * len(checked) / len(belief.targets))
        odds = np.maximum(held_out.probabilities[examples], TINY) ** (1 - kept)
        odds *= np.maximum(belief.predict_proba(rows), TINY) ** kept
        odds *= belief.scores[rows] > RULED_OUT
        # Without its only example a class is unknown. That is how checks count the classes that nobody has met yet.
        odds[each, truth] *= classifier.examples[truth] > 1
        found["confidence"] = odds.max(axis=1) / np.maximum(odds.sum(axis=1), TINY)
        for field in ("suggested", "rival"):
            best = odds.argmax(axis=1)
            found[field] = np.where(odds[each, best] > 0, best, -1)
            odds[each, best] = 0
        return cls(found[: len(checked)], found[len(checked) :])

    def answered(self) -> Self:
        """Those for which the model has a suggestion."""
        return type(self)(*(trials[trials["suggested"] >= 0] for trials in self))

    def joined(self, discount: float = 1) -> tuple[Records, Floats]:
        """All of them, and how many checks each is worth."""
        worth = discount * min(1, MOST_WORTH / max(len(self.others), 1))
        return np.concatenate(self), np.repeat([1, worth], [len(self.checks), len(self.others)])


def guesses(classifier: Classifier, suggestions: Records) -> Records:
    """(n,) of `SUGGESTION` as `GUESS`."""
    found = np.zeros(len(suggestions), GUESS)
    found["confidence"] = suggestions["confidence"]
    for field, labels in (("suggested", suggestions["label"]), ("rival", suggestions["rival"])):
        found[field] = np.where(labels > 0, np.searchsorted(classifier.classes, labels), -1)
    return found
