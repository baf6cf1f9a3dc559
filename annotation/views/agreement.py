"""The Team tabs about what people have said."""

from django.http import Http404, HttpRequest

from annotation.api.tiers import TierSerializer
from annotation.models import Label, Project
from annotation.selectors.agreement import agreement_in
from annotation.selectors.pace import limited_to, pace_in
from annotation.selectors.projects import voice_label
from annotation.views.base import Context, project_page


@project_page
def agreement(request: HttpRequest, project: Project) -> Context:
    """`?imported=on` takes in imported labels."""
    imported = bool(request.GET.get("imported"))
    return {
        "imported": imported,
        "tiers": agreement_in(project, imported=imported, only=limited_to(request.user, project)),
    }


@project_page
def disagreements(request: HttpRequest, project: Project) -> Context:
    """`?tier=T` keeps to one tier."""
    tiers, name = list(project.tiers.prefetch_related("labels")), request.GET.get("tier", "")
    chosen = next((tier for tier in tiers if tier.name == name), None)
    if name and not chosen:
        raise Http404
    not_voice = voice_label(project, Label.Role.NOT_VOICE)
    setup = {
        "tiers": TierSerializer(tiers, many=True).data,
        "chosen": chosen and chosen.pk,
        "notVoice": {"tier": not_voice.tier_id, "label": not_voice.pk},
    }
    return {"tiers": tiers, "chosen": chosen, "setup": setup}


@project_page
def pace(request: HttpRequest, project: Project) -> Context:
    return {"people": pace_in(project, limited_to(request.user, project))}
