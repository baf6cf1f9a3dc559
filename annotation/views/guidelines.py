from django.http import HttpRequest

from annotation.limits import LONGEST_EXAMPLE_MS, LONGEST_TEXT, MOST_EXAMPLES
from annotation.models import Project
from annotation.selectors.guidelines import guidelines_of
from annotation.views.base import Context, id_in, project_page


@project_page
def guidelines(request: HttpRequest, project: Project) -> Context:
    """Of one `?tier=`, or else the first that has a guideline. The label page shows its `#guide` in a dialog."""
    tiers, pk = list(project.tiers.all()), id_in(request, "tier")
    usual = min(tiers, key=lambda each: (not each.guideline, bool(each.role)))
    chosen = next((each for each in tiers if each.pk == pk), usual)
    return {
        "tiers": tiers,
        "tier": guidelines_of(project).get(pk=chosen.pk),
        "longest_text": LONGEST_TEXT,
        "most_examples": MOST_EXAMPLES,
        "longest_example": LONGEST_EXAMPLE_MS // 1000,
    }
