"""`ml.segments.head.Head` in PyTorch, and its training."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from ml.arrays import Floats
from ml.segments.head import DILATIONS, REACHES

HIDDEN, VOICE, SOUND, STATE = 160, 64, 16, 48
POOLED = 12  # steps that must name their speaker together


@dataclass(frozen=True)
class Batch:
    """Stretches of one length. See `Stretch`."""

    steps: Tensor  # (stretches, steps, frames, inputs) float16
    voice: Tensor
    change: Tensor
    event: Tensor


class Network(nn.Module):  # type: ignore[misc]
    def __init__(self, sample: Tensor) -> None:
        super().__init__()
        self.mean = nn.Buffer(sample.flatten(0, 2).mean(0))
        self.scale = nn.Buffer(1 / sample.flatten(0, 2).std(0).clamp(1e-3))
        self.front = nn.Linear(sample.shape[3], HIDDEN)
        # Log-mel has had no encoder to prepare it.
        self.deeper = nn.Linear(HIDDEN, HIDDEN) if sample.shape[2] > 1 else None
        self.share, self.voice, self.sound = nn.Linear(HIDDEN, 1), nn.Linear(HIDDEN, VOICE), nn.Linear(HIDDEN, SOUND)
        self.join = nn.Linear(2 * SOUND + 3 * len(REACHES), STATE)
        self.context = nn.ModuleList(nn.Linear(3 * STATE, STATE) for _ in DILATIONS)
        self.out = nn.Linear(STATE, 2)

    def forward(self, steps: Tensor) -> tuple[Tensor, Tensor]:
        """The voices, and (stretches, steps, 2) log odds."""
        with torch.autocast("cpu", enabled=self.training):
            hidden = self.front((steps.float() - self.mean) * self.scale).relu()
            hidden = (self.deeper(hidden).relu() if self.deeper else hidden).mean(2).float()
        hidden = functional.dropout(hidden, 0.1, self.training)
        shares = self.share(hidden).sigmoid()
        voices, sound = self.voice(hidden) * shares, self.sound(hidden)
        state = self.join(torch.cat([sound, sound - sound.mean(1, keepdim=True), _contrasts(voices, shares)], 2))
        for layer, reach in zip(self.context, DILATIONS, strict=True):
            padded = functional.pad(state, (0, 0, reach, reach))
            state = state + layer(torch.cat([padded[:, : -2 * reach], state, padded[:, 2 * reach :]], 2)).relu()
        return voices, self.out(state)


def _contrasts(voices: Tensor, shares: Tensor) -> Tensor:
    sums = functional.pad(torch.cat([voices, shares], 2).cumsum(1), (0, 0, 1, 0))
    here, reaches = torch.arange(voices.shape[1])[:, None], torch.tensor(REACHES)
    before = sums[:, here] - sums[:, (here - reaches).clamp(0)]
    after = sums[:, (here + reaches).clamp(max=voices.shape[1])] - sums[:, here]
    left, right = before[..., :-1], after[..., :-1]
    unlike = 1 - (left * right).sum(3) / (left.square().sum(3) * right.square().sum(3) + 1e-4).sqrt()
    support = (before[..., -1] * after[..., -1] / (before[..., -1] + after[..., -1] + 1e-3)).log1p()
    return torch.cat([unlike, support, unlike * support], 2)


def train(batches: Sequence[Batch], epochs: int, seed: int) -> Network:
    torch.manual_seed(seed)
    rng = np.random.default_rng(seed)
    network = Network(torch.cat([batch.steps[:, :12] for batch in batches[:100]]).float())
    speakers = nn.Parameter(0.1 * torch.randn(max(int(batch.voice.max()) for batch in batches) + 1, VOICE))
    optimiser = torch.optim.AdamW([*network.parameters(), speakers], weight_decay=0.1, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 3e-3, epochs * len(batches), pct_start=0.1)
    for epoch in range(epochs):
        total = torch.zeros(3)
        for index in rng.permutation(len(batches)):
            batch = batches[index]
            voices, odds = network(batch.steps)
            losses = torch.stack(
                [
                    _naming(voices, batch.voice, speakers, rng),
                    _loss(odds[..., 0], batch.change),
                    _loss(odds[..., 1], batch.event),
                ]
            )
            optimiser.zero_grad()
            (losses @ torch.tensor([0.2, 3, 1])).backward()
            optimiser.step()
            schedule.step()
            total += losses.detach() / len(batches)
        print(f"Epoch {epoch + 1}: losses for speakers, changes and events", total.numpy().round(4), flush=True)
    network.eval()
    return network


def _loss(odds: Tensor, truth: Tensor) -> Tensor:
    return functional.binary_cross_entropy_with_logits(odds, truth.clamp(0), (truth >= 0).float())


def _naming(voices: Tensor, voice: Tensor, speakers: Tensor, rng: np.random.Generator) -> Tensor:
    """How badly runs of steps name their speaker, by cosine with a margin."""
    first = int(rng.integers(voice.shape[1] % POOLED + 1))
    runs, who = (each[:, first:].unfold(1, POOLED, POOLED // 2).flatten(0, 1) for each in (voices, voice))
    name = who.max(1).values
    theirs = (who == name[:, None]) & (who >= 0)
    enough = theirs.sum(1) >= POOLED // 2
    pooled = (runs * theirs[:, None]).sum(2)[enough]
    cosines = functional.normalize(pooled) @ functional.normalize(speakers).T
    margins = 0.1 * functional.one_hot(name[enough], len(speakers))
    return functional.cross_entropy(16 * (cosines - margins), name[enough], reduction="sum") / max(1, len(pooled))


def arrays(network: Network) -> dict[str, Floats]:
    return {name: tensor.numpy().astype(np.float16) for name, tensor in network.state_dict().items()}
