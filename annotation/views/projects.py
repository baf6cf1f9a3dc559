"""The list of projects, and the pages of the labelling loop."""

from urllib.parse import urlencode

from django import conf
from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, render
from django.views.decorators.csrf import ensure_csrf_cookie

from annotation.api.assignments import AssignmentSerializer
from annotation.limits import LONGEST_NAME, MOST_BLIND_PEOPLE
from annotation.models import Hunt, Label, Project, Role, Tier
from annotation.selectors.access import role_in, visible_to
from annotation.selectors.activity import activity
from annotation.selectors.assignments import labellers
from annotation.selectors.curves import curves_of
from annotation.selectors.progress import tier_progress
from annotation.selectors.projects import everyday_tiers, learnt_tiers, voice_label, with_totals
from annotation.selectors.recordings import differing_channels
from annotation.selectors.voices import method_of
from annotation.selectors.workload import Work, work_of
from annotation.services.ingest import COMPANION_NAMES, COMPANIONS
from annotation.services.tiers import unused_rating_tiers
from annotation.views.base import Context, id_in, project_page, user_of
from annotation.views.imports import importing
from ml.affect.methods import METHODS
from ml.affect.scale import MOST_STEPS
from ml.speaker import methods as speaker_methods


@ensure_csrf_cookie
def projects(request: HttpRequest) -> HttpResponse:
    context = {"projects": with_totals(visible_to(request.user)), "longest_name": LONGEST_NAME}
    return render(request, "projects.html", context | {"templates": list(conf.settings.PROJECT_TEMPLATES)})


@project_page
def overview(request: HttpRequest, project: Project) -> Context:
    return {
        "activity": activity(project),
        "tiers": tier_progress(project, everyday_tiers(project)),
        "your_work": work_of(project, user_of(request)),
        "differing": differing_channels(project),
        "companions": {"extensions": sorted(COMPANIONS), "names": sorted(COMPANION_NAMES)},
        "importing": importing(project),
    }


@project_page
def label(request: HttpRequest, project: Project) -> Context:
    """`?tier=T` labels one tier. Several, or none for all, are asked in turn for each segment.

    `&hunt=ID` takes from a hunt's queue, and with `&step=name` from its unnamed finds. `?assignment=ID` takes from
    one of the person's assignments, and a link that names nothing from the first that has anything to ask.
    """
    tiers = list(learnt_tiers(project))
    everyday = [tier for tier in tiers if tier.role != Tier.Role.VOICE and not tier.unit]
    names = {name.casefold() for name in request.GET.getlist("tier") if name}
    # A rating tier that is not there yet is offered, since a link alone must change nothing.
    unused = unused_rating_tiers(project)
    wanted, names = names & unused.keys(), names - unused.keys()
    chosen = [tier for tier in tiers if tier.name.casefold() in names] if names else everyday
    if len(chosen) < len(names) or len({tier.unit for tier in chosen}) > 1:
        raise Http404
    hunt = _hunt(request, project)
    if hunt:
        chosen = [hunt.tier]
    if work := None if hunt else _work(request, project):
        chosen = list(work.assignment.tiers.all())
    only = chosen[0] if hunt or len(chosen if work else names) == 1 else None
    unit = chosen[0].unit if chosen else ""
    listed = [tier for tier in tiers if tier.unit == unit] if unit else everyday
    ratings = [tier for tier in listed if tier.kind == Tier.Kind.RATING]
    not_voice = voice_label(project, Label.Role.NOT_VOICE)
    return {
        "tiers": listed,
        "unit": unit,
        "other_units": {tier.item: _all_of(tiers, tier.unit) for tier in tiers if tier.unit != unit},
        "all_tiers": _all_of(tiers, unit),
        "chosen": only,
        "ratings": ratings,
        "all_ratings": not only and chosen == ratings,
        "unused_ratings": {} if unit else unused,
        "wanted": wanted,
        "labels": list(only.labels.all()) if only else [],
        "hunt": hunt,
        "work": work,
        "is_left_out": project.exclusions.filter(user=user_of(request)).exists(),
        "has_company": project.memberships.count() > 1,
        "setup": {
            "tiers": [tier.pk for tier in chosen],
            "item": unit or "segment",
            "notVoice": {"tier": not_voice.tier_id, "label": not_voice.pk},
            "offersRating": bool(wanted) and role_in(project) == Role.OWNER,
            "hunt": hunt and {"id": hunt.pk, "denial": _denial(hunt)},
            "assignment": work and AssignmentSerializer(work).data,
            "naming": bool(hunt and hunt.is_inverted and request.GET.get("step") == "name"),
        },
    }


def _all_of(tiers: list[Tier], unit: str) -> str:
    """The query that asks all the tiers of one unit."""
    return "?" + urlencode({"tier": [tier.name for tier in tiers if tier.unit == unit] if unit else ""}, doseq=True)


def _hunt(request: HttpRequest, project: Project) -> Hunt | None:
    if (pk := id_in(request, "hunt")) is None:
        return None
    return get_object_or_404(Hunt.objects.exclude(labels=None), tier__project=project, pk=pk)


def _work(request: HttpRequest, project: Project) -> Work | None:
    if "tier" in request.GET:
        return None
    own, pk = work_of(project, user_of(request)), id_in(request, "assignment")
    # The link to an assignment that has been taken away leads on to the next.
    named = (each for each in own if each.assignment.pk == pk)
    return next(named, None) or next((each for each in own if each.tally.to_ask), None)


def _denial(hunt: Hunt) -> str:
    """What to call the answer that a segment has none of the hunt's labels."""
    first, *others = hunt.labels.all()
    return "Unusual" if hunt.is_inverted else "No hit" if others else f"Not {first}"


@project_page
def progress(request: HttpRequest, project: Project) -> Context:
    """`?by=minutes` draws the curves against time spent."""
    tiers = tier_progress(project, learnt_tiers(project))
    return {
        "tiers": [curves_of(each) for each in tiers if each.annotations or each.tier.role != Tier.Role.VOICE],
        "has_ratings": any(each.tier.kind == Tier.Kind.RATING for each in tiers),
        "by": "minutes" if request.GET.get("by") == "minutes" else "labels",
        "activity": activity(project),
    }


@project_page
def settings(request: HttpRequest, project: Project) -> Context:
    voiced = Label.objects.filter(tier__project=project).exclude(microphones=None, enrolments=None)
    return {
        "voiced": set(voiced.values_list("pk", flat=True)),
        "tiers": tier_progress(project, project.tiers.all()),
        "units": sorted({tier.unit for tier in project.tiers.all()} - {""}),
        "regressors": METHODS,
        "speaker_methods": speaker_methods.METHODS,
        "speaker_method": method_of(project),
        "most_blind_people": MOST_BLIND_PEOPLE,
        "labellers": labellers(project).count(),
        "step_counts": range(2, MOST_STEPS + 1),
    }
