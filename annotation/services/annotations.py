"""What people say about recordings."""

import re
from collections.abc import Sequence
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone

from annotation.limits import LONGEST_TEXT
from annotation.models import Annotation, Change, Completion, Label, Recording, Tier
from annotation.services import rights, summaries
from annotation.services.jobs import lock, note_change, request_round
from annotation.services.ledger import Entry, noting
from annotation.services.veil import discount
from annotation.templatetags.figures import duration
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
    check(draft := Annotation(**said, **value, how=how))
    rights.require_sayable(author, recording.project, [how])
    discount(recording.project, author, [draft])
    annotation, created = Annotation.with_retracted.get_or_create(
        id=id, defaults=said | value | {"author": author, "how": draft.how, "is_piece": is_piece}
    )
    if created:
        with noting(recording.project, author, Change.Kind.LABELS) as entry:
            note(entry, author, added=[annotation])
        note_change(recording.project)
    elif (annotation.author, annotation.recording, annotation.span, annotation.tier) != (author, recording, span, tier):
        raise EarmarkError("That id belongs to another annotation. Make a new one for each.")
    return annotation, created


@transaction.atomic
def retract(annotation: Annotation, *, by: User | None = None) -> None:
    """By its author, unless someone else is named."""
    project, by = annotation.tier.project, by or annotation.author
    rights.require_changeable(by, project, [annotation])
    lock(project)
    if Annotation.objects.filter(pk=annotation.pk).update(retracted=timezone.now()):
        with noting(project, by, Change.Kind.LABELS) as entry:
            note(entry, by, retracted=[annotation])
        note_change(project)


def note(
    entry: Entry,
    by: User,
    added: Sequence[Annotation] = (),
    retracted: Sequence[Annotation] = (),
    is_back: bool = False,
) -> None:
    """Put annotations that have been saved or retracted into the history."""
    entry.added += added
    entry.retracted += retracted
    if any(each.how == Annotation.How.DECIDED for each in added):
        entry.change.kind = Change.Kind.DECISION
    if added or retracted:
        entry.say(summaries.of_annotations(added, retracted, by.pk, is_back))


def mark_complete(*, recording: Recording, span: Span, tier: Tier, author: User) -> Completion:
    stretch = Completion(recording=recording, tier=tier, start_ms=span.start, end_ms=span.end)
    with noting(recording.project, author, Change.Kind.LABELS) as entry:
        return add_complete(entry, stretch, author)


@transaction.atomic
def unmark_complete(completion: Completion, *, by: User) -> None:
    rights.require_own(by, project := completion.tier.project, [completion.author_id], "complete stretch")
    request_round(project)
    with noting(project, by, Change.Kind.LABELS, _of_stretch(completion, "no longer complete")) as entry:
        entry.places.append(completion)
        entry.delete(Completion.objects.filter(pk=completion.pk))


def add_complete(entry: Entry, stretch: Completion, author: User) -> Completion:
    stretch.recording.check_span(stretch.span)
    request_round(stretch.recording.project)
    stretch.author = author
    entry.say(_of_stretch(stretch, "complete"))
    entry.places.append(stretch)
    return entry.create(stretch)


def clear_complete(entry: Entry, stretch: Completion, by: User) -> None:
    """Take the stretch out of those that are complete. What is left of each stays its author's.

    An annotator takes it out of their own only, and is refused if they have none there.
    """
    stretch.recording.check_span(span := stretch.span)
    request_round(project := stretch.recording.project)
    here = {"recording": stretch.recording, "tier": stretch.tier}
    met = list(Completion.objects.filter(**here, start_ms__lt=span.end, end_ms__gt=span.start))
    if not rights.reviews(by, project):
        met = [each for each in met if each.author_id == by.pk] or met
        rights.require_own(by, project, (each.author_id for each in met), "complete stretch")
    entry.say(_of_stretch(stretch, "no longer complete"))
    entry.places.append(stretch)
    entry.delete(Completion.objects.filter(pk__in=[each.pk for each in met]))
    for old in met:
        for start, end in old.span.without([span]):
            entry.create(Completion(**here, start_ms=start, end_ms=end, author_id=old.author_id))


def _of_stretch(stretch: Completion, state: str) -> str:
    return f"Marked {duration(stretch.span.length)} as {state}"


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
