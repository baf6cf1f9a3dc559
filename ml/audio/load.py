"""A short audio file of any format, whole and in memory."""

from pathlib import Path

import numpy as np
import soxr

from ml.arrays import Floats
from ml.audio import mel
from ml.audio.decode import open_source
from ml.audio.read import mix

LONGEST_S = 3600


def load(path: Path, rate: int = mel.RATE, longest_s: int = LONGEST_S) -> Floats:
    """(samples,) float32 of all its channels mixed."""
    with open_source(path, longest_s) as source:
        blocks = list(source.blocks())
    mixed = mix(np.nan_to_num(np.vstack(blocks), posinf=0, neginf=0))
    return mixed if source.rate == rate else soxr.resample(mixed, source.rate, rate)
