"""python -m scripts.train_speaker: writes the speaker network and the other back ends. The network needs PyTorch."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ml.features.load import load_extractor
from ml.speaker.methods import WEIGHTS
from scripts.train_speaker import backends, corpus


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path(__file__).resolve().parents[3] / "shared" / "data")
    parser.add_argument("--output", type=Path, default=WEIGHTS)
    parser.add_argument("--keep-network", action="store_true", help="train only the others, which need no PyTorch")
    options = parser.parse_args()
    if missing := [name for name in ("librispeech", "esc10") if not (options.data / name).is_dir()]:
        parser.error(f"{options.data} lacks {', '.join(missing)}. Name the folder of public data with --data.")
    options.output.mkdir(parents=True, exist_ok=True)

    readers, file = corpus.readers(options.data), options.output / "network.onnx"
    around = corpus.surroundings(options.data, rng := np.random.default_rng(0))
    if not options.keep_network:
        from scripts.train_speaker import network

        network.train(network.Lessons.of(readers, around, rng), file, rng)
    with TemporaryDirectory() as graphs:
        encoder, rng = load_extractor("encoder", Path(graphs)), np.random.default_rng(1)
    arrays = backends.fit(backends.Heard.of(readers, around, encoder, rng), file, encoder, rng)
    np.savez_compressed(options.output / "backends.npz", allow_pickle=False, **arrays)


if __name__ == "__main__":
    main()
