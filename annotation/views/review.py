"""The pages for many segments at once: the review grid and the map."""

from django.http import Http404, HttpRequest
from django.shortcuts import get_object_or_404

from annotation.api.tiers import TierSerializer
from annotation.models import Label, Project, Role, Tier
from annotation.selectors.access import require, role_in
from annotation.selectors.progress import TierProgress, tier_progress
from annotation.selectors.projects import category_tiers, voice_label
from annotation.views.base import Context, project_page, span_in


@project_page
def review(request: HttpRequest, project: Project) -> Context:
    """`?view=` is `suggested`, `disputed` or `similar`. The last takes a `recording`, `at` and perhaps a `channel`."""
    context = _on_tier(request, project)
    view, chosen = request.GET.get("view", "suggested"), context["chosen"]
    setup = context["setup"] | {"view": view}
    if view == "similar":
        if not (pk := request.GET.get("recording", "")).isdecimal() or len(pk) > 18:
            raise Http404
        recording = get_object_or_404(project.recordings, pk=pk)
        if not (at := span_in(request, "at", recording)):
            raise Http404
        setup["like"] = {"recording": recording.pk, "name": recording.name, "start_ms": at.start, "end_ms": at.end}
    elif view not in ("suggested", "disputed"):
        raise Http404
    if view == "disputed":
        require(role_in(project), Role.REVIEWER)
    named = next((each for each in chosen.classes if each.label.name == request.GET.get("label")), None)
    if view == "suggested":
        named = named or max(chosen.classes, key=lambda each: each.suggested, default=None)
    setup["label"] = named.label.pk if named else None
    is_veiled = chosen.tier.hide_suggestions and view != "similar" and "show" not in request.GET
    return context | {"view": view, "setup": setup, "is_veiled": is_veiled}


@project_page
def map_(request: HttpRequest, project: Project) -> Context:
    return _on_tier(request, project)


def _on_tier(request: HttpRequest, project: Project) -> Context:
    """`?tier=T`, or else the tier with the most labels."""
    tiers = tier_progress(project, category_tiers(project))
    chosen: TierProgress | None = max(tiers, key=lambda each: (each.tier.role != Tier.Role.VOICE, each.annotations))
    if name := request.GET.get("tier", "").casefold():
        chosen = next((each for each in tiers if each.tier.name.casefold() == name), None)
    if not chosen:
        raise Http404
    not_voice = voice_label(project, Label.Role.NOT_VOICE)
    setup = {
        "tier": TierSerializer(chosen.tier).data,
        "notVoice": {"tier": not_voice.tier_id, "label": not_voice.pk},
        "advice": chosen.advice if not (chosen.fit and chosen.fit.suggestions) else "",
    }
    return {"tiers": [each.tier for each in tiers], "chosen": chosen, "setup": setup}
