"""The first few intervals of some kind that a person can still be asked about."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from django.contrib.auth.models import User
from django.core.exceptions import EmptyResultSet
from django.db.models import QuerySet

from annotation.models import Assignment, BlindItem, Hunt, Lease, Tier
from annotation.selectors.assignments import kept_from
from annotation.selectors.blind import waiting_for
from annotation.selectors.settled import overlapping, settled


@dataclass(frozen=True)
class Asking:
    tiers: tuple[Tier, ...]
    user: User
    hunt: Hunt | None
    assignment: Assignment | None
    #: Whether to keep back what is assigned to other people.
    heeds_assignments: bool
    #: How many are to answer a blind item. 0 if there are none to be asked.
    blind_people: int

    def is_settled(self, tier: Tier) -> Any:
        """A condition on intervals: whether the person is not to be asked there."""
        found = settled(tier, self.user)
        if self.heeds_assignments:
            found |= kept_from(self.user, tier)
        if self.blind_people:
            found &= ~overlapping(tier.blinditem_set.filter(waiting_for(self.user, tier, self.blind_people)))
        return found


#: Gives a tier's candidates, in order. Its SQL is kept, so it may depend on nothing but the ids of its arguments.
type Source = Callable[[Asking, Tier], QuerySet[Any]]


def unasked(source: Source, asking: Asking, most: int) -> list[Any]:
    """Up to `most` for each tier, that are neither settled on it nor leased. Each has a `settled_ID` for every tier."""
    found = []
    for tier in asking.tiers:
        try:
            rows, sql, params = _statement(source, asking, tier)
        except EmptyResultSet:
            continue
        for item in rows.raw(f"{sql} LIMIT %s", [*params, most]):
            item.tier, item.hunt = tier, asking.hunt
            found.append(item)
    return found


@lru_cache(maxsize=4096)
def _statement(source: Source, asking: Asking, tier: Tier) -> tuple[Any, str, tuple[Any, ...]]:
    """Django takes twenty times as long to write these subqueries as the database does to run them."""
    items = (
        source(asking, tier)
        .exclude(overlapping(Lease.objects.filter(tier__in=asking.tiers)))
        .annotate(**{f"settled_{each.pk}": asking.is_settled(each) for each in asking.tiers})
        .filter(**{f"settled_{tier.pk}": False})
    )
    if asking.blind_people:
        items = items.annotate(was_chosen=overlapping(BlindItem.objects.filter(tier__in=asking.tiers)))
    return items.model._default_manager, *items.query.sql_with_params()
