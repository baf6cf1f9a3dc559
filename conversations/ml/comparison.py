"""How much a kind of context helps a person's forest, as in section 13.2.5 of Schulze's thesis."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from conversations.ml.preferences import Case, grow
from ml import scipy
from ml.arrays import Floats, Ints

FOLDS = 10
FEWEST_ANSWERS = 30
CONFIDENCE = 0.95


class F1(NamedTuple):
    #: The mean of each answer's F1, by how often it was given.
    weighted: float
    #: The same, with each answer that was given counting alike.
    macro: float


class Gain(NamedTuple):
    """A mean difference within participants. The rest is None with fewer than two."""

    mean: float
    #: Student's interval.
    low: float | None
    high: float | None
    #: Wilcoxon's signed-rank test, two-sided.
    p: float | None
    #: How many participants it helped.
    helped: int


def folds_of(answers: NDArray[np.str_]) -> Ints:
    """(n,) each answer's fold. scikit-learn's splitter would refuse 30 answers of which none was given ten times."""
    shuffled = np.random.default_rng(0).permutation(len(answers))
    dealt = shuffled[np.argsort(answers[shuffled], kind="stable")]
    return np.argsort(dealt) % FOLDS


def cross_validated(cases: Sequence[Case], answers: Sequence[str]) -> F1:
    """Of all folds' predictions together. The folds depend on the answers alone, so that contexts are paired."""
    with scipy.LOADING:
        from sklearn.metrics import f1_score

    given = np.array(answers)
    folds, foreseen = folds_of(given), given.copy()
    for fold in range(FOLDS):
        shown, hidden = np.flatnonzero(folds != fold).tolist(), np.flatnonzero(folds == fold).tolist()
        forest = grow([cases[at] for at in shown], given[shown].tolist())
        foreseen[hidden] = forest.predict([cases[at] for at in hidden])
    return F1(*(float(f1_score(given, foreseen, average=average)) for average in F1._fields))


def gain(scores: Floats, over: Floats) -> Gain:
    """Both are (participants,)."""
    differences = (scores - over).round(12)
    mean, helped = float(differences.mean()), int((differences > 0).sum())
    if len(differences) < 2:
        return Gain(mean, None, None, None, helped)
    error = differences.std(ddof=1) / np.sqrt(len(differences))
    margin = float(scipy.stats.t.ppf((1 + CONFIDENCE) / 2, len(differences) - 1) * error)
    changed = differences[differences != 0]
    p = float(scipy.stats.wilcoxon(changed).pvalue) if len(changed) > 1 else 1.0
    return Gain(mean, mean - margin, mean + margin, p, helped)
