"""Cutting a recording into segments, when it is added and again later. No annotation is ever touched."""

from collections.abc import Sequence
from contextlib import suppress
from posixpath import splitext

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from annotation import paths
from annotation.limits import LONGEST_NAME, MOST_LABELS
from annotation.models import Job, Project, Recording
from annotation.selectors.audio import stored_audio
from annotation.selectors.microphones import unused_speakers
from annotation.selectors.voices import speaker_tier
from annotation.services import jobs, storage, tiers, tunings
from annotation.services.claims import Claim
from ml.arrays import Records
from ml.audio.read import Reader
from ml.errors import EarmarkError
from ml.segments.microphones import channels_differ
from ml.time import Span
from ml.voice.segmentation import CLIP, Segmentation

MIXED, SEPARATE, DIFFERING = Recording.Channels.MIXED, Recording.Channels.SEPARATE, Recording.Channels.DIFFERING


def segmentation_for(job: Job, *, separate: bool) -> Segmentation:
    project = job.project
    tuning = tunings.tuning_for(project, job.created) if project.detector == Project.Detector.NETWORK else None
    return Segmentation(project.detector, project.splits, separate, tuning.name if tuning and tuning.weights else "")


def describe(recording: Recording, rows: Records) -> None:
    """Set what a recording says of its segments. Voice on two channels at once counts for each."""
    recording.segments, recording.voice_ms = len(rows), int((rows["end"] - rows["start"]).sum())


def channels_of(recording: Recording, rows: Records) -> str:
    """What to make of a recording's channels when nobody has said."""
    if recording.channels == 1 or recording.segmentation == CLIP or not len(rows):
        return MIXED
    with Reader(stored_audio(recording)) as reader:
        heard = reader.excerpts([Span(*span) for span in rows[["start", "end"]].tolist()])
    return DIFFERING if channels_differ(heard, recording.rate) else MIXED


def name_channels(recording: Recording, rows: Records) -> None:
    """Give each separate channel with a voice on it a speaker, called like `day1/talk:2` until people name them."""
    tier, stem = speaker_tier(recording.project), splitext(recording.name)[0]
    for channel in sorted(
        set(rows["channel"].tolist()) - {0, *recording.microphones.values_list("channel", flat=True)}
    ):
        if tier.labels.count() < MOST_LABELS:
            name = f"{stem}:{channel}"
            if len(name) > LONGEST_NAME or tier.labels.filter(name=name, microphones__isnull=False).exists():
                name = f"{stem[-LONGEST_NAME // 2 :]} ({recording.pk}):{channel}"
            recording.microphones.create(channel=channel, speaker=tiers.add_label(tier, name=name))


def forget_channels(recording: Recording) -> None:
    """With their speakers, unless those are in use."""
    speakers = list(recording.microphones.values_list("speaker", flat=True))
    recording.microphones.all().delete()
    unused_speakers(speakers).delete()


@transaction.atomic
def segment_again(project: Project, recordings: Sequence[Recording], channels_are: str = "") -> list[Job]:
    """A job for each recording that is no clip, to cut it as the project's settings now say."""
    jobs.lock(project)
    waiting = project.jobs.filter(kind=Job.Kind.SEGMENT, state=Job.State.WAITING)
    known, made = {job.name: job for job in waiting}, []
    for recording in recordings:
        if recording.segmentation != CLIP:
            made.append(
                job := known.get(recording.name) or Job(project=project, kind=Job.Kind.SEGMENT, name=recording.name)
            )
            job.channels_are, job.created = channels_are or job.channels_are, timezone.now()
    Job.objects.bulk_update([job for job in made if job.pk], ["channels_are", "created"], batch_size=500)
    jobs.send(Job.objects.bulk_create(job for job in made if not job.pk))
    return made


@transaction.atomic
def settle_channels(project: Project, *, separate: bool) -> list[Job]:
    """Answer for all the recordings whose channels differ."""
    asked = list(differing := project.recordings.filter(channels_are=DIFFERING))
    differing.update(channels_are=MIXED)
    return segment_again(project, asked, SEPARATE) if separate else []


def run(claim: Claim) -> None:
    job, project = claim.job, claim.job.project
    if not (recording := project.recordings.filter(name=job.name).first()):
        claim.end()
        return
    claim.row().update(digest=recording.digest)
    before = recording.segmentation
    if job.channels_are:
        recording.channels_are = job.channels_are if recording.channels > 1 else MIXED
    recording.segmentation = segmentation_for(job, separate=recording.channels_are == SEPARATE).key
    rows = storage.segment_vectors(project, recording, progress=lambda share: claim.report("segmenting", share))
    describe(recording, rows)
    if recording.segmentation != before:
        tunings.note_moved_edges(project, recording)
        recording.recut = timezone.now()
    with claim.committing("" if len(rows) else "no voice was found in it"):
        jobs.request_round(project)  # first, for its lock on the project
        fields = ["segmentation", "recut", "segments", "voice_ms", *["channels_are"] * bool(job.channels_are)]
        if project.recordings.filter(pk=recording.pk).update(**{name: getattr(recording, name) for name in fields}):
            if recording.channels_are == SEPARATE:
                name_channels(recording, rows)
            else:
                forget_channels(recording)
            Project.objects.filter(pk=project.pk).update(recuts=F("recuts") + int(recording.segmentation != before))
    if not Recording.objects.filter(digest=recording.digest, segmentation=before).exists():
        for file in paths.cut_from(recording.digest, before):
            with suppress(OSError):  # Windows will not delete a file that a round has mapped
                file.unlink()
    tunings.discard_unused(project)
    storage.discard_unused(recording.digest)  # if the recording was removed meanwhile


def check_channels(*, clips: bool, channels_are: str) -> None:
    if clips and channels_are == SEPARATE:
        raise EarmarkError("A clip is one segment, so its channels cannot be separate. Choose one or the other.")
