"""Setting a project up for conversations."""

from typing import Any

from django.contrib.auth.models import User
from django.db import transaction

from annotation.models import Project, Tier
from annotation.services import tiers
from annotation.services.jobs import lock, request_round
from conversations.models import Study
from conversations.selectors.studies import aspect_tiers, study_of
from conversations.taxonomy import SPEECH_EVENTS, TYPES, UNIT, Aspect
from ml.errors import EarmarkError

SHORTEST_GAP_MS, LONGEST_GAP_MS = 1000, 24 * 3600 * 1000
LABELS = {Aspect.TYPE: TYPES, Aspect.SPEECH_EVENT: SPEECH_EVENTS}
SCALES: dict[Aspect, dict[str, Any]] = {
    Aspect.FORMALITY: {"anchors": ["informal", "", "formal"]},
    Aspect.DEPTH: {"anchors": ["superficial", "", "deep"]},
    Aspect.VALENCE: {"anchors": ["negative", "neutral", "positive"]},
    Aspect.INTERRUPTIBILITY: {"low": 1, "high": 5, "steps": 5, "anchors": ["do not disturb", "", "any time"]},
}


@transaction.atomic
def change(project: Project, *, gap_ms: int | None = None, with_suggestions: bool | None = None) -> Study:
    lock(project)
    study = study_of(project)
    if gap_ms is not None:
        study.gap_ms = checked_gap(gap_ms)
    if with_suggestions is not None:
        study.with_suggestions = with_suggestions
    study.save()
    if project.tiers.filter(unit=UNIT).exists():
        request_round(project)
    return study


def checked_gap(gap_ms: int) -> int:
    if not SHORTEST_GAP_MS <= gap_ms <= LONGEST_GAP_MS:
        raise EarmarkError("The gap that ends a conversation must be from 1 second to 24 hours.")
    return gap_ms


@transaction.atomic
def add_template(project: Project, *, by: User | None = None) -> list[Tier]:
    """Add those of the template's tiers that are missing, and return them. Tiers that are there stay as they are."""
    lock(project)
    study, there, added = study_of(project), aspect_tiers(project), []
    named = {tier.name.casefold(): tier for tier in project.tiers.all()}
    for aspect in (each for each in Aspect if each not in there):
        kind = Tier.Kind.CATEGORY if aspect in LABELS else Tier.Kind.RATING
        if not (tier := named.get(aspect)):
            tier = tiers.add_tier(project, name=aspect, kind=kind, unit=UNIT, by=by, **SCALES.get(aspect, {}))
            for name in LABELS.get(aspect, ()):
                tiers.add_label(tier, name=name)
            added.append(tier)
        elif (tier.kind, tier.unit) != (kind, UNIT):
            raise EarmarkError(
                f'The template needs the name "{aspect}" for a {kind} tier that is labelled per conversation. '
                f'Rename the tier "{tier}" first.'
            )
        study.tiers[aspect] = tier.pk
    study.save()
    return added
