"""Conditions on a query of intervals: whether something has been said where each one lies."""

from typing import Any

from django.contrib.auth.models import User
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.db.models.functions import Coalesce

from annotation.models import Annotation, Completion, Exclusion, Label, Skip, Tier
from annotation.selectors.exclusions import counted
from annotation.selectors.marks import voiceless

#: Two marks of one sound start no further apart than this. The limit spares a search of the whole recording.
FURTHEST_START_MS = 10_000


def overlapping(intervals: QuerySet[Any]) -> Exists:
    return Exists(meeting(intervals))


def meeting(intervals: QuerySet[Any]) -> QuerySet[Any]:
    there = Q(recording=OuterRef("recording"), start_ms__lt=OuterRef("end_ms"), end_ms__gt=OuterRef("start_ms"))
    on_its_channel = Q(channel=None) | Q(channel=Coalesce(OuterRef("channel"), F("channel")))
    return intervals.filter(there, on_its_channel, start_ms__lt=F("end_ms"))


def near(intervals: QuerySet[Any]) -> QuerySet[Any]:
    """Those that can be marks of the same sound, to pass to `overlapping`."""
    return intervals.filter(start_ms__gt=OuterRef("start_ms") - FURTHEST_START_MS)


def repeated(tier: Tier) -> Exists:
    """For annotations: whether someone else had marked the same sound with the same label before."""
    earlier = Q(created__lt=OuterRef("created")) | Q(created=OuterRef("created"), author__lt=OuterRef("author"))
    same = Annotation.objects.filter(earlier, counted(tier.project_id), tier=OuterRef("tier"), label=OuterRef("label"))
    return overlapping(near(same).exclude(author=OuterRef("author")))


def labelled(tier: Tier) -> Any:
    """Whether nobody need be asked on `tier`. If that holds for only a part, the next round offers the rest."""
    return (
        overlapping(Annotation.objects.filter(counted(tier.project_id), tier=tier))
        | overlapping(voiceless(tier))
        | overlapping(Completion.objects.filter(counted(tier.project_id), tier=tier))
    )


def settled(tier: Tier, user: User) -> Any:
    """The same, for one person. Their own word counts for them even if they are left out."""
    said = Q(tier=tier) | Q(label__role=Label.Role.NOT_VOICE) if tier.heeds_voice else Q(tier=tier)
    is_left_out = Exists(Exclusion.objects.filter(project=tier.project_id, user=user))
    own = is_left_out & overlapping(Annotation.objects.filter(said, author=user))
    return labelled(tier) | overlapping(Skip.objects.filter(tier=tier, user=user)) | own
