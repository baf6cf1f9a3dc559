from django.db.models import Prefetch, QuerySet

from annotation.models import Example, Project, Tier


def guidelines_of(project: Project) -> QuerySet[Tier]:
    """The tiers with their labels. Each of either has its examples as `clips`."""
    examples = Example.objects.select_related("recording").defer("recording__metadata", "recording__layout")
    return project.tiers.prefetch_related(
        Prefetch("example_set", examples.filter(label=None), "clips"), Prefetch("labels__examples", examples, "clips")
    )
