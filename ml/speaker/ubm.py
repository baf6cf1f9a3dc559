"""The universal background model: a mixture of Gaussians for speech in general, and what a voice adds up to in it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ml.arrays import Floats
from ml.speaker.cepstra import DIMS, cepstra, normalised

CHUNK = 8192  # frames
LEAST_VARIANCE = 0.01
STEPS = 6


@dataclass(frozen=True)
class Ubm:
    """It is also the `Extractor` of Baum-Welch statistics."""

    version: str
    weights: Floats  # (components,)
    means: Floats  # (components, DIMS)
    variances: Floats  # (components, DIMS)

    @property
    def size(self) -> int:
        return len(self.weights) * (1 + DIMS)

    @classmethod
    def fit(cls, frames: Floats, components: int, rng: np.random.Generator) -> Self:
        """By EM, splitting every Gaussian in two until there are enough. `components` is a power of two."""
        ubm = cls("", np.ones(1, np.float32), frames.mean(axis=0)[None], frames.var(axis=0)[None])
        while len(ubm.weights) < components:
            step = 0.2 * np.sqrt(ubm.variances) * rng.standard_normal(ubm.means.shape, np.float32)
            ubm = cls(
                "",
                np.tile(ubm.weights / 2, 2),
                np.vstack([ubm.means - step, ubm.means + step]),
                np.tile(ubm.variances, (2, 1)),
            )
            for _ in range(STEPS * (3 if len(ubm.weights) == components else 1)):
                counts, sums = ubm._sums(frames)
                means, squares = np.hsplit(sums / (counts[:, None] + 1e-6), 2)
                ubm = cls("", (counts + 1e-6) / len(frames), means, np.maximum(squares - means**2, LEAST_VARIANCE))
        return ubm

    def __call__(self, samples: Floats) -> Floats:
        return self.statistics(normalised(cepstra(samples)))

    def statistics(self, frames: Floats) -> Floats:
        """(frames, DIMS) → (size,): how many fall to each Gaussian, then the sum of their offsets, in deviations."""
        counts, sums = self._sums(frames)
        offsets = (sums[:, :DIMS] - counts[:, None] * self.means) / np.sqrt(self.variances)
        return np.concatenate([counts, offsets.ravel()])

    def parts(self, statistics: Floats) -> tuple[Floats, Floats]:
        """(n, size) → the (n, components) counts, and the (n, components × DIMS) offsets."""
        counts, offsets = np.hsplit(np.asarray(statistics, np.float32), [len(self.weights)])
        return counts, offsets

    def _sums(self, frames: Floats) -> tuple[Floats, Floats]:
        """Each Gaussian's share of the frames, and (components, 2 × DIMS) of their values and squares."""
        slopes, constants = self._log_density
        counts, sums = np.zeros_like(constants), np.zeros_like(slopes.T)
        for first in range(0, len(frames), CHUNK):
            block = np.hstack([frames[first : first + CHUNK], np.square(frames[first : first + CHUNK])])
            logs = block @ slopes + constants
            # Shares too small for a normal float would make every product with them slow.
            shares = np.exp(np.maximum(logs - logs.max(axis=1, keepdims=True), -30))
            shares /= shares.sum(axis=1, keepdims=True)
            counts += shares.sum(axis=0)
            sums += shares.T @ block
        return counts, sums

    @cached_property
    def _log_density(self) -> tuple[Floats, Floats]:
        """As a linear function of a frame's values and their squares."""
        constants = np.log(self.weights) - (np.log(self.variances) + self.means**2 / self.variances).sum(axis=1) / 2
        return np.vstack([(self.means / self.variances).T, (-0.5 / self.variances).T]), constants
