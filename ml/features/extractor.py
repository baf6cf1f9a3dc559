"""What the ways of turning a segment into a vector have in common."""

from typing import Protocol

import numpy as np

from ml.arrays import Floats
from ml.audio import mel

LEVEL = 0.05  # RMS, about that of speech in Whisper's training data
FEWEST_SAMPLES = 4 * mel.HOP


class Extractor(Protocol):
    """Safe to call from several threads."""

    @property
    def version(self) -> str:
        """Vectors can be compared only if their versions are equal."""

    @property
    def size(self) -> int: ...

    def __call__(self, samples: Floats) -> Floats:
        """(samples,) at 16 kHz → (size,), all finite. It depends on these samples alone."""


def at_fixed_level(samples: Floats) -> Floats:
    """Remove the offset and the gain, which describe the microphone, and pad what is too short to frame."""
    if len(samples) < FEWEST_SAMPLES:
        samples = np.pad(samples, (0, FEWEST_SAMPLES - len(samples)))
    centred = samples - samples.mean()
    levelled: Floats = centred * np.float32(LEVEL / max(float(np.sqrt(centred @ centred / len(centred))), 1e-7))
    return levelled
