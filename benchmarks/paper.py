"""The claim of Thiam et al.: most speakers reach the all-labels gmean with under half the labels.

    python -m benchmarks.paper [SESSIONS]

Each speaker is modelled alone, and every figure is a mean over blocked folds and over freshly mixed sessions.
"""

import sys
from collections import defaultdict
from dataclasses import dataclass
from functools import partial

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.bench import table
from benchmarks.sessions import EVENT, SHARES, session
from ml.arrays import Floats, Ints, Mask
from ml.learning.belief import Belief
from ml.learning.learn import learn
from ml.learning.pool import Pool
from ml.learning.strategies import default, random
from ml.paper import strategies
from ml.paper.baselines import BASELINES
from ml.paper.components import components
from ml.paper.validation import FOLDS, blocked_folds, gmean
from ml.paper.windows import LENGTHS_MS
from ml.simulation.replay import pool_of, replay

SESSIONS = 4
#: The curves stop at about this share of the labels.
LAST_SHARE = 0.6
TOLERANCES = (0, 0.01)
EARMARK = "Earmark"
STRATEGIES = {
    "SVDD": strategies.svdd,
    "GMM": strategies.gmm,
    "Margin alone": strategies.boundary,
    "Random": random,
    EARMARK: default,
}


@dataclass(frozen=True)
class Fold:
    pool: Pool
    truth: Ints
    test: Mask
    rng: np.random.Generator

    def all_labels(self) -> dict[str, float]:
        belief = learn(self.pool, self.truth * ~self.test)[0]
        return {model: self.score(model, belief) for model in (*BASELINES, EARMARK)}

    def curve(self, name: str, budget: int) -> list[float]:
        """The gmean after each batch: of its own classifier for Earmark, and of the RBF SVM for the rest."""
        steps = replay(
            self.pool,
            self.truth * ~self.test,
            budget=budget,
            batch=strategies.BATCH,
            rng=self.rng,
            strategy=STRATEGIES[name],
            learner=partial(learn, plain=name != EARMARK),  # the others never consult it
        )
        return [self.score(EARMARK if name == EARMARK else "rbf", step.belief) for step in steps]

    def score(self, model: str, belief: Belief) -> float:
        if model == EARMARK:
            return gmean(self.truth[self.test], belief.suggestions()["label"][self.test])
        known, tested = (components(self.pool, at) for at in (belief.known, self.pool.segments["place"][self.test]))
        return gmean(self.truth[self.test], BASELINES[model](known, belief.targets, self.rng).predict(tested))


@dataclass(frozen=True)
class Result:
    speaker: str
    length: int
    windows: float
    events: float
    all_labels: dict[str, float]
    #: Each (batches,). Only the shorter windows have them, as in the paper's figures.
    curves: dict[str, Floats]

    def share_needed(self, name: str, tolerance: float) -> str:
        """Of the training labels, where the mean curve first comes within `tolerance` of the RBF SVM with all."""
        reached = np.flatnonzero(self.curves[name] >= self.all_labels["rbf"] - tolerance)
        return f"{(reached[0] + 1) * strategies.BATCH / _trained(self.windows):.0%}" if len(reached) else "–"


def measure(speaker: str, length: int, sessions: int) -> Result:
    seeds = [[list(SHARES).index(speaker), n] for n in range(sessions)]
    items = [session(speaker, np.random.default_rng(seed)).items(length) for seed in seeds]
    truths = np.concatenate([truth for _, truth in items])
    budget = round(LAST_SHARE * _trained(len(truths) / sessions) / strategies.BATCH) * strategies.BATCH
    scores, curves = defaultdict(list), defaultdict(list)
    for seed, (vectors, truth) in zip(seeds, items, strict=True):
        for number in range(FOLDS):
            rng, test = np.random.default_rng([*seed, number + 1]), blocked_folds(len(truth)) == number
            fold = Fold(pool_of(vectors, ~test, rng), truth, test, rng)
            for name, score in fold.all_labels().items():
                scores[name].append(score)
            for name in STRATEGIES if length == LENGTHS_MS[0] else ():
                curves[name].append(fold.curve(name, budget))
    return Result(
        speaker,
        length,
        len(truths) / sessions,
        float(np.mean(truths == EVENT)),
        {name: float(np.mean(values)) for name, values in scores.items()},
        {name: np.mean(values, axis=0) for name, values in curves.items()},
    )


def report(results: list[Result]) -> None:
    table(
        ["Speaker", "Window", "Windows", "Events", "Forest", "RBF SVM", "MLP", EARMARK],
        (
            [r.speaker, f"{r.length} ms", f"{r.windows:,.0f}", f"{r.events:.0%}"]
            + [f"{score:.3f}" for score in r.all_labels.values()]
            for r in results
        ),
    )
    names, short = list(STRATEGIES), [result for result in results if result.curves]
    table(
        ["Labels needed", *names],
        (
            [r.speaker, *(" / ".join(r.share_needed(name, tolerance) for tolerance in TOLERANCES) for name in names)]
            for r in short
        ),
    )
    batches = range(min(len(r.curves[EARMARK]) for r in short))
    table(
        ["Labels", *names],
        (
            [(n + 1) * strategies.BATCH, *(f"{np.mean([r.curves[name][n] for r in short]):.3f}" for name in names)]
            for n in batches
        ),
    )


def _trained(windows: float) -> float:
    return windows * (FOLDS - 1) / FOLDS


if __name__ == "__main__":
    count = int(sys.argv[1]) if sys.argv[1:] else SESSIONS
    with threadpool_limits(1):
        report([measure(speaker, length, count) for length in LENGTHS_MS for speaker in SHARES])
