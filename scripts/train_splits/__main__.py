"""python -m scripts.train_splits: writes the heads that cut stretches. It needs PyTorch: see `make splits`."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import torch

from ml.features.encoder import Encoder
from ml.features.load import load_extractor
from ml.segments.head import MEL, STEP_MS, WEIGHTS, Head, layer_steps, mel_steps
from scripts.train_splits.network import Batch, arrays, train
from scripts.train_splits.stretches import Studio
from scripts.train_voice.corpus import Corpus

HOURS, EPOCHS = 24, 8
LENGTHS = (16, 25, 36, 50, 75, 100, 125)  # steps
STEPS_IN_A_BATCH = 1200


def batches(studio: Studio, encoder: Encoder, hours: float, rng: np.random.Generator) -> dict[str, list[Batch]]:
    """The same stretches as each head hears them."""
    made: dict[str, list[Batch]] = {encoder.version: [], MEL: []}
    for _ in range(round(hours * 3_600_000 / STEP_MS / STEPS_IN_A_BATCH)):
        steps = int(rng.choice(LENGTHS))
        stretches = [studio.stretch(steps) for _ in range(STEPS_IN_A_BATCH // steps)]
        truth = [
            torch.tensor(np.stack([getattr(each, name) for each in stretches])) for name in ("voice", "change", "event")
        ]
        layers = [layer_steps(encoder.with_frames(each.samples)[1]) for each in stretches]
        for name, heard in ((encoder.version, layers), (MEL, [mel_steps(each.samples) for each in stretches])):
            made[name].append(Batch(torch.tensor(np.stack(heard)).half(), *truth))
    return made


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path(__file__).resolve().parents[3] / "shared" / "data")
    parser.add_argument("--output", type=Path, default=WEIGHTS)
    parser.add_argument("--hours", type=float, default=HOURS, help="of made-up stretches, at 200 MB of memory each")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    if missing := [name for name in ("librispeech", "esc10", "ami") if not (options.data / name).is_dir()]:
        parser.error(f"{options.data} lacks {', '.join(missing)}. Name the folder of public data with --data.")
    options.output.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory() as graphs:
        encoder = load_extractor("encoder", Path(graphs))
    assert isinstance(encoder, Encoder)
    rng = np.random.default_rng(options.seed)
    for name, examples in batches(Studio(Corpus(options.data, "train"), rng), encoder, options.hours, rng).items():
        network = train(examples, EPOCHS, options.seed)
        weights, steps = arrays(network), examples[0].steps[:1]
        reading = Head(weights)(steps[0].float().numpy())
        np.testing.assert_allclose(np.c_[reading.change, reading.event], network(steps)[1][0].detach(), atol=0.1)
        np.savez(options.output / f"{name}.npz", allow_pickle=False, **weights)


if __name__ == "__main__":
    main()
