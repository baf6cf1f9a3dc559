"""How far a project has come."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from uuid import UUID

from django.contrib.auth.models import User
from django.db.models import Count, F, prefetch_related_objects

from annotation.models import Annotation, Fit, Job, Label, Lease, Project, Skip, Tier
from annotation.selectors.rounds import current_fits


@dataclass(frozen=True)
class ClassCount:
    label: Label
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
    def largest(self) -> int:
        return max((count.total for count in self.classes), default=0)

    @property
    def suggested(self) -> int:
        return sum(count.suggested for count in self.classes)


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
    tiers: list[TierProgress]


def standing(project: Project, tiers: Sequence[Tier], user: User, holder: UUID) -> Standing:
    kinds = set(project.jobs.filter(state__in=Job.UNFINISHED).order_by().values_list("kind", flat=True).distinct())
    failed = project.jobs.filter(kind=Job.Kind.ROUND, state=Job.State.FAILED).last()
    project = Project.objects.select_related("round").get(pk=project.pk)
    place = ("recording", "start_ms", "end_ms")
    return Standing(
        round=project.round.number if project.round else 0,
        pending=project.pending,
        batch_size=project.batch_size,
        adding=bool(kinds & {Job.Kind.INGEST, Job.Kind.DEMO}),
        training=Job.Kind.ROUND in kinds,
        failure=failed.message if failed else "",
        skipped=Skip.objects.filter(tier__in=tiers, user=user).values(*place).distinct().count(),
        held=Lease.objects.filter(tier__in=tiers).exclude(holder=holder).values(*place).distinct().count(),
        tiers=tier_progress(project, tiers),
    )


def tier_progress(project: Project, tiers: Iterable[Tier]) -> list[TierProgress]:
    prefetch_related_objects(tiers := list(tiers), "labels")
    fits, by_label, by_tier = current_fits(project), Counter[int](), Counter[int]()
    for tier, label, count in (
        Annotation.objects.filter(tier__in=tiers).values_list("tier", "label").annotate(Count("pk"))
    ):
        by_label[label] += count
        by_tier[tier] += count

    def progress(tier: Tier) -> TierProgress:
        fit = fits.get(tier.pk)
        suggested = fit.suggested if fit else {}
        classes = [
            ClassCount(label, by_label[label.pk], suggested.get(str(label.pk), 0)) for label in tier.labels.all()
        ]
        return TierProgress(tier, by_tier[tier.pk], classes, fit, _advice(tier, classes, fit))

    return [progress(tier) for tier in tiers]


def curve(tier: Tier) -> list[Fit]:
    """The tier's trained rounds. Of several in a row with the same number of examples, the last stands for all."""
    fits = list(
        tier.fits.exclude(suggestions="").annotate(number=F("round__number")).defer("suggested").order_by("round_id")
    )
    return [
        fit for fit, after in zip(fits, [*fits[1:], None], strict=False) if not after or after.examples != fit.examples
    ]


def _advice(tier: Tier, classes: Sequence[ClassCount], fit: Fit | None) -> str:
    if tier.kind != Tier.Kind.CATEGORY:
        return ""
    used = [count for count in classes if count.labelled]
    if not (fit and fit.suggestions):
        if not used:
            return "Suggestions start once two different labels have been used."
        if len(used) == 1:
            return f"Everything so far is “{used[0].label}”. The model needs an example of another label."
        return "Suggestions start with the next round that has a segment for each of two labels."
    if lone := [f"“{count.label}”" for count in used if count.label.pk in fit.lone]:
        more = f" and {len(lone) - 3} more" if len(lone) > 3 else ""
        return f"The model has only one example of {', '.join(lone[:3])}{more}. It needs a second to test itself."
    return ""
