"""Stored audio and the vectors made from it. A derived file that is missing or damaged is made again."""

import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import chain

import numpy as np
from django.db import transaction

from annotation import paths
from annotation.models import Job, Project, Recording
from annotation.selectors.audio import reading
from ml.arrays import Floats, Records
from ml.audio.read import Reader
from ml.errors import EarmarkError
from ml.features.extractor import Extractor
from ml.features.load import load_extractor
from ml.features.vectors import encode
from ml.files import UNFINISHED, load_array, save_array
from ml.time import Span
from ml.voice.segmentation import Hearing, Segmentation


def extractor_for(project: Project, downloading: Callable[[float], None] = lambda share: None) -> Extractor:
    """The extractor that made the project's vectors, and never another."""
    extractor = load_extractor(project.features, paths.graphs(), downloading)
    if not project.extractor:
        Project.objects.filter(pk=project.pk, features=project.features, extractor="").update(
            extractor=extractor.version
        )
        project.refresh_from_db(fields=["extractor"])
    if project.extractor != extractor.version:
        raise EarmarkError(
            f'The vectors of "{project}" were made by {project.extractor}, but this model is {extractor.version}. '
            "Set EARMARK_MODEL as it was before, or use a new project."
        )
    return extractor


def hearing(project: Project, segmentation: Segmentation) -> Hearing:
    if not segmentation.tuning:
        return Hearing(segmentation)
    return Hearing(segmentation, np.frombuffer(project.tunings.get(name=segmentation.tuning).weights, "<f4"))


def segment_vectors(
    project: Project,
    recording: Recording,
    heard: Hearing | None = None,
    progress: Callable[[float], None] = lambda share: None,
) -> Records:
    """The recording's segments with their raw vectors. If they must be made, `heard` saves a pass over the audio."""
    path = paths.vectors(recording.digest, recording.segmentation, project.extractor)
    if (rows := load_array(path)) is None:
        with reading(recording) as flac:
            if heard is None:
                with Reader(flac) as reader:
                    reader.play_to(heard := hearing(project, Segmentation.of(recording.segmentation)))
            save_array(path, rows := heard.segments(flac, recording.duration_ms, extractor_for(project), progress))
    return rows


def interval_vectors(project: Project, recording: Recording, intervals: Sequence[tuple[int, int, int]]) -> Floats:
    """(len(intervals), size) raw vectors of intervals that are no segment, each given as start, end and channel."""
    path = paths.interval_vectors(project.pk, recording.pk, project.extractor)
    cached = load_array(path)
    known = [] if cached is None else cached[["start", "end", "channel"]].tolist()
    if missing := sorted(set(intervals) - set(known)):
        spans = [(Span(start, end), channel) for start, end, channel in missing]
        with reading(recording) as flac:
            fresh = encode(flac, spans, extractor_for(project))
        cached, known = fresh if cached is None else np.concatenate([cached, fresh]), known + missing
        save_array(path, cached)
    assert cached is not None
    rows = {interval: row for row, interval in enumerate(known)}
    vectors: Floats = cached["vector"][[rows[interval] for interval in intervals]]
    return vectors


@transaction.atomic
def discard_unused(digest: str, *, ending: Job | None = None) -> None:
    """Delete stored audio and all that was made from it, unless a recording or a job other than `ending` needs it."""
    jobs = Job.objects.filter(state=Job.State.RUNNING, digest=digest)
    if ending:
        jobs = jobs.exclude(pk=ending.pk, attempt=ending.attempt)  # a later attempt at the same job still counts
    if not jobs.exists() and not Recording.objects.filter(digest=digest).exists():
        for file in paths.made_from(digest):
            file.unlink(missing_ok=True)


def discard_unfinished() -> None:
    """Delete the files that killed workers left half written. A file that is being written is never an hour old."""
    for file in chain(*(paths.root().glob(f"{folder}/*{UNFINISHED}") for folder in ("audio/*", "vectors/*", "broker"))):
        with suppress(FileNotFoundError):
            if file.stat().st_mtime < time.time() - 3600:
                file.unlink()
