"""What a tier's audit says about the whole project."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from django.db.models import QuerySet, Sum
from django.utils import timezone

from annotation.models import Label, Project, Stretch, Tier
from annotation.selectors.finds import Before, Find, finds, marked, marked_since
from annotation.selectors.projects import category_tiers
from annotation.templatetags.figures import count, duration
from annotation.units import check_per_segment
from ml.errors import EarmarkError
from ml.estimates.estimate import Estimate
from ml.estimates.stretches import cohorts, elsewhere, to_halve, weights

FEWEST_STRETCHES = 10
HOUR_MS = 3_600_000
#: A tier with more labels than this lists only those that the audit found.
MOST_LISTED = 20


def auditable_tiers(project: Project) -> QuerySet[Tier]:
    return category_tiers(project).exclude(role=Tier.Role.VOICE)


def check_auditable(tier: Tier) -> None:
    check_per_segment(tier, "an audit")
    if not auditable_tiers(tier.project).filter(pk=tier.pk).exists():
        raise EarmarkError(f'"{tier}" cannot be audited. Choose a category tier other than the one for voice.')


@dataclass(frozen=True)
class Tally:
    """One label's events, or with no label those of all but the background. Estimates are absent until it can tell."""

    label: Label | None
    #: In the finished stretches, by what the project had of them before.
    found: dict[Before, int]
    per_hour: Estimate | None = None
    total: Estimate | None = None
    #: The parts of the total.
    before: dict[Before, Estimate] = field(default_factory=dict)
    #: Those that no person has marked, now.
    unmarked: Estimate | None = None

    @property
    def events(self) -> int:
        return sum(self.found.values())


class Audit:
    def __init__(self, tier: Tier) -> None:
        check_auditable(tier)
        self.tier = tier
        self.stretches = list(tier.stretch_set.select_related("recording__project", "author"))
        self.done, self.open, self.skipped = (
            [each for each in self.stretches if each.state == state]
            for state in (Stretch.State.DONE, Stretch.State.OPEN, Stretch.State.SKIPPED)
        )
        self._lengths = np.array([each.span.length for each in self.done], int)
        self.heard_ms = int(self._lengths.sum())
        #: The audio that the estimates speak for. It lacks recordings that came too late for any finished stretch.
        self.covered_ms = 0
        self._weights = np.ones(len(self.done))
        self._weigh()
        self.total_ms = self._length_of()
        self.can_tell = len(self.done) >= FEWEST_STRETCHES or 0 < self.heard_ms == self.total_ms

    @property
    def counts(self) -> dict[str, int]:
        return {"done": len(self.done), "open": len(self.open), "skipped": len(self.skipped)}

    @property
    def uncovered_ms(self) -> int:
        return self.total_ms - self.covered_ms

    @property
    def undrawn_ms(self) -> int:
        return self.total_ms - sum(each.span.length for each in self.stretches)

    @cached_property
    def finds(self) -> list[Find]:
        return finds(self.tier, self.done)

    @cached_property
    def undetected(self) -> list[Find]:
        return [find for find in self.finds if find.before == Before.UNDETECTED]

    @cached_property
    def overall(self) -> Tally:
        return self._tally(None, self.finds, sum(self._marked_since.values()))

    @cached_property
    def labels(self) -> list[Tally]:
        by_label = defaultdict(list)
        for find in self.finds:
            by_label[find.annotation.label_id].append(find)
        labels = self.tier.labels.exclude(role=Label.Role.BACKGROUND)
        return [
            self._tally(label, by_label[label.pk], self._marked_since.get(label.pk, 0))
            for label in labels
            if by_label[label.pk] or len(labels) <= MOST_LISTED
        ]

    @property
    def advice(self) -> str:
        if not (unmarked := self.overall.unmarked):
            if not self.undrawn_ms and self.stretches:
                return "It cannot tell yet. Finish the stretches that are open or skipped."
            more = FEWEST_STRETCHES - len(self.done)
            return f"It cannot tell yet. The first estimates come after {FEWEST_STRETCHES} stretches: {more} to go."
        if self.heard_ms == self.total_ms:
            return "All of the audio has been audited, so the counts are exact and nothing is left unmarked."
        if self.heard_ms == self.covered_ms:
            return "Nothing is left unmarked in the recordings that were audited. It cannot tell yet for the others."
        has_finds = self.overall.events > self.overall.found[Before.MARKED]
        more_ms = to_halve(self.heard_ms, self.covered_ms, has_finds=has_finds)
        value, low, high = (round(each) for each in unmarked)
        if not has_finds:
            said = f"The audit found nothing that was unmarked, but up to {count(high, 'event')} could still be."
        elif not value:
            said = (
                f"People have since marked about as many as were missing. Up to {count(high, 'event')} could be left."
            )
        else:
            said = f"Still unmarked: about {count(value, 'event')}, and probably between {low:,} and {high:,}."
        return f"{said} Auditing another {duration(more_ms)} would about halve that range."

    def _weigh(self) -> None:
        owners, after = np.array([each.recording_id for each in self.done], int), 0
        turns, newest = (np.array([getattr(each, name) for each in self.stretches]) for name in ("turn", "newest"))
        for highest, reached in zip(*cohorts(turns, newest), strict=True):
            if (own := (owners > after) & (owners <= highest)).any():
                length = self._length_of(pk__gt=after, pk__lte=highest)
                self._weights[own] = weights(self._lengths[own], reached, length)
                self.covered_ms += length
            after = highest

    def _length_of(self, **recordings: int) -> int:
        return int(self.tier.project.recordings.filter(**recordings).aggregate(ms=Sum("duration_ms", default=0))["ms"])

    @cached_property
    def _marked_since(self) -> dict[int, float]:
        unheard = (self._weights - 1) * self._lengths
        return marked_since(self.tier, self.done, (unheard / unheard.sum()).tolist()) if unheard.any() else {}

    @cached_property
    def _marked(self) -> tuple[Counter[int], Counter[int]]:
        """At the first draw, and now. The estimates cannot be lower, if they speak for the whole project."""
        if not 0 < self.heard_ms < self.covered_ms == self.total_ms:
            return Counter(), Counter()
        return marked(self.tier, self.stretches[0].drawn), marked(self.tier, timezone.now())

    @cached_property
    def _rows(self) -> dict[int, int]:
        return {stretch.pk: row for row, stretch in enumerate(self.done)}

    def _tally(self, label: Label | None, own: Sequence[Find], marked_later: float) -> Tally:
        parts = {before: [find for find in own if find.before == before] for before in Before}
        found = {before: len(part) for before, part in parts.items()}
        if not self.can_tell:
            return Tally(label, found)
        at_first, by_now = (known[label.pk] if label else known.total() for known in self._marked)
        total = _at_least(self._in_all(own), by_now)
        per_hour = Estimate(*(each * HOUR_MS / self.covered_ms for each in total))
        value, low, high = self._elsewhere(find for find in own if find.before != Before.MARKED)
        # However many have been marked since, the audit cannot be surer than if it had found none missing.
        least_high = self._elsewhere([]).high
        unmarked = Estimate(
            max(0, value - marked_later), max(0, low - marked_later), max(least_high, high - marked_later)
        )
        before = {before: self._in_all(part) for before, part in parts.items()}
        before[Before.MARKED] = _at_least(before[Before.MARKED], at_first)
        return Tally(label, found, per_hour, total, before, unmarked)

    def _in_all(self, some: Sequence[Find]) -> Estimate:
        return Estimate(*(len(some) + each for each in self._elsewhere(some)))

    def _elsewhere(self, some: Iterable[Find]) -> Estimate:
        rows = np.array([self._rows[find.stretch.pk] for find in some], int)
        return elsewhere(np.bincount(rows, minlength=len(self.done)), self._lengths, self._weights)


def _at_least(estimate: Estimate, known: int) -> Estimate:
    return Estimate(*(max(each, known) for each in estimate))
