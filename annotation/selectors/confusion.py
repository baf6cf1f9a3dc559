"""What the model takes each label for, as the checks show it."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property

from annotation.models import Fit, Label, Tier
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
    #: Some of its checks, each as a recording, a start and an end.
    places: list[tuple[int, int, int]]


class Confusion:
    def __init__(self, tier: Tier, fit: Fit | None) -> None:
        self.tier, checked = tier, checked_of(tier.project, fit)
        known = {label.pk: label for label in tier.labels.all()}
        self._places: dict[tuple[Label, Label], list[tuple[int, int, int]]] = defaultdict(list)
        self._weights: dict[Label, dict[Label, float]] = defaultdict(lambda: defaultdict(float))
        self._checks = Counter[Label]()
        for *place, label, suggested, weight in [] if checked is None else checked.tolist():
            if label in known and suggested in known:
                self._places[known[label], known[suggested]].append(tuple(place))
                self._weights[known[label]][known[suggested]] += weight
                self._checks.update({known[label], known[suggested]})
        self.checked = set(self._weights)
        #: Those that a check has or was taken for, in the tier's order.
        self.labels = [label for label in known.values() if label in self._checks]

    @cached_property
    def shown(self) -> list[Label]:
        commonest = {label for label, _ in self._checks.most_common(MOST_LABELS_SHOWN)}
        return [label for label in self.labels if label in commonest]

    def rows(self) -> list[list[Cell]]:
        return [[self._cell(label, suggested) for suggested in self.shown] for label in self.shown]

    def cells(self) -> list[Cell]:
        """Those that have a check."""
        return [self._cell(*pair) for pair in self._places]

    def chart(self) -> Matrix:
        names = [label.name for label in self.labels]
        shares = [[self._share(label, suggested) for suggested in self.labels] for label in self.labels]
        return Matrix(f"{self.tier}: confusion on the checks", "Label", "Suggested", names, names, shares, True)

    def _cell(self, label: Label, suggested: Label) -> Cell:
        places = self._places.get((label, suggested), [])
        return Cell(label, suggested, len(places), self._share(label, suggested) or 0, places[-MOST_PLAYED:])

    def _share(self, label: Label, suggested: Label) -> float | None:
        weights = self._weights.get(label, {})
        return weights.get(suggested, 0) / total if (total := sum(weights.values())) else None
