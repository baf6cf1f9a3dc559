"""Who may run a job. A claim is a conditional UPDATE, and only the latest claim may commit."""

import socket
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import timedelta

from django.db import IntegrityError, transaction
from django.db.models import F, Q, QuerySet
from django.db.models.functions import Now

from annotation.models import Job
from annotation.services.processes import THIS_PROCESS, has_died

HOST = socket.gethostname()
STALE_AFTER = timedelta(seconds=30)
#: If others claim all of these first, more are fetched.
CANDIDATES = 4


class Superseded(Exception):
    """The job was taken over or deleted while this attempt ran."""


@dataclass
class Claim:
    job: Job
    progress: float = 0
    message: str = ""

    def report(self, message: str, progress: float = 0) -> None:
        """Cheap enough to call often: the next heartbeat saves it."""
        self.message, self.progress = message, progress

    def row(self) -> QuerySet[Job]:
        """The job, for as long as this attempt has it."""
        return Job.objects.filter(pk=self.job.pk, attempt=self.job.attempt, state=Job.State.RUNNING)

    def beat(self) -> None:
        self.row().update(heartbeat=Now(), progress=self.progress, message=self.message)

    @contextmanager
    def committing(self, message: str = "", state: Job.State = Job.State.DONE) -> Iterator[None]:
        """End the job, in one transaction with whatever the block writes."""
        with transaction.atomic():
            if not self.row().update(state=state, progress=1, message=message):
                raise Superseded
            yield

    def end(self, message: str = "", state: Job.State = Job.State.DONE) -> None:
        with self.committing(message, state):
            pass

    def hand_back(self, message: str, pause: timedelta) -> None:
        """As if this attempt had not been made. The job waits until its heartbeat, which is put in the future."""
        self.row().update(
            state=Job.State.WAITING, attempt=F("attempt") - 1, heartbeat=Now() + pause, progress=0, message=message
        )


def claim_next(jobs: QuerySet[Job]) -> Claim | None:
    while candidates := claimable(jobs.filter(host__in=["", HOST])):
        for job in candidates:
            unchanged = Job.objects.filter(pk=job.pk, state=job.state, attempt=job.attempt)
            job.state, job.attempt = Job.State.RUNNING, job.attempt + 1
            try:
                with transaction.atomic():
                    if unchanged.update(state=job.state, attempt=job.attempt, worker=THIS_PROCESS, heartbeat=Now()):
                        return Claim(job)
            except IntegrityError:
                continue  # another round of this project has just started
    return None


def claimable(jobs: QuerySet[Job]) -> list[Job]:
    """The first few jobs that nobody is running and that could start now."""
    training = Job.objects.filter(state=Job.State.RUNNING, kind=Job.Kind.ROUND).values("project")
    waiting = jobs.filter(state=Job.State.WAITING).exclude(kind=Job.Kind.ROUND, project__in=training)
    return list(waiting.exclude(heartbeat__gt=Now())[:CANDIDATES]) or _abandoned(jobs)


def is_attended(jobs: QuerySet[Job]) -> bool:
    """Whether a live worker is running one of the jobs."""
    return jobs.filter(state=Job.State.RUNNING).count() > len(_abandoned(jobs))


def _abandoned(jobs: QuerySet[Job]) -> list[Job]:
    running = jobs.filter(state=Job.State.RUNNING)
    dead = [worker for worker in set(running.values_list("worker", flat=True)) if has_died(worker)]
    return list(running.filter(Q(worker__in=dead) | Q(heartbeat__lt=Now() - STALE_AFTER)))
