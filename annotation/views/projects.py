"""The list of projects, and the pages of the labelling loop."""

import json

from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import render
from django.views.decorators.csrf import ensure_csrf_cookie

from annotation.api.progress import PointSerializer
from annotation.limits import LONGEST_NAME
from annotation.models import Label, Project, Tier
from annotation.selectors.activity import activity
from annotation.selectors.progress import curve, tier_progress
from annotation.selectors.projects import category_tiers, visible_to, voice_label, with_totals
from annotation.services.ingest import COMPANION_NAMES, COMPANIONS
from annotation.views.base import Context, project_page
from annotation.views.imports import importing


@ensure_csrf_cookie
def projects(request: HttpRequest) -> HttpResponse:
    context = {"projects": with_totals(visible_to(request.user)), "longest_name": LONGEST_NAME}
    return render(request, "projects.html", context)


@project_page
def overview(request: HttpRequest, project: Project) -> Context:
    return {
        "activity": activity(project),
        "tiers": tier_progress(project, category_tiers(project).exclude(role=Tier.Role.VOICE)),
        "companions": {"extensions": sorted(COMPANIONS), "names": sorted(COMPANION_NAMES)},
        "importing": importing(project),
    }


@project_page
def label(request: HttpRequest, project: Project) -> Context:
    """`?tier=T` labels one tier. Several, or none for all, are asked in turn for each segment."""
    tiers = list(category_tiers(project))
    everyday = [tier for tier in tiers if tier.role != Tier.Role.VOICE]
    names = {name.casefold() for name in request.GET.getlist("tier") if name}
    chosen = [tier for tier in tiers if tier.name.casefold() in names] if names else everyday
    if len(chosen) < len(names):
        raise Http404
    not_voice = voice_label(project, Label.Role.NOT_VOICE)
    return {
        "tiers": everyday,
        "chosen": chosen[0] if len(names) == 1 else None,
        "setup": {
            "tiers": [tier.pk for tier in chosen],
            "notVoice": {"tier": not_voice.tier_id, "label": not_voice.pk},
        },
    }


@project_page
def progress(request: HttpRequest, project: Project) -> Context:
    tiers = [
        each
        for each in tier_progress(project, category_tiers(project))
        if each.annotations or each.tier.role != Tier.Role.VOICE
    ]
    curves = [json.dumps(PointSerializer(curve(each.tier), many=True).data) for each in tiers]
    return {"tiers": list(zip(tiers, curves, strict=True)), "activity": activity(project)}


@project_page
def settings(request: HttpRequest, project: Project) -> Context:
    return {"tiers": tier_progress(project, project.tiers.all())}
