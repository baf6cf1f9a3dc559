"""How far assignments have come. It is counted from today's labels, and never stored."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from posixpath import commonpath

import numpy as np
from django.contrib.auth.models import User
from django.db.models import TextChoices

from annotation.models import Annotation, Assignment, Project, Tier
from annotation.selectors.assignments import assignments_of, given_back_marks, scopes_of
from annotation.selectors.ratings import marks_of
from annotation.selectors.rounds import published_pool
from ml.arrays import Ints, Mask
from ml.learning.coverage import touched
from ml.learning.pool import Pool


class Status(TextChoices):
    NOT_STARTED = "not started"
    IN_PROGRESS = "in progress"
    DONE = "done"


@dataclass(frozen=True)
class Tally:
    segments: int
    #: Those that need no more labelling on any of the tiers, whoever labelled them.
    done: int
    #: Those of the rest that its people skipped.
    skipped: int
    #: Whether its people have labelled anything in it.
    is_begun: bool

    @property
    def to_ask(self) -> int:
        return self.segments - self.done - self.skipped

    @property
    def status(self) -> Status:
        if self.done == self.segments:
            return Status.DONE
        return Status.IN_PROGRESS if self.is_begun or self.skipped else Status.NOT_STARTED


@dataclass(frozen=True)
class Work:
    assignment: Assignment
    #: The ids of its recordings, by name.
    recordings: Ints
    #: (recordings, 4) the fields of a `Tally` for each.
    counts: Ints
    names: list[str]

    @cached_property
    def tally(self) -> Tally:
        return _tally(self.counts.sum(axis=0))

    @property
    def title(self) -> str:
        if self.assignment.is_everywhere:
            return "All recordings"
        if len(self.names) == 1:
            return self.names[0]
        folder = commonpath([name.lstrip("/") for name in self.names] or [""])
        return f"{len(self.names):,} recordings" + (f" in {folder}" if folder else "")


@dataclass(frozen=True)
class Assigned:
    """One recording of an assignment."""

    id: int
    name: str
    tally: Tally


def by_recording(work: Work) -> list[Assigned]:
    return list(map(Assigned, work.recordings.tolist(), work.names, map(_tally, work.counts), strict=True))


def work_of(project: Project, user: User) -> list[Work]:
    """What the person can work on, in the order in which the label page serves it."""
    return workload(project, (each for each in assignments_of(project).filter(people=user) if user in each.hands))


def workload(project: Project, assignments: Iterable[Assignment]) -> list[Work]:
    """`assignments` are as `assignments_of` gives them."""
    if not (assignments := list(assignments)):
        return []
    scopes, units = scopes_of(project, assignments), {each: _unit_of(each) for each in assignments}
    counters = {
        unit: _Counter(project, [each for each in assignments if units[each] == unit], unit)
        for unit in set(units.values())
    }
    return [counters[units[each]].work(each, scopes[each.pk]) for each in assignments]


def _unit_of(assignment: Assignment) -> str:
    return next((tier.unit for tier in assignment.tiers.all()), "")


class _Counter:
    """Reads each tier's marks once, however many assignments ask."""

    def __init__(self, project: Project, assignments: Sequence[Assignment], unit: str) -> None:
        recordings = project.recordings.all()
        if not (everywhere := any(each.is_everywhere for each in assignments)):
            recordings = recordings.filter(assignments__in=assignments).distinct()
        listed = list(recordings.order_by("pk").values_list("pk", "segments", "name"))
        self.ids, self.segments = np.array([row[:2] for row in listed], np.int64).reshape(-1, 2).T
        self.names = {pk: name for pk, _, name in listed}
        pool = published_pool(project, unit) or Pool([])
        self.places = pool.spans(pool.rows_of(self.names))
        self.index = np.searchsorted(self.ids, self.places["recording"])
        # A recording that no round has met yet counts with all its segments to do.
        pooled = self._count(np.ones(len(self.places), bool))
        self.segments = np.where(pooled, pooled, 0 if unit else self.segments)

        tiers, where = {tier for each in assignments for tier in each.tiers.all()}, recordings.values("pk")
        self.open = {tier: marks_of(tier, None if everywhere else where).on(self.places).open for tier in tiers}  # type: ignore[arg-type]
        self.to_ask = {tier: self.open[tier] & ~touched(self.places, given_back_marks(tier)) for tier in tiers}
        people = {user for each in assignments for user in each.people.all()}
        said = Annotation.objects.filter(tier__in=tiers, author__in=people, recording__in=where)
        self.begun = np.array(list(said.values_list("author", "tier", "recording").distinct())).reshape(-1, 3)
        self._counted: dict[frozenset[Tier], tuple[Ints, Ints]] = {}

    def work(self, assignment: Assignment, recordings: Ints) -> Work:
        recordings = recordings[np.isin(recordings, self.ids)]
        at, tiers = np.searchsorted(self.ids, recordings), frozenset(assignment.tiers.all())
        done, skipped = self._done_and_skipped(tiers)
        theirs = np.isin(self.begun[:, 0], [user.pk for user in assignment.people.all()])
        begun = np.isin(recordings, self.begun[theirs & np.isin(self.begun[:, 1], [tier.pk for tier in tiers]), 2])
        counts = np.column_stack([self.segments[at], done[at], skipped[at], begun])
        return Work(assignment, recordings, counts, [self.names[pk] for pk in recordings.tolist()])

    def _done_and_skipped(self, tiers: frozenset[Tier]) -> tuple[Ints, Ints]:
        if tiers not in self._counted:
            is_open, to_ask = np.zeros((2, len(self.places)), bool)
            for tier in tiers:
                is_open, to_ask = is_open | self.open[tier], to_ask | self.to_ask[tier]
            self._counted[tiers] = self._count(~is_open), self._count(is_open & ~to_ask)
        return self._counted[tiers]

    def _count(self, chosen: Mask) -> Ints:
        return np.bincount(self.index[chosen], minlength=len(self.ids))


def _tally(counts: Ints) -> Tally:
    segments, done, skipped, begun = counts.tolist()
    return Tally(segments, done, skipped, bool(begun))
