"""Handing out the queue, so that nobody is asked the same thing twice."""

from collections.abc import Callable, Iterable, Sequence
from operator import attrgetter
from typing import Any
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import OuterRef, Q, QuerySet, prefetch_related_objects

from annotation.models import Check, Denial, Hunt, Lease, Project, QueueItem, Recording, Skip, Tier
from annotation.selectors.demand import is_too_short
from annotation.selectors.hunts import unnamed
from annotation.selectors.rounds import current_fits
from annotation.selectors.settled import overlapping
from annotation.selectors.unasked import Asking, Source, unasked
from annotation.services import hunts
from annotation.services.jobs import request_round
from annotation.services.leases import Holder, Place
from annotation.services.offers import Item, Offer, offers
from ml.errors import EarmarkError
from ml.time import Span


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
    prefetch_related_objects(tiers, "labels")
    asking, tab = Asking(tuple(tiers), user, hunt), Holder(holder, user, tiers)

    def first(n: int, source: Source, order: Callable[[Any], Any]) -> list[Item]:
        return _apart(sorted(unasked(source, asking, n + len(in_hand)), key=order), in_hand)[:n]

    # Labels wait for this lock, so all that can be done without it is.
    with transaction.atomic():
        locked = Project.objects.select_for_update(no_key=True)
        project.refresh_from_db(fields=["round", "pending", "has_checks"], from_queryset=locked)
        last = tab.let_go()
        checks: list[Item] = []
        if naming:
            items = first(count, _unnamed, attrgetter("created"))
        else:
            items = first(count + 1, _queued, attrgetter("position", "tier_id"))
            if check and project.has_checks:
                checks = first(1, _checks, lambda each: (not each.is_served, each.pk))
            # The last segment is asked as itself, or it would wait for ever for four others to go before it.
            others = _apart(items, [Place.of(each) for each in checks])[:count]
            items, checks = (others, checks) if others else (items[:count], [])
            for each in checks:
                _serve(each, asking)
            if hunt:
                hunts.keep_open(hunt)
            if len(items) + len(checks) < count and _could_be_longer(project, tiers):
                request_round(project)
        places = {*in_hand, *map(Place.of, items + checks)}
        recordings = project.recordings.only("project", "name", "duration_ms").in_bulk({pk for pk, *_ in places})
        tab.hold({place for place in places if place.recording in recordings}, last)

    for item in items + checks:
        item.recording = recordings[item.recording_id]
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


def _queued(asking: Asking, tier: Tier) -> QuerySet[QueueItem]:
    return QueueItem.objects.filter(_sought(asking), tier=tier).order_by("position")


def _checks(asking: Asking, tier: Tier) -> QuerySet[Check]:
    return Check.objects.filter(_sought(asking), tier=tier, is_closed=False).order_by("-is_served", "pk")


def _unnamed(asking: Asking, tier: Tier) -> QuerySet[Denial]:
    assert asking.hunt
    return unnamed(asking.hunt).order_by("created")


def _sought(asking: Asking) -> Q:
    return Q(~overlapping(asking.hunt.denials.all()), hunt=asking.hunt) if asking.hunt else Q(hunt=None)


def _could_be_longer(project: Project, tiers: Sequence[Tier]) -> bool:
    """Whether a round would add to a queue that has run out. The batch is then cut short."""
    if project.pending:
        return True
    fits = current_fits(project)
    return any(is_too_short(tier, fits.get(tier.pk)) for tier in tiers)


def _serve(check: Item, asking: Asking) -> None:
    """Mark it on each tier. Those before it that fell on what the person had skipped count as skipped checks."""
    here = Q(recording=check.recording_id, start_ms=check.start_ms, end_ms=check.end_ms, channel=check.channel)
    skips = Skip.objects.filter(tier=OuterRef("tier"), user=asking.user)
    unserved = Check.objects.filter(_sought(asking), tier__in=asking.tiers, is_served=False, is_closed=False)
    unserved.filter(here | Q(overlapping(skips), pk__lt=check.pk)).update(is_served=True)


def _apart(candidates: Iterable[Item], taken: Sequence[Place]) -> list[Item]:
    """Those that overlap neither what is taken nor an earlier one."""
    places, items = list(taken), []
    for item in candidates:
        if not any(map((place := Place.of(item)).meets, places)):
            items.append(item)
            places.append(place)
    return items
