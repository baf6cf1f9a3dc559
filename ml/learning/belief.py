"""What one tier's model makes of the pool."""

from dataclasses import dataclass

import numpy as np

from ml.arrays import Floats, Ints, Records
from ml.learning.pool import Pool
from ml.learning.svm import Classifier

#: For each row of the pool: the likeliest label, its probability, and the runner-up. 0 is no label.
SUGGESTION = np.dtype([("label", np.int64), ("confidence", np.float32), ("rival", np.int64)])
#: The score of a class that is ruled out for a segment. Finite, so that differences are too.
RULED_OUT = -1e4


@dataclass(frozen=True)
class Belief:
    """The estimator that modAL's learner holds. Its samples are rows of the pool.

    The pool is scored once a round, and the suggestions and every strategy share those scores.
    """

    pool: Pool
    #: (examples, PLACE_DIMS) where the labelled examples lie: first the pool's in order, then those from outside it.
    known: Floats
    #: (examples,) their labels.
    targets: Ints
    #: None until two classes are labelled.
    classifier: Classifier | None
    #: (segments, classes)
    scores: Floats

    @property
    def segments(self) -> Records:
        return self.pool.segments

    def decision_function(self, rows: Ints) -> Floats:
        return self.scores[rows]

    def predict_proba(self, rows: Ints) -> Floats:
        return self.classifier.probabilities(self.scores[rows]) if self.classifier else np.ones((len(rows), 1))

    def margins(self, rows: Ints) -> Floats:
        """(len(rows),) how far the best class is ahead of the next."""
        best = np.partition(self.scores[rows], -2, axis=1)
        margins: Floats = best[:, -1] - best[:, -2]
        return margins

    def suggestions(self) -> Records:
        suggestions = np.zeros(len(self.segments), SUGGESTION)
        if self.classifier:
            rows, scores = np.arange(len(self.segments)), self.scores.copy()
            suggestions["confidence"] = self.classifier.probabilities(scores).max(axis=1)
            for field in ("label", "rival"):
                best = scores.argmax(axis=1)
                suggestions[field] = np.where(scores[rows, best] > RULED_OUT, self.classifier.classes[best], 0)
                scores[rows, best] = RULED_OUT
        return suggestions
