"""Speaker-embedding models in ONNX: the one that ships, and any that a user brings."""

import hashlib
import json
from collections.abc import Callable
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from ml.arrays import Floats
from ml.audio.mel import RATE
from ml.errors import EarmarkError
from ml.features.extractor import at_fixed_level
from ml.learning.geometry import unit_length
from ml.runtime import open_graph
from ml.speaker.backend import Cosine, Scale
from ml.speaker.filterbanks import filterbanks

#: A longer stretch is heard in pieces, since attention grows with the square. A shorter one is repeated.
LONGEST, SHORTEST = 10 * RATE, RATE // 2
#: An axis of a fixed size in this range holds the bands of filterbanks.
BANDS, USUAL_BANDS = range(20, 129), 80
#: Usual for models that were trained with an angular margin. A folder's `OPTIONS` can give another threshold.
USUAL_SCALE, OPTIONS = Scale(0.3, 0.1), "earmark.json"
TYPES = {
    "tensor(float)": np.float32,
    "tensor(float16)": np.float16,
    "tensor(int64)": np.int64,
    "tensor(int32)": np.int32,
}


class Embedder(Cosine):
    """A back end that is its own extractor. The model is loaded when it first hears something."""

    def __init__(self, file: Path, version: str, scale: Scale, front: Callable[[Floats], Floats] | None = None) -> None:
        """`front` turns samples into (frames, bands). Without it, the model's input says what it takes."""
        self.version, self.scale, self._file, self._front = version, scale, file, front

    @property
    def extractor(self) -> Embedder:
        return self

    @cached_property
    def size(self) -> int:
        return len(self._run(np.random.default_rng(0).normal(0, 0.05, 2 * RATE).astype(np.float32)))

    def __call__(self, samples: Floats) -> Floats:
        samples = np.resize(at_fixed_level(samples), max(len(samples), SHORTEST))
        pieces = np.array_split(samples, -(-len(samples) // LONGEST))
        return self.enrol(unit_length(np.stack([self._run(piece) for piece in pieces])))

    def of_bands(self, bands: Floats) -> Floats:
        """The voiceprint of (frames, bands) that are already as `front` would make them."""
        return self.enrol(self._output({self._session.get_inputs()[0].name: bands[None]})[None])

    def prints(self, vectors: Floats) -> Floats:
        return np.asarray(vectors, np.float32)

    @cached_property
    def _session(self) -> Any:
        try:
            return open_graph(self._file)
        except Exception as error:  # ONNX Runtime's errors share no narrower base
            raise EarmarkError(f"{self._file.name} cannot be loaded as an ONNX model: {_brief(error)}") from error

    def _run(self, samples: Floats) -> Floats:
        return self._output(self._inputs(samples))

    def _output(self, inputs: dict[str, Any]) -> Floats:
        session = self._session
        try:
            outputs = [np.asarray(each) for each in session.run(None, inputs)]
        except Exception as error:
            shapes = ", ".join(str(each.shape) for each in inputs.values())
            raise EarmarkError(f"{self._file.name} failed on an input of shape {shapes}: {_brief(error)}") from error
        named = zip(session.get_outputs(), outputs, strict=True)
        vectors = [(out.name, value.ravel()) for out, value in named if value.squeeze().ndim == 1]
        if not vectors:
            raise EarmarkError(f"{self._file.name} gives no single vector for a sound. Export it with its pooling.")
        # Some also give the scores of the speakers that they were trained on.
        vector: Floats = max(vectors, key=lambda each: "emb" in each[0].lower())[1].astype(np.float32)
        if not np.isfinite(vector).all():
            raise EarmarkError(f"{self._file.name} gives values that are not numbers. Export it in float32.")
        return vector

    def _inputs(self, samples: Floats) -> dict[str, Any]:
        inputs = self._session.get_inputs()
        ranks = [len(each.shape) for each in inputs]
        if (
            not inputs
            or ranks[0] not in (1, 2, 3)
            or ranks[1:] not in ([], [1])
            or {each.type for each in inputs} - TYPES.keys()
        ):
            raise EarmarkError(
                f"{self._file.name} takes {', '.join(f'{each.name} {each.shape}' for each in inputs) or 'nothing'}. "
                "Earmark can give a waveform or filterbanks, and their length."
            )
        shape = inputs[0].shape
        if len(shape) < 3 or shape[1] == 1:
            sound, axis = samples.reshape(*[1] * (len(shape) - 1), -1), len(shape) - 1
        else:
            axis = 2 if shape[1] in BANDS and shape[2] not in BANDS else 1
            bands = shape[3 - axis] if shape[3 - axis] in BANDS else USUAL_BANDS
            sound = (self._front(samples) if self._front else filterbanks(samples, bands))[None].swapaxes(1, axis)
        if isinstance(shape[axis], int) and shape[axis] > 0:
            sound = sound.take(range(shape[axis]), axis, mode="wrap")
        # A length that is not a whole number is a share of the longest in the batch.
        lengths = [np.array([sound.shape[axis] if "int" in each.type else 1]) for each in inputs[1:]]
        return {
            each.name: value.astype(TYPES[each.type]) for each, value in zip(inputs, [sound, *lengths], strict=True)
        }


def from_folder(folder: Path) -> Embedder:
    """The folder holds one `.onnx` file."""
    if not folder.is_dir():
        raise EarmarkError(f"There is no folder {folder}. Name the one that holds the speaker model's .onnx file.")
    files = [file for file in sorted(folder.glob("*.onnx")) if file.is_file()]
    if len(files) != 1:
        raise EarmarkError(f"{folder} must hold one .onnx file, but it holds {len(files)}.")
    return _opened(files[0], files[0].stat().st_mtime_ns, _scale_in(folder / OPTIONS))


@lru_cache(maxsize=2)
def _opened(file: Path, changed: int, scale: Scale) -> Embedder:
    with file.open("rb") as model:
        return Embedder(file, f"onnx1-{hashlib.file_digest(model, 'sha256').hexdigest()[:12]}", scale)


def _scale_in(file: Path) -> Scale:
    if not file.is_file():
        return USUAL_SCALE
    try:
        match json.loads(file.read_bytes()):
            case {"threshold": int() | float() as threshold} if -1 < threshold < 1:
                return USUAL_SCALE._replace(threshold=float(threshold))
    except ValueError, RecursionError:
        pass
    raise EarmarkError(f'{file} must be JSON such as {{"threshold": 0.3}}, with a cosine between -1 and 1.')


def _brief(error: Exception) -> str:
    return " ".join(str(error).rpartition(" : ")[2].split())[:300]
