from django.db.models import Prefetch, QuerySet

from annotation.models import Example, Project, Tier


def guidelines_of(project: Project) -> QuerySet[Tier]:
    """The tiers with their labels. Each tier has its `own_examples`, which are of no label."""
    examples = Example.objects.select_related("recording").defer("recording__metadata", "recording__layout")
    return project.tiers.prefetch_related(
        Prefetch("example_set", examples.filter(label=None), "own_examples"), Prefetch("labels__examples", examples)
    )
