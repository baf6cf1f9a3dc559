"""What a simulation found, and the tables and the chart that show it."""

from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from ml.charts import Chart, Reference, Series, cell
from ml.simulation.plan import FOLDS, MODELS, SCORES, Plan

#: A score this close to the all-labels one counts as nearly there.
NEARLY = 0.95


@dataclass(frozen=True)
class Curve:
    features: str
    strategy: str
    #: (runs, rounds). The runs are each fold's seeds, fold after fold.
    scores: list[list[float]]
    #: (runs,) the score with every label of the pool.
    all_labels: list[float]


@dataclass(frozen=True)
class Outcome:
    """What the runs of one curve come to."""

    features: str
    strategy: str
    #: (rounds,) over the runs.
    mean: list[float]
    deviation: list[float]
    all_labels: float
    #: The labels after which the mean first reaches 95% of the all-labels score, and all of it. None if it never does.
    labels_to_95: int | None
    labels_to_all: int | None


@dataclass(frozen=True)
class Results:
    name: str
    plan: Plan
    items: int
    classes: int
    #: The kind and the number of folds as they turned out.
    folds: str
    fold_count: int
    #: The most items that a run could ask about.
    pool: int
    #: (rounds,) the labels given by the end of each.
    counts: list[int]
    curves: list[Curve]
    remarks: list[str]

    def as_dict(self) -> dict[str, Any]:
        return asdict(self)

    @classmethod
    def of(cls, saved: dict[str, Any]) -> Self:
        parts: dict[str, Any] = {"plan": Plan(**saved["plan"]), "curves": [Curve(**each) for each in saved["curves"]]}
        return cls(**saved | parts)

    @property
    def score_name(self) -> str:
        return SCORES[self.plan.score]

    @property
    def method(self) -> str:
        plan = self.plan
        parts = [f"{self.fold_count} folds {FOLDS[self.folds]}", f"{plan.seeds} seed{'s' * (plan.seeds > 1)}"]
        parts += [f"batches of {plan.batch}", *["with checks"] * plan.checks, *["speakers known"] * plan.known_speakers]
        parts += [f"{plan.features[0]} features"] * (len(plan.features) == 1)
        return ", ".join(parts + [MODELS[plan.model]] * (plan.model != "earmark"))

    @cached_property
    def outcomes(self) -> list[Outcome]:
        return [self._outcome(curve) for curve in self.curves]

    def chart(self) -> Chart:
        """Each band is one deviation either side of the mean."""
        series, lines = [], {}
        for each in self.outcomes:
            ending = f", {each.features}" if len(self.plan.features) > 1 else ""
            edges = ((each.mean + sign * np.array(each.deviation)).clip(0, 1).tolist() for sign in (-1, 1))
            series.append(Series(self._short(each.strategy) + ending, self.counts, each.mean, *edges))
            lines[each.features] = Reference(f"all labels{ending}", each.all_labels)
        return Chart(f"{self.name}: {self.method}", "labels", self.score_name, series, list(lines.values()))

    def summary(self) -> Iterator[list[str]]:
        """A header, and a row for each outcome."""
        needed: Iterable[str] = ["labels_to_95", "labels_to_all"]
        yield ["features", "strategy", "pool", "labels", self.plan.score, "deviation", "all_labels", *needed]
        for each in self.outcomes:
            shares = (f"{share:.3f}" for share in (each.mean[-1], each.deviation[-1], each.all_labels))
            needed = map(cell, (each.labels_to_95, each.labels_to_all))
            yield [each.features, each.strategy, str(self.pool), str(self.counts[-1]), *shares, *needed]

    def means(self) -> Iterator[list[str]]:
        """A header, and a row for each point of each curve."""
        yield ["features", "strategy", "labels", self.plan.score, "deviation", "all_labels"]
        for each in self.outcomes:
            for point in zip(self.counts, each.mean, each.deviation, strict=True):
                yield [each.features, each.strategy, *map(cell, (*point, each.all_labels))]

    def runs(self) -> Iterator[list[str]]:
        """A header, and a row for each round of each run."""
        yield ["features", "strategy", "fold", "seed", "labels", self.plan.score, "all_labels"]
        for curve in self.curves:
            for run, (scores, line) in enumerate(zip(curve.scores, curve.all_labels, strict=True)):
                for point in zip(self.counts, scores, strict=True):
                    yield [curve.features, curve.strategy, *map(cell, (*divmod(run, self.plan.seeds), *point, line))]

    def _outcome(self, curve: Curve) -> Outcome:
        mean, deviation = np.mean(curve.scores, axis=0), np.std(curve.scores, axis=0, ddof=1)
        line = float(np.mean(curve.all_labels))
        # To match a line at 0 is no achievement.
        reached = (np.flatnonzero((mean >= share * line - 1e-9) & (line > 0)) for share in (NEARLY, 1))
        needed = (self.counts[rounds[0]] if len(rounds) else None for rounds in reached)
        return Outcome(curve.features, curve.strategy, mean.tolist(), deviation.tolist(), line, *needed)

    def _short(self, strategy: str) -> str:
        """A plug-in goes by its function's name, unless another strategy does too."""
        ends = {name: name.replace(":", ".").rpartition(".")[2] for name in self.plan.strategies}
        return ends[strategy] if list(ends.values()).count(ends[strategy]) == 1 else strategy


TABLES = {"curves": Results.means, "summary": Results.summary, "runs": Results.runs}
