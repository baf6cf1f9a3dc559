"""Getting an extractor ready: finding or downloading the encoder's weights, and assembling its graph once."""

import hashlib
import io
import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from threading import Lock
from typing import Any

from ml.errors import EarmarkError
from ml.features import encoder
from ml.features.classic import Classic
from ml.features.extractor import Extractor
from ml.files import read_sealed, replacing, seal

MODEL = "openai/whisper-tiny"
WEIGHTS = "model.safetensors"

_loading = Lock()
_opened: dict[Path, encoder.Encoder] = {}


def load_extractor(features: str, graphs: Path, downloading: Callable[[float], None] = lambda share: None) -> Extractor:
    """The extractor of `classic` or `encoder` features. Graphs are kept in the folder `graphs`."""
    if features == "classic":
        return Classic()
    local = _local_weights()
    source = f"{local} {local.stat().st_mtime_ns}" if local else MODEL
    earlier = graphs / f"{encoder.VERSION}-{hashlib.sha256(source.encode()).hexdigest()[:12]}.onnx"
    graph = earlier.with_suffix(".frames.onnx")
    with _loading:
        if graph not in _opened:
            if not (opened := _open(graph)):
                made = _upgraded(earlier) or _assembled(local or _download(downloading))
                with replacing(graph, durable=True) as temporary:
                    temporary.write_bytes(made)
                    seal(temporary)
                opened = encoder.Encoder(made)
            _opened[graph] = opened
        return _opened[graph]


def _open(graph: Path) -> encoder.Encoder | None:
    """None if the file is missing or damaged."""
    with suppress(Exception):  # ONNX Runtime's errors have no other base in common
        return encoder.Encoder(content) if (content := read_sealed(graph)) else None
    return None


def _local_weights() -> Path | None:
    if not (folder := os.environ.get("EARMARK_MODEL")):
        return None
    weights = Path(folder).expanduser().resolve() / WEIGHTS
    if not weights.is_file():
        raise EarmarkError(f"EARMARK_MODEL is {folder}, which holds no {WEIGHTS}. Copy it there from {MODEL}.")
    return weights


def _download(downloading: Callable[[float], None]) -> Path:
    # These are slow to import, and needed once.
    import huggingface_hub as hub
    from tqdm import tqdm

    class Progress(tqdm):  # type: ignore[type-arg]
        def __init__(self, *args: Any, total: int | None = None, initial: int = 0, **kwargs: Any) -> None:
            super().__init__(total=total, initial=initial, file=io.StringIO())

        def display(self, msg: str | None = None, pos: int | None = None) -> None:
            downloading(min(1, self.n / self.total) if self.total else 0)

    if isinstance(cached := hub.try_to_load_from_cache(MODEL, WEIGHTS), str):
        return Path(cached)
    hub.logging.set_verbosity_error()
    try:
        # One question first, because offline the download would go on retrying for half a minute.
        hub.get_hf_file_metadata(hub.hf_hub_url(MODEL, WEIGHTS))
        downloading(0)
        return Path(hub.hf_hub_download(MODEL, WEIGHTS, tqdm_class=Progress))
    except Exception as error:  # the hub's client raises its own errors, its HTTP library's and the system's
        raise EarmarkError(
            f"The encoder could not be downloaded ({type(error).__name__}). Connect to the internet and try again; "
            f"or copy {WEIGHTS} from huggingface.co/{MODEL} into a folder and set EARMARK_MODEL to that folder; "
            "or choose the classic features, which need no download (--features classic, or the project's settings)."
        ) from error


def _upgraded(earlier: Path) -> bytes | None:
    """Earmark 0.1 kept a graph that shows no frames. Its data folder must go on working without the weights."""
    import onnx

    from ml.features.graph import showing_frames

    with suppress(Exception):  # there is none, or it is damaged
        return bytes(showing_frames(onnx.load(earlier)).SerializeToString())
    return None


def _assembled(weights: Path) -> bytes:
    from safetensors import SafetensorError

    from ml.features.graph import assemble

    try:
        model = assemble(weights)
    except SafetensorError as error:
        raise EarmarkError(
            f"{weights} does not hold Whisper's encoder ({error}). Fetch it again from {MODEL}."
        ) from error
    return bytes(model.SerializeToString())
