"""Trying a settled item, and being told the answer."""

from dataclasses import dataclass

import numpy as np
from django.contrib.auth.models import User

from annotation.models import Annotation, Label, PracticeAnswer, Recording, Role, Tier
from annotation.selectors.consensus import standing
from annotation.services.annotations import check
from annotation.services.veil import Veil
from ml.errors import EarmarkError
from ml.time import Span

#: On a continuous scale, a rating is right within this share of it. On one with steps, within half a step.
NEAR = 1 / 8


@dataclass(frozen=True)
class Feedback:
    answer: PracticeAnswer
    #: How the item was settled, in words.
    basis: str


def practise(
    *,
    user: User,
    recording: Recording,
    span: Span,
    tier: Tier,
    channel: int | None = None,
    label: Label | None = None,
    rating: float | None = None,
) -> Feedback:
    """Only the first answer to an item counts, so a repeated request gives that one."""
    place = {"recording": recording, "tier": tier, "start_ms": span.start, "end_ms": span.end, "channel": channel}
    check(Annotation(**place, label=label, rating=rating))
    near = standing(tier, [recording.pk], span)
    here = near[(near["start"] == span.start) & (near["end"] == span.end) & (near["channel"] == (channel or 0))]
    if not len(here) or Veil(recording.project, user, Role.ANNOTATOR).hides(tier, here).any():
        raise EarmarkError("That item is not settled, or not any more. Practise on another.")
    settled = here[0]
    told: dict[str, float]
    if rating is None:
        told = {"settled_label_id": int(settled["label"]), "is_right": bool(label and label.pk == settled["label"])}
    else:
        slack = (tier.high - tier.low) * (0.5 / (tier.steps - 1) if tier.steps else NEAR)
        mean = float(settled["rating"])
        told = {"settled_rating": mean, "is_right": round(abs(rating - mean) / slack, 6) <= 1}
    answer, _ = PracticeAnswer.objects.get_or_create(
        user=user, **place, defaults={"label": label, "rating": rating, **told}
    )
    return Feedback(answer, _basis(settled, tier))


def _basis(settled: np.void, tier: Tier) -> str:
    if settled["decided"]:
        return "A reviewer decided it."
    if settled["count"] < 2:
        return "One person has labelled it."
    if tier.kind == Tier.Kind.RATING:
        return f"That is the mean of {settled['count']} people’s ratings."
    return f"{settled['count']} of {settled['voters']} people chose it."
