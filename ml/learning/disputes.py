"""Which of people's labels the model would not have given, had it been trained without them."""

import numpy as np

from ml.arrays import Floats, Ints, Records
from ml.learning.coverage import pairs, shared_ms

#: An example as the model sees it when it is left out: the probability of its own label, and the likeliest other one.
VERDICT = np.dtype(
    [
        ("recording", "i8"),
        ("start", "i4"),
        ("end", "i4"),
        ("channel", "i4"),
        ("label", "i8"),
        ("own", "f4"),
        ("rival", "i8"),
        ("confidence", "f4"),
    ]
)


def verdicts(examples: Records, classes: Ints, probabilities: Floats) -> Records:
    """A `VERDICT` for each example, which has a place and a label, from (examples, classes) held-out probabilities.

    The only example of a class gets none: without it the model could not know its label.
    """
    found = np.zeros(len(examples), VERDICT)
    for field in ("recording", "start", "end", "channel", "label"):
        found[field] = examples[field]
    rows, own = np.arange(len(found)), np.searchsorted(classes, found["label"])
    others = probabilities.copy()
    others[rows, own] = -1
    found["own"], found["rival"] = probabilities[rows, own], classes[others.argmax(axis=1)]
    found["confidence"] = others.max(axis=1)
    testable: Records = found[np.bincount(own)[own] > 1]
    return testable


def disputes(annotations: Records, verdicts: Records) -> tuple[Ints, Ints, Ints]:
    """The annotations whose examples the model on the whole puts in another class, the plainest case first.

    Returns their rows, and for each the row of the verdict that speaks most against it, and its number of examples.
    """
    rows, which = pairs(verdicts, annotations)
    own, theirs = annotations[which], verdicts[rows]
    taught = (own["label"] == theirs["label"]) & (2 * shared_ms(own, theirs) > theirs["end"] - theirs["start"])
    which, rows = which[taught], rows[taught]
    against = verdicts["confidence"][rows] - verdicts["own"][rows]
    order = np.lexsort([-against, which])
    found, firsts, counts = np.unique(which[order], return_index=True, return_counts=True)
    means = np.bincount(which, against)[found] / counts
    ranked = np.argsort(-means, kind="stable")[: np.count_nonzero(means > 0)]
    return found[ranked], rows[order][firsts][ranked], counts[ranked]
