"""Sending a share of the queue blind to several people, and keeping their answers blind."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np
from django.contrib.auth.models import User
from django.db.models import Q

from annotation.limits import MOST_NAMED_RECORDINGS
from annotation.models import Annotation, BlindItem, Interval, Project, Role, Tier
from annotation.selectors.blind import SEEN, is_chosen, seen_by, waiting, waiting_for
from annotation.selectors.marks import CHANNEL, PLACED, as_marks
from annotation.selectors.projects import learnt_tiers
from annotation.selectors.settled import overlapping
from annotation.services.offers import Item, asked_on
from annotation.services.rows import batches
from ml.arrays import Records
from ml.learning.coverage import marks, touched


def choose(project: Project, tiers: Sequence[Tier], items: Sequence[Item]) -> list[Item]:
    """The items that are blind: the project's share, and any that were chosen before. Each gets a row on its tiers."""
    chosen = [item for item in items if getattr(item, "was_chosen", False) or is_chosen(item, project.blind_share)]
    rows = (
        BlindItem(recording=item.recording, tier=tier, start_ms=item.start_ms, end_ms=item.end_ms, channel=item.channel)
        for item in chosen
        for tier in asked_on(item, tiers)
    )
    BlindItem.objects.bulk_create(rows, ignore_conflicts=True)
    return chosen


def tidy(project: Project) -> None:
    """Close the items that nobody need be asked again, and open those that have lost an answer or need more now."""
    for tier in learnt_tiers(project) if project.blind_share else ():
        wanted = waiting(tier, project.blind_people)
        is_open = wanted | overlapping(tier.lease_set.all())
        for is_closed, stale in ((True, Q(is_closed=False) & ~is_open), (False, Q(is_closed=True) & wanted)):
            for some in batches(list(tier.blinditem_set.filter(stale).values_list("pk", flat=True)), 900):
                BlindItem.objects.filter(stale, pk__in=some).update(is_closed=is_closed)


def veil(project: Project, tier: Tier, user: User, role: Role, *, among: Records | None = None) -> Records:
    """Where to hide other people's answers from someone who is about to be shown those of a tier, or some of them.

    An annotator is shown none that they may still be asked about. Whoever is shown one is noted, and so is never
    counted as blind there. Call it after reading the answers, so that none can arrive in between.
    """
    if not project.blind_share or (among is not None and not len(among)):
        return marks([])
    items = tier.blinditem_set.filter(~seen_by(user), overlapping(tier.annotation_set.exclude(author=user)))
    if among is not None and len(recordings := np.unique(among["recording"])) <= MOST_NAMED_RECORDINGS:
        items = items.filter(recording__in=recordings.tolist())
    hide = waiting_for(user, tier, project.blind_people) if role == Role.ANNOTATOR else Q(pk=None)
    # As marks, each has its id in the place of a label.
    hidden, seen = (as_marks(items.filter(which), "pk", CHANNEL) for which in (hide, ~hide))
    if among is not None:
        seen = seen[touched(seen, among)]
    SEEN.bulk_create((SEEN.model(blinditem_id=pk, user=user) for pk in seen["label"].tolist()), ignore_conflicts=True)
    return hidden


def discount(project: Project, author: User, annotations: Iterable[Annotation]) -> None:
    """Before they are saved: those given after seeing someone else's answer there are `shown`, and not `blind`."""
    by_tier = defaultdict(list)
    for each in annotations:
        if project.blind_share and each.how == Annotation.How.BLIND:
            by_tier[each.tier_id].append(each)
    for tier, given in by_tier.items():
        seen = BlindItem.objects.filter(tier=tier, recording__in={each.recording_id for each in given}, seen_by=author)
        for index in np.flatnonzero(touched(places_of(given), as_marks(seen, *PLACED))):
            given[index].how = Annotation.How.SHOWN


def places_of(intervals: Iterable[Interval]) -> Records:
    return marks((each.recording_id, *each.span, 0, each.channel or 0) for each in intervals)
