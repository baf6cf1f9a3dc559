"""A project's tiers and their labels. A change is in the history if it says `by` whom."""

from collections.abc import Collection
from contextlib import AbstractContextManager
from typing import Any

from django.contrib.auth.models import User
from django.db import transaction

from annotation.limits import MOST_LABELS, MOST_TIERS
from annotation.models import (
    Annotation,
    Change,
    Example,
    ImportedSuggestion,
    Label,
    PracticeAnswer,
    Project,
    Recording,
    Tier,
)
from annotation.selectors.projects import learnt_tiers
from annotation.selectors.voices import speaker_named
from annotation.services import hunts
from annotation.services.jobs import request_round
from annotation.services.ledger import Entry, noting
from annotation.services.names import clean_name
from annotation.services.summaries import quoted
from annotation.units import units_named
from ml.affect import methods
from ml.errors import EarmarkError

#: Tiers of these names are ratings, and appear when first used, with these anchors.
RATING_TIERS = {
    "valence": ("negative", "neutral", "positive"),
    "activation": ("calm", "", "excited"),
    "power": ("submissive", "", "dominant"),
    "novelty": ("expected", "", "surprised"),
}
# Mid tones, which show on both the light and the dark theme.
COLOURS = (
    "#3b82f6", "#f59e0b", "#10b981", "#ef4444", "#a855f7", "#06b6d4",
    "#ec4899", "#84cc16", "#a16207", "#6366f1", "#f97316", "#64748b",
)  # fmt: skip
Listed = Recording.speakers.through


@transaction.atomic
def add_tier(project: Project, *, name: str, kind: str = "", by: User | None = None, **settings: Any) -> Tier:
    if project.round_id:
        request_round(project)  # to give it a queue
    tier = Tier(project=project, name=name, kind=kind or usual_kind(name), **settings)
    if tier.kind == Tier.Kind.RATING and "anchors" not in settings:
        tier.anchors = list(RATING_TIERS.get(name.strip().casefold(), ()))
    check_tier(tier, settings, is_new=True)
    tier.save()
    with _noting(tier, by, f"Added the {tier.kind} tier {quoted(tier)}") as entry:
        entry.created(tier)
    return tier


def unused_rating_tiers(project: Project) -> dict[str, tuple[str, str, str]]:
    taken = {tier.name.casefold() for tier in project.tiers.all()}
    return {name: anchors for name, anchors in RATING_TIERS.items() if name not in taken}


def tier_to_label(project: Project, name: str) -> Tier:
    """The category or rating tier of that name. One of `RATING_TIERS` is made if this is its first use."""
    if name.casefold() in unused_rating_tiers(project):
        return add_tier(project, name=name.casefold())
    tiers = learnt_tiers(project)
    for tier in tiers:
        if tier.name.casefold() == name.casefold():
            return tier
    raise EarmarkError(f'"{project}" has no category or rating tier "{name}". It has: {", ".join(map(str, tiers))}.')


def usual_kind(name: str) -> str:
    return Tier.Kind.RATING if name.strip().casefold() in RATING_TIERS else Tier.Kind.CATEGORY


@transaction.atomic
def change_tier(tier: Tier, *, by: User | None = None, **changes: Any) -> Tier:
    with _noting(tier, by) as entry:
        set_tier(entry, tier, changes)
    return tier


def set_tier(entry: Entry, tier: Tier, changes: dict[str, Any]) -> None:
    what = f"the tier {quoted(tier)}"
    for field, value in changes.items():
        setattr(tier, field, value)
    check_tier(tier, changes)
    if tier.project.round_id and changes.keys() & {"low", "high", "steps", "regressor"}:
        request_round(tier.project)
    entry.set(tier, what, **{field: getattr(tier, field) for field in changes})


def check_tier(tier: Tier, changed: Collection[str] = (), *, is_new: bool = False) -> None:
    """And tidy its words."""
    if is_new and tier.project.tiers.count() >= MOST_TIERS:
        raise EarmarkError(f"A project can have {MOST_TIERS} tiers at most.")
    tier.name = clean_name(tier.name, "tier")
    # Label files name tiers in any case, so two must differ by more than that.
    if any(other.name.casefold() == tier.name.casefold() for other in tier.project.tiers.exclude(pk=tier.pk)):
        raise EarmarkError(f'There is already a tier called "{tier.name}".')
    if tier.unit:
        units_named(tier.unit)
    if {"low", "high", "steps"} & set(changed):
        _check_scale(tier)
    if "anchors" in changed:
        tier.anchors = [word.strip() and clean_name(word, "anchor") for word in tier.anchors]
        tier.scale.check_anchors()
    if "regressor" in changed and tier.regressor:
        methods.usable(tier.regressor)


def _check_scale(tier: Tier) -> None:
    scale = tier.scale
    scale.check()
    given = tier.annotation_set.values_list("rating", flat=True).distinct() if tier.pk else ()
    if strays := [rating for rating in given if rating is not None and not scale.holds(rating)]:
        raise EarmarkError(
            f'Some ratings on "{tier}", such as {strays[0]:g}, lie outside the scale {scale}. Choose one to fit them.'
        )


@transaction.atomic
def delete_tier(tier: Tier, *, by: User | None = None) -> None:
    with _noting(tier, by, f"Deleted the tier {quoted(tier)}") as entry:
        drop_tier(entry, tier)


def drop_tier(entry: Entry, tier: Tier) -> None:
    if tier.role:
        raise EarmarkError(f'Earmark needs the tier "{tier}". It can be renamed, but not deleted.')
    request_round(tier.project)
    if count := tier.annotation_set.count():
        raise EarmarkError(f'"{tier}" cannot be deleted while it holds annotations ({count}).')
    entry.delete(Annotation.with_retracted.filter(tier=tier))
    for rows in (tier.completion_set, tier.importedsuggestion_set, tier.example_set, tier.labels):
        entry.delete(rows.all())
    entry.delete(Tier.objects.filter(pk=tier.pk))


@transaction.atomic
def add_label(tier: Tier, *, name: str, colour: str = "", role: str = "", by: User | None = None) -> Label:
    """Or the label that already has this name, so that two people who add it at once share it."""
    name = clean_name(name, "label")
    if tier.kind != Tier.Kind.CATEGORY:
        raise EarmarkError(f'"{tier}" is a {tier.kind} tier, which has no labels.')
    count = tier.labels.count()
    label, created = tier.labels.get_or_create(
        name=name, defaults={"colour": colour or COLOURS[count % len(COLOURS)], "role": role}
    )
    if created and count >= MOST_LABELS:
        raise EarmarkError(f'"{tier}" would have more than {MOST_LABELS} labels. For free text, make a text tier.')
    if created and by:
        with _noting(tier, by, f"Added the label {quoted(label)}") as entry:
            entry.created(label)
    return label


def add_speaker(tier: Tier, name: str) -> Label:
    """Or the one who has this name already, in any letter case."""
    return speaker_named(tier, clean_name(name, "label")) or add_label(tier, name=name)


@transaction.atomic
def change_label(
    label: Label, *, name: str = "", colour: str = "", is_background: bool | None = None, by: User | None = None
) -> Label:
    changes = {"name": clean_name(name or label.name, "label"), "colour": colour or label.colour}
    others = label.tier.labels.exclude(pk=label.pk)
    if others.filter(name=changes["name"]).exists():
        raise EarmarkError(f'"{label.tier}" already has the label "{changes["name"]}". To join the two, merge them.')
    with _noting(label.tier, by) as entry:
        if is_background is not None:
            if label.tier.role == Tier.Role.VOICE:
                raise EarmarkError(f'The background of "{label.tier}" cannot be changed.')
            request_round(label.tier.project)
            if is_background:
                entry.update(others, role="")
            changes["role"] = Label.Role.BACKGROUND.value if is_background else ""
        entry.set(label, f"the label {quoted(label)}", **changes)
    return label


@transaction.atomic
def merge_labels(label: Label, *, into: Label, by: User | None = None) -> None:
    """Move everything that has `label` to `into`, and delete it."""
    if into == label or into.tier_id != label.tier_id:
        raise EarmarkError("A label can be merged only into another label of the same tier.")
    _check_not_needed(label)
    request_round(label.tier.project)
    with _noting(label.tier, by, f"Merged the label {quoted(label)} into {quoted(into)}") as entry:
        entry.update(Annotation.with_retracted.filter(label=label), label_id=into.pk)
        for rows in (label.importedsuggestion_set, label.sighting_set, label.examples):
            entry.update(rows.all(), label_id=into.pk)
        for field in ("label_id", "settled_label_id"):
            entry.update(PracticeAnswer.objects.filter(**{field: label.pk}), **{field: into.pk})
        for voices in (label.microphones, label.enrolments):
            entry.update(voices.all(), speaker_id=into.pk)
        entry.delete(Listed.objects.filter(label=label, recording__speakers=into))
        entry.update(Listed.objects.filter(label=label), label_id=into.pk)
        hunts.merge_label(label, into)
        entry.delete(Label.objects.filter(pk=label.pk))
        guideline = "\n\n".join(dict.fromkeys(filter(None, [into.guideline, label.guideline])))
        entry.update(Label.objects.filter(pk=into.pk), role=into.role or label.role, guideline=guideline)


@transaction.atomic
def delete_label(label: Label, *, by: User | None = None) -> None:
    with _noting(label.tier, by, f"Deleted the label {quoted(label)}") as entry:
        drop_label(entry, label)


def drop_label(entry: Entry, label: Label) -> None:
    _check_not_needed(label)
    request_round(label.tier.project)
    if microphone := label.microphones.first():
        raise EarmarkError(f'"{label}" is the speaker on {microphone}. Rename it, or merge it into another label.')
    if count := label.annotation_set.count():
        raise EarmarkError(
            f'"{label}" cannot be deleted while annotations use it ({count}). Merge it into another label.'
        )
    if label.enrolments.exists():
        raise EarmarkError(f'"{label}" is enrolled. Remove their samples on the Speakers page first.')
    for rows in (Annotation.with_retracted, ImportedSuggestion.objects, Example.objects, Listed.objects):
        entry.delete(rows.filter(label=label))
    entry.delete(Label.objects.filter(pk=label.pk))


def _noting(tier: Tier, by: User | None, summary: str = "") -> AbstractContextManager[Entry]:
    return noting(tier.project, by, Change.Kind.SCHEME, summary, tier=tier.pk)


def _check_not_needed(label: Label) -> None:
    if label.role and label.tier.role == Tier.Role.VOICE:
        raise EarmarkError(f'Earmark needs the label "{label}". It can be renamed, but not removed.')
