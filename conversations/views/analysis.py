"""The list of conversations, one of them in detail, and the plots of interruptibility."""

from django.core.paginator import Paginator
from django.http import HttpRequest
from django.shortcuts import get_object_or_404
from django.urls import reverse

from annotation.formats.text import time
from annotation.models import Project, Tier
from annotation.views.base import Context, project_page, veil_of
from conversations.ml.turns import Talk
from conversations.selectors.descriptions import Description, Reader
from conversations.selectors.interruptibility import Interruptibility
from conversations.selectors.studies import aspect_tiers, study_of
from conversations.selectors.surveys import by_name
from conversations.services.studies import checked_gap
from conversations.taxonomy import Aspect
from conversations.views import drawings
from ml.charts import cell
from ml.errors import EarmarkError

CONVERSATIONS_A_PAGE = 20
SPEAKERS_AT_A_GLANCE, SPEAKERS_IN_TOTALS, LONGEST_NAMED = 6, 200, 3
#: The edges of the histograms' bars, in seconds.
LENGTHS = (0.2, 0.5, 1, 2, 5, 10, 30)
OFFSETS = (-2, -0.5, -0.2, 0, 0.2, 0.5, 2)


@project_page
def conversations(request: HttpRequest, project: Project) -> Context:
    """`?gap=` in seconds and `?suggestions=true` or `false` stand in for the project's own, here and in the detail."""
    reader, context = _reading(request, project)
    search, survey = request.GET.get("search", ""), reader.survey
    rows = by_name(project, survey, search).tolist()
    listing = Paginator(rows, CONVERSATIONS_A_PAGE).get_page(request.GET.get("page"))
    export = {"format": "conversations", "gap": context["gap"], "source": "" if reader.suggestions else "person"}
    return context | {
        "search": search,
        "listing": listing,
        "rows": list(map(_at_a_glance, reader.described(survey, list(listing)))),
        "found": len(survey),
        "found_ms": int((survey.spans["end"] - survey.spans["start"]).sum()),
        "totals": _totals(reader),
        "export": reverse("export", args=[project.name], query=export),
        **_template(project),
    }


@project_page
def conversation(request: HttpRequest, project: Project, pk: int, ms: int) -> Context:
    """The conversation at a moment, or else the next or last, so that a link outlives a change of the gap."""
    recording = get_object_or_404(project.recordings, pk=pk)
    reader, context = _reading(request, project)
    survey = reader.survey_in(recording)
    starts, ends = (survey.spans[edge].tolist() for edge in ("start", "end"))
    at = next((at for at, end in enumerate(ends) if end > ms), len(ends) - 1)
    context |= {"page": "conversations", "recording": recording, **_template(project)}
    if not (found := reader.described(survey, [at] if ends else [])):
        return context
    [shown] = found
    return context | {
        "shown": shown,
        "number": at + 1,
        "in_recording": len(survey),
        "neighbours": {word: starts[n] for word, n in (("Earlier", at - 1), ("Later", at + 1)) if 0 <= n < len(starts)},
        "speakers": [(drawings.lane(label, shown.said, shown.span), part) for label, part in drawings.by_talk(shown)],
        "overlaps": drawings.blocks(shown.conversation.overlaps, shown.span),
        "affect": _affect(reader, shown),
        "spreads": _spreads(shown),
        "offsets": drawings.histogram([each.offset_ms for each in shown.conversation.transfers], OFFSETS),
    }


@project_page
def interruptibility(request: HttpRequest, project: Project) -> Context:
    suggestions = request.GET.get("suggestions") == "true"
    plots = Interruptibility(veil_of(request, project), suggestions=suggestions)
    scale = plots.by_type.scale
    return {
        "suggestions": suggestions,
        "plots": plots,
        "stops": [(stop, drawings.along(scale, stop.rating)) for stop in scale.worded_stops],
        "strips": drawings.strips(plots.by_type),
        "dots": drawings.scatter(plots.on_plane),
        "most_points": drawings.MOST_POINTS,
        "shades": range(drawings.SHADES),
        **_template(project),
    }


def _reading(request: HttpRequest, project: Project) -> tuple[Reader, Context]:
    study, problem = study_of(project), ""
    gap_ms, asked = study.gap_ms, request.GET.get("suggestions")
    try:
        gap_ms = checked_gap(time(given)) if (given := request.GET.get("gap", "").strip()) else gap_ms
    except EarmarkError as error:
        problem = f"{error} These are with the project’s own gap."
    reader = Reader(veil_of(request, project), gap_ms, asked == "true" if asked else study.with_suggestions)
    return reader, {
        "reader": reader,
        "gap": cell(gap_ms / 1000),
        "own_gap": cell(study.gap_ms / 1000),
        "problem": problem,
        "study": study,
        "is_the_projects": (gap_ms, reader.suggestions) == (study.gap_ms, study.with_suggestions),
    }


def _template(project: Project) -> Context:
    tiers = list(aspect_tiers(project).values())
    together = reverse("label", args=[project.name], query={"tier": [tier.name for tier in tiers]})
    return {"aspects": tiers, "lacks_aspects": len(tiers) < len(Aspect), "label_all": together}


def _at_a_glance(description: Description) -> Context:
    speakers = drawings.by_talk(description)
    return {
        "shown": description,
        "speakers": [(drawings.glance(description, label), part) for label, part in speakers[:SPEAKERS_AT_A_GLANCE]],
        "more": len(speakers[SPEAKERS_AT_A_GLANCE:]),
    }


def _totals(reader: Reader) -> Context | None:
    if (totals := reader.totals) is None:
        return None
    colours = dict(reader.speaker_tier.labels.values_list("name", "colour"))
    return {
        "rows": [(total, colours.get(total.speaker, "")) for total in totals[:SPEAKERS_IN_TOTALS]],
        "speakers": len(totals),
        "more": len(totals[SPEAKERS_IN_TOTALS:]),
    }


def _affect(reader: Reader, shown: Description) -> list[Context]:
    """For each tier that says anything here: its lanes, which share one row."""
    rows = []
    for value, (tier, said) in zip(shown.affect, reader.affect_in(shown).items(), strict=True):
        if tier.kind == Tier.Kind.RATING:
            lanes = [drawings.rating_lane(shown, tier, said)]
        else:
            lanes = [drawings.lane(label, said, shown.span) for label in tier.labels.all() if label.pk in said["label"]]
        rows.append({"value": value, "lanes": lanes})
    return rows


def _spreads(shown: Description) -> list[Context]:
    conversation = shown.conversation
    kinds = (
        ("Turns", shown.turns, conversation.turns),
        ("Pauses", shown.pauses, [Talk(span, "") for span in conversation.pauses]),
        ("Overlaps", shown.overlaps, [Talk(span, "") for span in conversation.overlaps]),
    )
    return [
        {
            "title": title,
            "lengths": lengths,
            "bars": drawings.histogram([each.span.length for each in every], LENGTHS),
            "longest": sorted(every, key=lambda each: -each.span.length)[:LONGEST_NAMED],
        }
        for title, lengths, every in kinds
    ]
