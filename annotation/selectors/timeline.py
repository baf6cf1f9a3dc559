"""One recording's lanes: what people and the machine have said on each tier."""

import hashlib
from collections.abc import Collection
from dataclasses import dataclass
from math import isnan
from typing import Any

from django.db.models import CharField, Count, Max, Sum
from django.db.models.functions import Cast

from annotation.models import Annotation, Completion, Fit, Recording, Tier
from annotation.selectors.ratings import model_traces
from annotation.selectors.rounds import current_fits, published_pool, suggestions_of
from annotation.selectors.suggestions import open_pieces
from annotation.selectors.voices import speaker_tier
from ml.arrays import Floats
from ml.time import Span

#: Rows are lists, which for thousands of annotations is several times quicker to write and to read than objects.
ANNOTATION_ROW = ("id", "start_ms", "end_ms", "value", "channel", "author", "how", "is_piece")
VALUES = {Tier.Kind.CATEGORY: "label", Tier.Kind.RATING: "rating", Tier.Kind.TEXT: "text"}


@dataclass(frozen=True)
class Lane:
    tier: Tier
    #: It changes whenever the lane may have. Empty if only part of the lane is here.
    version: str
    #: None if the caller has this version.
    contents: dict[str, list[Any]] | None


def lanes(
    recording: Recording, *, known: Collection[str] = (), within: Span | None = None, blind: Tier | None = None
) -> list[Lane]:
    """With `blind`, only that tier, and nothing that the machine has said."""
    project = recording.project
    tiers, fits = list(project.tiers.prefetch_related("labels")), current_fits(project)
    # Versions are read first, so that a change in between makes the caller ask again, not miss it.
    versions = {} if within else _versions(recording, tiers, fits)
    return [
        Lane(tier, version, None if version in known else _contents(recording, tier, fits, within, bool(blind)))
        for tier in tiers
        if blind in (None, tier)
        for version in [versions.get(tier.pk, "")]
    ]


def speakers_lane(recording: Recording, within: Span) -> Lane:
    tier = speaker_tier(recording.project)
    return Lane(tier, "", _contents(recording, tier, current_fits(recording.project), within, is_blind=False))


def _contents(
    recording: Recording, tier: Tier, fits: dict[int, Fit], within: Span | None, is_blind: bool
) -> dict[str, list[Any]]:
    start, end = within or (0, recording.duration_ms)
    here = {"recording": recording, "tier": tier, "start_ms__lte": end, "end_ms__gte": start}
    # As text, because making a UUID object of each id would take most of the time.
    fields = (Cast("id", CharField()), "start_ms", "end_ms", VALUES[Tier.Kind(tier.kind)], "channel")
    said = Annotation.objects.filter(**here).values_list(*fields, "author__username", "how", "is_piece")
    return {
        "annotations": [(pk.replace("-", ""), *rest) for pk, *rest in said],
        "complete": list(Completion.objects.filter(**here).values_list("start_ms", "end_ms")),
        "suggestions": [],
    } | ({} if is_blind else _by_the_machine(recording, tier, fits.get(tier.pk), Span(start, end)))


def _by_the_machine(recording: Recording, tier: Tier, fit: Fit | None, within: Span) -> dict[str, list[Any]]:
    if tier.kind == Tier.Kind.TEXT or (pool := published_pool(recording.project, tier.unit)) is None:
        return {}
    stored = None if tier.hide_suggestions else suggestions_of(tier.project, fit)
    pieces = open_pieces(tier, stored, pool, [recording.pk], within, imported=not tier.hide_suggestions)
    is_rating = tier.kind == Tier.Kind.RATING
    values = _or_none(pieces["rating"]) if is_rating else pieces["label"].tolist()
    confidences = _or_none(pieces["confidence"].astype(float).round(3))
    start, end, is_piece, channel = (pieces[name].tolist() for name in ("start", "end", "piece", "channel"))
    found: dict[str, list[Any]] = {
        "suggestions": list(zip(start, end, values, confidences, is_piece, channel, strict=True))
    }
    if is_rating and stored is not None and not tier.unit:
        found["trace"] = model_traces(tier, stored, pool, recording.pk, within)
    return found


def _or_none(values: Floats) -> list[float | None]:
    return [None if isnan(value) else value for value in values.tolist()]


def _versions(recording: Recording, tiers: list[Tier], fits: dict[int, Fit]) -> dict[int, str]:
    def by_tier(intervals: Any, *figures: Any) -> dict[int, list[Any]]:
        rows = intervals.filter(recording=recording).values_list("tier").annotate(*figures)
        return {tier: rest for tier, *rest in rows}

    # An undo leaves the counts as they were, but not the latest retraction. A merge of labels changes their sum.
    said = by_tier(Annotation.with_retracted, Count("start_ms"), Count("retracted"), Max("retracted"), Sum("label"))
    complete = by_tier(Completion.objects, Count("pk"), Max("pk"), Sum("pk"))
    imports = recording.project.imports.aggregate(Count("pk"), Count("undone"))
    voice = next(said.get(tier.pk) for tier in tiers if tier.role == Tier.Role.VOICE)

    def version(tier: Tier) -> str:
        state: list[Any] = [recording.pk, tier.pk, said.get(tier.pk), complete.get(tier.pk)]
        if tier.kind != Tier.Kind.TEXT:
            state += [
                voice,
                getattr(fits.get(tier.pk), "pk", None),
                tier.hide_suggestions,
                len(tier.labels.all()),
                imports,
                tier.scale,
            ]
        return hashlib.sha256(repr(state).encode()).hexdigest()[:12]

    return {tier.pk: version(tier) for tier in tiers}
