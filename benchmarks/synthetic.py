"""A project of any size, in which a team has been at work. Django must be set up before this is imported.

Each segment's vector is a blend of two of RAVDESS's by one actor in one emotion, with noise. Every recording has the
same real audio behind it, so that pages can be drawn, but that audio has nothing to do with its vectors.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from django.contrib.auth.models import User

from annotation import paths
from annotation.models import Annotation, Project, Recording
from annotation.selectors.voices import backend_of
from annotation.services import people, projects, tiers
from annotation.services.storage import extractor_for
from benchmarks.bench import long_recording
from benchmarks.tasks import acted
from ml.arrays import Floats, Ints
from ml.audio.store import store
from ml.features.vectors import row_type
from ml.files import save_array
from ml.voice.segmentation import Segmentation

NAME, TEAM = "study", 5
EVERY_MS, LENGTH_MS, AN_HOUR = 3600, 1800, 1000
#: One segment in this many has a label, up to the second number. This share of those has a second person's too.
LABELLED, MOST_LABELS, TWICE = 20, 50_000, 0.1
TIERS = {"speaker": 0.3, "affect": 0.4, "event": 0.2, "valence": 0.1}
VALENCES = {"angry": -0.75, "disgust": -0.5, "fearful": -0.5, "sad": -0.5, "calm": 0.25, "happy": 0.75}
VOICES_EACH, NOISES = 4, 4096


@dataclass
class Synthetic:
    project: Project
    #: (recordings, segments each) the clip that each segment is like.
    clips: Ints
    rng: np.random.Generator

    @classmethod
    def of(cls, segments: int, real: Floats, folder: Path) -> Synthetic:
        """`real` are the vectors of the emotion task."""
        project, rng = projects.create(name=NAME, member=people.owner()), np.random.default_rng(0)
        for n in range(TEAM):
            project.memberships.create(user=User.objects.create_user(f"annotator {n}"), role="annotator")
        tiers.add_tier(project, name="valence")
        each, actors = min(segments, AN_HOUR), np.array([clip.actor for clip in acted()])
        casts = (rng.choice(actors.max() + 1, VOICES_EACH, replace=False) for _ in range(segments // each))
        made = cls(project, np.array([rng.choice(np.flatnonzero(np.isin(actors, c)), each) for c in casts]), rng)
        made._store(real, folder)
        count = min(MOST_LABELS, max(40, segments // LABELLED))
        for tier, share in TIERS.items():
            made.label(tier, round(share * count / (1 + TWICE)), twice=TWICE)
        return made

    def label(self, name: str, count: int, twice: float = 0) -> list[Annotation]:
        """Segments drawn at random, by the clips that they are like. Second opinions differ one time in five."""
        tier, clips = self.project.tiers.get(name=name), acted()
        values = {
            "speaker": [f"actor {clip.actor}" for clip in clips],
            "affect": [clip.emotion for clip in clips],
            "event": ["laugh" if (clip.emotion, clip.intensity) == ("happy", "02") else "speech" for clip in clips],
        }
        said: list[dict[str, Any]] = [{"rating": VALENCES.get(clip.emotion, 0)} for clip in clips]
        if name in values:
            labels = {value: tiers.add_label(tier, name=value) for value in sorted(set(values[name]))}
            said = [{"label": labels[value]} for value in values[name]]
        recordings = list(self.project.recordings.order_by("pk").values_list("pk", flat=True))
        team = list(self.project.members.all())

        def annotations() -> Iterator[Annotation]:
            for row in self.rng.choice(self.clips.size, count, replace=False).tolist():
                recording, n = divmod(row, self.clips.shape[1])
                place = {"start_ms": n * EVERY_MS, "end_ms": n * EVERY_MS + LENGTH_MS, "tier": tier, "how": "blind"}
                for turn in range(1 + (self.rng.random() < twice)):
                    clip = self.rng.integers(len(clips)) if turn and self.rng.random() < 0.2 else self.clips.flat[row]
                    author = team[(row + turn) % len(team)]
                    yield Annotation(recording_id=recordings[recording], author=author, **place, **said[clip])

        return Annotation.objects.bulk_create(annotations())

    def _store(self, real: Floats, folder: Path) -> None:
        count, each = self.clips.shape
        stored = store(long_recording(folder / "sound.wav", each * EVERY_MS / 60_000), flac := folder / "sound.flac")
        save_array(peaks := folder / "peaks.npy", stored.peaks)
        version, backend = extractor_for(self.project).version, backend_of(self.project)
        key, clips = Segmentation("network", splits=True).key, acted()
        kinds = np.unique([(clip.actor, clip.emotion) for clip in clips], axis=0, return_inverse=True)[1]
        mates = np.array([self.rng.choice(np.flatnonzero(kinds == kind), 8) for kind in kinds])
        noises = self.rng.standard_normal((NOISES, real.shape[1]), np.float32) * real.std(axis=0) / 3
        voices = backend.prints(np.pad(real, ((0, 0), (0, backend.extractor.size - real.shape[1]))))
        for n, own in enumerate(self.clips):
            digest, others = f"{n:04}"[::-1].ljust(64, "0"), mates[own, self.rng.integers(8, size=each)]
            noise = noises[self.rng.integers(NOISES, size=each)] + noises[self.rng.integers(NOISES, size=each)]
            blurred = voices[own] + voices[others] + 0.02 * self.rng.standard_normal((each, voices.shape[1]))
            for kind, vectors in {
                version: (real[own] + real[others]) / 2 + noise,
                backend.version: blurred / np.linalg.norm(blurred, axis=1, keepdims=True),
            }.items():
                rows = np.zeros(each, row_type(vectors.shape[1]))
                rows["start"], rows["vector"] = np.arange(each) * EVERY_MS, vectors
                rows["end"] = rows["start"] + LENGTH_MS
                save_array(paths.vectors(digest, key, kind), rows)
            paths.flac(digest).parent.mkdir(parents=True, exist_ok=True)
            paths.flac(digest).hardlink_to(flac)
            paths.peaks(digest).hardlink_to(peaks)
            Recording.objects.create(
                project=self.project,
                name=f"day {n % 50}/{n:0{len(str(count))}}.wav",
                digest=digest,
                segmentation=key,
                segments=each,
                voice_ms=each * LENGTH_MS,
                **{name: getattr(stored, name) for name in ("rate", "channels", "duration_ms")},
            )
