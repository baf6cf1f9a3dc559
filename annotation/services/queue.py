"""Handing out the queue, so that nobody is asked the same thing twice."""

from collections.abc import Iterable, Sequence
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import OuterRef, Q, QuerySet
from django.utils import timezone

from annotation.models import Annotation, Check, Hunt, Lease, Project, QueueItem, Recording, Skip, Tier
from annotation.selectors.hunts import unnamed
from annotation.selectors.settled import overlapping, settled
from annotation.services import hunts
from annotation.services.jobs import request_round
from annotation.services.offers import Item, Offer, offers
from ml.errors import EarmarkError
from ml.time import Span

#: The label page renews its leases well within this.
LEASE = timedelta(minutes=3)

Place = tuple[int, Span, int | None]  # a recording's id, an interval of it, and its channel


@transaction.atomic
def take(
    project: Project,
    tiers: Sequence[Tier],
    *,
    user: User,
    holder: UUID,
    count: int,
    in_hand: Sequence[Place] = (),
    hunt: Hunt | None = None,
    naming: bool = False,
    check: bool = False,
) -> list[Offer]:
    """Lease the next `count` segments to the browser tab `holder`. With several tiers, their queues take turns.

    `in_hand` is what the tab is showing or has yet to save. Its leases are renewed, and it is not offered again.
    With a `hunt` they come from its queue, or if `naming`, from its unnamed finds. `check` asks for a check as well.
    """
    if any(tier.kind == Tier.Kind.TEXT for tier in tiers):
        raise EarmarkError("Only category and rating tiers have a queue.")
    if (hunt and list(tiers) != [hunt.tier]) or (naming and not hunt):
        raise EarmarkError("Ask for a hunt's segments with the hunt and its own tier alone.")
    project = Project.objects.select_for_update(no_key=True).get(pk=project.pk)
    Lease.objects.filter(tier__in=tiers, expires__lt=timezone.now()).delete()

    def first(n: int, intervals: QuerySet[Any], *order: str) -> list[Item]:
        candidates = _open(intervals, tiers, user, holder).order_by(*order)
        return _apart(candidates[: (n + len(in_hand)) * len(tiers)], in_hand)[:n]

    checks: list[Item] = []
    if hunt and naming:
        items = first(count, unnamed(hunt), "created")
    else:
        undenied = ~overlapping(hunt.denials.all()) if hunt else Q()
        own = Q(undenied, tier__in=tiers, hunt=hunt)
        items = first(count + 1, QueueItem.objects.filter(own).select_related("hunt"), "position", "tier")
        if check and project.has_checks:
            checks = first(1, Check.objects.filter(own, is_closed=False), "-is_served", "pk")
        # The last segment is asked as itself, or it would wait for ever for four others to go before it.
        others = _apart(items, [_place(each) for each in checks])[:count]
        items, checks = (others, checks) if others else (items[:count], [])
        for each in checks:
            _serve(each, Check.objects.filter(own, is_served=False), user)
        if hunt:
            hunts.keep_open(hunt)
        # The batch is cut short if the queue runs out first.
        if len(items) + len(checks) < count and project.pending:
            request_round(project)

    _lease(project, tiers, [*in_hand, *map(_place, items + checks)], user, holder)
    return offers(project, tiers, items + checks)


@transaction.atomic
def release(project: Project, *, user: User, holder: UUID) -> None:
    """The tab is closing. Give back what it had, and train on the part of a batch that it did."""
    if project.pending:
        request_round(project)
    Lease.objects.filter(holder=holder, user=user, tier__project=project).delete()


@transaction.atomic
def skip(*, id: UUID, recording: Recording, span: Span, tier: Tier, user: User, channel: int | None = None) -> Skip:
    recording.check_span(span)
    recording.check_channel(channel)
    # Skips teach nothing, but they use up the queue, and only a round refills that.
    Project.objects.filter(pk=tier.project_id, pending=0).update(pending=1)
    place = {"recording": recording, "tier": tier, "start_ms": span.start, "end_ms": span.end, "channel": channel}
    Lease.objects.filter(user=user, **place).delete()
    return Skip.objects.get_or_create(id=id, defaults={"user": user, **place})[0]


@transaction.atomic
def unskip(project: Project, skips: QuerySet[Skip]) -> None:
    request_round(project)
    skips.delete()


def _open(intervals: QuerySet[Any], tiers: Sequence[Tier], user: User, holder: UUID) -> QuerySet[Any]:
    """Those that this person is still to be asked about on their own tier, and that no other tab has."""
    still_open: QuerySet[Any] = (
        intervals.annotate(**{f"settled_{tier.pk}": settled(tier, user) for tier in tiers})
        .filter(Q(*(Q(tier=tier, **{f"settled_{tier.pk}": False}) for tier in tiers), _connector=Q.OR))
        .exclude(overlapping(Lease.objects.filter(tier__in=tiers).exclude(holder=holder)))
        .select_related("recording", "tier")
    )
    return still_open


def _serve(check: Item, checks: QuerySet[Check], user: User) -> None:
    """Mark it on each tier. Those before it that fell on what the person had skipped count as skipped checks."""
    here = Q(recording=check.recording_id, start_ms=check.start_ms, end_ms=check.end_ms, channel=check.channel)
    passed_over = Q(overlapping(Skip.objects.filter(tier=OuterRef("tier"), user=user)), pk__lt=check.pk)
    checks.filter(here | passed_over).update(is_served=True)


def _apart(candidates: Iterable[Item], taken: Sequence[Place]) -> list[Item]:
    """Those that overlap neither what is taken nor an earlier one."""
    places, items = list(taken), []
    for item in candidates:
        if not any(_meet(_place(item), place) for place in places):
            items.append(item)
            places.append(_place(item))
    return items


def _place(interval: Item | Lease) -> Place:
    return interval.recording_id, interval.span, interval.channel


def _meet(one: Place, other: Place) -> bool:
    return one[0] == other[0] and one[1].overlap(other[1]) > 0 and len({one[2], other[2]} - {None}) < 2


def _lease(project: Project, tiers: Sequence[Tier], places: Sequence[Place], user: User, holder: UUID) -> None:
    """What the tab was given before and no longer gets is left to expire, as it may be on screen by now."""
    recordings = project.recordings.in_bulk({pk for pk, *_ in places})
    own = Lease.objects.filter(holder=holder)
    renewed = [lease.pk for lease in own if _place(lease) in places]
    own.filter(Q(pk__in=renewed) | overlapping(Annotation.objects.filter(tier=OuterRef("tier")))).delete()
    terms = {"user": user, "holder": holder, "expires": timezone.now() + LEASE}
    Lease.objects.bulk_create(
        Lease(recording_id=pk, start_ms=span.start, end_ms=span.end, channel=channel, tier=tier, **terms)
        for pk, span, channel in set(places)
        if pk in recordings
        for tier in tiers
    )
