"""Training the speaker network: a small residual network with an additive angular margin (Deng et al., 2019)."""

import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np
import soxr
import torch
from scipy import fft
from torch import nn
from torch.nn import functional

from ml.arrays import Floats, Ints
from ml.audio.mel import RATE
from ml.mixing.surroundings import Surroundings, through
from ml.speaker.bands import BANDS, band_powers, uncoloured
from scripts.train_speaker.corpus import SPEEDS

STEPS, BATCH, DIMS = 7000, 64, 192
#: A batch's windows have one of these lengths, in frames.
LENGTHS = (80, 120, 160, 200)
#: Each voice is heard as it is, and in this many rooms. Noise and colour are drawn anew for every window.
ROOMS = 9
NOISY, SNR_DB = 0.7, (-3, 22)
#: The shares of windows that go down a telephone line, and that lose a few bands.
NARROW, MASKED = 0.1, 0.5
MARGIN, SCALE = 0.25, 30


@dataclass(frozen=True)
class Lessons:
    """Band powers with a mean of 1, kept as their square roots in 16 bits."""

    voices: list[Floats]  # each (1 + ROOMS, frames, BANDS)
    noises: list[list[Floats]]  # by kind, each (frames, BANDS)

    @classmethod
    def of(cls, readers: Sequence[Floats], around: Surroundings, rng: np.random.Generator) -> Self:
        def roots(samples: Floats, in_room: bool) -> Floats:
            room = around.rooms[int(rng.integers(len(around.rooms)))] if in_room else None
            powers = band_powers(through(samples, room)[: len(samples)])
            return np.asarray(np.sqrt(powers / powers.mean()), np.float16)

        voices = (soxr.resample(reader, RATE * speed, RATE) for reader in readers for speed in SPEEDS)
        kinds = {
            id(kind): [roots(noise, True) for noise in kind] for kind in {id(k): k for k in around.ambient}.values()
        }
        return cls(
            [np.stack([roots(voice, n > 0) for n in range(1 + ROOMS)]) for voice in voices],
            [kinds[id(kind)] for kind in around.ambient],
        )

    def batch(self, rng: np.random.Generator) -> tuple[Floats, Ints]:
        """(BATCH, frames, BANDS) as the network hears them, and whose voices they are."""
        frames, voices = int(rng.choice(LENGTHS)), rng.integers(len(self.voices), size=BATCH)

        def window(among: Any) -> Floats:
            roots = among[rng.integers(len(among))]
            first = rng.integers(max(1, len(roots) - frames))
            return np.asarray(roots.take(range(first, first + frames), axis=0, mode="wrap"), np.float32) ** 2

        def decibels(db: Floats) -> Floats:
            return np.power(10, db / 10, dtype=np.float32)

        def colours() -> Floats:
            ripples = rng.normal(0, 30, (BATCH, 1, BANDS)) / np.arange(1, BANDS + 1) * (np.arange(BANDS) > 0)
            return decibels(fft.idct(ripples * rng.uniform(0, 2, (BATCH, 1, 1)), norm="ortho"))

        speech = np.stack([window(self.voices[voice]) for voice in voices])
        noise = np.stack([window(self.noises[kind]) for kind in rng.integers(len(self.noises), size=BATCH)])
        snr_db = np.where(rng.random(BATCH) < NOISY, rng.uniform(*SNR_DB, BATCH), 60)
        powers = (speech + noise * colours() * decibels(-snr_db)[:, None, None]) * colours()
        for row in np.flatnonzero(rng.random(BATCH) < NARROW):
            powers[row, :, rng.integers(46, 52) :] *= 1e-6
        heard = uncoloured(powers)
        for row in np.flatnonzero(rng.random(BATCH) < MASKED):
            heard[row, :, rng.integers(BANDS) :][:, : rng.integers(1, 9)] = heard[row].mean()
        return heard, voices


def _convolution(inputs: int, outputs: int, stride: tuple[int, int] = (1, 1)) -> Any:
    return nn.Sequential(nn.Conv2d(inputs, outputs, 3, stride, 1, bias=False), nn.BatchNorm2d(outputs), nn.ReLU())


class Network(nn.Module):  # type: ignore[misc]
    """(batch, frames, BANDS) → (batch, DIMS). Strides are over time and then over bands."""

    def __init__(self) -> None:
        super().__init__()
        self.first = _convolution(1, 16, (2, 1))
        self.steps = nn.ModuleList(
            [_convolution(16, 32, (2, 2)), _convolution(32, 64, (1, 2)), _convolution(64, 80, (1, 2))]
        )
        self.residuals = nn.ModuleList([_convolution(width, width) for width in (32, 64, 80)])
        pooled = 2 * 80 * BANDS // 8
        self.last = nn.Sequential(
            nn.BatchNorm1d(pooled), nn.Dropout(0.1), nn.Linear(pooled, DIMS), nn.BatchNorm1d(DIMS, affine=False)
        )

    def forward(self, bands: Any) -> Any:
        hidden = self.first(bands[:, None] / 2 + 1)
        for step, residual in zip(self.steps, self.residuals, strict=True):
            hidden = step(hidden)
            hidden = hidden + residual(hidden)
        hidden = hidden.float()
        mean = hidden.mean(2, keepdim=True)
        deviation = ((hidden - mean).square().mean(2, keepdim=True) + 1e-4).sqrt()
        return self.last(torch.cat([mean, deviation], 1).flatten(1))


def train(lessons: Lessons, file: Path, rng: np.random.Generator) -> None:
    torch.manual_seed(0)
    torch.set_flush_denormal(True)
    network = Network().to(memory_format=torch.channels_last)
    voices = nn.Parameter(0.05 * torch.randn(len(lessons.voices), DIMS))
    optimiser = torch.optim.AdamW([*network.parameters(), voices], weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 4e-3, total_steps=STEPS, pct_start=0.1)
    for step in range(STEPS):
        heard, truth = map(torch.from_numpy, lessons.batch(rng))
        with torch.autocast("cpu", enabled=torch.cpu._is_avx512_bf16_supported()):
            prints = network(heard)
        cosines = functional.normalize(prints.float()) @ functional.normalize(voices).T
        own = cosines.gather(1, truth[:, None]).clamp(-0.999, 0.999)
        harder = (own.acos() + MARGIN * min(1, 2 * step / STEPS)).cos()
        loss = functional.cross_entropy(SCALE * cosines.scatter(1, truth[:, None], harder), truth)
        optimiser.zero_grad()
        loss.backward()
        optimiser.step()
        schedule.step()
        if step % 250 == 0:
            right = (cosines.argmax(1) == truth).float().mean()
            print(f"step {step} of {STEPS}: loss {loss.item():.2f}, {right:.0%} right", file=sys.stderr, flush=True)
    _export(network, file)


def _export(network: Network, file: Path) -> None:
    names = {"input_names": ["bands"], "output_names": ["voiceprint"], "dynamic_axes": {"bands": {1: "frames"}}}
    torch.onnx.export(network.eval(), torch.zeros(1, 200, BANDS), file, dynamo=False, opset_version=17, **names)
