"""Getting jobs run: by a worker that Celery wakes, or by the command that made them."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from datetime import timedelta
from importlib import import_module
from threading import Event, Thread

from django.db import Error, close_old_connections, connections, transaction
from django.db.models import F, QuerySet
from django.db.models.functions import Now
from django.utils.module_loading import import_string

from annotation.models import Batch, Job, Project, Voices
from annotation.outages import Outage, outage_in, outlasting
from annotation.selectors.voices import is_behind, speaker_tier
from annotation.services.claims import Claim, Superseded, claim_next, claimable, is_attended
from ml.errors import EarmarkError
from ml.threads import threads_for

logger = logging.getLogger(__name__)

# By name, because training imports scikit-learn, which the web server should not pay for.
RUNNERS = {
    Job.Kind.INGEST: "annotation.services.ingest.run",
    Job.Kind.DEMO: "annotation.services.demo.run",
    Job.Kind.SEGMENT: "annotation.services.segmenting.run",
    Job.Kind.ROUND: "annotation.services.rounds.run",
    Job.Kind.SIMULATION: "annotation.services.simulations.running.run",
    Job.Kind.VOICES: "annotation.services.voiceprints.run",
}
MOST_ATTEMPTS = 5
#: A woken worker works through its whole queue, so more messages than workers add nothing.
MOST_MESSAGES = 16
BEAT_EVERY_S = 0.5
RESEND_EVERY_S = 5
#: A job that fills the disk rests for this many times as long as it had run, so that one that never fits idles.
PAUSE_FACTOR, SHORTEST_PAUSE_S, LONGEST_PAUSE_S = 2, 2, 600

_sending = True
_resent: dict[int, float] = {}


def load_training() -> None:
    """Ahead of the first round, since importing scikit-learn takes longer than most."""
    import_module("annotation.services.lessons")


@contextmanager
def without_workers() -> Iterator[None]:
    """Send no messages, because this process will run the jobs that it makes."""
    global _sending
    before, _sending = _sending, False
    try:
        yield
    finally:
        _sending = before


def send(jobs: Sequence[Job]) -> None:
    """Wake workers once the jobs are committed. A message that is lost is made up for by `resend_stranded`."""

    def publish() -> None:
        from annotation.tasks import work

        for job in jobs[:MOST_MESSAGES]:
            if job.queue in Job.CELERY_QUEUES:
                work.apply_async([job.pk], queue=job.queue)

    if _sending:
        transaction.on_commit(publish, robust=True)


def resend_stranded() -> None:
    """Send the next job of each queue again, unless a worker is busy there and will come to it anyway."""
    for queue in Job.CELERY_QUEUES:
        jobs = Job.objects.filter(kind__in=Job.QUEUES[queue])
        for job in claimable(jobs)[:1]:
            if not is_attended(jobs) and time.monotonic() >= _resent.get(job.pk, 0):
                _resent[job.pk] = time.monotonic() + RESEND_EVERY_S
                send([job])


def has_work(queue: str) -> bool:
    return bool(claimable(Job.objects.filter(kind__in=Job.QUEUES[queue])))


@transaction.atomic
def request_round(project: Project) -> Job:
    """The project's waiting round, which will see every change committed so far.

    This also holds labels, so a service that calls it first runs between saves and rounds, never across one.
    """
    hold_labels(project)
    return _waiting_round(project)


def hold_labels(project: Project, *, pending: int = 0) -> None:
    """Until the transaction ends, no label is saved, nothing is leased and no round is published."""
    lock(project)
    Batch.objects.filter(project=project).update(pending=pending)


def lock(project: Project) -> None:
    """The same, but single labels are still saved."""
    list(Project.objects.select_for_update(no_key=True).filter(pk=project.pk).values("pk"))


def _waiting_round(project: Project) -> Job:
    # The lock keeps it waiting until this transaction's changes can be seen.
    job, created = Job.objects.select_for_update().get_or_create(
        project=project, kind=Job.Kind.ROUND, state=Job.State.WAITING
    )
    if created:
        send([job])
    return job


@transaction.atomic
def request_voices(project: Project, *, start: bool = False) -> None:
    """Have the voiceprints brought up to date, if the project uses them. With `start`, it does from now on.

    So it does once a speaker is labelled, unless its features are `classic`: nothing is mixed into those unasked.
    """
    if start or (project.features == Project.Features.ENCODER and speaker_tier(project).annotation_set.exists()):
        Voices.objects.get_or_create(project=project)
    jobs = project.jobs.filter(kind=Job.Kind.VOICES)
    # One that failed would only fail again, until someone asks for that.
    if is_behind(project) and not jobs.exclude(state=Job.State.DONE).exists():
        jobs.create(project=project, kind=Job.Kind.VOICES, name="Comparing voices")


def note_change(project: Project, changes: int = 1) -> None:
    """Count changes to annotations, and ask for a round after each batch of them."""
    # All who label take this row in turn, so it comes last in their transaction.
    batch = Batch.objects.filter(project=project)
    if not batch.filter(pending__lt=project.batch_size - changes).update(pending=F("pending") + changes):
        batch.update(pending=0)
        _waiting_round(project)


@transaction.atomic
def retry_failed(project: Project) -> None:
    failed = project.jobs.filter(state=Job.State.FAILED, simulation=None)
    if failed.filter(kind=Job.Kind.ROUND).delete()[0]:
        request_round(project)
    send(list(failed[:MOST_MESSAGES]))
    failed.update(state=Job.State.WAITING, progress=0, message="", worker="")


def resume_learning(project: Project) -> None:
    """Run the round and make the voiceprints that failed, now that their cause may be gone."""
    project.jobs.filter(kind__in=[Job.Kind.ROUND, Job.Kind.VOICES], state=Job.State.FAILED).delete()
    request_round(project)


def stop_adding(project: Project) -> None:
    """Give up the files that are not added or segmented yet. They count as failed, so they can be tried again."""
    unfinished = project.jobs.filter(kind__in=Job.QUEUES["ingest"], state__in=Job.UNFINISHED)
    unfinished.update(state=Job.State.FAILED, message="stopped before it was done")


def train_now(project: Project) -> None:
    """Bring the project's models, suggestions and queues up to date before returning."""
    request_voices(project)
    finish(project.jobs.all(), "voices")
    job = request_round(project)
    finish(project.jobs.filter(pk__lte=job.pk), "train")
    if failed := Job.objects.filter(pk=job.pk, state=Job.State.FAILED).first():
        raise EarmarkError(failed.message)
    project.refresh_from_db()


def finish(jobs: QuerySet[Job], queue: str) -> None:
    """Run the jobs here, and wait for any that another process has."""
    jobs.filter(state=Job.State.WAITING, heartbeat__gt=Now()).update(heartbeat=None)  # someone is waiting for them
    while jobs.filter(kind__in=Job.QUEUES[queue], state__in=Job.UNFINISHED).exists():
        if not work_through(jobs, queue):
            time.sleep(0.05)


def work_through(jobs: QuerySet[Job], queue: str) -> int:
    """Run the queue's jobs in turn until none can be claimed, and return how many that was.

    An outage is raised, once the job that met it is waiting again.
    """
    count, claim = 0, None
    # Ingest gives each core a segment. A round decides for itself.
    blas = threads_for(0) if queue in ("ingest", "voices") else nullcontext()
    with blas, every(BEAT_EVERY_S, lambda: claim.beat() if claim else None):
        while claim := claim_next(jobs.filter(kind__in=Job.QUEUES[queue])):
            with suppress(Superseded):
                _run(claim)
            count += 1
    return count


@contextmanager
def every(seconds: float, act: Callable[[], None]) -> Iterator[None]:
    """Repeat `act` in the background while the block runs. A turn that cannot reach the database is left out."""
    over = Event()

    def repeat() -> None:
        while not over.wait(seconds):
            with suppress(Error):
                act()
            close_old_connections()
        connections.close_all()

    (thread := Thread(target=repeat, daemon=True)).start()
    try:
        yield
    finally:
        over.set()
        thread.join()


def _run(claim: Claim) -> None:
    began = time.monotonic()
    try:
        _attempt(claim)
    except Exception as error:
        if outage := outage_in(error):
            wasted_s = time.monotonic() - began if outage == Outage.DISK else 0
            pause_s = min(max(SHORTEST_PAUSE_S, PAUSE_FACTOR * wasted_s), LONGEST_PAUSE_S)
            _hand_back(claim, outage, timedelta(seconds=pause_s))
        raise


def _hand_back(claim: Claim, outage: Outage, pause: timedelta) -> None:
    """A worker insists, or the job would count as having killed it. A command ends, and that frees its job."""
    while True:
        close_old_connections()
        with outlasting():
            return claim.hand_back(outage, pause)
        if not _sending:
            return None
        time.sleep(SHORTEST_PAUSE_S)


def _attempt(claim: Claim) -> None:
    try:
        if claim.job.worker and claim.job.attempt > MOST_ATTEMPTS:
            raise EarmarkError(
                f"it was started {MOST_ATTEMPTS} times and never finished. The machine may be short of memory"
            )
        import_string(RUNNERS[Job.Kind(claim.job.kind)])(claim)
    except Superseded:
        raise
    except EarmarkError as error:
        claim.end(str(error), Job.State.FAILED)
    except Exception as error:
        if outage_in(error):
            raise
        if isinstance(error, OSError):
            claim.end(error.strerror or str(error), Job.State.FAILED)
        else:
            claim.end(f"{type(error).__name__}: {error}", Job.State.FAILED)
            logger.exception("Job %s failed", claim.job.pk)
