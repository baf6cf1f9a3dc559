"""What few labels achieve: against random ones, against scikit-activeml, and against the paper's recipe.

    python -m benchmarks.accuracy [labels] [classic] [peer] [paper] [--tasks NAME…] [--seeds N] [--peer-seeds N]

Each fold is tested in turn. The other folds are the pool: the space is fitted to them, they alone are learnt from, and
labels come from them in batches of 10, with no checks. The score is UAR, or macro F1 on `rare-events`.
"""

import json
import subprocess
from argparse import ArgumentParser
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy.stats import gmean

from benchmarks.bench import PEERS, fresh_earmark, scratch, share_with_this_process, table
from benchmarks.tasks import Task, encode, held_out_tasks, shared_task, speakers_of, tuning_tasks
from ml.arrays import Floats, Ints, Mask
from ml.learning.belief import Belief
from ml.learning.learn import learn
from ml.learning.pool import Pool
from ml.paper.baselines import rbf
from ml.paper.components import components
from ml.paper.strategies import BATCH as PAPER_BATCH
from ml.simulation.replay import Step, pool_of, replay
from ml.simulation.results import NEARLY
from ml.simulation.scores import f1, uar

BUDGET, BATCH = 100, 10
SHARED = ("emotion", "speakers", "vocal-events", "rare-events")
CLASSIFIERS = ("logistic regression", "the plain SVM", "Earmark's classifier")
plain = partial(learn, plain=True)


@dataclass(frozen=True)
class Trial:
    """One fold and seed."""

    task: Task
    test: Mask
    pool: Pool
    seed: tuple[int, int]

    @property
    def truth(self) -> Ints:
        return np.where(self.test, 0, self.task.labels)

    def steps(self, pool: Pool | None = None, budget: int = BUDGET, batch: int = BATCH, **how: Any) -> Iterator[Step]:
        rng = np.random.default_rng([*self.seed, 1])
        return replay(pool or self.pool, self.truth, budget=budget, batch=batch, rng=rng, **how)

    def at_budget(self, **how: Any) -> float:
        *_, last = self.steps(**how)
        return self.suggested(last.belief)

    def score(self, predicted: Ints) -> float:
        return 100 * (f1 if self.task.name == "rare-events" else uar)(self.task.labels[self.test], predicted)

    def suggested(self, belief: Belief) -> float:
        return self.score(belief.suggestions()["label"][self.test])

    def by_the_paper(self, belief: Belief) -> float:
        known, tested = (components(self.pool, at) for at in (belief.known, belief.segments["place"][self.test]))
        return self.score(rbf(known, belief.targets, np.random.default_rng(self.seed)).predict(tested))


@dataclass
class Study:
    """A task with one kind of features."""

    task: Task
    name: str
    encode: Callable[[], Floats]
    seeds: int

    @cached_property
    def trials(self) -> list[Trial]:
        vectors, task = self.encode(), self.task
        return [
            Trial(
                task, task.folds == seed[0], pool_of(vectors, task.folds != seed[0], np.random.default_rng(seed)), seed
            )
            for seed in ((fold, n) for fold in range(task.folds.max() + 1) for n in range(self.seeds))
        ]

    def first(self, seeds: int) -> list[Trial]:
        return [trial for trial in self.trials if trial.seed[1] < seeds]

    @cached_property
    def curves(self) -> Floats:
        """(trials, rounds) the default's scores."""
        return np.array([[trial.suggested(step.belief) for step in trial.steps()] for trial in self.trials])

    def labels_for(self, score: float) -> float:
        return labels_for(score, self.curves.mean(axis=0), BATCH)


def labels_for(score: float, curve: Sequence[float] | Floats, batch: int) -> float:
    """Where a mean curve first reaches a score, along a straight line between rounds. Infinite if it never does."""
    reached = np.flatnonzero(np.array(curve) >= score)
    if not len(reached):
        return np.inf
    if not (n := int(reached[0])):
        return batch
    return float(batch * (n + (score - curve[n - 1]) / (curve[n] - curve[n - 1])))


def count(labels: float) -> str:
    return f"{labels:.0f}" if np.isfinite(labels) else f"over {BUDGET}"


def labels_table(studies: Sequence[Study], features: str) -> None:
    def row(study: Study) -> list[str]:
        ours, speakers = study.curves[:, -1], speakers_of(study.task)
        random = np.array([trial.at_budget(strategy="random") for trial in study.trials])
        # The seeds of a fold share its test clips, so the folds are what is independent.
        leads = (ours - random).reshape(-1, study.seeds).mean(axis=1)
        pools = [Pool(trial.pool.parts) for trial in study.trials]
        pooled = partial(zip, study.trials, pools, strict=True)
        with_speakers = partial(learn, speakers=speakers)
        return [
            study.name,
            f"{study.curves[:, BUDGET // BATCH // 2 - 1].mean():.1f}",
            f"{ours.mean():.1f}",
            f"{random.mean():.1f}",
            f"{leads.mean():+.1f} ± {leads.std(ddof=1) / np.sqrt(len(leads)):.1f}",
            f"{np.mean([trial.at_budget(pool=pool) for trial, pool in pooled()]):.1f}",
            ""
            if speakers is None
            else f"{np.mean([trial.at_budget(pool=pool, learner=with_speakers) for trial, pool in pooled()]):.1f}",
            f"{np.mean([trial.suggested(learn(trial.pool, trial.truth)[0]) for trial in study.first(1)]):.1f}",
        ]

    columns = [
        "50 labels",
        "100 labels",
        "100 at random",
        "Lead",
        "100, in the pool",
        "and speakers known",
        "All labels",
    ]
    table([features, *columns], map(row, studies))


def peer_scores(study: Study, seeds: int) -> dict[str, Floats]:
    """For each of scikit-activeml's strategies, the mean score of each of `CLASSIFIERS` on the labels that it chose."""
    scores = defaultdict(list)
    for trial in study.first(1):
        rows, vectors = np.flatnonzero(~trial.test), trial.pool.vectors(np.arange(len(trial.pool)))
        with scratch() as folder:
            np.savez(folder / "fold.npz", vectors=vectors[rows], labels=trial.truth[rows], tested=vectors[trial.test])
            script = Path(__file__).parent / "peers" / "activeml.py"
            printed = subprocess.check_output([PEERS, script, folder / "fold.npz", *map(str, (BUDGET, BATCH, seeds))])
        for strategy, runs in json.loads(printed).items():
            for run in runs:
                labels = trial.truth * np.isin(np.arange(len(vectors)), rows[run["asked"]])
                ours = (trial.suggested(learner(trial.pool, labels)[0]) for learner in (plain, learn))
                scores[strategy].append([trial.score(np.array(run["predicted"])), *ours])
    return {strategy: np.mean(runs, axis=0) for strategy, runs in scores.items()}


def peer_table(studies: Sequence[Study], seeds: int) -> None:
    found = [peer_scores(study, seeds) for study in studies]
    strategies, scores = list(found[0]), np.array([list(each.values()) for each in found])
    means, ours = scores.mean(axis=0), [study.curves[:, -1].mean() for study in studies]
    # The peer gets whichever classifier serves it better, of those that learn from labels alone.
    best, classifier = np.unravel_index(means[:, :2].argmax(), means[:, :2].shape)
    needed = [study.labels_for(score) for study, score in zip(studies, scores[:, best, classifier], strict=True)]
    rows = [
        [study.name, *(f"{score:.1f}" for score in (own, *theirs)), count(labels)]
        for study, own, theirs, labels in zip(studies, ours, scores[:, :, classifier], needed, strict=True)
    ]
    rows += [
        [f"Mean, with {name}", f"{np.mean(ours):.1f}", *(f"{score:.1f}" for score in column), ""]
        for name, column in zip(CLASSIFIERS, means.T, strict=True)
    ]
    rows.append(["Median", *[""] * (1 + len(strategies)), count(float(np.median(needed)))])
    table([f"Peer with {CLASSIFIERS[classifier]}", "Earmark", *strategies, f"Labels to match {strategies[best]}"], rows)


def paper_labels(trials: Sequence[Trial], strategy: str, score: float, most: float) -> float:
    """The labels that the recipe needs for a mean score. Infinite if they are more than `most`."""
    runs = [t.steps(budget=len(t.pool), batch=PAPER_BATCH, strategy=strategy, learner=plain) for t in trials]
    scores, curve = np.zeros(len(trials)), [0.0]
    while curve[-1] < score and (len(curve) - 1) * PAPER_BATCH < min(most, len(trials[0].pool)):
        for n, (trial, run) in enumerate(zip(trials, runs, strict=True)):
            if step := next(run, None):  # a fold with a smaller pool runs out sooner, and keeps its score
                scores[n] = trial.by_the_paper(step.belief)
        curve.append(float(scores.mean()))
    return labels_for(score, curve[1:], PAPER_BATCH)


def paper_table(studies: Sequence[Study], classic: Sequence[Study], seeds: int) -> None:
    def rows() -> Iterator[list[str]]:
        ratios = []
        for ours, theirs in zip(studies, classic, strict=True):
            trials = theirs.first(seeds)
            line = float(np.mean([trial.by_the_paper(plain(trial.pool, trial.truth)[0]) for trial in trials]))
            gmm = paper_labels(trials, "paper-gmm", NEARLY * line, np.inf)
            svdd = paper_labels(trials, "paper-svdd", NEARLY * line, gmm)
            needed, better = ours.labels_for(NEARLY * line), "SVDD" if svdd < gmm else "GMM"
            ratios.append(needed / min(svdd, gmm))
            yield [ours.name, f"{line:.1f}", f"{min(svdd, gmm):.0f} ({better})", count(needed), f"{ratios[-1]:.2f}"]
        yield ["Geometric mean", "", "", "", f"{gmean(ratios):.3f}"]

    table(["To 95% of the recipe's best", "Recipe, all labels", "Recipe's labels", "Earmark's", "Ratio"], rows())


def main() -> None:
    held_out, tables = held_out_tasks(), ["labels", "classic", "peer", "paper"]
    tasks = [*map(shared_task, SHARED), *tuning_tasks(), *held_out]
    parser = ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tables", nargs="*", help=f"any of {', '.join(tables)}; all by default")
    parser.add_argument("--tasks", nargs="+", choices=[task.name for task in tasks], metavar="NAME")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--peer-seeds", type=int, default=5, help="for scikit-activeml and the paper's recipe")
    options = parser.parse_args()
    if unknown := set(options.tables) - set(tables):
        parser.error(f"There is no table {unknown.pop()}. Choose from {', '.join(tables)}.")
    tasks = [task for task in tasks if not options.tasks or task.name in options.tasks]
    marks = {task.name: " (held out)" for task in held_out}

    with fresh_earmark() as earmark:
        share_with_this_process(earmark)

        def study(task: Task, features: str) -> Study:
            name = task.name + marks.get(task.name, "")
            return Study(task, name, partial(encode, earmark, task, features), options.seeds)

        studies = [study(task, "encoder") for task in tasks]
        shared = [each for each in studies if options.tasks or each.name in SHARED]
        classic = [study(each.task, "classic") for each in shared]
        printers: dict[str, Callable[[], None]] = {
            "labels": partial(labels_table, studies, "Encoder"),
            "classic": partial(labels_table, classic, "Classic"),
            "peer": partial(peer_table, studies, options.peer_seeds),
            "paper": partial(paper_table, shared, classic, options.peer_seeds),
        }
        for name in options.tables or tables:
            printers[name]()


if __name__ == "__main__":
    main()
