"""One run of the production loop, with known labels in the place of a person."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from ml.arrays import Floats, Ints, Mask, Records
from ml.estimates.checks import CHECK, EVERY, chances, draw
from ml.learning.belief import Belief
from ml.learning.learn import learn
from ml.learning.pool import SPAN, Pool
from ml.learning.querying import query
from ml.learning.space import SAMPLE, Space
from ml.learning.strategies import Strategy
from ml.learning.svm import HeldOut

type Learner = Callable[[Pool, Ints], tuple[Belief, HeldOut | None]]
PART = 5000  # rows projected at a time


@dataclass(frozen=True)
class Step:
    """How things stand after a round. Later rounds leave it as it is."""

    #: (segments,) the labels given so far, and 0 elsewhere.
    labels: Ints
    #: The rows that were labelled since the round before, checks first.
    asked: Ints
    belief: Belief
    held_out: HeldOut | None
    #: Of CHECK: all so far, in the order drawn.
    checks: Records

    @property
    def count(self) -> int:
        return int(np.count_nonzero(self.labels))


def pool_of(vectors: Floats, fitted_to: Mask, rng: np.random.Generator, spans: Records | None = None) -> Pool:
    """Every row of (n, dims) raw vectors. It can serve many runs.

    Only the rows that it is `fitted_to` shape the space, or are learnt from as unlabelled. Without `spans`, each row
    is a recording of its own, as a clip is.
    """
    rows = np.flatnonzero(fitted_to)
    space = Space.fit(vectors[rows if len(rows) <= SAMPLE else np.sort(rng.choice(rows, SAMPLE, replace=False))], rng)
    if spans is None:
        spans = np.zeros(len(vectors), SPAN)
        spans["recording"], spans["end"] = np.arange(len(vectors)) + 1, 1
    parts = []
    for first in range(0, len(vectors), PART):
        parts.append(part := space.project(vectors[first : first + PART]))
        for field in SPAN.names or ():
            part.segments[field] = spans[field][first : first + PART]
    return Pool(parts, studied=rows)


def replay(
    pool: Pool,
    truth: Ints,
    *,
    budget: int,
    batch: int,
    rng: np.random.Generator,
    strategy: str | Strategy = "default",
    checks: bool = False,
    learner: Learner = learn,
) -> Iterator[Step]:
    """Label a batch and retrain, until `budget` labels are given or none is left. Checks count as labels.

    `truth` is (segments,), with labels from 1. A row whose truth is 0, such as one of the test fold, is never asked.
    """
    labels, drawn = np.zeros_like(truth), np.zeros(0, CHECK)
    belief = learner(pool, labels)[0]
    budget, since_classifier = min(budget, int(np.count_nonzero(truth))), 0
    for given in range(0, budget, batch):
        rows, n = np.flatnonzero(truth != labels), min(batch, budget - given)
        new = drawn[:0]
        if checks and belief.classifier:
            new = _checks(belief, rows, (since_classifier % EVERY + n) // EVERY, rng)
            since_classifier += n
        rows, n = rows[~np.isin(rows, new["row"])], n - len(new)
        asked = np.concatenate([new["row"], query(belief, rows, n, batch=batch, rng=rng, strategy=strategy)])
        labels, drawn = labels.copy(), np.concatenate([drawn, new])
        labels[asked] = truth[asked]
        belief, held_out = learner(pool, labels)
        yield Step(labels, asked, belief, held_out, drawn)


def _checks(belief: Belief, rows: Ints, n: int, rng: np.random.Generator) -> Records:
    picked, chance = draw(chances(belief.suggestions()["label"][rows]), n, rng)
    checks = np.zeros(len(picked), CHECK)
    checks["row"], checks["chance"], checks["newest"] = rows[picked], chance, belief.segments["recording"].max()
    return checks
