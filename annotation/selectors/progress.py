"""How far a project has come."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from uuid import UUID

from django.contrib.auth.models import User
from django.db.models import Case, Count, Exists, Q, TextField, When, prefetch_related_objects

from annotation.models import Annotation, Batch, Fit, Hunt, Job, Label, Lease, Project, QueueItem, Skip, Tier
from annotation.selectors.hunts import HuntProgress, hunt_progress
from annotation.selectors.rounds import current_fits, estimate_in
from annotation.units import units_named
from ml.affect.material import FEWEST_EXAMPLES
from ml.affect.scale import Stop
from ml.estimates.estimate import Estimate


@dataclass(frozen=True)
class ClassCount:
    label: Label
    labelled: int
    suggested: int
    #: None if no check has this label.
    recall: Estimate | None

    @property
    def total(self) -> int:
        return self.labelled + self.suggested


@dataclass(frozen=True)
class StopCount:
    stop: Stop
    labelled: int
    suggested: int

    @property
    def total(self) -> int:
        return self.labelled + self.suggested


@dataclass(frozen=True)
class TierProgress:
    tier: Tier
    annotations: int
    classes: list[ClassCount]
    fit: Fit | None
    #: What the model needs next, if anything in particular.
    advice: str

    @property
    def has_items(self) -> bool:
        return _has_items(self.tier, self.fit)

    @property
    def accuracy(self) -> Estimate | None:
        return estimate_in(self.fit.estimated_accuracy) if self.fit else None

    @property
    def uar(self) -> Estimate | None:
        return estimate_in(self.fit.estimated_uar) if self.fit else None

    @property
    def correlation(self) -> Estimate | None:
        return estimate_in(self.fit.estimated_correlation) if self.fit else None

    @property
    def ccc(self) -> Estimate | None:
        return estimate_in(self.fit.estimated_ccc) if self.fit else None

    @property
    def stops(self) -> list[StopCount]:
        """How a rating tier's examples and suggestions lay along its scale in the last round."""
        rated, suggested = (self.fit.labelled, self.fit.suggested) if self.fit else ({}, {})
        stops = enumerate(self.tier.scale.stops) if self.tier.kind == Tier.Kind.RATING else ()
        return [StopCount(stop, rated.get(str(n), 0), suggested.get(str(n), 0)) for n, stop in stops]

    @property
    def largest(self) -> int:
        return max((count.total for count in self.stops or self.classes), default=0)

    @property
    def suggested(self) -> int:
        return sum(count.suggested for count in self.stops or self.classes)


@dataclass(frozen=True)
class Standing:
    """What the label page says around the segment."""

    round: int
    pending: int
    batch_size: int
    adding: bool
    training: bool
    failure: str
    skipped: int
    held: int
    is_assigned: bool
    tiers: list[TierProgress]
    hunt: HuntProgress | None


def standing(project: Project, tiers: Sequence[Tier], user: User, holder: UUID, hunt: Hunt | None = None) -> Standing:
    """`project` is as it was when the queue was read."""
    failed = Q(kind=Job.Kind.ROUND, state=Job.State.FAILED)
    jobs = project.jobs.filter(Q(state__in=Job.UNFINISHED) | failed).order_by()
    found = list(jobs.values_list("kind", Case(When(failed, then="message"), output_field=TextField())).distinct())
    kinds = {kind for kind, failure in found if failure is None}
    assigned = Exists(QueueItem.objects.filter(tier__in=tiers, assignment__isnull=False))
    now = Batch.objects.values_list("pending", "project__round", "project__round__number", assigned)
    pending, published, number, is_assigned = now.get(project=project)
    place = ("recording", "start_ms", "end_ms", "channel")
    return Standing(
        round=number or 0,
        pending=pending,
        batch_size=project.batch_size,
        adding=bool(kinds & set(Job.QUEUES["ingest"])),
        # If a round has ended since, an empty queue must not look finished.
        training=Job.Kind.ROUND in kinds or published != project.round_id,
        failure=next((failure for _, failure in found if failure), ""),
        skipped=Skip.objects.filter(tier__in=tiers, user=user).values(*place).distinct().count(),
        held=Lease.objects.filter(tier__in=tiers).exclude(holder=holder).values(*place).distinct().count(),
        is_assigned=is_assigned,
        tiers=tier_progress(project, tiers),
        hunt=hunt_progress(hunt) if hunt else None,
    )


def tier_progress(project: Project, tiers: Iterable[Tier]) -> list[TierProgress]:
    prefetch_related_objects(tiers := list(tiers), "labels")
    fits, by_label, by_tier = current_fits(project), Counter[int](), Counter[int]()
    for tier, label, count in (
        Annotation.objects.filter(tier__in=tiers).values_list("tier", "label").annotate(n=Count("*"))
    ):
        by_label[label] += count
        by_tier[tier] += count

    def progress(tier: Tier) -> TierProgress:
        fit = fits.get(tier.pk)
        suggested, recalls = (fit.suggested, fit.recalls) if fit else ({}, {})
        classes = [
            ClassCount(label, by_label[label.pk], suggested.get(key, 0), estimate_in(recalls.get(key)))
            for label in tier.labels.all()
            for key in [str(label.pk)]
        ]
        return TierProgress(tier, by_tier[tier.pk], classes, fit, _advice(tier, classes, fit))

    return [progress(tier) for tier in tiers]


def _has_items(tier: Tier, fit: Fit | None) -> bool:
    round = tier.project.round if tier.unit and fit else None
    return not round or tier.unit in round.units


def _advice(tier: Tier, classes: Sequence[ClassCount], fit: Fit | None) -> str:
    if not _has_items(tier, fit):
        return units_named(tier.unit).WHEN_NONE
    if tier.kind == Tier.Kind.RATING and not (fit and fit.suggestions):
        return f"Suggestions start with the next round that has {FEWEST_EXAMPLES} rated {tier.item}s, not all the same."
    if tier.kind != Tier.Kind.CATEGORY:
        return ""
    used = [count for count in classes if count.labelled]
    if not (fit and fit.suggestions):
        if not used:
            return "Suggestions start once two different labels have been used."
        if len(used) == 1:
            return f"Everything so far is “{used[0].label}”. The model needs an example of another label."
        return f"Suggestions start with the next round that has a {tier.item} for each of two labels."
    if lone := [f"“{count.label}”" for count in used if count.label.pk in fit.lone]:
        more = f" and {len(lone) - 3} more" if len(lone) > 3 else ""
        return f"The model has only one example of {', '.join(lone[:3])}{more}. It needs a second to test itself."
    return ""
