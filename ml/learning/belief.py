"""What one tier's model makes of the pool."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ml.arrays import Floats, Ints, Records
from ml.learning.pool import Pool
from ml.learning.svm import Classifier
from ml.threads import by_rows

#: For each row of the pool: the likeliest label, its probability, and the runner-up. 0 is no label.
SUGGESTION = np.dtype([("label", np.int64), ("confidence", np.float32), ("rival", np.int64)])
#: The score of a class that is ruled out for a segment. Finite, so that differences are too.
RULED_OUT = -1e4
CHUNK = 8192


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
        margins: Floats = self._leaders[1][rows]
        return margins

    def suggestions(self) -> Records:
        return self._leaders[0].copy()

    @cached_property
    def _leaders(self) -> tuple[Records, Floats]:
        """A `SUGGESTION` and a margin for each segment. `scores` must not change once these have been asked for."""
        suggestions, margins = np.zeros(len(self.scores), SUGGESTION), np.zeros(len(self.scores), self.scores.dtype)
        if classifier := self.classifier:

            def lead(piece: slice) -> None:
                scores = self.scores[piece].copy()
                rows, tops = np.arange(len(scores)), []
                suggestions["confidence"][piece] = classifier.confidences(scores)
                for field in ("label", "rival"):
                    best = scores.argmax(axis=1)
                    tops.append(scores[rows, best])
                    suggestions[field][piece] = np.where(tops[-1] > RULED_OUT, classifier.classes[best], 0)
                    scores[rows, best] = RULED_OUT
                margins[piece] = tops[0] - tops[1]

            by_rows(lead, len(margins), CHUNK)
        return suggestions, margins
