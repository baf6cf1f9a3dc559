"""The job that makes a voiceprint of every segment and enrolment, and clusters the segments. No round waits for it."""

import io
from collections.abc import Iterator, Sequence
from contextlib import suppress

import numpy as np
import soundfile

from annotation import paths
from annotation.models import Enrolment, Job, Project, Recording, Voices
from annotation.selectors import voices
from annotation.selectors.audio import stored_audio
from annotation.services import jobs
from annotation.services.claims import Claim
from annotation.services.storage import segment_vectors
from ml.arrays import Floats, Records
from ml.audio.read import Reader
from ml.errors import EarmarkError
from ml.features.extractor import Extractor
from ml.features.vectors import encode, row_type
from ml.files import UNFINISHED, leave_room, load_array, replacing, save_array, seal
from ml.speaker.backend import Backend
from ml.speaker.clusters import cluster
from ml.speaker.enrolment import in_conditions
from ml.speaker.fusion import parts_of
from ml.time import Span
from ml.voice.segmentation import CLIP, Hearing, Segmentation

PLACE = ["start", "end", "channel"]


def run(claim: Claim) -> None:
    project = claim.job.project
    backend = voices.backend_of(project)
    stem = voices.wanted_stem(project, backend)  # first, so that what comes meanwhile leaves it behind
    enrolments = list(voices.enrolments_of(project))
    for done, enrolment in enumerate(enrolments):
        claim.report("hearing the enrolled speakers", done / len(enrolments))
        print_enrolment(project, enrolment, backend)
    if not (made := voices.voiceprints_of(project)) or made.stem != stem:
        _tabulate(claim, backend, stem)
    with claim.committing():
        if enrolments or voices.speaker_tier(project).annotation_set.exists():
            jobs.request_round(project)
        Voices.objects.filter(project=project).update(stem=stem)
        project.jobs.filter(kind=Job.Kind.VOICES, state=Job.State.DONE).delete()
        jobs.request_voices(project)
    kept = {*voices.table_files(project, stem), *(voices.enrolment_file(project, e, backend) for e in enrolments)}
    for file in set(paths.voices(project.pk).iterdir()) - kept:
        if file.suffix != UNFINISHED:
            with suppress(OSError):  # Windows will not delete a file that a reader has mapped
                file.unlink()


def make_now(project: Project) -> voices.Voiceprints:
    """For commands: bring the voiceprints up to date before returning."""
    failed = project.jobs.filter(kind=Job.Kind.VOICES, state=Job.State.FAILED)
    failed.delete()
    jobs.request_voices(project, start=True)
    jobs.finish(project.jobs.all(), "voices")
    if (job := failed.first()) or not (made := voices.voiceprints_of(project)):
        raise EarmarkError(job.message if job else "The project changed while its voices were compared. Try again.")
    return made


def print_enrolment(project: Project, enrolment: Enrolment, backend: Backend) -> None:
    """Unless it has its voiceprints already."""
    if load_array(file := voices.enrolment_file(project, enrolment, backend)) is not None:
        return
    with suppress(Enrolment.DoesNotExist):  # it was removed meanwhile
        samples = soundfile.read(io.BytesIO(enrolment.audio), dtype="float32")[0]
        vectors = in_conditions(np.split(samples, np.cumsum(enrolment.windows)[:-1]), backend.extractor)
        prints = backend.prints(np.vstack(list(vectors)))
        save_array(file, prints.reshape(*vectors.shape[:2], -1).astype(np.float16))


def _tabulate(claim: Claim, backend: Backend, stem: str) -> None:
    """The voiceprints go straight to disk, since a GMM's are 10 kB each."""
    project = claim.job.project
    recordings = list(project.recordings.filter(segments__gt=0).order_by("pk"))
    segments, first = np.zeros(sum(recording.segments for recording in recordings), voices.CLUSTERED), 0
    dims = backend.prints(np.zeros((1, backend.extractor.size), np.float32)).shape[1]
    segments_file, prints_file = voices.table_files(project, stem)
    with replacing(prints_file) as temporary:
        leave_room(temporary, 2 * len(segments) * dims)  # a map that meets a full disk ends the process
        prints = np.lib.format.open_memmap(temporary, "w+", np.float16, (len(segments), dims))
        for pk, rows in _printed(claim, recordings, backend):
            own = slice(first, first := first + len(rows))
            segments["recording"][own], segments[PLACE][own], prints[own] = pk, rows[PLACE], rows["vector"]
        claim.report("clustering", 1)
        segments = segments[:first]
        segments["cluster"], segments["typicality"] = cluster(backend, prints[:first])
        del prints  # Windows will not rename a file that is mapped
        seal(temporary)
    save_array(segments_file, segments)


def _printed(claim: Claim, recordings: Sequence[Recording], backend: Backend) -> Iterator[tuple[int, Records]]:
    """Each recording's id, and its segments with their voiceprints, which are kept beside its vectors."""
    project, total, done = claim.job.project, sum(recording.voice_ms for recording in recordings), 0
    for recording in recordings:
        claim.report("listening", done / max(1, total))
        done += recording.voice_ms
        path = paths.vectors(recording.digest, recording.segmentation, backend.version)
        if (rows := load_array(path)) is None:
            if not project.recordings.filter(pk=recording.pk).exists():
                continue
            save_array(path, rows := _print(project, recording, backend))
        yield recording.pk, rows[np.lexsort((rows["channel"], rows["start"]))]


def _print(project: Project, recording: Recording, backend: Backend) -> Records:
    segments = segment_vectors(project, recording)
    vectors = [
        segments["vector"] if part.version == project.extractor else _vectors(recording, segments, part)
        for part in parts_of(backend.extractor)
    ]
    prints = backend.prints(np.hstack(vectors))
    rows = np.zeros(len(segments), row_type(prints.shape[1]))
    rows[PLACE], rows["vector"] = segments[PLACE], prints
    return rows


def _vectors(recording: Recording, segments: Records, extractor: Extractor) -> Floats:
    flac = stored_audio(recording)
    if recording.segmentation == CLIP:  # heard again, to leave out its silent ends
        with Reader(flac) as reader:
            reader.play_to(heard := Hearing(Segmentation()))
        return heard.segments(flac, recording.duration_ms, extractor)["vector"]
    spans = [(Span(start, end), channel) for start, end, channel in segments[PLACE].tolist()]
    return encode(flac, spans, extractor)["vector"]
