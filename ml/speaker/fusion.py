"""Two cosine back ends as one. They are misled by different things, so the mean of their scores is wrong less often."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ml.arrays import Floats
from ml.features.extractor import Extractor
from ml.learning.geometry import unit_length
from ml.speaker.backend import Backend, Cosine, Scale


@dataclass(frozen=True)
class Joined:
    """The vectors of several extractors, end to end."""

    parts: Sequence[Extractor]

    @property
    def version(self) -> str:
        return "-".join(part.version for part in self.parts)

    @property
    def size(self) -> int:
        return sum(part.size for part in self.parts)

    def __call__(self, samples: Floats) -> Floats:
        return np.concatenate([part(samples) for part in self.parts])


def parts_of(extractor: Extractor) -> Sequence[Extractor]:
    """So that a caller who has the vectors of one need make only the others."""
    return extractor.parts if isinstance(extractor, Joined) else [extractor]


@dataclass(frozen=True)
class Fused(Cosine):
    version: str
    scale: Scale
    first: Backend
    second: Backend

    @property
    def extractor(self) -> Extractor:
        return Joined((self.first.extractor, self.second.extractor))

    def prints(self, vectors: Floats) -> Floats:
        first, second = np.hsplit(vectors, [self.first.extractor.size])
        return unit_length(np.hstack([self.first.prints(first), self.second.prints(second)]))
