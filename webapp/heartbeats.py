"""Which servers and workers are alive. Each says so from a thread of its own, so one that is busy counts too."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import partial

from django.db import DatabaseError
from django.db.models.functions import Now

from annotation.models import Job
from annotation.services import jobs
from annotation.services.claims import STALE_AFTER
from annotation.services.processes import THIS_PROCESS, has_died
from webapp.models import Heartbeat

BEAT_EVERY_S = 5


def beat(queues: Sequence[str], process: str = THIS_PROCESS) -> None:
    row = Heartbeat(process=process, queues=queues, seen=Now())
    Heartbeat.objects.bulk_create(
        [row], update_conflicts=True, unique_fields=["process"], update_fields=["queues", "seen"]
    )


@contextmanager
def beating(queues: Sequence[str]) -> Iterator[None]:
    """Count as alive, and as a worker for `queues`, while the block runs."""
    with suppress(DatabaseError):  # the next beat makes up for it
        Heartbeat.objects.filter(seen__lt=Now() - STALE_AFTER).delete()
        beat(queues)
    try:
        with jobs.every(BEAT_EVERY_S, partial(beat, queues)):
            yield
    finally:
        with suppress(DatabaseError):
            Heartbeat.objects.filter(process=THIS_PROCESS).delete()


def alive() -> list[Heartbeat]:
    return [row for row in Heartbeat.objects.filter(seen__gte=Now() - STALE_AFTER) if not has_died(row.process)]


def workers() -> dict[str, int]:
    """How many are alive for each queue."""
    rows = alive()
    return {queue: sum(queue in row.queues for row in rows) for queue in Job.QUEUES}


def unserved(counts: dict[str, int]) -> list[str]:
    """The queues that lack a worker. One that is seldom used lacks none until a job waits there."""
    return [queue for queue, n in counts.items() if not n and (queue in Job.CELERY_QUEUES or jobs.has_work(queue))]
