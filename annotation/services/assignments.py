"""Giving people recordings and tiers to label."""

from collections.abc import Collection, Iterator, Sequence
from heapq import heapreplace

from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import Count, F, Q, QuerySet

from annotation.limits import MOST_ASSIGNMENTS
from annotation.models import Assignment, Project, Recording, Tier
from annotation.selectors.assignments import assignments_of, labellers, scopes_of
from annotation.services.jobs import request_round
from annotation.units import check_one_unit
from ml.errors import EarmarkError


@transaction.atomic
def assign(
    project: Project,
    *,
    people: Sequence[User],
    tiers: Collection[Tier],
    recordings: QuerySet[Recording] | None = None,
    order: str = Assignment.Order.QUEUE,
    share_out: bool = False,
) -> list[Assignment]:
    """No `recordings` means all of them, and any that are added. With `share_out`, each person gets their own.

    People who are given work that is assigned already join that assignment, so a repeated request does no harm.
    """
    request_round(project)
    people = list(dict.fromkeys(people))
    if text := next((tier for tier in tiers if tier.kind == Tier.Kind.TEXT), None):
        raise EarmarkError(f'"{text}" is a text tier, which has no queue. Assign category and rating tiers.')
    check_one_unit(list(tiers))
    if recordings is None and not share_out:
        portions: list[tuple[Sequence[User], set[int] | None]] = [(people, None)]
    else:
        sizes = dict((project.recordings if recordings is None else recordings).values_list("pk", "segments"))
        if not sizes:
            raise EarmarkError("No recording matches. Choose another folder, or other words.")
        portions = list(_shared_out(sizes, people)) if share_out else [(people, set(sizes))]

    alike = [each for each in assignments_of(project).filter(order=order) if set(each.tiers.all()) == set(tiers)]
    scopes = scopes_of(project, alike)
    known = {None if each.is_everywhere else frozenset(scopes[each.pk].tolist()): each for each in alike}
    made = []
    for hands, ids in portions:
        if not (assignment := known.get(None if ids is None else frozenset(ids))):
            assignment = project.assignments.create(order=order, is_everywhere=ids is None)
            assignment.tiers.add(*tiers)
            named = Assignment.recordings.through
            named.objects.bulk_create(named(assignment=assignment, recording_id=pk) for pk in ids or ())
        assignment.people.add(*hands)
        made.append(assignment)
    if project.assignments.count() > MOST_ASSIGNMENTS:
        raise EarmarkError(f"A project can have {MOST_ASSIGNMENTS} assignments. Remove some that are done.")
    replan(project)
    return made


@transaction.atomic
def change(assignment: Assignment, *, people: Sequence[User] | None = None, order: str | None = None) -> None:
    request_round(assignment.project)
    if people is not None:
        assignment.people.set(people)
    if order:
        Assignment.objects.filter(pk=assignment.pk).update(order=order)
    replan(assignment.project)


@transaction.atomic
def unassign(assignment: Assignment) -> None:
    """What is left of it returns to the plain queue. The labels stay."""
    request_round(assignment.project)
    assignment.delete()


@transaction.atomic
def replan(project: Project) -> None:
    """Ask for a round if people have come or gone since the assignments' queues were asked for.

    The queue calls this when it runs short, so whatever removes or demotes a person need not know of assignments.
    """
    counted = project.assignments.annotate(able=Count("people", filter=Q(people__in=labellers(project))))
    if stale := [
        Assignment(pk=pk, planned_for=n) for pk, n in counted.exclude(planned_for=F("able")).values_list("pk", "able")
    ]:
        request_round(project)
        Assignment.objects.bulk_update(stale, ["planned_for"])


def _shared_out(sizes: dict[int, int], people: Sequence[User]) -> Iterator[tuple[list[User], set[int]]]:
    """Whole recordings, the largest first, each to whoever has the fewest segments so far."""
    if len(sizes) < len(people):
        raise EarmarkError(
            f"There are more people ({len(people)}) than recordings ({len(sizes)}) to share out. "
            "Choose fewer people, or let them work together."
        )
    portions: list[set[int]] = [set() for _ in people]
    loads = [(0, 0, place) for place in range(len(people))]
    for pk in sorted(sizes, key=lambda pk: -sizes[pk]):
        segments, count, place = loads[0]
        portions[place].add(pk)
        heapreplace(loads, (segments + sizes[pk], count + 1, place))
    return (([person], portion) for person, portion in zip(people, portions, strict=True))
