"""A project's tiers and their labels."""

from typing import Any

from django.db import transaction

from annotation.limits import MOST_LABELS, MOST_TIERS
from annotation.models import Annotation, Label, Project, Tier
from annotation.selectors.projects import learnt_tiers
from annotation.selectors.voices import speaker_named
from annotation.services import hunts
from annotation.services.jobs import request_round
from annotation.services.names import clean_name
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


@transaction.atomic
def add_tier(project: Project, *, name: str, kind: str = "", **settings: Any) -> Tier:
    if project.tiers.count() >= MOST_TIERS:
        raise EarmarkError(f"A project can have {MOST_TIERS} tiers at most.")
    if project.round_id:
        request_round(project)  # to give it a queue
    tier = Tier(project=project, kind=kind or usual_kind(name))
    if tier.kind == Tier.Kind.RATING:
        tier.anchors = list(RATING_TIERS.get(name.strip().casefold(), ()))
    return change_tier(tier, name=name, **settings)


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
def change_tier(tier: Tier, **changes: Any) -> Tier:
    for field, value in changes.items():
        setattr(tier, field, value)
    tier.name = clean_name(tier.name, "tier")
    # Label files name tiers in any case, so two must differ by more than that.
    if any(other.name.casefold() == tier.name.casefold() for other in tier.project.tiers.exclude(pk=tier.pk)):
        raise EarmarkError(f'There is already a tier called "{tier.name}".')
    if changes.keys() & {"low", "high", "steps"}:
        _check_scale(tier)
    if "anchors" in changes:
        tier.anchors = [word.strip() and clean_name(word, "anchor") for word in tier.anchors]
        tier.scale.check_anchors()
    if changes.get("regressor"):
        methods.usable(tier.regressor)
    if tier.pk and tier.project.round_id and changes.keys() & {"low", "high", "steps", "regressor"}:
        request_round(tier.project)
    tier.save()
    return tier


def _check_scale(tier: Tier) -> None:
    scale = tier.scale
    scale.check()
    given = tier.annotation_set.values_list("rating", flat=True).distinct() if tier.pk else ()
    if strays := [rating for rating in given if rating is not None and not scale.holds(rating)]:
        raise EarmarkError(
            f'Some ratings on "{tier}", such as {strays[0]:g}, lie outside the scale {scale}. Choose one to fit them.'
        )


@transaction.atomic
def delete_tier(tier: Tier) -> None:
    if tier.role:
        raise EarmarkError(f'Earmark needs the tier "{tier}". It can be renamed, but not deleted.')
    request_round(tier.project)
    if count := tier.annotation_set.count():
        raise EarmarkError(f'"{tier}" cannot be deleted while it holds annotations ({count}).')
    tier.delete()


@transaction.atomic
def add_label(tier: Tier, *, name: str, colour: str = "", role: str = "") -> Label:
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
    return label


def add_speaker(tier: Tier, name: str) -> Label:
    """Or the one who has this name already, in any letter case."""
    return speaker_named(tier, clean_name(name, "label")) or add_label(tier, name=name)


@transaction.atomic
def change_label(label: Label, *, name: str = "", colour: str = "", is_background: bool | None = None) -> Label:
    label.name, label.colour = clean_name(name or label.name, "label"), colour or label.colour
    others = label.tier.labels.exclude(pk=label.pk)
    if others.filter(name=label.name).exists():
        raise EarmarkError(f'"{label.tier}" already has the label "{label.name}". To join the two, merge them.')
    if is_background is not None:
        if label.tier.role == Tier.Role.VOICE:
            raise EarmarkError(f'The background of "{label.tier}" cannot be changed.')
        if is_background:
            others.update(role="")
        label.role = Label.Role.BACKGROUND if is_background else ""
        request_round(label.tier.project)
    label.save()
    return label


@transaction.atomic
def merge_labels(label: Label, *, into: Label) -> None:
    """Move everything that has `label` to `into`, and delete it."""
    if into == label or into.tier_id != label.tier_id:
        raise EarmarkError("A label can be merged only into another label of the same tier.")
    _check_not_needed(label)
    request_round(label.tier.project)
    Annotation.with_retracted.filter(label=label).update(label=into)
    label.importedsuggestion_set.update(label=into)
    label.sighting_set.update(label=into)
    label.microphones.update(speaker=into)
    label.enrolments.update(speaker=into)
    into.recordings.add(*label.recordings.all())
    hunts.merge_label(label, into)
    label.delete()
    if label.role and not into.role:
        Label.objects.filter(pk=into.pk).update(role=label.role)


@transaction.atomic
def delete_label(label: Label) -> None:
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
    label.delete()


def _check_not_needed(label: Label) -> None:
    if label.role and label.tier.role == Tier.Role.VOICE:
        raise EarmarkError(f'Earmark needs the label "{label}". It can be renamed, but not removed.')
