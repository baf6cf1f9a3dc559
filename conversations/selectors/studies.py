from annotation.models import Project, Tier
from conversations.models import Study
from conversations.taxonomy import Aspect


def study_of(project: Project) -> Study:
    """Unsaved, with the defaults, until someone changes them."""
    return Study.objects.filter(project=project).first() or Study(project=project)


def aspect_tiers(project: Project) -> dict[Aspect, Tier]:
    """Those of the template's tiers that the project has, in the template's order."""
    ids = study_of(project).tiers
    tiers = project.tiers.prefetch_related("labels").in_bulk(ids.values())
    return {aspect: tiers[ids[aspect]] for aspect in Aspect if ids.get(aspect) in tiers}
