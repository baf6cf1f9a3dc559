"""A project of 100,000 segments, made of vectors with no audio behind them."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ml.arrays import Floats, Ints
from ml.features.vectors import row_type
from ml.files import save_array
from ml.voice.energy import Energy

RECORDINGS, SEGMENTS_EACH = 100, 1000
EVERY_MS, LENGTH_MS = 3600, 1800
rng = np.random.default_rng(0)


def many_like(real: Floats, labels: Ints) -> tuple[Floats, Ints]:
    """Each is a real vector mixed with another of its class and some noise."""
    picks = rng.integers(len(real), size=RECORDINGS * SEGMENTS_EACH)
    vectors = np.empty((len(picks), real.shape[1]), np.float16)
    for label in np.unique(labels):
        rows = np.flatnonzero(labels[picks] == label)
        mates = rng.choice(np.flatnonzero(labels == label), len(rows))
        noise = rng.standard_normal((len(rows), real.shape[1]), np.float32) * real.std(axis=0) / 2
        vectors[rows] = (real[picks[rows]] + real[mates]) / 2 + noise
    return vectors, labels[picks]


class Large:
    """Adds the vectors to a project as recordings, with a tier `emotion` for their labels. Django must be set up."""

    def __init__(self, project: Any, vectors: Floats, labels: Ints) -> None:
        from annotation import paths
        from annotation.services import tiers

        self.labels, self.tier = labels, tiers.add_tier(project, name="emotion")
        self.names = {label: tiers.add_label(self.tier, name=str(label)) for label in np.unique(labels)}
        self.recordings = []
        audio = {
            "rate": 16_000,
            "channels": 1,
            "duration_ms": 3_600_000,
            "voice_ms": 1_800_000,
            "segmentation": Energy.version,
        }
        for n, part in enumerate(np.split(vectors, RECORDINGS)):
            rows = np.zeros(SEGMENTS_EACH, row_type(vectors.shape[1]))
            rows["start"], rows["vector"] = np.arange(SEGMENTS_EACH) * EVERY_MS, part
            rows["end"] = rows["start"] + LENGTH_MS
            save_array(paths.vectors(digest := f"{n:064}", Energy.version, project.extractor), rows)
            self.recordings.append(project.recordings.create(name=str(n), digest=digest, segments=len(rows), **audio))

    def place(self, row: int) -> dict[str, int]:
        recording, n = divmod(int(row), SEGMENTS_EACH)
        return {
            "recording": self.recordings[recording].pk,
            "start_ms": n * EVERY_MS,
            "end_ms": n * EVERY_MS + LENGTH_MS,
        }

    def label(self, rows: Sequence[int] | Ints) -> None:
        from annotation.models import Annotation
        from annotation.services import people

        said = {"tier": self.tier, "author": people.owner(), "how": "blind"}
        Annotation.objects.bulk_create(
            Annotation(recording_id=place.pop("recording"), label=self.names[self.labels[row]], **place, **said)
            for row in rows
            for place in [self.place(row)]
        )
