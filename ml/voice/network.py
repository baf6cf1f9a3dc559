"""The default detector: a small convolutional network on log-mel planes, which a project's corrections can tune."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache

import numpy as np

from ml.arrays import Floats
from ml.errors import EarmarkError
from ml.voice import graph
from ml.voice.listening import Judging, Rule, shipped

RULE = Rule(onset=0.5, sustain=-0.5, smoothing=3, padding=(2, 3))
#: What a tuning holds: a weight for each of the network's features, a bias, and frames to add to the padding.
FEATURES = 2 * graph.WIDTH
TUNING_SIZE = FEATURES + 3


class Layers:
    """The network itself. Safe to use from several threads."""

    def __init__(self, weights: Mapping[str, Floats]) -> None:
        import onnxruntime  # the web process asks only for a detector's version

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_mem_pattern = False  # it would remember a plan for every length
        self._session = onnxruntime.InferenceSession(graph.build(weights), options, providers=["CPUExecutionProvider"])
        self._head = weights["weight_head"][:, :, 0, 0].astype(np.float32)
        self._bias = weights["bias_head"][:, None].astype(np.float32)

    def __call__(self, planes: Floats) -> tuple[Floats, Floats]:
        """(2, steps, BANDS) → (steps,) log odds of voice, and the (steps / 2, FEATURES) that lead to them."""
        local, wide = (each[0, :, :, 0] for each in self._session.run(None, {"planes": planes[None]}))
        kinds = (self._head @ wide + self._bias).reshape(2, graph.KINDS, -1)
        most = kinds.max(axis=1)
        odds = most + np.log(np.exp(kinds - most[:, None]).sum(axis=1))
        return odds.T.ravel(), np.vstack([local, wide]).T


@cache
def layers() -> Layers:
    return Layers(shipped("network"))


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
        corrected: Floats = odds + (features @ self._tuning[:FEATURES] + self._tuning[FEATURES]).repeat(2)[: len(odds)]
        return corrected
