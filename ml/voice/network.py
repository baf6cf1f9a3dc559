"""The default detector: a small convolutional network on log-mel planes, which a project's corrections can tune."""

from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

from ml.arrays import Floats
from ml.errors import EarmarkError
from ml.runtime import open_graph
from ml.voice.listening import WEIGHTS, Judging, Rule

RULE = Rule(onset=1.5, sustain=0, smoothing=3, padding=(5, 12))
FEATURES = 192
#: A tuning holds a weight for each feature, a bias, the most that they may raise the log odds by, and the frames to add
#: to the padding before and after.
TUNING_SIZE = FEATURES + 4


class Layers:
    """The network itself, as scripts/train_voice/graph.py assembles it. Safe to use from several threads."""

    def __init__(self, graph: Path) -> None:
        self._session = open_graph(graph)

    def __call__(self, planes: Floats) -> tuple[Floats, Floats]:
        """(2, steps, BANDS) → (steps,) log odds of voice, and the (steps / 2, FEATURES) that lead to them."""
        odds, features = self._session.run(None, {"planes": planes[None]})
        return odds, features


@cache
def layers() -> Layers:
    return Layers(WEIGHTS / "network.onnx")


class Network:
    version = "network1"

    def __init__(self, tuning: Floats | None = None) -> None:
        """`tuning` comes from `ml.voice.tuning.tune`."""
        self._tuning = np.zeros(TUNING_SIZE, np.float32) if tuning is None else tuning
        if self._tuning.shape != (TUNING_SIZE,) or not np.isfinite(self._tuning).all():
            raise EarmarkError("The voice detector's tuning is damaged, or from another version. Segment again.")
        before, after = (round(frames) for frames in self._tuning[-2:] + RULE.padding)
        self.rule = replace(RULE, padding=(before, after))

    def listener(self, rate: int) -> Judging:
        return Judging(lambda planes: self.tuned(*layers()(planes)), self.rule, rate)

    def tuned(self, odds: Floats, features: Floats) -> Floats:
        """(steps,) log odds as `Layers` gives them, with the tuning's correction."""
        weights, (bias, most_rise) = self._tuning[:FEATURES], self._tuning[FEATURES:-2]
        corrected: Floats = odds + np.minimum(features @ weights + bias, most_rise).repeat(2)[: len(odds)]
        return corrected
