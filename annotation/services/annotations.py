"""What people say about recordings."""

import re
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from annotation.limits import LONGEST_TEXT
from annotation.models import Annotation, Completion, Label, Recording, Tier
from annotation.services.jobs import note_change, request_round
from ml.errors import EarmarkError
from ml.time import Span

NOT_TEXT = re.compile("[\0\ud800-\udfff]")


@transaction.atomic
def annotate(
    *,
    id: UUID,
    recording: Recording,
    span: Span,
    tier: Tier,
    author: User,
    how: str,
    channel: int | None = None,
    label: Label | None = None,
    rating: float | None = None,
    text: str = "",
    is_piece: bool = False,
) -> tuple[Annotation, bool]:
    """Returns the annotation and whether it is new. The browser chose the id, so a retry finds the first attempt."""
    said = {"recording": recording, "start_ms": span.start, "end_ms": span.end, "channel": channel, "tier": tier}
    value = {"label": label, "rating": rating, "text": text}
    check(Annotation(**said, **value))
    annotation, created = Annotation.with_retracted.get_or_create(
        id=id, defaults=said | value | {"author": author, "how": how, "is_piece": is_piece}
    )
    if created:
        note_change(recording.project)
    elif (annotation.author, annotation.recording, annotation.span, annotation.tier) != (author, recording, span, tier):
        raise EarmarkError("That id belongs to another annotation. Make a new one for each.")
    return annotation, created


@transaction.atomic
def retract(annotation: Annotation) -> None:
    if Annotation.objects.filter(pk=annotation.pk).update(retracted=timezone.now()):
        note_change(annotation.tier.project)


@transaction.atomic
def mark_complete(*, recording: Recording, span: Span, tier: Tier, author: User) -> Completion:
    recording.check_span(span)
    request_round(recording.project)
    return Completion.objects.create(
        recording=recording, tier=tier, start_ms=span.start, end_ms=span.end, author=author
    )


@transaction.atomic
def unmark_complete(completion: Completion) -> None:
    request_round(completion.tier.project)
    completion.delete()


@transaction.atomic
def clear_complete(*, recording: Recording, span: Span, tier: Tier) -> None:
    """Take `span` out of every complete stretch. What is left of each stays its author's."""
    recording.check_span(span)
    request_round(recording.project)
    for old in Completion.objects.filter(recording=recording, tier=tier, start_ms__lt=span.end, end_ms__gt=span.start):
        old.delete()
        for rest in old.span.without([span]):
            mark_complete(recording=recording, span=rest, tier=tier, author=old.author)


def check(annotation: Annotation) -> None:
    """Refuse an annotation that does not fit its recording or its tier."""
    tier, recording = annotation.tier, annotation.recording
    recording.check_span(annotation.span)
    recording.check_channel(annotation.channel)
    given = {
        Tier.Kind.CATEGORY: annotation.label,
        Tier.Kind.RATING: annotation.rating,
        Tier.Kind.TEXT: annotation.text or None,
    }
    if [kind for kind, value in given.items() if value is not None] != [tier.kind]:
        wanted = "label" if tier.kind == Tier.Kind.CATEGORY else tier.kind
        raise EarmarkError(f'An annotation on "{tier}" takes a {wanted}, and nothing else.')
    if annotation.label and annotation.label.tier_id != tier.pk:
        raise EarmarkError(f'"{annotation.label}" is not a label of "{tier}".')
    check_value(tier, annotation.rating, annotation.text)


def check_value(tier: Tier, rating: float | None, text: str) -> None:
    if rating is not None and not tier.scale.holds(rating):
        raise EarmarkError(
            f'{rating:g} is outside the scale of "{tier}", {tier.scale}. '
            "For another scale, set the tier up in the project's settings first."
        )
    check_text(text)


def check_text(text: str) -> None:
    if len(text) > LONGEST_TEXT:
        raise EarmarkError(f"The text is longer than {LONGEST_TEXT} characters.")
    if NOT_TEXT.search(text):
        raise EarmarkError("The text holds a zero byte or half a character, which cannot be stored.")
