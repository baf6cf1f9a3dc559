from django.http import Http404, HttpRequest

from annotation.models import Label, Project
from annotation.selectors.audits import Audit, auditable_tiers
from annotation.selectors.finds import Before
from annotation.views.base import Context, project_page

#: The page lists the latest of each kind. The API has them all.
LISTED = 200
PARTS = {
    Before.MARKED: ("Marked", "by a person"),
    Before.SUGGESTED: ("Suggested", "with the right label"),
    Before.OVERLOOKED: ("Overlooked", "in a segment"),
    Before.UNDETECTED: ("Undetected", "in no segment"),
}


@project_page
def audit(request: HttpRequest, project: Project) -> Context:
    """`?tier=T`. Without it: the tier that was audited last, or else one that has a background, as events do."""
    tiers = auditable_tiers(project)
    if name := request.GET.get("tier", "").casefold():
        tier = next((each for each in tiers if each.name.casefold() == name), None)
    else:
        last = tiers.filter(stretch__isnull=False).order_by("-stretch__pk")
        tier = last.first() or tiers.filter(labels__role=Label.Role.BACKGROUND).first() or tiers.first()
    if not tier:
        raise Http404
    audit = Audit(tier)
    return {
        "tiers": tiers,
        "audit": audit,
        "parts": PARTS,
        "rows": [*audit.labels, audit.overall],
        "has_open": any(each.author == request.user for each in audit.open),
        "undetected": audit.undetected[::-1][:LISTED],
        "stretches": (audit.done + audit.skipped + audit.open)[::-1][:LISTED],
    }
