"""A project's simulations, and which of its tiers can have one."""

from django.db.models import Count, QuerySet

from annotation.models import Label, Project, Simulation, Tier
from annotation.selectors.exclusions import counted
from ml.simulation.results import Results

FEWEST_LABELS = 20


def simulations_of(project: Project) -> QuerySet[Simulation]:
    """Newest first."""
    return Simulation.objects.filter(job__project=project).select_related("job__project", "tier", "author")


def results_of(simulation: Simulation) -> Results | None:
    return Results.of(simulation.results) if simulation.results else None


def shortage(tier: Tier) -> str:
    """Why a tier cannot be simulated yet, or nothing. This counts annotations; only the job finds the examples."""
    if tier.kind != Tier.Kind.CATEGORY:
        return f"“{tier}” is a {tier.kind} tier. Only categories can be simulated."
    counts = dict(
        tier.annotation_set.filter(counted(tier.project_id)).order_by().values_list("label").annotate(Count("pk"))
    )
    if (background := tier.labels.filter(role=Label.Role.BACKGROUND).first()) and tier.completion_set.exists():
        counts[background.pk] = FEWEST_LABELS  # a complete stretch can hold any number
    if (total := sum(counts.values())) < FEWEST_LABELS:
        return f"“{tier}” has {total} of the {FEWEST_LABELS} labelled segments that a simulation needs."
    if sum(count > 1 for count in counts.values()) < 2:
        return f"“{tier}” needs two different labels that are each used at least twice."
    return ""
