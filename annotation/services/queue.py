"""Handing out the queue, so that nobody is asked the same thing twice."""

from collections.abc import Callable, Iterable, Sequence
from itertools import zip_longest
from operator import attrgetter
from typing import Any
from uuid import UUID

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet, prefetch_related_objects

from annotation.models import Assignment, Batch, Check, Hunt, Lease, Project, Recording, Skip, Tier
from annotation.selectors import sources
from annotation.selectors.assignments import labellers
from annotation.selectors.demand import is_too_short
from annotation.selectors.rounds import current_fits, pending_in
from annotation.selectors.settled import overlapping
from annotation.selectors.unasked import Asking, Source, unasked
from annotation.services import assignments, blind, hunts
from annotation.services.jobs import request_round
from annotation.services.leases import Holder, Place
from annotation.services.offers import Item, Offer, offers
from annotation.units import check_one_unit
from ml.errors import EarmarkError
from ml.time import Span

IN_LINE = ("position", "tier_id")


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
    assignment: Assignment | None = None,
    check: bool = False,
) -> list[Offer]:
    """Lease the next `count` segments to the browser tab `holder`. With several tiers, their queues take turns.

    `in_hand` is what the tab is showing or has yet to save. Its leases are renewed, and it is not offered again.
    With a `hunt` they come from its queue, or if `naming`, from its unnamed finds. `check` asks for a check as well.
    With an `assignment` they come from its queue. Otherwise the person's assignments go before the plain queue.
    """
    if any(tier.kind == Tier.Kind.TEXT for tier in tiers):
        raise EarmarkError("Only category and rating tiers have a queue.")
    check_one_unit(list(tiers))
    if (hunt and list(tiers) != [hunt.tier]) or (naming and not hunt):
        raise EarmarkError("Ask for a hunt's segments with the hunt and its own tier alone.")
    if assignment:
        _check_assignment(assignment, tiers, user, hunt)
    prefetch_related_objects(tiers, "labels")
    tab = Holder(holder, user, tiers)

    def first(n: int, source: Source, order: Callable[[Any], Any]) -> list[Item]:
        return _apart(sorted(unasked(source, asking, n + len(in_hand)), key=order), in_hand)[:n]

    def queued(n: int) -> list[Item]:
        items: list[Item] = []
        if asking.heeds_assignments and not assignment:
            items = first(n, sources.assigned, attrgetter("assignment_id", *IN_LINE))
        if len(items) < n:
            items = _apart(items + first(n, sources.queued, attrgetter(*IN_LINE)), ())
        if asking.blind_people:
            items = _apart(_mixed(project, items, first(n, sources.repeats, attrgetter("pk")), count), ())
        return items[:n]

    # Other tabs wait for this lock, so all that can be done without it is.
    with transaction.atomic():
        is_assigned = _lock(project)
        # A hunt searches everywhere, for one answer.
        blind_people = project.blind_people if project.blind_share and not hunt else 0
        asking = Asking(tuple(tiers), user, hunt, assignment, is_assigned and not hunt, blind_people)
        last = tab.let_go()
        checks: list[Item] = []
        if naming:
            items = first(count, sources.finds, attrgetter("created"))
        else:
            items = queued(count + 1)
            if check and project.has_checks and not (assignment and assignment.order == Assignment.Order.TIME):
                checks = first(1, sources.checks, lambda each: (not each.is_served, each.pk))
            # The last segment is asked as itself, or it would wait for ever for four others to go before it.
            others = _apart(items, [Place.of(each) for each in checks])[:count]
            items, checks = (others, checks) if others else (items[:count], [])
            for each in checks:
                _serve(each, asking)
            if hunt:
                hunts.keep_open(hunt)
        items += checks
        places = {*in_hand, *map(Place.of, items)}
        recordings = project.recordings.only("project", "name", "duration_ms").in_bulk({pk for pk, *_ in places})
        tab.hold({place for place in places if place.recording in recordings}, last)
        for item in items:
            item.recording = recordings[item.recording_id]
        chosen = blind.choose(project, tiers, items) if blind_people else []
    if len(items) < count and not naming:
        _refill(project, tiers, is_assigned)
    return offers(project, tiers, items, chosen)


@transaction.atomic
def release(project: Project, *, user: User, holder: UUID) -> None:
    """The tab is closing. Give back what it had, and train on the part of a batch that it did."""
    if pending_in(project):
        request_round(project)
    Lease.objects.filter(holder=holder, user=user, tier__project=project).delete()


@transaction.atomic
def skip(*, id: UUID, recording: Recording, span: Span, tier: Tier, user: User, channel: int | None = None) -> Skip:
    recording.check_span(span)
    recording.check_channel(channel)
    # Skips teach nothing, but they use up the queue, and only a round refills that.
    Batch.objects.filter(project=tier.project_id, pending=0).update(pending=1)
    place = {"recording": recording, "tier": tier, "start_ms": span.start, "end_ms": span.end, "channel": channel}
    Lease.objects.filter(user=user, **place).delete()
    return Skip.objects.get_or_create(id=id, defaults={"user": user, **place})[0]


@transaction.atomic
def unskip(project: Project, skips: QuerySet[Skip]) -> None:
    request_round(project)
    skips.delete()


def _check_assignment(assignment: Assignment, tiers: Sequence[Tier], user: User, hunt: Hunt | None) -> None:
    if_able = labellers(assignment.project).filter(pk=user.pk)
    own = set(Tier.objects.filter(assignments=assignment, assignments__people__in=if_able))
    if not own:
        raise EarmarkError("That work is not assigned to you any more.")
    if hunt or not own.issuperset(tiers):
        raise EarmarkError("Ask for an assignment's segments with its own tiers alone.")


def _lock(project: Project) -> bool:
    """Lock the project's row and read it afresh. Returns whether it has assignments, which so costs no query."""
    locked = Project.objects.select_for_update(no_key=True).filter(pk=project.pk)
    row = locked.values_list("round", "has_checks", Exists(project.assignments.all())).get()
    project.round_id, project.has_checks, is_assigned = row
    return bool(is_assigned)


def _mixed(project: Project, new: list[Item], repeats: list[Item], count: int) -> list[Item]:
    """Every other item is a repeat, so that a backlog keeps nobody from their own work, unless that is too few."""
    if count == 1 or project.blind_share * (project.blind_people - 1) > 100:
        return repeats + new
    return [item for pair in zip_longest(new, repeats) for item in pair if item]


def _refill(project: Project, tiers: Sequence[Tier], is_assigned: bool) -> None:
    """Ask for a round if that would add to a queue that has run out. The batch is then cut short."""
    if is_assigned:
        assignments.replan(project)
    if not pending_in(project):
        fits = current_fits(project)
        if not any(is_too_short(tier, fits.get(tier.pk)) for tier in tiers):
            return
    request_round(project)


def _serve(check: Item, asking: Asking) -> None:
    """Mark it on each tier. Those before it that fell on what the person had skipped count as skipped checks."""
    here = Q(recording=check.recording_id, start_ms=check.start_ms, end_ms=check.end_ms, channel=check.channel)
    skips = Skip.objects.filter(tier=OuterRef("tier"), user=asking.user)
    unserved = Check.objects.filter(sources.sought(asking), tier__in=asking.tiers, is_served=False, is_closed=False)
    unserved.filter(here | Q(overlapping(skips), pk__lt=check.pk)).update(is_served=True)


def _apart(candidates: Iterable[Item], taken: Sequence[Place]) -> list[Item]:
    """Those that overlap neither what is taken nor an earlier one."""
    places, items = list(taken), []
    for item in candidates:
        if not any(map((place := Place.of(item)).meets, places)):
            items.append(item)
            places.append(place)
    return items
