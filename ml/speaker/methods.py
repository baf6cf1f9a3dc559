"""The back ends by name, with the weights that `scripts/train_speaker` made."""

from collections.abc import Callable, Mapping
from functools import cache, partial
from pathlib import Path

import numpy as np

from ml.arrays import Floats
from ml.errors import EarmarkError
from ml.features.extractor import Extractor
from ml.features.load import load_extractor
from ml.speaker.backend import Backend, Scale
from ml.speaker.bands import band_powers, uncoloured
from ml.speaker.compensation import Plda
from ml.speaker.embeddings import Embedder, from_folder
from ml.speaker.fusion import Fused
from ml.speaker.gmm import GmmUbm
from ml.speaker.ivectors import IVectors, PldaIVectors, Variability
from ml.speaker.projected import Projected
from ml.speaker.ubm import Ubm

WEIGHTS = Path(__file__).parent / "weights"
#: It goes into every version. Change it when the weights are trained again.
TRAINING = 1
ONNX = "onnx"
#: With what the settings say of each.
METHODS = {
    "fused": "the network and the encoder together",
    "network": "a small network, trained for noisy rooms",
    "lda": "the encoder’s vectors, with LDA",
    "wccn": "the encoder’s vectors, with WCCN",
    "gmm": "GMM-UBM, with MAP adaptation and z-norm",
    "ivector": "i-vectors, the final system of Schulze’s thesis",
    "ivector-wccn": "i-vectors, with WCCN after LDA",
    "ivector-plda": "i-vectors, scored by PLDA",
    ONNX: "your own speaker-embedding model",
}


def default_method(features: str, extractor: str) -> str:
    """The best for a project with these features, whose vectors are of the version `extractor` or not made yet."""
    return "fused" if features == "encoder" and extractor in ("", _trained_on()) else "network"


def load_backend(method: str, graphs: Path, folder: str = "") -> Backend:
    """No model is run or downloaded until there is something to hear. `graphs` is as for `load_extractor`."""
    return from_folder(Path(folder)) if method == ONNX else _shipped(method, graphs)


def assemble(method: str, arrays: Mapping[str, Floats], network: Path, encoder: Callable[[], Extractor]) -> Backend:
    """An array's name says what it belongs to, as in `ubm.means`."""

    def own(owner: str) -> dict[str, Floats]:
        named = ((key.partition("."), key) for key in arrays)
        return {name: arrays[key].astype(np.float32) for (first, _, name), key in named if first == owner}

    version, scale = f"{method}{TRAINING}", Scale(*own("scales").get(method, np.array(Scale())).tolist())
    if method == "fused":
        return Fused(version, scale, *(assemble(part, arrays, network, encoder) for part in ("lda", "network")))
    if method == "network":
        return Embedder(network, version, scale, lambda samples: uncoloured(band_powers(samples)))
    if method in ("lda", "wccn"):
        return Projected(version, scale, encoder, **own(method))
    ubm = Ubm(f"ubm{TRAINING}", **own("ubm"))
    if method == "gmm":
        return GmmUbm(version, scale, ubm, **own("gmm"))
    front = IVectors(version, scale, Variability(ubm, **own("space")), **own(method.removesuffix("-plda")))
    return PldaIVectors(front, Plda(**own("plda")), **own(method)) if method == "ivector-plda" else front


@cache
def _shipped(method: str, graphs: Path) -> Backend:
    with np.load(WEIGHTS / "backends.npz") as arrays:
        return assemble(method, arrays, WEIGHTS / "network.onnx", partial(_encoder, graphs))


@cache
def _trained_on() -> str:
    with np.load(WEIGHTS / "backends.npz") as arrays:
        return str(arrays["encoder"])


def _encoder(graphs: Path) -> Extractor:
    if (encoder := load_extractor("encoder", graphs)).version != _trained_on():
        raise EarmarkError(
            f"This way of comparing voices was trained on the encoder {_trained_on()}, not {encoder.version}. "
            "Choose another in the project's settings."
        )
    return encoder
