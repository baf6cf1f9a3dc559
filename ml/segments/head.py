"""A small network that says, every 80 ms of a stretch, who is heard, whether that changes, and if it is an event."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import numpy as np

from ml import scipy
from ml.arrays import Floats
from ml.features.encoder import log_mel
from ml.features.extractor import at_fixed_level

STEP_MS = 80
FRAMES = 4  # of 20 ms, in a step
#: The voice before each step is compared with the voice from it on, over this many steps.
REACHES = (3, 6, 12, 24, 125)
DILATIONS = (1, 2, 4, 8)
#: Each file is named for what its head hears: the version of an encoder, or this.
MEL = "mel"
WEIGHTS = Path(__file__).parent / "weights"


@dataclass(frozen=True)
class Reading:
    #: (steps, dims): their sum over some steps points to the speaker, and the further the more speech they hold.
    voices: Floats
    #: (steps,) the log odds that the speaker changes as the step begins, and that the step is part of an event.
    change: Floats
    event: Floats


def layer_steps(layers: Sequence[Floats]) -> Floats:
    """An encoder's (frames, width) layers → (steps, 1, layers × width), their means over each whole step."""
    steps = len(layers[0]) // FRAMES
    return np.hstack([layer[: steps * FRAMES].reshape(steps, FRAMES, -1).mean(axis=1) for layer in layers])[:, None]


def mel_steps(samples: Floats) -> Floats:
    """(samples,) at 16 kHz → (steps, FRAMES, 160): log-mel about its mean, which is the room's, and its slope."""
    return steps_of_logs(log_mel(at_fixed_level(samples)))


def steps_of_logs(logs: Floats) -> Floats:
    steps = len(logs) // (2 * FRAMES)
    frames = logs[::2] + logs[1::2]
    heard = np.hstack([frames - frames.mean(axis=0), np.gradient(frames, axis=0)])
    return heard[: steps * FRAMES].reshape(steps, FRAMES, heard.shape[1])


@cache
def is_shipped(name: str) -> bool:
    return (WEIGHTS / f"{name}.npz").is_file()


@cache
def shipped(name: str) -> Head:
    with np.load(WEIGHTS / f"{name}.npz") as weights:
        return Head(weights)


class Head:
    """`scripts/train_splits` has the same network in PyTorch, and checks that the two agree."""

    def __init__(self, weights: Mapping[str, Floats]) -> None:
        self._weights = {name: np.ascontiguousarray(array.T, np.float32) for name, array in weights.items()}

    def __call__(self, steps: Floats) -> Reading:
        """`steps` are those of `layer_steps` or `mel_steps`, whichever the weights were trained on."""
        hidden = (steps.reshape(-1, steps.shape[2]) - self._weights["mean"]) * self._weights["scale"]
        hidden = self._layer("front", hidden).clip(0)
        if "deeper.weight" in self._weights:
            hidden = self._layer("deeper", hidden).clip(0)
        hidden = hidden.reshape(*steps.shape[:2], -1).mean(axis=1)
        shares = scipy.special.expit(self._layer("share", hidden))
        voices = self._layer("voice", hidden) * shares
        sound = self._layer("sound", hidden)
        state = self._layer("join", np.hstack([sound, sound - sound.mean(axis=0), _contrasts(voices, shares)]))
        for index, reach in enumerate(DILATIONS):
            around = np.zeros((len(state), 3, state.shape[1]), np.float32)
            around[reach:, 0], around[:, 1], around[:-reach, 2] = state[:-reach], state, state[reach:]
            state = state + self._layer(f"context.{index}", around.reshape(len(state), -1)).clip(0)
        return Reading(voices, *self._layer("out", state).T)

    def _layer(self, name: str, inputs: Floats) -> Floats:
        outputs: Floats = inputs @ self._weights[f"{name}.weight"] + self._weights[f"{name}.bias"]
        return outputs


def _contrasts(voices: Floats, shares: Floats) -> Floats:
    """(steps, 3 × reaches): how unlike the voices on either side are, how much speech that rests on, and both."""
    sums = np.zeros((len(voices) + 1, voices.shape[1] + 1), np.float32)
    np.cumsum(np.hstack([voices, shares]), axis=0, out=sums[1:])
    here, reaches = np.arange(len(voices))[:, None], np.array(REACHES)
    before = sums[here] - sums[(here - reaches).clip(0)]
    after = sums[(here + reaches).clip(max=len(voices))] - sums[here]
    left, right = before[..., :-1], after[..., :-1]
    unlike = 1 - np.vecdot(left, right) / np.sqrt(np.vecdot(left, left) * np.vecdot(right, right) + 1e-4)
    support = np.log1p(before[..., -1] * after[..., -1] / (before[..., -1] + after[..., -1] + 1e-3))
    return np.hstack([unlike, support, unlike * support])
