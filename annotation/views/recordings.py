"""The list of recordings, and the timeline of one."""

from django.core.paginator import Paginator
from django.http import HttpRequest
from django.shortcuts import get_object_or_404

from annotation.api.audits import AuditStretchSerializer
from annotation.api.timeline import LaneSerializer
from annotation.limits import LONGEST_NOTE
from annotation.models import Label, Project, Recording, Stretch, Tier
from annotation.selectors import audio
from annotation.selectors.activity import activity
from annotation.selectors.recordings import done_on, in_order, matching, neighbours
from annotation.selectors.timeline import lanes
from annotation.views.base import PAGES, Context, id_in, project_page, span_in, veil_of
from ml.audio.spectrogram import highest_hz
from ml.errors import EarmarkError
from ml.time import Span
from ml.voice.segmentation import CLIP

RECORDINGS_A_PAGE = 100
FIRST_VIEW_MS = 30_000
#: A link to a stretch shows this much around it, at least.
CONTEXT_MS = 4000
AUDIT_CONTEXT_MS = 1500
OUTLINE_POINTS = 1200


@project_page
def recordings(request: HttpRequest, project: Project) -> Context:
    search, order = request.GET.get("search", ""), request.GET.get("order", "name")
    page = Paginator(in_order(project, matching(project, search), order), RECORDINGS_A_PAGE).get_page(
        request.GET.get("page")
    )
    ids, tiers = list(page), list(project.tiers.all())
    listed, done = project.recordings.in_bulk(ids), [done_on(tier, ids) for tier in tiers]
    releases = list(project.releases.all())
    rows = [
        (
            listed[pk],
            [each[pk] for each in done],
            sum(each[pk].annotations for each in done),
            [release.name for release in releases if release.holds(listed[pk])],
        )
        for pk in ids
        if pk in listed
    ]
    columns = [
        ("name", "Name"),
        ("length", "Length"),
        ("segments", "Segments"),
        *((str(tier.pk), tier.name) for tier in tiers),
    ]
    return {
        "rows": rows,
        "listing": page,
        "columns": columns,
        "search": search,
        "order": order,
        "asides": [name for name, page in PAGES.items() if page.is_aside and not page.under],
        "activity": activity(project),
    }


@project_page
def timeline(request: HttpRequest, project: Project, pk: int) -> Context:
    """`?view=` is what is on screen, and `?at=` what is selected. The page comes with the lanes as far as they show.

    `?audit=` is a stretch to be labelled completely, with only its tier and nothing of the machine's.
    """
    recording = get_object_or_404(project.recordings, pk=pk)
    stretch = _audited(request, recording)
    at = span_in(request, "at", recording) or (stretch.span if stretch else None)
    view = span_in(request, "view", recording) or _around(recording, at, AUDIT_CONTEXT_MS if stretch else None)
    listed = set(recording.speakers.all())
    before, after = neighbours(recording)
    in_view = lanes(recording, within=view, blind=stretch.tier if stretch else None)
    return {
        "page": "recordings",
        "section": "progress" if stretch else "recordings",
        "stretch": stretch,
        "audited": stretch and stretch.tier.stretch_set.filter(state=Stretch.State.DONE).count(),
        "background": stretch and stretch.tier.labels.filter(role=Label.Role.BACKGROUND).first(),
        "project_id": f".{project.pk}",
        "recording": recording,
        "before": before,
        "after": after,
        "speeds": ["0.25", "0.5", "0.75", "1", "1.25", "1.5", "2", "3"],
        "longest_note": LONGEST_NOTE,
        "gains": range(0, 37, 6),
        "channels": range(1, recording.channels + 1) if recording.channels > 1 else None,
        "is_clip": recording.segmentation == CLIP,
        "scale_khz": [highest_hz(recording.rate) * quarter / 4000 for quarter in (4, 3, 2, 1, 0)],
        "speakers": [
            (label, label in listed)
            for label in Label.objects.filter(tier__project=project, tier__role=Tier.Role.SPEAKER)
        ],
        "setup": {
            "recording": _described(recording),
            "user": request.user.get_username(),
            "lanes": LaneSerializer(veil_of(request, project).over_lanes(recording, in_view), many=True).data,
            "stretch": stretch and AuditStretchSerializer(stretch).data,
            "view": view,
            "at": at or (view.start, view.start),
        },
    }


def _audited(request: HttpRequest, recording: Recording) -> Stretch | None:
    pk = id_in(request, "audit")
    return None if pk is None else get_object_or_404(recording.stretch_set, pk=pk)


def _around(recording: Recording, at: Span | None, context_ms: int | None) -> Span:
    length = at.length + 2 * (context_ms or max(CONTEXT_MS, at.length // 4)) if at else FIRST_VIEW_MS
    length = min(recording.duration_ms, length)
    start = min(max(0, (at.start + at.end - length) // 2), recording.duration_ms - length) if at else 0
    return Span(start, start + length)


def _described(recording: Recording) -> Context:
    facts = {
        "id": recording.pk,
        "name": recording.name,
        "duration_ms": recording.duration_ms,
        "channels": recording.channels,
        "apart": recording.channels if recording.channels_are == Recording.Channels.SEPARATE else 0,
        "highest_hz": highest_hz(recording.rate),
    }
    try:
        return facts | {"loud": audio.loud_peak(recording), "outline": audio.outline(recording, OUTLINE_POINTS)}
    except EarmarkError:  # the audio is gone, as its tiles will say, but the annotations are not
        return facts | {"loud": 1, "outline": []}
