"""Clearing away the files of what has been deleted.

A deletion commits an `Erasure` with it, so this gets done even if the process dies straight after. It is done again and
again for a day, because a job that was running can still write files. Nothing is ever taken for an orphan only because
no row names it: a server that was pointed at the wrong database would then empty the data folder.
"""

import shutil
from collections import defaultdict
from collections.abc import Collection, Iterable
from contextlib import suppress
from datetime import timedelta
from functools import partial
from pathlib import Path

import numpy as np
from django.db import connection, transaction
from django.db.models import QuerySet
from django.utils import timezone

from annotation import paths
from annotation.models import Erasure, Job, Project
from annotation.selectors.rounds import pool_of
from annotation.services import storage, tunings
from ml.files import load_array

SOONEST, LATEST = timedelta(seconds=5), timedelta(minutes=10)
WATCHED_FOR = timedelta(days=1)
#: While the log is emptied nobody can save a label, so that does not wait long for a reader.
CHECKPOINT_WAIT_MS = 200


def hold_running(jobs: QuerySet[Job]) -> None:
    """A job that commits locks its own row and then the project's, so whoever deletes it must keep to that order."""
    list(jobs.filter(state=Job.State.RUNNING).select_for_update())


def order(
    project: Project, *, recording: int | None = None, digests: Iterable[str] = (), files: Iterable[Path] = ()
) -> None:
    """To be called in the transaction that deletes. With no more than a project, it empties the database's log."""
    erasure = Erasure.objects.create(
        project=project.pk,
        recording=recording,
        digests=sorted(set(digests) - {""}),
        files=[file.relative_to(paths.root()).as_posix() for file in files],
    )
    transaction.on_commit(partial(_carry_out, [erasure]), robust=True)


def sweep() -> None:
    """For the server to call often. It is one query while nothing is due."""
    if due := list(Erasure.objects.filter(due__lte=timezone.now())):
        _carry_out(due)


def _carry_out(erasures: Collection[Erasure]) -> None:
    now, by_project = timezone.now(), defaultdict(list)
    for erasure in erasures:
        erasure.due = now + min(max(now - erasure.created, SOONEST), LATEST)
        by_project[erasure.project].append(erasure)
    Erasure.objects.bulk_update(erasures, ["due"], batch_size=500)
    for project, own in by_project.items():
        with suppress(OSError):  # Windows will not delete a file that a reader has open. The next turn may
            _clear(project, own)
            Erasure.objects.filter(pk__in=[each.pk for each in own], created__lt=now - WATCHED_FOR).delete()
    _empty_log()


def _clear(project_id: int, erasures: Collection[Erasure]) -> None:
    for digest in paths.stored_among({digest for each in erasures for digest in each.digests}):
        storage.discard_unused(digest)
    for name in (name for each in erasures for name in each.files):
        (paths.root() / name).unlink(missing_ok=True)
    if not (project := Project.objects.filter(pk=project_id).first()):
        _remove(paths.project(project_id))
        _remove(paths.releases(project_id))
    elif named := {each.recording for each in erasures if each.recording}:
        _clear_recordings(project, list(named - set(project.recordings.values_list("pk", flat=True))))


def _clear_recordings(project: Project, gone: list[int]) -> None:
    for file in paths.every_interval_vectors(project.pk, gone):
        file.unlink(missing_ok=True)
    for table in paths.voices(project.pk).glob("*.segments.npy"):
        if (segments := load_array(table)) is None or np.isin(segments["recording"], gone).any():
            for file in table.parent.glob(f"{table.name.removesuffix('segments.npy')}*"):
                file.unlink(missing_ok=True)
    tunings.discard_unused(project)
    # The round that the deletion asked for replaces these files, and people go on labelling meanwhile. But it may
    # have failed, or found nothing left to learn from.
    if not project.jobs.filter(kind=Job.Kind.ROUND, state__in=Job.UNFINISHED).exists():
        project = Project.objects.get(pk=project.pk)  # one may just have been published
        pool = pool_of(project.round) if project.round else None
        if pool is None or np.isin(pool.segments["recording"], gone).any():
            _remove(paths.rounds(project.pk))


def _remove(folder: Path) -> None:
    with suppress(FileNotFoundError):
        shutil.rmtree(folder)


def _empty_log() -> None:
    """SQLite overwrites deleted rows in the database, but its write-ahead log keeps their earlier pages."""
    if connection.vendor == "sqlite":
        with connection.cursor() as cursor:
            [usual] = cursor.execute("PRAGMA busy_timeout").fetchone()
            cursor.execute(f"PRAGMA busy_timeout={CHECKPOINT_WAIT_MS}")
            try:
                cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")
            finally:
                cursor.execute(f"PRAGMA busy_timeout={usual}")
