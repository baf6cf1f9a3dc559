"""Making speakers known from samples of their voices, and testing other audio against them."""

import hashlib
import io
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import numpy as np
import soundfile
from django.contrib.auth.models import User
from django.db import transaction

from annotation import paths
from annotation.limits import LONGEST_PATH, MOST_ENROLMENTS
from annotation.models import Enrolment, Label, Project
from annotation.selectors import voices
from annotation.selectors.roster import known_speakers_of
from annotation.services import erasures, jobs, tiers
from annotation.services.names import clean_name
from annotation.services.voiceprints import print_enrolment
from ml.arrays import Floats
from ml.audio.decode import UnreadableAudio
from ml.audio.mel import RATE
from ml.errors import ConflictError, EarmarkError
from ml.speaker.enrolment import voice_in, windows_of
from ml.time import from_samples
from ml.voice.segmentation import DETECTORS


@dataclass(frozen=True)
class Match:
    speaker: Label
    score: float
    threshold: float

    @property
    def accepted(self) -> bool:
        return self.score >= self.threshold


def enrol(project: Project, name: str, files: Sequence[tuple[str, Path]]) -> list[Enrolment]:
    """Add samples to the speaker, who is made if new: all of them or none. Returns those that were not there yet."""
    if len(files) > MOST_ENROLMENTS:
        raise EarmarkError(f"A speaker can have {MOST_ENROLMENTS} samples at most. A minute of voice is plenty.")
    samples = {each.digest: each for each in (_sample(project, *file) for file in files)}
    with transaction.atomic():
        jobs.lock(project)
        speaker = tiers.add_speaker(voices.speaker_tier(project), name)
        for known in voices.enrolments_of(project).filter(digest__in=samples):
            if known.speaker != speaker:
                raise EarmarkError(f'{samples[known.digest]}: it is a sample of "{known.speaker}" already.')
            samples.pop(known.digest, None)
        if speaker.enrolments.count() + len(samples) > MOST_ENROLMENTS:
            raise EarmarkError(f'"{speaker}" would have more than {MOST_ENROLMENTS} samples. Remove some first.')
        speaker.enrolments.add(*samples.values(), bulk=False)
        jobs.request_round(project)
        jobs.request_voices(project, start=True)
    return list(samples.values())


@transaction.atomic
def remove(project: Project, enrolments: Sequence[Enrolment]) -> None:
    """With their voiceprints. The speakers and their labels stay."""
    jobs.request_round(project)
    erasures.order(project)
    for enrolment in enrolments:
        for file in paths.voices(project.pk).glob(f"*.{enrolment.digest}.npy"):
            file.unlink(missing_ok=True)
        enrolment.delete()


@transaction.atomic
def add_new_speaker(project: Project, by: User | None = None) -> Label:
    """One called `Speaker 3` or the like. The label that is then given starts a round, so the voice is soon known."""
    jobs.hold_labels(project, pending=project.batch_size - 1)
    tier = voices.speaker_tier(project)
    # One whose only label was undone serves again.
    undone = tier.labels.filter(name__regex=r"^Speaker [0-9]+$", annotation__retracted__isnull=False)
    if unused := undone.exclude(pk__in=tier.annotation_set.values("label")).filter(enrolments=None).first():
        return unused
    taken = set(tier.labels.values_list("name", flat=True))
    names = (f"Speaker {n}" for n in count(len(taken) + 1))
    return tiers.add_label(tier, name=next(name for name in names if name not in taken), by=by)


class Verifier:
    """Tests files against everyone who is enrolled or labelled, or against one of them."""

    def __init__(self, project: Project, speaker: Label | None = None) -> None:
        self._project, backend = project, voices.backend_of(project)
        jobs.request_voices(project, start=True)
        if not (made := voices.voiceprints_of(project)) and voices.speaker_tier(project).annotation_set.exists():
            raise ConflictError("The project's voices are still being compared. Try again when that has finished.")
        for enrolment in voices.enrolments_of(project):
            print_enrolment(project, enrolment, backend)
        known = known_speakers_of(project, made)
        if not known or (speaker and speaker.pk not in known.labels):
            who = f'The voice of "{speaker}" is not' if speaker else "No speaker is"
            raise EarmarkError(f"{who} known yet. Enrol them from a sample, or label some of their segments.")
        self._known = known
        self._speakers = {speaker.pk: speaker} if speaker else voices.speaker_tier(project).labels.in_bulk()

    def __call__(self, name: str, file: Path) -> list[Match]:
        """The best match first. A score is the mean over the file's windows, and so takes it for one person's."""
        known, windows = self._known, _windows(self._project, name, file)
        prints = known.backend.prints(np.array([known.backend.extractor(window) for window in windows]))
        scores = np.average(known.scores(prints), axis=0, weights=list(map(len, windows)))
        rows = zip(known.labels.tolist(), scores.tolist(), known.thresholds.tolist(), strict=True)
        matches = [Match(self._speakers[pk], *rest) for pk, *rest in rows if pk in self._speakers]
        return sorted(matches, key=lambda match: match.threshold - match.score)


def _sample(project: Project, name: str, file: Path) -> Enrolment:
    windows = _windows(project, name, file)
    samples = np.concatenate(windows)
    # At full scale, so that 16 bits lose nothing of a faint recording and clip nothing of a loud one.
    soundfile.write(flac := io.BytesIO(), samples * 0.99 / np.abs(samples).max(), RATE, "PCM_16", format="FLAC")
    return Enrolment(
        name=clean_name(name, "file", LONGEST_PATH),
        digest=hashlib.sha256(flac.getvalue()).hexdigest(),
        audio=flac.getvalue(),
        windows=list(map(len, windows)),
        voice_ms=from_samples(len(samples), RATE),
    )


def _windows(project: Project, name: str, file: Path) -> list[Floats]:
    try:
        return windows_of(voice_in(file, DETECTORS[project.detector]()))
    except UnreadableAudio as error:
        raise EarmarkError(f"{name}: {error}.") from error
