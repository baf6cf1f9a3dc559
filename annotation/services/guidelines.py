"""What tiers and labels mean: in words, and by example."""

from django.contrib.auth.models import User

from annotation.limits import LONGEST_EXAMPLE_MS, MOST_EXAMPLES
from annotation.models import Change, Example, Label, Recording, Tier
from annotation.services.annotations import check_text
from annotation.services.jobs import lock
from annotation.services.ledger import noting
from annotation.services.summaries import quoted
from ml.errors import EarmarkError
from ml.time import Span

KIND = Change.Kind.GUIDELINE


def write(subject: Tier | Label, text: str, *, by: User) -> None:
    check_text(text := "\n".join(text.strip().splitlines()))
    tier = subject if isinstance(subject, Tier) else subject.tier
    said = f"Wrote the guideline of {quoted(subject)}: {quoted(text)}"
    with noting(tier.project, by, KIND, said if text else f"Removed the guideline of {quoted(subject)}") as entry:
        entry.change.tier = tier.pk
        entry.set(subject, quoted(subject), guideline=text)


def add_example(
    *,
    recording: Recording,
    span: Span,
    tier: Tier,
    by: User,
    channel: int | None = None,
    label: Label | None = None,
    note: str = "",
) -> Example:
    """Or the one that is there already, so that it is safe to repeat."""
    recording.check_span(span)
    recording.check_channel(channel)
    if not 0 < span.length <= LONGEST_EXAMPLE_MS:
        raise EarmarkError(f"An example is a stretch of up to {LONGEST_EXAMPLE_MS // 1000} s. Select one like that.")
    if label and label.tier_id != tier.pk:
        raise EarmarkError(f'"{label}" is not a label of "{tier}".')
    place = {"recording": recording, "start_ms": span.start, "end_ms": span.end, "channel": channel}
    with noting(recording.project, by, KIND, f"Added an example of {quoted(label or tier)}") as entry:
        lock(recording.project)
        others = tier.example_set.filter(label=label)
        if same := others.filter(**place).first():
            return same
        if others.count() >= MOST_EXAMPLES:
            raise EarmarkError(
                f'"{label or tier}" has {MOST_EXAMPLES} examples, which is the most. Remove one on the Guidelines page.'
            )
        entry.places.append(example := entry.create(Example(tier=tier, label=label, note=note, **place)))
    return example


def remove_example(example: Example, *, by: User) -> None:
    with noting(
        example.tier.project, by, KIND, f"Removed an example of {quoted(example.label or example.tier)}"
    ) as entry:
        entry.places.append(example)
        entry.delete(Example.objects.filter(pk=example.pk))
