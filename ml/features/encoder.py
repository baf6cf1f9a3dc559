"""Vectors from Whisper's encoder: the mean and deviation over time of its stem and first two layers."""

from pathlib import Path

import numpy as np

from ml.arrays import Floats
from ml.audio import mel
from ml.features.extractor import at_fixed_level
from ml.runtime import open_graph

#: Change it with any change to the graph or to what it is fed.
VERSION = "encoder1"
PIECE = 10 * mel.RATE


class Encoder:
    def __init__(self, graph: Path | bytes) -> None:
        self._session = open_graph(graph)
        self.version: str = f"{VERSION}-{self._session.get_modelmeta().custom_metadata_map['weights']}"
        self.size = len(self(np.zeros(1, np.float32)))

    def __call__(self, samples: Floats) -> Floats:
        samples = at_fixed_level(samples)
        # The pieces are equally long, so their moments pool without weights.
        pieces = np.array_split(samples, -(-len(samples) // PIECE))
        moments = np.stack([self._session.run(None, {"mel": log_mel(piece)[None]})[0] for piece in pieces])
        means, variances = moments[:, 0], moments[:, 1]
        return np.concatenate([means.mean(axis=0), np.sqrt(variances.mean(axis=0) + means.var(axis=0))])


def log_mel(samples: Floats) -> Floats:
    """(samples,) at 16 kHz → (frames, 80) as Whisper was trained on, with an even number of frames."""
    framed = mel.frames(samples)
    logs = np.log10(np.maximum(mel.power_spectra(framed[: len(framed) // 2 * 2]) @ mel.mel_filters(80), 1e-10))
    scaled: Floats = (np.maximum(logs, logs.max() - 8) + 4) / 4
    return scaled
