"""Practising on settled items, and the scores."""

from django.http import Http404, HttpRequest

from annotation.api.tiers import TierSerializer
from annotation.models import Project, Role, Tier
from annotation.selectors import practice as selectors
from annotation.selectors.access import role_in
from annotation.selectors.progress import tier_progress
from annotation.selectors.projects import learnt_tiers
from annotation.views.base import Context, project_page, user_of


@project_page
def practice(request: HttpRequest, project: Project) -> Context:
    """`?tier=T`, or else the tier with the most labels."""
    tiers = tier_progress(project, learnt_tiers(project))
    name = request.GET.get("tier", "").casefold()
    if not (named := [each for each in tiers if name in ("", each.tier.name.casefold())]):
        raise Http404
    chosen = max(named, key=lambda each: (each.tier.role != Tier.Role.VOICE, each.annotations)).tier
    score = next((each for each in selectors.scores(project, user_of(request)) if each.tier == chosen), None)
    return {
        "tiers": [each.tier for each in tiers if each.annotations or each.tier == chosen],
        "chosen": chosen,
        "setup": {
            "tier": TierSerializer(chosen).data,
            "answered": score.answered if score else 0,
            "right": score.right if score else 0,
        },
    }


@project_page
def scores(request: HttpRequest, project: Project) -> Context:
    whose = None if role_in(project).includes(Role.REVIEWER) else user_of(request)
    return {"scores": selectors.scores(project, whose), "lately": selectors.LATELY}
