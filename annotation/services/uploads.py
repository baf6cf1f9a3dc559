"""Recordings that arrive from the browser, a piece at a time."""

import shutil
import time
from typing import IO
from uuid import UUID

from django.db import transaction

from annotation import paths
from annotation.limits import LARGEST_RECORDING, LONGEST_PATH, MB
from annotation.models import Job, Project
from annotation.services import jobs
from annotation.services.names import clean_name
from annotation.services.segmenting import check_channels
from ml.errors import EarmarkError

ABANDONED_AFTER_S = 24 * 3600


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
) -> Job | None:
    """Write one piece of a file of `size` bytes, and return its job once the file is whole. Safe to repeat."""
    name = clean_name(name, "file", LONGEST_PATH)
    check_channels(clips=clips, channels_are=channels)
    if size > LARGEST_RECORDING:
        raise EarmarkError(f"It is larger than {LARGEST_RECORDING // MB // 1024} GB.")
    if job := project.jobs.filter(upload=upload).first():
        return job
    path = paths.upload(project.pk, upload, name)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.touch()
    if offset > (received := path.stat().st_size):
        raise EarmarkError(f"Only {received} bytes have arrived, so the next piece cannot start at {offset}.")
    with path.open("rb+") as file:
        file.seek(offset)
        shutil.copyfileobj(piece, file, MB)
        received = file.tell()
    if received > size:
        path.unlink()
        raise EarmarkError(f"More than the announced {size} bytes arrived. Upload the file again.")
    if received < size:
        return None
    with transaction.atomic():
        job, _ = project.jobs.get_or_create(
            upload=upload, defaults={"kind": Job.Kind.INGEST, "name": name, "clips": clips, "channels_are": channels}
        )
        jobs.send([job])
    return job


def dismiss_finished(project: Project) -> None:
    """Forget the jobs that have ended, with the uploads that failed ones kept for another try."""
    finished = project.jobs.filter(simulation=None).exclude(state__in=Job.UNFINISHED)
    for upload, name in finished.filter(state=Job.State.FAILED).values_list("upload", "name"):
        if upload:
            paths.upload(project.pk, upload, name).unlink(missing_ok=True)
    finished.delete()


def discard_abandoned() -> None:
    """Delete the pieces of uploads that stopped more than a day ago."""
    wanted = {
        upload.hex for upload in Job.objects.exclude(state=Job.State.DONE).values_list("upload", flat=True) if upload
    }
    for project_id in Project.objects.values_list("pk", flat=True):
        for file in paths.uploads(project_id).glob("*"):
            if file.stem not in wanted and file.stat().st_mtime < time.time() - ABANDONED_AFTER_S:
                file.unlink()
