"""How one tier's model has fared from round to round."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from django.db.models import F

from annotation.models import Fit, Label, Tier
from annotation.selectors.confusion import Confusion
from annotation.selectors.hunts import HuntProgress, hunt_progress, hunts_of
from annotation.selectors.progress import ClassCount, TierProgress
from annotation.selectors.rounds import estimate_in
from ml.charts import Bars, Chart, Drawable, Series, Values
from ml.estimates.stopping import Advice, Point, advise

CHARTS = ("labels", "minutes", "change", "rare", "recall", "confusion")
MOST_POINTS = 200
#: A label is rare if the commonest has this many times as many segments, counting suggestions.
RARE = 5


class Figures(NamedTuple):
    """What the curves need of a `Fit`. There can be thousands, which would be slow as models."""

    pk: int
    number: int
    examples: int
    unlabelled: int
    classes: int
    spent_ms: int | None
    confidence: float | None
    accuracy: float | None
    uar: float | None
    estimated_accuracy: list[float] | None
    estimated_uar: list[float] | None
    correlation: float | None
    ccc: float | None
    estimated_correlation: list[float] | None
    estimated_ccc: list[float] | None
    changed: float | None
    checks: int
    skipped_checks: int
    void_checks: int


def curve(tier: Tier) -> list[Figures]:
    """The tier's trained rounds. Of several in a row with the same number of examples, the last stands for all."""
    trained = tier.fits.exclude(suggestions="").annotate(number=F("round__number"))
    fits = [Figures(*row) for row in trained.order_by("round_id").values_list(*Figures._fields)]
    return [
        fit for fit, after in zip(fits, [*fits[1:], None], strict=False) if not after or after.examples != fit.examples
    ]


class Curves:
    """Each part is read when it is first needed."""

    def __init__(self, progress: TierProgress) -> None:
        self.progress, self.tier = progress, progress.tier

    def chart(self, name: str) -> Drawable:
        """One of `CHARTS`."""
        chart: Drawable = self.confusion.chart() if name == "confusion" else getattr(self, name)
        return chart

    @cached_property
    def rounds(self) -> list[Figures]:
        return curve(self.tier)

    @cached_property
    def advice(self) -> Advice:
        points = [
            Point(
                fit.examples,
                fit.unlabelled,
                fit.checks,
                fit.classes,
                estimate_in(fit.estimated_accuracy),
                estimate_in(fit.estimated_uar),
                fit.changed,
            )
            for fit in self._rising
        ]
        advice = advise(points if self.progress.fit and self.progress.fit.suggestions else [], self.progress.tier.item)
        if advice.verdict == "wait" and not self.tier.project.has_checks:
            return Advice("wait", "Checks are turned off in the settings, and it would need more of them.")
        return advice

    @cached_property
    def confusion(self) -> Confusion:
        return Confusion(self.tier, self.progress.fit)

    @cached_property
    def hunts(self) -> list[HuntProgress]:
        return [hunt_progress(hunt) for hunt in hunts_of(self.tier)]

    @property
    def labels(self) -> Chart:
        return self._scores("Labels", self._plotted, [fit.examples for fit in self._plotted])

    @property
    def minutes(self) -> Chart:
        timed = {fit.spent_ms / 60_000: fit for fit in self._plotted if fit.spent_ms is not None}
        return self._scores("Minutes spent", list(timed.values()), list(timed))

    @property
    def change(self) -> Chart:
        changed = Series("Changed", [fit.examples for fit in self._plotted], [fit.changed for fit in self._plotted])
        return Chart(f"{self.tier}: suggestions that a round changed", "Labels", "Share of suggestions", [changed])

    @property
    def classes(self) -> list[ClassCount]:
        """Those in use first."""
        return sorted(self.progress.classes, key=lambda each: not each.total)

    @cached_property
    def rare_labels(self) -> list[Label]:
        return [each.label for each in self.progress.classes if 0 < RARE * each.total <= self.progress.largest]

    @property
    def rare(self) -> Chart:
        """Against what the same number of labels would have found at random, going by today's suggestions."""
        keys, classes = [str(label.pk) for label in self.rare_labels], self.progress.classes
        everything = max(1, sum(each.total for each in classes))
        share = sum(each.total for each in classes if each.label in self.rare_labels) / everything
        fits = Fit.objects.filter(pk__in=[fit.pk for fit in self._plotted]).exclude(labelled={}).order_by("round_id")
        rounds = list(fits.values_list("examples", "labelled"))
        x, found = [n for n, _ in rounds], [sum(counts.get(key, 0) for key in keys) for _, counts in rounds]
        series = [Series("Found", x, found), Series("At random", x, [share * n for n in x])]
        return Chart(f"{self.tier}: rare events found", "Labels", "Rare events", series, is_share=False)

    @property
    def recall(self) -> Bars:
        classes = [each for each in self.progress.classes if each.total]
        names, recalls = [each.label.name for each in classes], [each.recall for each in classes]
        return Bars(f"{self.tier}: estimated recall", "Label", "Recall", names, *_columns(recalls))

    @cached_property
    def _rising(self) -> list[Figures]:
        """Undoing labels lowers the count. The later round then stands for all that it went back on."""
        fits: list[Figures] = []
        for fit in reversed(self.rounds):
            if not fits or fit.examples < fits[-1].examples:
                fits.append(fit)
        return fits[::-1]

    @cached_property
    def _plotted(self) -> list[Figures]:
        evenly = np.linspace(0, len(self._rising) - 1, min(MOST_POINTS, len(self._rising)))
        return [self._rising[round(at)] for at in evenly]

    def _scores(self, x_title: str, fits: Sequence[Figures], x: Sequence[float]) -> Chart:
        series = [Series("Confidence", x, [fit.confidence for fit in fits])]
        if is_checked := any(fit.estimated_accuracy for fit in fits):
            series[:0] = [
                Series("Accuracy", x, *_columns([fit.estimated_accuracy for fit in fits])),
                Series("UAR", x, *_columns([fit.estimated_uar for fit in fits])),
            ]
        if not self.progress.accuracy:
            series.append(Series("Held-out UAR", x, [fit.uar for fit in fits]))
        title = f"{self.tier}: the suggestions" + (", with 90% intervals" if is_checked else "")
        return Chart(title, x_title, "Estimate", series)


class RatingCurves(Curves):
    @cached_property
    def advice(self) -> Advice:
        if (fit := self.progress.fit) and fit.examples and not fit.unlabelled:
            return Advice("stop", f"Every {self.progress.tier.item} is rated.")
        return Advice("wait", "Earmark has no stopping rule for ratings. Go on while the curve rises.")

    def _scores(self, x_title: str, fits: Sequence[Figures], x: Sequence[float]) -> Chart:
        series = []
        if is_checked := any(fit.estimated_ccc for fit in fits):
            series += [
                Series("Correlation", x, *_columns([fit.estimated_correlation for fit in fits])),
                Series("CCC", x, *_columns([fit.estimated_ccc for fit in fits])),
            ]
        series += [
            Series("Held-out correlation", x, [fit.correlation for fit in fits]),
            Series("Held-out CCC", x, [fit.ccc for fit in fits]),
        ]
        title = f"{self.tier}: the suggestions" + (", with 90% intervals" if is_checked else "")
        return Chart(title, x_title, "Agreement", series, is_share=False)


def curves_of(progress: TierProgress) -> Curves:
    return (RatingCurves if progress.tier.kind == Tier.Kind.RATING else Curves)(progress)


def _columns(estimates: Sequence[Sequence[float] | None]) -> tuple[Values, Values, Values]:
    """The values, the lows and the highs."""
    values, lows, highs = ([each[part] if each else None for each in estimates] for part in range(3))
    return values, lows, highs
