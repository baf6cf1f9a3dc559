"""What the model takes each label for, as the checks show it."""

from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from annotation.models import Fit, Label, Tier
from annotation.selectors.checks import CHECKED
from annotation.selectors.rounds import checked_of
from ml.charts import Matrix

#: On the page. The downloads have all.
MOST_LABELS_SHOWN = 30
MOST_PLAYED = 10


@dataclass(frozen=True)
class Cell:
    label: Label
    suggested: Label
    checks: int
    #: Of the label's unlabelled segments, by the checks' weights.
    share: float
    #: Some of its checks, each as a recording, a start, an end and a channel.
    places: list[tuple[int, ...]]


class Confusion:
    def __init__(self, tier: Tier, fit: Fit | None) -> None:
        self.tier, self._known = tier, {label.pk: label for label in tier.labels.all()}
        checked = checked_of(tier.project, fit)
        checked = np.zeros(0, CHECKED) if checked is None else checked
        # A label may have been merged away since the round.
        checked = checked[
            np.isin(checked["label"], list(self._known)) & np.isin(checked["suggested"], list(self._known))
        ]
        self._places, self._weights = defaultdict(list), defaultdict[tuple[int, int], float](float)
        self._totals = defaultdict[int, float](float)
        for *place, label, suggested, weight in checked.tolist():
            self._places[label, suggested].append(tuple(place))
            self._weights[label, suggested] += weight
            self._totals[label] += weight
        ids, self._counts = np.unique([checked["label"], checked["suggested"]], return_counts=True)
        #: Those that a check has or was taken for, in the tier's order.
        self.labels = [self._known[pk] for pk in ids.tolist()]
        #: Those that a check has.
        self.checked = {self._known[pk] for pk in self._totals}

    @cached_property
    def shown(self) -> list[Label]:
        commonest = np.argsort(-self._counts, kind="stable")[:MOST_LABELS_SHOWN]
        return [self.labels[at] for at in np.sort(commonest)]

    def rows(self) -> list[list[Cell]]:
        return [[self._cell(label, suggested) for suggested in self.shown] for label in self.shown]

    def cells(self) -> list[Cell]:
        """Those that have a check."""
        return [self._cell(self._known[label], self._known[suggested]) for label, suggested in self._places]

    def chart(self) -> Matrix:
        names = [label.name for label in self.labels]
        shares = [[self._share(label, suggested) for suggested in self.labels] for label in self.labels]
        return Matrix(f"{self.tier}: confusion on the checks", "Label", "Suggested", names, names, shares, True)

    def _cell(self, label: Label, suggested: Label) -> Cell:
        places = self._places.get((label.pk, suggested.pk), [])
        return Cell(label, suggested, len(places), self._share(label, suggested) or 0, places[-MOST_PLAYED:])

    def _share(self, label: Label, suggested: Label) -> float | None:
        total = self._totals.get(label.pk)
        return self._weights.get((label.pk, suggested.pk), 0) / total if total else None
