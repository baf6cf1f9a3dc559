"""A short audio file of any format, whole and in memory."""

from pathlib import Path

import numpy as np
import soxr

from ml.arrays import Floats
from ml.audio import mel
from ml.audio.decode import UnreadableAudio, open_source
from ml.audio.read import mix

LONGEST_S = 3600


def load(path: Path, rate: int = mel.RATE, longest_s: int = LONGEST_S) -> Floats:
    """(samples,) float32 of all its channels mixed."""
    blocks, samples = [], 0
    with open_source(path) as source:
        for block in source.blocks():
            blocks.append(block)
            if (samples := samples + len(block)) > longest_s * source.rate:
                raise UnreadableAudio(f"it is longer than {longest_s // 60} minutes. Split it first")
    mixed = mix(np.nan_to_num(np.vstack(blocks), posinf=0, neginf=0))
    return mixed if source.rate == rate else soxr.resample(mixed, source.rate, rate)
