"""A whole simulation: a run for each kind of features, strategy, fold and seed."""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ml.arrays import Floats, Ints, Mask, Records
from ml.errors import EarmarkError
from ml.learning.belief import Belief
from ml.learning.learn import learn
from ml.learning.querying import named, plug_in
from ml.paper.baselines import BASELINES
from ml.paper.components import components
from ml.simulation.folds import can_part, divide
from ml.simulation.plan import Plan
from ml.simulation.processes import Tick, each_of
from ml.simulation.replay import pool_of, replay
from ml.simulation.results import Curve, Results
from ml.simulation.scores import SCORERS
from ml.simulation.task import Task

#: Starting a process takes about as long as this many rounds.
ROUNDS_A_PROCESS = 150


@dataclass(frozen=True)
class Trial:
    """One fold and seed. Its runs share a space."""

    plan: Plan
    items: Records
    #: The vectors, or a file that holds them.
    vectors: Floats | Path
    test: Mask
    seed: tuple[int, int]
    counts: list[int]
    with_plug_ins: bool


def simulate(
    task: Task,
    plan: Plan,
    *,
    processes: int = 1,
    progress: Callable[[float], None] = lambda share: None,
    with_plug_ins: bool = False,
) -> Results:
    """`progress` can raise an exception to stop it. `with_plug_ins` lets the plan name code to import."""
    _find_strategies(plan, with_plug_ins)
    folds = divide(task, plan.folds, plan.fold_count)
    if plan.known_speakers and not can_part(task.items, "speaker"):
        raise EarmarkError(
            f'Most labels of "{task.name}" do not have two known speakers, so to tell the model who speaks would give '
            "nothing, or give the answer away. Simulate without known speakers."
        )
    numbers = folds.numbers[folds.numbers >= 0]
    task = task if len(numbers) == len(task.items) else task.only(np.flatnonzero(folds.numbers >= 0))
    counts, rounds, done = plan.counts(folds.askable), plan.rounds(folds.askable, folds.count), 0
    processes = min(processes, 1 + rounds // ROUNDS_A_PROCESS)

    def tick(steps: int) -> None:
        nonlocal done
        progress((done := done + steps) / rounds)

    curves = []
    for features in plan.features:
        with _shared(task.vectors[features], processes) as vectors:
            trials = [
                Trial(plan, task.items, vectors, numbers == fold, (fold, seed), counts, with_plug_ins)
                for fold, seed in np.ndindex(folds.count, plan.seeds)
            ]
            with closing(each_of(_run, trials, processes, tick)) as ended:
                all_labels, scores = zip(*ended, strict=True)
        for strategy, runs in zip(plan.strategies, zip(*scores, strict=True), strict=True):
            curves.append(Curve(features, strategy, list(runs), list(all_labels)))
    sizes, remarks = (len(task.items), len(np.unique(task.items["label"]))), [*task.remarks, *folds.remarks]
    return Results(task.name, plan, *sizes, folds.kind, folds.count, folds.askable, counts, curves, remarks)


def _find_strategies(plan: Plan, with_plug_ins: bool) -> None:
    for name in plan.strategies:
        (plug_in if with_plug_ins else named)(name)


@contextmanager
def _shared(vectors: Floats, processes: int) -> Iterator[Floats | Path]:
    """Other processes map one file, and need no copy each."""
    if processes < 2:
        yield vectors
        return
    with TemporaryDirectory(prefix="earmark-") as folder:
        np.save(path := Path(folder, "vectors.npy"), vectors)
        yield path


def _run(trial: Trial, tick: Tick) -> tuple[float, list[list[float]]]:
    """The score with all labels, and each strategy's score after each round."""
    plan, labels = trial.plan, trial.items["label"]
    _find_strategies(plan, trial.with_plug_ins)
    vectors = np.load(trial.vectors, "r") if isinstance(trial.vectors, Path) else trial.vectors
    pool = pool_of(vectors, ~trial.test, np.random.default_rng(trial.seed), trial.items)
    truth, curves = np.where(trial.test, 0, labels), []
    learner = partial(learn, speakers=trial.items["speaker"] if plan.known_speakers else None)
    run = partial(replay, pool, truth, budget=trial.counts[-1], batch=plan.batch, checks=plan.checks, learner=learner)

    def score(belief: Belief) -> float:
        return SCORERS[plan.score](labels[trial.test], _predicted(belief, trial))

    for strategy in plan.strategies:
        # The same seed for each, so that a strategy's curve does not depend on which others are run.
        rng, scores = np.random.default_rng([*trial.seed, 1]), []
        for step in run(rng=rng, strategy=strategy):
            scores.append(score(step.belief))
            tick(1)
        # A fold with a smaller pool runs out sooner, and keeps its score.
        tick(short := len(trial.counts) - len(scores))
        curves.append(scores + scores[-1:] * short)
    return score(learner(pool, truth)[0]), curves


def _predicted(belief: Belief, trial: Trial) -> Ints:
    """The labels that the plan's model gives the test fold, or 0 where it has no suggestion."""
    if trial.plan.model == "earmark":
        return belief.suggestions()["label"][trial.test]
    known, tested = (components(belief.pool, at) for at in (belief.known, belief.segments["place"][trial.test]))
    return BASELINES[trial.plan.model](known, belief.targets, np.random.default_rng(trial.seed)).predict(tested)
