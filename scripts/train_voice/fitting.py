"""The network of graph.py in PyTorch, and its training."""

from collections.abc import Collection

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.fusion import fuse_conv_bn_eval

from ml.arrays import Floats
from scripts.train_voice.batches import CLICK, NOTHING, SPEECH, Batches
from scripts.train_voice.graph import CONTEXT, FRONT, KINDS, WIDTH, Layer

#: Examples and steps in a batch. One batch in six is of short clips, which show little of their surroundings.
LONG, SHORT = (16, 320), ((48, 24), (48, 48), (32, 96))
LEARNING_RATE = 6e-3
CLICK_WEIGHT = 2


def _block(inputs: int, layer: Layer) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, layer.width, layer.kernel, layer.stride, layer.padding, layer.dilation, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(layer.width), nn.ReLU(inplace=True))


class Model(nn.Module):  # type: ignore[misc]
    def __init__(self) -> None:
        super().__init__()
        self.front = nn.ModuleList(map(_block, [2, *(layer.width for layer in FRONT)], FRONT, strict=False))
        self.context = nn.ModuleList(_block(WIDTH, layer) for layer in CONTEXT)
        self.head = nn.Conv2d(WIDTH, 2 * KINDS, 1)

    def forward(self, planes: Tensor) -> Tensor:
        """(examples, 2, steps, BANDS) → (examples, steps, KINDS) log odds of each kind of voice against none."""
        hidden = planes
        for block in self.front:
            hidden = block(hidden)
        for block in self.context:
            hidden = hidden + block(hidden)
        odds: Tensor = self.head(hidden).permute(0, 2, 3, 1).reshape(len(planes), -1, KINDS)
        return odds

    def arrays(self) -> dict[str, Floats]:
        """With each normalisation folded into its convolution."""
        self.eval()
        fused = [fuse_conv_bn_eval(*list(block.children())[:2]) for block in (*self.front, *self.context)]
        named = [*enumerate(fused), ("head", self.head)]
        return {
            f"{part}_{name}": values.detach().contiguous().numpy().astype(np.float16)
            for name, layer in named
            for part, values in layer.named_parameters()
        }


def loss(odds: Tensor, truth: Tensor) -> Tensor:
    voice, spoken = odds.logsumexp(dim=2), truth > NOTHING
    weights = (truth >= NOTHING) * torch.where(truth == CLICK, CLICK_WEIGHT, 1.0)
    steps = functional.binary_cross_entropy_with_logits(voice, spoken * 0.994 + 0.003, weights)
    kinds = functional.cross_entropy(odds[spoken], truth[spoken] - SPEECH, reduction="sum") / truth.numel()
    # One wrong moment makes a whole false segment, and one right moment finds an event.
    far = functional.max_pool1d((truth != NOTHING).float(), 21, 1, 10) == 0
    false = functional.softplus(voice.masked_fill(~far, -20).amax(dim=1))
    missed = functional.softplus(-voice.masked_fill(~spoken, -20).amax(dim=1)) * spoken.any(dim=1)
    return steps + 0.2 * kinds + 0.05 * (false + missed).mean()


def fit(batches: Batches, updates: Collection[int], seed: int) -> dict[str, Floats]:
    """`updates` counts from 0."""
    torch.manual_seed(seed)
    torch.set_num_threads(1)
    torch.set_flush_denormal(True)
    model = Model()
    model.to(memory_format=torch.channels_last)
    optimiser = torch.optim.AdamW(model.parameters(), weight_decay=0.05, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, LEARNING_RATE, len(updates), pct_start=0.1, final_div_factor=10
    )
    for update in updates:
        planes, truth = map(torch.from_numpy, batches.draw(*(LONG if update % 6 else SHORT[update // 6 % len(SHORT)])))
        with torch.autocast("cpu", enabled=torch.cpu._is_avx512_bf16_supported()):
            odds = model(planes.contiguous(memory_format=torch.channels_last))
        error = loss(odds.float(), truth)
        optimiser.zero_grad()
        error.backward()
        nn.utils.clip_grad_norm_(model.parameters(), 1)
        optimiser.step()
        schedule.step()
    # The running means of the normalisation follow the last few batches, so they are taken again over many.
    steady = (torch.from_numpy(batches.draw(*LONG)[0]) for _ in range(60))
    torch.optim.swa_utils.update_bn(steady, model)
    return model.arrays()
