"""What the ways of comparing voices have in common."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from ml.arrays import Floats
from ml.features.extractor import Extractor
from ml.learning.geometry import unit_length


class Scale(NamedTuple):
    """How a back end's scores run."""

    #: The score that parts a speaker from others, until the speaker's own examples say better.
    threshold: float = 0
    #: The deviation of other people's scores.
    spread: float = 1


class Backend(Protocol):
    """Safe to call from several threads. A *voiceprint* is what it keeps of one stretch of voice."""

    @property
    def version(self) -> str:
        """Voiceprints can be compared only if their versions are equal. Letters, digits and hyphens."""

    @property
    def scale(self) -> Scale: ...

    @property
    def extractor(self) -> Extractor:
        """It makes the vectors that `prints` takes."""

    def prints(self, vectors: Floats) -> Floats:
        """(n, size) vectors → (n, dims) voiceprints, each from its own vector alone."""

    def enrol(self, prints: Floats) -> Floats:
        """(n, dims) voiceprints of one speaker → the speaker's model, a vector."""

    def scores(self, models: Floats, prints: Floats) -> Floats:
        """(speakers, …) models, (n, dims) → (n, speakers). The more alike, the higher."""

    def points(self, prints: Floats) -> Floats:
        """(n, dims) → (n, …) of unit length, whose cosines say how alike two voices are."""


class Cosine:
    """For voiceprints of unit length: a speaker is their mean direction, and a score is a cosine."""

    def enrol(self, prints: Floats) -> Floats:
        model: Floats = unit_length(prints.mean(axis=0, keepdims=True, dtype=np.float32))[0]
        return model

    def scores(self, models: Floats, prints: Floats) -> Floats:
        return self.points(prints) @ models.T

    def points(self, prints: Floats) -> Floats:
        return np.asarray(prints, np.float32)


def scored(backend: Backend, speakers: Sequence[Floats], prints: Floats) -> Floats:
    """Each speaker's (examples, dims) voiceprints, and (n, dims) to test → (n, speakers)."""
    return backend.scores(np.stack([backend.enrol(own) for own in speakers]), prints)
