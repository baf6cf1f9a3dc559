"""Sending a share of the queue blind to several people. `veil.py` keeps their answers blind."""

from collections.abc import Sequence

from django.db.models import Q

from annotation.models import BlindItem, Project, Tier
from annotation.selectors.blind import is_chosen, waiting
from annotation.selectors.projects import learnt_tiers
from annotation.selectors.settled import overlapping
from annotation.services.offers import Item, asked_on
from annotation.services.rows import batches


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
