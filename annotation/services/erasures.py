"""Clearing away the files of what has been deleted.

A deletion commits an `Erasure` with it, so this gets done even if the process dies straight after. It is done again and
again for a day, because a job that was running can still write files. Nothing is ever taken for an orphan only because
no row names it: a server that was pointed at the wrong database would then empty the data folder.
"""

import shutil
from collections.abc import Collection, Iterable
from contextlib import suppress
from datetime import timedelta
from functools import partial
from pathlib import Path

from django.db import connection, transaction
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
    for erasure in erasures:
        now, row = timezone.now(), Erasure.objects.filter(pk=erasure.pk)
        row.update(due=now + min(max(now - erasure.created, SOONEST), LATEST))
        with suppress(OSError):  # Windows will not delete a file that a reader has open. The next turn may
            _clear(erasure)
            if now - erasure.created > WATCHED_FOR:
                row.delete()
    _empty_log()


def _clear(erasure: Erasure) -> None:
    for digest in paths.stored_among(erasure.digests):
        storage.discard_unused(digest)
    for name in erasure.files:
        (paths.root() / name).unlink(missing_ok=True)
    if not (project := Project.objects.filter(pk=erasure.project).first()):
        _remove(paths.project(erasure.project))
        _remove(paths.releases(erasure.project))
    elif erasure.recording and not project.recordings.filter(pk=erasure.recording).exists():
        _clear_recording(project, erasure.recording)


def _clear_recording(project: Project, recording: int) -> None:
    for file in paths.every_interval_vectors(project.pk, recording):
        file.unlink(missing_ok=True)
    for table in paths.voices(project.pk).glob("*.segments.npy"):
        if (segments := load_array(table)) is None or recording in segments["recording"]:
            for file in table.parent.glob(f"{table.name.removesuffix('segments.npy')}*"):
                file.unlink(missing_ok=True)
    tunings.discard_unused(project)
    # The round that the deletion asked for replaces these files, and people go on labelling meanwhile. But it may
    # have failed, or found nothing left to learn from.
    if not project.jobs.filter(kind=Job.Kind.ROUND, state__in=Job.UNFINISHED).exists():
        project = Project.objects.get(pk=project.pk)  # one may just have been published
        pool = pool_of(project.round) if project.round else None
        if pool is None or recording in pool.segments["recording"]:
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
