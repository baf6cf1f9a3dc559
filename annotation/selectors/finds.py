"""The events in an audit's finished stretches, and what the project had of each before its stretch was drawn."""

from bisect import bisect
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from enum import StrEnum
from itertools import accumulate

from django.db.models import Exists, OuterRef, Q, QuerySet

from annotation.models import Annotation, Label, Sighting, Stretch, Tier
from annotation.selectors.exclusions import counted
from annotation.selectors.marks import CHANNEL, TierMarks, as_marks
from annotation.selectors.settled import repeated
from ml.learning.coverage import pairs, touched
from ml.time import Span


class Before(StrEnum):
    #: A person had given it this label.
    MARKED = "marked"
    SUGGESTED = "suggested"
    #: It lay in a segment, with no label or suggestion or with a wrong one.
    OVERLOOKED = "overlooked"
    #: The voice detector had no segment there.
    UNDETECTED = "undetected"


@dataclass(frozen=True)
class Find:
    annotation: Annotation
    stretch: Stretch
    before: Before


def finds(tier: Tier, done: Sequence[Stretch]) -> list[Find]:
    """The events are those that stand now, so a later correction counts."""
    stretches, said, seen = defaultdict(list), defaultdict(list), defaultdict(list)
    for stretch in done:
        stretches[stretch.recording_id].append(stretch)
    for annotation in _events(tier).filter(Exists(_touched(tier))).prefetch_related("label").order_by("created", "pk"):
        for stretch in stretches[annotation.recording_id]:
            if annotation.start_ms <= stretch.end_ms and annotation.end_ms >= stretch.start_ms:
                said[stretch.pk].append(annotation)
    sightings = Sighting.objects.filter(stretch__tier=tier).values_list("stretch", "start_ms", "end_ms", "label")
    for pk, start, end, label in sightings:
        seen[pk].append((Span(start, end), label))
    marks = TierMarks(tier, {stretch.recording_id for stretch in done})
    return [
        Find(event, stretch, _before(event, stretch, said[stretch.pk], seen[stretch.pk]))
        for stretch in done
        for event in _distinct([each for each in said[stretch.pk] if marks.keeps(each)])
        if _belongs(event.span, stretch)
    ]


def marked_since(tier: Tier, done: Sequence[Stretch], shares: Sequence[float]) -> dict[int, float]:
    """By label, how many more events people have marked outside the finished stretches since the draws.

    A change counts by the `shares` of the stretches that were drawn before it, since the others saw it.
    """
    if not done:
        return {}
    stretches, change = defaultdict(list), defaultdict[int, float](float)
    for stretch in done:
        stretches[stretch.recording_id].append(stretch)
    times, earlier = zip(*sorted(zip((stretch.drawn for stretch in done), shares, strict=True)), strict=True)
    drawn_by = [0, *accumulate(earlier)]
    changed = _events(tier).filter(Q(created__gt=times[0]) | Q(retracted__gt=times[0])).exclude(repeated(tier))
    for recording, start, end, label, made, retracted in changed.values_list(
        "recording", "start_ms", "end_ms", "label", "created", "retracted"
    ):
        if not any(_belongs(Span(start, end), stretch) for stretch in stretches[recording]):
            change[label] += drawn_by[bisect(times, made)] - (drawn_by[bisect(times, retracted)] if retracted else 0)
    return change


def marked(tier: Tier, by: datetime) -> Counter[int]:
    """By label, the events that people had marked by then and still have, anywhere in the project."""
    standing = _events(tier).filter(retracted=None, created__lt=by).exclude(repeated(tier))
    events, marks = as_marks(standing, "label", CHANNEL), TierMarks(tier)
    # One that is withheld still happened if another with its label stands for it.
    rows, which = pairs(events, marks.annotations)
    is_lost = touched(events, marks.withheld)
    is_lost[rows[events["label"][rows] == marks.annotations["label"][which]]] = False
    return Counter(events["label"][~is_lost].tolist())


def _events(tier: Tier) -> QuerySet[Annotation]:
    return Annotation.with_retracted.filter(counted(tier.project_id), tier=tier).exclude(
        label__role=Label.Role.BACKGROUND
    )


def _touched(tier: Tier) -> QuerySet[Stretch]:
    near = {"start_ms__lte": OuterRef("end_ms"), "end_ms__gte": OuterRef("start_ms")}
    return tier.stretch_set.filter(recording=OuterRef("recording"), **near)


def _belongs(event: Span, stretch: Stretch) -> bool:
    """Whether its middle lies there. One on a boundary goes to the earlier stretch, as the recording's end must."""
    return stretch.start_ms <= max(0, (event.start + event.end - 1) // 2) < stretch.end_ms


def _distinct(said: Sequence[Annotation]) -> list[Annotation]:
    """Those that stand, but only the latest of any that mark the same event. `said` is oldest first."""
    standing = [each for each in said if not each.retracted]
    return [
        each for at, each in enumerate(standing) if not any(_same_event(each, later) for later in standing[at + 1 :])
    ]


def _before(
    event: Annotation, stretch: Stretch, said: Sequence[Annotation], seen: Sequence[tuple[Span, int | None]]
) -> Before:
    stood = (
        each
        for each in said
        if each.created < stretch.drawn and not (each.retracted and each.retracted < stretch.drawn)
    )
    if any(_same_event(event, each) for each in stood):
        return Before.MARKED
    labels = {label for span, label in seen if _same_sound(event.span, span)}
    return Before.SUGGESTED if event.label_id in labels else Before.OVERLOOKED if labels else Before.UNDETECTED


def _same_event(one: Annotation, other: Annotation) -> bool:
    is_apart = one.channel and other.channel and one.channel != other.channel
    return one.label_id == other.label_id and not is_apart and _same_sound(one.span, other.span)


def _same_sound(one: Span, other: Span) -> bool:
    """Whether they share at least half of the shorter. A point must lie in the other."""
    return 2 * (min(one.end, other.end) - max(one.start, other.start)) >= min(one.length, other.length)
