"""The encoder's vectors, through a linear map that was trained to keep the voice and drop the room and the words."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ml.arrays import Floats
from ml.features.extractor import Extractor
from ml.learning.geometry import unit_length
from ml.speaker.backend import Cosine, Scale


@dataclass(frozen=True)
class Projected(Cosine):
    version: str
    scale: Scale
    #: Gets the encoder, which is not loaded until it is used.
    encoder: Callable[[], Extractor]
    mean: Floats  # (size,)
    matrix: Floats  # (size, dims)

    @property
    def extractor(self) -> Extractor:
        return self.encoder()

    def prints(self, vectors: Floats) -> Floats:
        return unit_length(np.subtract(vectors, self.mean, dtype=np.float32) @ self.matrix)
