"""Who is assigned what, and so what the plain queue must keep from others."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import PurePosixPath
from typing import Any

import numpy as np
from django.contrib.auth.models import User
from django.db.models import Exists, OuterRef, Prefetch, Q, QuerySet
from django.db.models.functions import Left

from annotation.models import Assignment, Project, Recording, Role, Skip, Tier
from annotation.selectors.exclusions import counted
from annotation.selectors.marks import PLACED, as_marks
from annotation.selectors.recordings import matching
from annotation.selectors.settled import overlapping
from ml.arrays import Ints, Records

NAMED = Assignment.recordings.through.objects


def labellers(project: Project) -> QuerySet[User]:
    """Those who can label, and are not left out. Only they hold assignments, so one lapses by itself without them."""
    members = project.memberships.exclude(role=Role.VIEWER).values("user")
    able = Q(Q(pk__in=members) | Q(is_superuser=True), counted(project.pk, "pk"), is_active=True)
    return User.objects.filter(able).order_by("username")


def assignments_of(project: Project) -> QuerySet[Assignment]:
    """With their tiers and people, and in `hands` those of the people who can label."""
    people = Prefetch("people", User.objects.order_by("username"))
    hands = Prefetch("people", labellers(project), to_attr="hands")
    return project.assignments.prefetch_related("tiers", people, hands)  # type: ignore[no-redef]


def chosen(project: Project, *, folder: str = "", search: str = "", unassigned: bool = False) -> QuerySet[Recording]:
    """The recordings in a folder, at any depth, whose names hold some words, and perhaps that no assignment names."""
    found = matching(project, search)
    if folder:
        # Not `startswith`, which on SQLite alone ignores the case of letters.
        start = f"{folder.rstrip('/')}/"
        found = found.alias(head=Left("name", len(start))).filter(head=start)
    return found.filter(assignments=None) if unassigned else found


def folders(project: Project) -> list[str]:
    names = project.recordings.filter(name__contains="/").values_list("name", flat=True)
    return sorted({str(folder) for name in names for folder in PurePosixPath(name).parents[:-1]})


@dataclass(frozen=True)
class Plan:
    """An assignment that someone can work on, as a round sees it."""

    pk: int
    order: str
    #: The ids of those who can.
    hands: list[int]
    #: Their ids, by name.
    recordings: Ints

    @property
    def version(self) -> str:
        return repr((self.pk, self.order, self.hands, self.recordings.tolist()))


def plans(project: Project) -> dict[int, list[Plan]]:
    """By the id of each tier."""
    live = [each for each in assignments_of(project) if each.hands]
    scopes, by_tier = scopes_of(project, live), defaultdict(list)
    for each in live:
        plan = Plan(each.pk, each.order, [user.pk for user in each.hands], scopes[each.pk])
        for tier in each.tiers.all():
            by_tier[tier.pk].append(plan)
    return by_tier


def scopes_of(project: Project, assignments: Sequence[Assignment]) -> dict[int, Ints]:
    """The ids of each one's recordings, by name."""
    scopes: dict[int, list[int]] = {each.pk: [] for each in assignments}
    named = NAMED.filter(assignment__in=assignments).order_by("recording__name")
    for pk, recording in named.values_list("assignment", "recording"):
        scopes[pk].append(recording)
    every = project.recordings.values_list("pk", flat=True)
    scopes |= {each.pk: list(every) for each in assignments if each.is_everywhere}
    return {pk: np.array(ids, np.int64) for pk, ids in scopes.items()}


def covered_by(assignments: QuerySet[Assignment]) -> Any:
    """A condition on intervals: whether each is in a recording of one of the assignments."""
    named = NAMED.filter(recording=OuterRef("recording"), assignment__in=assignments)
    return Exists(assignments.filter(is_everywhere=True)) | Exists(named)


def given_back(tier: Tier) -> QuerySet[Skip]:
    """What people skipped of their own assignments. The plain queue hands that to anyone."""
    everywhere = tier.assignments.filter(is_everywhere=True, people=OuterRef("user"))
    named = NAMED.filter(recording=OuterRef("recording"), assignment__tiers=tier, assignment__people=OuterRef("user"))
    return tier.skip_set.filter(Exists(everywhere) | Exists(named))


def given_back_marks(tier: Tier) -> Records:
    return as_marks(given_back(tier), *PLACED)


def kept_from(user: User, tier: Tier) -> Any:
    """A condition on intervals: whether each is only for other people on `tier`."""
    held, own = tier.assignments.filter(people__in=labellers(tier.project)), tier.assignments.filter(people=user)
    return covered_by(held) & ~covered_by(own) & ~overlapping(given_back(tier))
