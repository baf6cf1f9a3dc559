"""A project's voiceprints, as they were last made: those of its segments, and those of its enrolments."""

import hashlib
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from django.db.models import Count, Max, QuerySet

from annotation import paths
from annotation.models import Enrolment, Label, Project, Tier, Voices
from annotation.selectors.damage import expected
from ml.arrays import Floats, Ints, Records
from ml.errors import EarmarkError
from ml.files import Stamp, load_array
from ml.learning.pool import SPAN
from ml.speaker.backend import Backend
from ml.speaker.known import Examples, examples_of
from ml.speaker.methods import default_method, load_backend

#: A segment, with its cluster or 0.
CLUSTERED = np.dtype([*SPAN.descr, ("cluster", np.int32), ("typicality", np.float32)])


@dataclass(frozen=True)
class Voiceprints:
    stem: str
    #: (n,) of `CLUSTERED`, in order of recording, start and channel.
    segments: Records = field(compare=False)
    prints: Floats = field(compare=False)  # (n, dims)
    #: Of the file of `segments`. Two that have the same hold the same.
    stamp: Stamp | None = None

    def rows_of(self, spans: Records) -> Ints:
        """(len(spans),) the row of each, or −1 for a segment that is newer than the voiceprints."""
        if not len(self.segments):
            return np.full(len(spans), -1)
        keys, wanted = order_of(self.segments), order_of(spans)
        rows = np.searchsorted(keys, wanted).clip(max=len(keys) - 1)
        return np.where((keys[rows] == wanted) & (self.segments["end"][rows] == spans["end"]), rows, -1)


def order_of(spans: Records) -> Ints:
    """(n,) one number for a recording, a start of up to 37 hours, and a channel."""
    keys: Ints = (spans["recording"] << 31) + (spans["start"].astype(np.int64) << 4) + spans["channel"]
    return keys


def speaker_tier(project: Project) -> Tier:
    return project.tiers.get(role=Tier.Role.SPEAKER)


def speaker_named(tier: Tier, name: str) -> Label | None:
    """In this letter case, or else in any."""
    same = tier.labels.filter(name__iexact=name)
    return same.filter(name=name).first() or same.first()


def method_of(project: Project) -> str:
    return project.speaker_method or default_method(project.features, project.extractor)


def backend_of(project: Project) -> Backend:
    return load_backend(method_of(project), paths.graphs(), project.speaker_model)


def enrolments_of(project: Project) -> QuerySet[Enrolment]:
    return Enrolment.objects.filter(speaker__tier__project=project).defer("audio")


def enrolment_file(project: Project, enrolment: Enrolment, backend: Backend) -> Path:
    """It holds (windows, conditions, dims) voiceprints."""
    return paths.voices(project.pk) / f"{backend.version}.{enrolment.digest}.npy"


def table_files(project: Project, stem: str) -> tuple[Path, Path]:
    return paths.voices(project.pk) / f"{stem}.segments.npy", paths.voices(project.pk) / f"{stem}.prints.npy"


def wanted_stem(project: Project, backend: Backend) -> str:
    """What voiceprints of the recordings as they are now would be called."""
    state = Project.objects.filter(pk=project.pk).values_list("recuts").annotate(Count("recordings"), Max("recordings"))
    return f"{backend.version}.{hashlib.sha256(repr(list(state)).encode()).hexdigest()[:12]}"


def voiceprints_of(project: Project) -> Voiceprints | None:
    """None unless the project's back end has made some. They may lack the newest recordings."""
    with suppress(EarmarkError, OSError):  # a user's model has gone. The job says so
        if (stem := _stem(project)) and stem.startswith(f"{backend_of(project).version}."):
            files = table_files(project, stem)
            segments, prints = (expected(project.pk, load_array(file)) for file in files)
            if segments is not None and prints is not None:
                return Voiceprints(stem, segments, prints, Stamp.of(files[0]))
    return None


def is_behind(project: Project) -> bool:
    """Whether the project uses voiceprints, and some are still to be made."""
    if _stem(project) is None:
        return False
    project.refresh_from_db(fields=["speaker_method", "speaker_model"])
    made = voiceprints_of(project)
    if not made or made.stem != wanted_stem(project, backend := backend_of(project)):
        return True
    return any(_enrolled_prints(project, each, backend) is None for each in enrolments_of(project))


def voices_version(project: Project) -> str:
    """Changes whenever the voiceprints could say something else of the same labels."""
    if not (made := voiceprints_of(project)):
        return ""
    backend = backend_of(project)
    ready = [each for each in enrolments_of(project) if _enrolled_prints(project, each, backend) is not None]
    return repr((made.stem, backend.scale, [(each.digest, each.speaker_id) for each in ready]))


def known_examples(project: Project, made: Voiceprints, labels: Ints) -> dict[int, Examples]:
    """Of each speaker who is enrolled or labelled, by label. `labels` has one or 0 for each row of `made`."""
    backend, samples = backend_of(project), defaultdict(list)
    for enrolment in enrolments_of(project):
        if (prints := _enrolled_prints(project, enrolment, backend)) is not None:
            samples[enrolment.speaker_id].append(prints)
    return examples_of(samples, made.prints, labels)


def _enrolled_prints(project: Project, enrolment: Enrolment, backend: Backend) -> Floats | None:
    return expected(project.pk, load_array(enrolment_file(project, enrolment, backend)))


def _stem(project: Project) -> str | None:
    return Voices.objects.filter(project=project).values_list("stem", flat=True).first()
