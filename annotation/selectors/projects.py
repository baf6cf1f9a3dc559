from django.db.models import Count, QuerySet, Sum
from django.db.models.functions import Coalesce

from annotation.models import Label, Project, Tier
from ml.errors import EarmarkError


def with_totals(projects: QuerySet[Project]) -> QuerySet[Project]:
    return projects.annotate(
        recording_count=Count("recordings"),
        duration_ms=Coalesce(Sum("recordings__duration_ms"), 0),
        voice_ms=Coalesce(Sum("recordings__voice_ms"), 0),
        segment_count=Coalesce(Sum("recordings__segments"), 0),
    ).order_by("name")


def project_named(name: str) -> Project:
    if project := Project.objects.filter(name=name).first():
        return project
    known = ", ".join(Project.objects.values_list("name", flat=True))
    raise EarmarkError(
        f'There is no project "{name}". ' + (f"There are: {known}." if known else "`earmark add` makes one.")
    )


def category_tiers(project: Project) -> QuerySet[Tier]:
    """Those that label segments."""
    return project.tiers.filter(kind=Tier.Kind.CATEGORY, unit="")


def learnt_tiers(project: Project) -> QuerySet[Tier]:
    """Those that have a model and a queue."""
    return project.tiers.exclude(kind=Tier.Kind.TEXT)


def everyday_tiers(project: Project) -> QuerySet[Tier]:
    """Those that are asked unless one is chosen."""
    return learnt_tiers(project).filter(unit="").exclude(role=Tier.Role.VOICE)


def voice_label(project: Project, role: Label.Role) -> Label:
    """The voice tier's "voice" (its background) or "not voice". Neither can be deleted."""
    return Label.objects.select_related("tier").get(tier__project=project, tier__role=Tier.Role.VOICE, role=role)
