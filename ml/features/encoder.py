"""Vectors from Whisper's encoder: the mean and deviation over time of its stem and first two layers."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ml.arrays import Floats
from ml.audio import mel
from ml.features.extractor import at_fixed_level
from ml.runtime import open_graph

#: Change it with any change to the graph or to what it is fed.
VERSION = "encoder1"
PIECE = 10 * mel.RATE
BANDS = 80


class Encoder:
    def __init__(self, graph: Path | bytes) -> None:
        self._session = open_graph(graph)
        self.version: str = f"{VERSION}-{self._session.get_modelmeta().custom_metadata_map['weights']}"
        self.size = len(self(np.zeros(1, np.float32)))

    def __call__(self, samples: Floats) -> Floats:
        return _pooled([outputs[0] for outputs in self._run(samples, ["moments"])])

    def with_frames(self, samples: Floats) -> tuple[Floats, list[Floats]]:
        """The same vector, and from the same pass the stem's and each layer's (frames, width), one every 20 ms."""
        moments, *layers = zip(*self._run(samples, None), strict=True)
        return _pooled(moments), [np.vstack(pieces) if len(pieces) > 1 else pieces[0] for pieces in layers]

    def of_powers(self, powers: Floats) -> Floats:
        """The vector of at most a `PIECE`, from its (frames, BANDS) mel powers at the fixed level, of even length."""
        return _pooled(self._session.run(["moments"], {"mel": scaled_logs(powers)[None]}))

    def _run(self, samples: Floats, outputs: list[str] | None) -> list[list[Floats]]:
        samples = at_fixed_level(samples)
        pieces = np.array_split(samples, -(-len(samples) // PIECE))
        return [self._session.run(outputs, {"mel": log_mel(piece)[None]}) for piece in pieces]


def _pooled(moments: Sequence[Floats]) -> Floats:
    # The pieces are equally long, so their moments pool without weights.
    means, variances = np.stack(moments).transpose(1, 0, 2)
    return np.concatenate([means.mean(axis=0), np.sqrt(variances.mean(axis=0) + means.var(axis=0))])


def log_mel(samples: Floats) -> Floats:
    """(samples,) at 16 kHz → (frames, 80) as Whisper was trained on, with an even number of frames."""
    framed = mel.frames(samples)
    return scaled_logs(mel.power_spectra(framed[: len(framed) // 2 * 2]) @ mel.mel_filters(BANDS))


def scaled_logs(powers: Floats) -> Floats:
    logs = np.log10(np.maximum(powers, 1e-10))
    scaled: Floats = (np.maximum(logs, logs.max() - 8) + 4) / 4
    return scaled
