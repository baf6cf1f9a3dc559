"""How often the 90% intervals hold the truth, against the checks' weighted mean with Wilson's interval.

Each run labels a whole task in batches of 10, checks included, through the production functions. The truth is how the
model of that moment does on the clips that are still unlabelled. A run goes on to twice the labels at which it is
first advised to stop. Usage: python -m benchmarks.intervals [SEEDS]
"""

import sys
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from scipy.stats import norm

from benchmarks.bench import fresh_earmark, share_with_this_process, table
from benchmarks.tasks import Task, encode, held_out_tasks, shared_task, tuning_tasks
from ml.arrays import Floats, Ints, Mask
from ml.estimates.accuracy import Assessment, assess
from ml.estimates.checks import CHECK
from ml.estimates.estimate import LEVEL, Estimate
from ml.estimates.stopping import Point, advise
from ml.learning.learn import learn
from ml.learning.pool import Pool
from ml.learning.strategies import Choice, default
from ml.simulation.replay import Step, pool_of, replay

SEEDS, BATCH, BUDGET = 12, 10, 800
MOMENTS = (100, 300)
#: A run ends with at least this many clips unlabelled.
FEWEST_LEFT = 20
NOISE, SURE = 0.12, 0.9

#: From a pool, its true labels and a generator: what a person would answer, and the rounds.
type Labelling = Callable[[Pool, Ints, np.random.Generator], tuple[Ints, Iterator[Step]]]
type Figures = dict[str, float]


def rounds(pool: Pool, truth: Ints, rng: np.random.Generator, start: Ints | int = 0, **options: Any) -> Iterator[Step]:
    """A replay with checks, after the labels in `start`."""
    options = {"budget": min(BUDGET, (np.count_nonzero(truth - start) - FEWEST_LEFT) // BATCH * BATCH), **options}
    options["learner"] = lambda pool, labels: learn(pool, labels + start)
    for step in replay(pool, truth - start, batch=BATCH, rng=rng, checks=True, **options):
        yield replace(step, labels=step.labels + start)


def usual(pool: Pool, truth: Ints, rng: np.random.Generator, **options: Any) -> tuple[Ints, Iterator[Step]]:
    return truth, rounds(pool, truth, rng, **options)


def noisy(pool: Pool, truth: Ints, rng: np.random.Generator) -> tuple[Ints, Iterator[Step]]:
    """Some clips get another label at random, and that label is their truth."""
    other = (truth - 1 + rng.integers(1, truth.max(), len(truth))) % truth.max() + 1
    return usual(pool, np.where(rng.random(len(truth)) < NOISE, other, truth), rng)


def imported(pool: Pool, truth: Ints, rng: np.random.Generator) -> tuple[Ints, Iterator[Step]]:
    """A sixth of the clips, all in a row and so of a few speakers, are labelled at the start."""
    known = np.arange(len(truth)) * 6 // len(truth) == rng.integers(6)
    return truth, rounds(pool, truth, rng, truth * known, budget=500)


def hidden(pool: Pool, truth: Ints, rng: np.random.Generator) -> tuple[Ints, Iterator[Step]]:
    """The queue never offers one class, so only checks can show that the model is sure and wrong about it."""
    offered = truth != rng.integers(truth.max()) + 1

    def blind(learner: Any, rows: Ints, n_instances: int, batch: int) -> Choice:
        allowed = np.flatnonzero(offered[rows])
        chosen, scores = default(learner, rows[allowed], n_instances, batch)
        return allowed[chosen], scores

    return truth, rounds(pool, truth, rng, strategy=blind)


def growing(pool: Pool, truth: Ints, rng: np.random.Generator) -> tuple[Ints, Iterator[Step]]:
    """The clips come in thirds, with new speakers in each: at the start, at 50 labels, and at 250.

    The truth that it returns is 0 for clips yet to come, and is filled in as the rounds go by.
    """
    present = np.zeros_like(truth)

    def steps() -> Iterator[Step]:
        labels: Ints = np.zeros_like(truth)
        checks = np.zeros(0, CHECK)
        for third, budget in enumerate((50, 200, BUDGET - 250), 1):
            size, earlier = len(truth) * third // 3, checks
            present[:size] = truth[:size]
            for step in rounds(pool, present, rng, labels, budget=budget):
                labels, checks = step.labels, np.concatenate([earlier, step.checks])
                checks["newest"][len(earlier) :] = pool.segments["recording"][size - 1]
                yield replace(step, checks=checks)

    return present, steps()


def wilson(share: float, n: int) -> Estimate:
    z = norm.ppf((1 + LEVEL) / 2)
    middle, half = share + z**2 / (2 * n), z * np.sqrt(max(share * (1 - share), 0) / n + (z / (2 * n)) ** 2)
    return Estimate(share, (middle - half) / (1 + z**2 / n), (middle + half) / (1 + z**2 / n))


def holds(estimate: Estimate, truth: float) -> bool:
    return bool(estimate.low - 1e-9 <= truth <= estimate.high + 1e-9)


def calibration_error(confidence: Floats, right: Mask) -> float:
    """The gap between confidence and accuracy in ten bins, weighted by their sizes."""
    return float(np.abs(np.bincount(np.minimum(confidence * 10, 9).astype(int), confidence - right)).sum() / len(right))


def figures(step: Step, assessment: Assessment, truth: Ints, rows: Ints) -> Figures:
    suggestions = step.belief.suggestions()[rows]
    right = suggestions["label"] == truth[rows]
    recalls = {label: float(right[truth[rows] == label].mean()) for label in np.unique(truth[rows]).tolist()}
    real, real_uar = float(right.mean()), float(np.mean(list(recalls.values())))
    found = {"accuracy": real, "UAR": real_uar}
    accuracy, uar = assessment.accuracy, assessment.uar
    if not (accuracy and uar):
        return found
    hits = assessment.suggested == step.labels[step.checks["row"]]
    plain = wilson(hits.mean(), len(hits))
    peer = wilson(float(np.average(hits, weights=1 / step.checks["chance"])), len(hits))
    for name, estimate, true in (("", accuracy, real), ("peer ", peer, real), ("UAR ", uar, real_uar)):
        found |= {f"{name}holds": holds(estimate, true), f"{name}bias": estimate.value - true}
        found |= {f"{name}error": abs(estimate.value - true), f"{name}width": estimate.high - estimate.low}
    found["of Wilson's"] = found["width"] / (plain.high - plain.low)
    if held := [holds(recall, recalls[label]) for label, recall in assessment.recalls.items() if label in recalls]:
        found["recalls hold"] = float(np.mean(held))
    for name, confidence in (("own", suggestions["confidence"]), ("calibrated", assessment.confidence[rows])):
        sure = confidence > SURE
        found |= {f"{name} error": calibration_error(confidence, right), f"{name} sure": sure.mean()}
        found[f"{name} sure and right"] = (sure & right).mean()
    return found


def run(truth: Ints, steps: Iterable[Step]) -> dict[int | str, Figures]:
    """The figures at each of `MOMENTS`, and at "stop"."""
    history: list[Point] = []
    found: dict[int | str, Figures] = {}
    before, given = None, 0
    for step in steps:
        rows, given = np.flatnonzero(truth != step.labels), given + len(step.asked)
        suggestions, labelled = step.belief.suggestions(), step.belief.targets
        assessment = assess(step.belief, step.held_out, step.labels, rows, step.checks, suggestions)
        changed = None if before is None else float(np.mean(before[rows] != suggestions["label"][rows]))
        before = suggestions["label"] if step.belief.classifier else None
        counts = len(labelled), len(rows), len(step.checks), len(np.unique(labelled))
        history.append(Point(*counts, assessment.accuracy, assessment.uar, changed))
        stop, now = advise(history).verdict == "stop", partial(figures, step, assessment, truth, rows)
        if given in MOMENTS:
            found[given] = now()
        if stop and "stop" not in found:
            found["stop"] = now() | {"labels": step.count, "taken back": False}
        if first := found.get("stop"):
            first["taken back"] = first["taken back"] or not stop
            if step.count >= 2 * first["labels"] and "gain" not in first:
                first["gain"], first["UAR gain"] = (now()[name] - first[name] for name in ("accuracy", "UAR"))
            if "gain" in first and given >= max(MOMENTS):
                break
    return found


@dataclass
class Tally:
    name: str
    runs: list[dict[int | str, Figures]] = field(default_factory=list)

    def values(self, moments: Sequence[int | str], figure: str) -> list[float]:
        return [run[m][figure] for run in self.runs for m in moments if figure in run.get(m, {})]

    def mean(self, moments: Sequence[int | str], figure: str, form: str = ".0f", scale: int = 100) -> str:
        values = self.values(moments, figure)
        return f"{scale * np.mean(values):{form}}" if values else "–"

    def intervals(self) -> list[str]:
        cells = []
        for at in ([100], [300], ["stop"]):
            width = self.mean(at, "of Wilson's", ".2f", 1)
            cells += [" / ".join(self.mean(at, f"{who}holds") for who in ("", "peer ")), width]
        return [self.name, *cells, " / ".join(self.mean(MOMENTS, f"{who}bias", "+.1f") for who in ("", "peer "))]

    def classes(self) -> list[str]:
        held = " / ".join(self.mean([at], "UAR holds") for at in (*MOMENTS, "stop"))
        errors = " / ".join(self.mean(MOMENTS, f"{who} error", ".1f") for who in ("own", "calibrated"))
        sure = " / ".join(self._sure(who) for who in ("own", "calibrated"))
        uar = self.mean(MOMENTS, "UAR width"), self.mean(MOMENTS, "UAR bias", "+.1f")
        return [self.name, held, *uar, self.mean(MOMENTS, "recalls hold"), errors, sure]

    def advice(self) -> list[str]:
        at, gains = ["stop"], self.values(["stop"], "gain")
        return [
            self.name,
            f"{len(self.values(at, 'labels'))} of {len(self.runs)}",
            self.mean(at, "labels", scale=1),
            " / ".join(self.mean(at, name, ".1f") for name in ("accuracy", "UAR")),
            str(len(gains)),
            " / ".join(self.mean(at, name, "+.1f") for name in ("gain", "UAR gain")),
            f"{100 * max(gains):+.1f}" if gains else "–",
            str(sum(self.values(at, "taken back"))),
        ]

    def _sure(self, who: str) -> str:
        sure, right = (sum(self.values(MOMENTS, f"{who} {name}")) for name in ("sure", "sure and right"))
        return f"{100 * right / sure:.1f}" if sure else "–"


def rare_emotions(emotion: Task) -> Task:
    """A hard task with rare classes: three emotions have 24 clips each, and the other five are one class of 92%."""
    names = [Path(file).stem.split("-")[2] for file in emotion.files]
    clips = [
        (file, name if name in ("04", "05", "08") else "other") for file, name in zip(emotion.files, names, strict=True)
    ]
    seen: dict[str, int] = defaultdict(int)
    rows = []
    for file, label in clips:
        seen[label] += 1
        if label == "other" or seen[label] % 8 == 0:
            rows.append((file, label, "0"))
    return Task.of("rare emotions", rows)


def cases() -> Iterator[tuple[str, str, Task, Labelling]]:
    """Each one's group, name, task and way of labelling. The method's constants were chosen on the first group."""
    tasks = [shared_task(name) for name in ("emotion", "speakers", "vocal-events", "rare-events")] + tuning_tasks()
    named = {task.name: task for task in tasks}
    emotion, digits = named["emotion"], named["digits"]
    for name in (
        "emotion",
        "speakers",
        "vocal-events",
        "rare-events",
        "digits",
        "intensity",
        "4 emotions",
        "mostly calm",
    ):
        yield "Tuned on", name, named[name], usual
    yield "Tuned on", "emotion, noisy", emotion, noisy
    yield "Tuned on", "digits, noisy", digits, noisy
    yield "Tuned on", "digits, hidden class", digits, hidden
    yield "Tuned on", "emotion, imported", emotion, imported
    yield "Tuned on", "emotion, at random", emotion, partial(usual, strategy="random", budget=300)
    for task in [*held_out_tasks(), rare_emotions(emotion)]:
        yield "Further", task.name, task, usual
    yield "Further", "emotion, growing", emotion, growing


def measure(name: str, task: Task, raw: Floats, labelling: Labelling, seeds: Iterable[int]) -> Tally:
    pool = pool_of(raw, task.labels > 0, np.random.default_rng(0))
    streams = (np.random.default_rng([seed, *name.encode()]) for seed in seeds)
    return Tally(name, [run(*labelling(pool, task.labels, rng)) for rng in streams])


def report(groups: dict[str, list[Tally]]) -> None:
    rows = []
    for group, tallies in groups.items():
        rows += [*tallies, Tally(f"**{group}**", [run for tally in tallies for run in tally.runs])]
    rows.append(
        whole := Tally("**All**", [run for tallies in groups.values() for tally in tallies for run in tally.runs])
    )
    moments = [cell for at in ("100 labels", "300 labels", "Stop") for cell in (f"{at}: holds / peer", "Width")]
    table(["Task", *moments, "Bias / peer"], (row.intervals() for row in rows))
    uar = ["UAR holds: 100 / 300 / stop", "UAR width", "UAR bias", "Recalls hold"]
    table(["Task", *uar, "Calibration error: own / calibrated", f"Right above {SURE}"], (row.classes() for row in rows))
    advice = [
        "Runs stopped",
        "Labels",
        "Accuracy / UAR then",
        "Runs doubled",
        "Gain: accuracy / UAR",
        "Most",
        "Taken back",
    ]
    table(["Task", *advice], (row.advice() for row in rows))
    for at in MOMENTS:
        errors = " against the peer's ".join(whole.mean([at], f"{who}error", ".1f") for who in ("", "peer "))
        told = len(whole.values([at], "holds")), len(whole.values([at], "accuracy"))
        print(f"At {at} labels, {told[0]} of {told[1]} runs had an estimate. Its mean error was {errors} points.")


if __name__ == "__main__":
    results = defaultdict(list)
    with fresh_earmark() as earmark:
        share_with_this_process(earmark)
        for group, name, task, labelling in cases():
            seeds = range(int(sys.argv[1]) if sys.argv[1:] else SEEDS)
            results[group].append(measure(name, task, encode(earmark, task), labelling, seeds))
    report(results)
