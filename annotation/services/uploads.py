"""Recordings that arrive over HTTP, a piece at a time.

A file only grows, and a note beside it says how much of it is safely on disk. So a piece that was cut short by a crash
does not count, and no later piece can change what has arrived. The note is no row, since SQLite's one lock for writing
would then be held while a piece is written.
"""

import hashlib
import os
import time
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO
from uuid import UUID

import msgspec
from django.db import transaction
from filelock import FileLock

from annotation import paths
from annotation.limits import LARGEST_RECORDING, LONGEST_PATH, MB
from annotation.models import Job, Project
from annotation.services import jobs
from annotation.services.names import clean_name
from annotation.services.segmenting import check_channels
from ml.errors import ConflictError, EarmarkError
from ml.files import leave_room, replacing

ABANDONED_AFTER_S = 24 * 3600
ANOTHER_FILE = "That id was used for another file, or the file has changed since. Upload it under a new id."


class Arrival(msgspec.Struct, frozen=True):
    """How far an upload is."""

    #: In the project's folder of uploads.
    file: str
    #: A hash, since the note can outlive the recording.
    name: str
    size: int
    received: int = 0
    #: Of the bytes received. Unlike SHA-256, it can be carried on from one request to the next.
    crc32: int = 0


def receive(
    project: Project,
    upload: UUID,
    piece: IO[bytes],
    *,
    name: str,
    size: int,
    offset: int,
    clips: bool,
    channels: str = "",
    crc32: int | None = None,
) -> Job | Arrival:
    """Write one piece of a file of `size` bytes, and return its job once the file is whole. Safe to repeat.

    `crc32` is that of the sender's file from its start to the end of this piece.
    """
    name = clean_name(name, "file", LONGEST_PATH)
    check_channels(clips=clips, channels_are=channels)
    if size > LARGEST_RECORDING:
        raise EarmarkError(f"It is larger than {LARGEST_RECORDING // MB // 1024} GB.")
    path = paths.upload(project.pk, upload, name)
    new = Arrival(path.name, hashlib.sha256(name.encode()).hexdigest(), size)
    with _in_turn(project):
        job = Job.objects.filter(upload=upload).first()
        known = _noted(project, upload, job)
        if (known and (known.name, known.size) != (new.name, size)) or (
            job and (job.project_id, job.name) != (project.pk, name)
        ):
            raise ConflictError(ANOTHER_FILE)
        if job:
            if known:
                _check_repeat(known, piece, offset, crc32)
            return job
        arrival = _extend(path, known or new, piece, offset, crc32)
        with replacing(paths.upload_note(project.pk, upload), durable=True) as temporary:
            temporary.write_bytes(msgspec.json.encode(arrival))
        if arrival.received < size:
            return arrival
        with transaction.atomic():
            job = project.jobs.create(
                upload=upload, kind=Job.Kind.INGEST, name=name, clips=clips, channels_are=channels
            )
            jobs.send([job])
        return job


def standing(project: Project, upload: UUID) -> tuple[Arrival | None, Job | None]:
    """What has arrived, if anything is known of it, and the job if all has."""
    job = project.jobs.filter(upload=upload).first()
    return _noted(project, upload, job), job


def abandon(project: Project, upload: UUID) -> None:
    with _in_turn(project):
        arrival, job = standing(project, upload)
        if job:
            raise ConflictError("All of that file has arrived. Stop its job, or remove its recording.")
        if arrival:
            (paths.uploads(project.pk) / arrival.file).unlink()
            paths.upload_note(project.pk, upload).unlink()


@contextmanager
def _in_turn(project: Project) -> Iterator[None]:
    """waitress has the whole piece before this starts, so a slow sender holds up nobody."""
    paths.uploads(project.pk).mkdir(parents=True, exist_ok=True)
    with FileLock(paths.project(project.pk) / "uploads.lock"):
        yield


def _noted(project: Project, upload: UUID, job: Job | None) -> Arrival | None:
    """Nothing if the note is damaged, or the bytes that it speaks of are gone before a job has had them."""
    try:
        arrival = msgspec.json.decode(paths.upload_note(project.pk, upload).read_bytes(), type=Arrival)
        if job or (paths.uploads(project.pk) / arrival.file).stat().st_size >= arrival.received:
            return arrival
    except FileNotFoundError, msgspec.DecodeError:
        pass
    return None


def _extend(path: Path, before: Arrival, piece: IO[bytes], offset: int, claimed: int | None) -> Arrival:
    received, crc32 = before.received, before.crc32
    if offset > received:
        raise EarmarkError(f"Only {received} bytes have arrived, so the next piece cannot start at {offset}.")
    leave_room(path, before.size - received)
    with path.open("ab+") as file:
        file.truncate(received)  # anything further is of a piece that failed
        file.seek(offset)
        while offset < received and (again := piece.read(min(MB, received - offset))):
            if file.read(len(again)) != again:
                raise ConflictError(ANOTHER_FILE)
            offset += len(again)
        if offset < received:
            return before
        while more := piece.read(MB):
            if (received := received + len(more)) > before.size:
                raise EarmarkError(f"That is more than the announced {before.size} bytes. Check `size` and `offset`.")
            file.write(more)
            crc32 = zlib.crc32(more, crc32)
        if claimed not in (None, crc32):
            raise ConflictError("The checksum differs. Send the piece again, or if the file has changed, use a new id.")
        file.flush()
        os.fsync(file.fileno())
    return msgspec.structs.replace(before, received=received, crc32=crc32)


def _check_repeat(whole: Arrival, piece: IO[bytes], offset: int, claimed: int | None) -> None:
    """The job may have deleted the file by now, which leaves its checksum to compare."""
    end, crc32 = offset, 0
    while again := piece.read(MB):
        end, crc32 = end + len(again), zlib.crc32(again, crc32)
    if end == whole.size and (claimed if offset else crc32) not in (None, whole.crc32):
        raise ConflictError(ANOTHER_FILE)


def dismiss_finished(project: Project) -> None:
    """Forget the jobs that have ended, with the uploads that failed ones kept for another try."""
    finished = project.jobs.filter(simulation=None).exclude(state__in=Job.UNFINISHED)
    for upload, name in finished.filter(state=Job.State.FAILED).values_list("upload", "name"):
        if upload:
            paths.upload(project.pk, upload, name).unlink(missing_ok=True)
    finished.delete()


def discard_abandoned() -> None:
    """Delete the pieces and notes of uploads that stopped more than a day ago."""
    wanted = {
        upload.hex for upload in Job.objects.exclude(state=Job.State.DONE).values_list("upload", flat=True) if upload
    }
    for project_id in Project.objects.values_list("pk", flat=True):
        for file in [*paths.uploads(project_id).glob("*"), *paths.upload_notes(project_id).glob("*")]:
            if file.stem not in wanted and file.stat().st_mtime < time.time() - ABANDONED_AFTER_S:
                file.unlink(missing_ok=True)
