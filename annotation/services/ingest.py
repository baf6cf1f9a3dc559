"""From files on disk to recordings with segments and vectors."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePath

from django.db import transaction

from annotation import paths
from annotation.limits import LARGEST_RECORDING, LONGEST_PATH, MB
from annotation.models import Job, Project, Recording
from annotation.services import jobs, segmenting, storage
from annotation.services.claims import HOST, Claim, Superseded
from annotation.services.names import clean_name
from ml.audio.decode import UnreadableAudio
from ml.audio.read import LONGEST_CLIP_MS, is_intact
from ml.audio.store import store
from ml.errors import EarmarkError
from ml.files import save_array
from ml.voice.segmentation import CLIP, Segmentation

#: What often lies beside recordings. In a folder these are passed over; every other file is tried.
COMPANIONS = frozenset(
    "bib csv db doc docx eaf gif htm html ini jpeg jpg json jsonl lab log md ods pdf pfsx png py rst rttm srt "  # noqa: SIM905
    "textgrid trs tsv txt vtt xls xlsx xml yaml yml zip".split()
)
COMPANION_NAMES = frozenset({"changelog", "copying", "licence", "license", "readme"})
#: The share of a job's time that goes to decoding, roughly.
DECODING = 0.3
RESTORED = "its missing or damaged audio was restored"


@dataclass
class Found:
    #: Each recording's name, and its file.
    files: list[tuple[str, Path]] = field(default_factory=list)
    passed_over: list[Path] = field(default_factory=list)
    errors: list[str] = field(default_factory=list)


def is_companion(name: str) -> bool:
    path = PurePath(name.lower())
    return path.suffix[1:] in COMPANIONS or path.name in COMPANION_NAMES


def find_files(given: Sequence[Path]) -> Found:
    """The files to add. A file in a folder is named by its path from that folder on, the folder included."""
    found = Found()
    for top in (Path(os.path.abspath(path)) for path in given):  # noqa: PTH100 (a link keeps its own name)
        before = len(found.files) + len(found.errors)
        for file in _walk(top, found.errors) if top.is_dir() else [top]:
            if file != top and is_companion(file.name):
                found.passed_over.append(file)
                continue
            try:
                clean_name(str(file), "file", longest=4096)
                name = clean_name(file.relative_to(top.parent).as_posix(), "file", LONGEST_PATH)
                if not file.is_file():
                    raise EarmarkError(
                        f"{file}: "
                        + ("it is not an ordinary file" if file.exists() else "there is no such file or folder")
                    )
                found.files.append((name, file))
            except EarmarkError as error:
                found.errors.append(str(error))
        if len(found.files) + len(found.errors) == before:
            found.errors.append(f"{top}: there are no recordings in this folder")
    return found


def _walk(top: Path, errors: list[str]) -> Iterator[Path]:
    seen = set()
    for folder, folders, names in os.walk(
        top, onerror=lambda e: errors.append(f"{e.filename}: {e.strerror}"), followlinks=True
    ):
        # Links can form a loop, and the data folder may lie among the recordings.
        real = Path(folder).resolve()
        if real in seen or real == paths.root():
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not name.startswith((".", "__MACOSX")))
        yield from (Path(folder, name) for name in sorted(names) if not name.startswith("."))


def project_from(folder: Path) -> Project | None:
    """The project that this folder was last added to, whatever it is called by now."""
    inside = os.path.join(os.path.abspath(folder), "")  # noqa: PTH100, PTH118
    recording = (
        Recording.objects.filter(origin__startswith=inside, name__startswith=f"{Path(inside).name}/")
        .order_by("pk")
        .last()
    )
    return recording.project if recording else None


@transaction.atomic
def add_files(
    project: Project, files: Sequence[tuple[str, Path]], *, clips: bool = False, channels_are: str = ""
) -> list[Job]:
    """A job for each file. One that an interrupted command left behind is used again."""
    segmenting.check_channels(clips=clips, channels_are=channels_are)
    terms = {"kind": Job.Kind.INGEST, "host": HOST, "clips": clips, "channels_are": channels_are}
    left = project.jobs.filter(state__in=Job.UNFINISHED, **terms)
    known = {(job.name, Path(job.path)): job for job in left}
    new = {
        (name, path): Job(project=project, name=name, path=str(path), **terms)
        for name, path in files
        if (name, path) not in known
    }
    jobs.send(Job.objects.bulk_create(new.values()))
    every = known | new
    return [every[file] for file in dict.fromkeys(files)]


def run(claim: Claim) -> None:
    job = claim.job
    file = paths.upload(job.project_id, job.upload, job.name) if job.upload else Path(job.path)
    try:
        recording, note = prepare(claim, file)
        with claim.committing(note, Job.State.SKIPPED if recording.pk else Job.State.DONE):
            if not recording.pk:
                jobs.lock(job.project)
                if earlier := job.project.recordings.filter(name=job.name).first():
                    _check_same(earlier, recording)  # another job took the name meanwhile
                else:
                    recording.save()
                    if recording.channels_are == segmenting.SEPARATE:
                        segmenting.name_channels(recording, storage.segment_vectors(job.project, recording))
                jobs.request_round(job.project)  # last, since labels wait from here on
            elif note == RESTORED:
                jobs.resume_learning(job.project)
    except Exception:
        if job.digest:
            storage.discard_unused(job.digest, ending=job)
        raise
    if job.upload:
        file.unlink(missing_ok=True)


def prepare(claim: Claim, file: Path) -> tuple[Recording, str]:
    """Store, segment and encode a file. Returns its recording, unsaved unless the project has it, and a remark."""
    job, project = claim.job, claim.job.project
    if file.stat().st_size > LARGEST_RECORDING:
        raise UnreadableAudio(f"it is larger than {LARGEST_RECORDING // MB // 1024} GB")
    claim.report("reading")
    with file.open("rb") as original:
        job.digest = digest = hashlib.file_digest(original, "sha256").hexdigest()
    recording = Recording(project=project, name=job.name, digest=digest, origin=job.path or "an upload")
    if earlier := project.recordings.filter(name=job.name).first():
        _check_same(earlier, recording)
        if is_intact(paths.flac(digest)):
            return earlier, _difference(earlier, job)
    if not claim.row().update(digest=digest):
        raise Superseded  # its project may be gone, and then nobody would know to clear its audio away

    storage.extractor_for(project, lambda share: claim.report("downloading the encoder", share))
    separate = job.channels_are == segmenting.SEPARATE
    segmentation = Segmentation() if job.clips else segmenting.segmentation_for(job, separate=separate)
    heard = storage.hearing(project, segmentation)
    stored = store(file, paths.flac(digest), lambda share: claim.report("decoding", DECODING * share), heard)
    save_array(paths.peaks(digest), stored.peaks)
    if earlier:
        return earlier, RESTORED
    if job.clips and stored.duration_ms > LONGEST_CLIP_MS:
        raise EarmarkError(
            f"it is over {LONGEST_CLIP_MS // 60_000} minutes long, too long for one clip. Add it as a recording"
        )

    recording.rate, recording.channels, recording.duration_ms = stored.rate, stored.channels, stored.duration_ms
    recording.segmentation = replace(segmentation, separate=separate and stored.channels > 1).key
    rows = storage.segment_vectors(
        project, recording, heard, lambda share: claim.report("encoding", DECODING + (1 - DECODING) * share)
    )
    segmenting.describe(recording, rows)
    if stored.channels > 1:
        recording.channels_are = job.channels_are or segmenting.channels_of(recording, rows)
    remarks = stored.remarks + ["it has only one channel"] * (separate and stored.channels == 1)
    remarks += ["no voice was found in it"] * (not recording.segments)
    return recording, f"added, but {', and '.join(remarks)}" if remarks else ""


def _difference(earlier: Recording, job: Job) -> str:
    """A remark if a file that the project has was asked for in another way."""
    if (earlier.segmentation == CLIP) != job.clips:
        return "it is already there, but cut in another way. To change that, remove it first"
    is_separate = earlier.channels_are == segmenting.SEPARATE
    if job.channels_are and earlier.channels > 1 and is_separate != (job.channels_are == segmenting.SEPARATE):
        return f"it is already there, but its channels are not {job.channels_are}. To change that, segment it again"
    return ""


def _check_same(earlier: Recording, new: Recording) -> None:
    if earlier.digest != new.digest:
        raise EarmarkError(
            f'the project already has other audio named "{earlier}", from {earlier.origin}. '
            "Rename this file or its folder, or remove that recording"
        )
