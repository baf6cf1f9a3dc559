"""Asking where the confidences are most evenly spread."""

import numpy as np
from modAL.models import ActiveLearner
from modAL.uncertainty import classifier_entropy

from ml.arrays import Ints
from ml.learning.strategies import Choice


def entropy(learner: ActiveLearner, rows: Ints, n_instances: int, batch: int) -> Choice:
    """The highest entropies, or at random until there is an SVM."""
    entropies = classifier_entropy(learner, rows)
    chosen = np.argsort(-entropies, kind="stable")[:n_instances]
    return chosen, entropies[chosen]
