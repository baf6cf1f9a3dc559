"""python -m scripts.train_voice: writes the network, its anchors and the forest. It needs PyTorch: see `make voice`."""

import argparse
from pathlib import Path

import numpy as np
from tqdm import tqdm

from ml.voice.listening import WEIGHTS
from ml.voice.network import Layers
from scripts.train_voice.anchors import anchors
from scripts.train_voice.batches import Batches
from scripts.train_voice.corpus import Corpus
from scripts.train_voice.fitting import fit
from scripts.train_voice.graph import build
from scripts.train_voice.tracks import Studio
from scripts.train_voice.trees import grow

UPDATES = 12_000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path(__file__).resolve().parents[3] / "shared" / "data")
    parser.add_argument("--output", type=Path, default=WEIGHTS)
    parser.add_argument("--updates", type=int, default=UPDATES)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--develop", action="store_true", help="leave out what `benchmarks.voice --develop` measures")
    options = parser.parse_args()
    if missing := [name for name in ("librispeech", "esc10", "ami") if not (options.data / name).is_dir()]:
        parser.error(f"{options.data} lacks {', '.join(missing)}. Name the folder of public data with --data.")
    options.output.mkdir(parents=True, exist_ok=True)

    def rng(stage: int) -> np.random.Generator:
        return np.random.default_rng([options.seed, stage])

    tracks = Studio(Corpus(options.data, "train" if options.develop else "final"), rng(0)).tracks()
    updates = tqdm(range(options.updates), unit="update", disable=None)
    (graph := options.output / "network.onnx").write_bytes(build(fit(Batches(tracks, rng(1)), updates, options.seed)))
    made = {"anchors": anchors(Layers(graph), Batches(tracks, rng(2))), "forest": grow(Batches(tracks, rng(3)))}
    for name, arrays in made.items():
        np.savez_compressed(options.output / f"{name}.npz", allow_pickle=False, **arrays)


if __name__ == "__main__":
    main()
