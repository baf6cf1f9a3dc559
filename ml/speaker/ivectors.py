"""I-vectors (Dehak et al., 2011), as in Schulze's final system, and with the WCCN and PLDA that it was compared to."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ml.arrays import Floats
from ml.learning.geometry import unit_length
from ml.speaker.backend import Cosine, Scale
from ml.speaker.cepstra import DIMS
from ml.speaker.compensation import Plda
from ml.speaker.ubm import Ubm

CHUNK = 256  # stretches
STEPS = 6


@dataclass(frozen=True)
class Variability:
    """The total variability space."""

    ubm: Ubm
    #: (components × DIMS, rank), in deviations of each Gaussian.
    matrix: Floats

    @classmethod
    def fit(cls, ubm: Ubm, statistics: Floats, rank: int, rng: np.random.Generator) -> Self:
        """By EM on (n, size) statistics, with a minimum-divergence step after each turn."""
        components = len(ubm.weights)
        space = cls(ubm, 0.05 * rng.standard_normal((components * DIMS, rank), np.float32))
        for _ in range(STEPS):
            weighted, crossed = np.zeros((components, rank * rank)), np.zeros(space.matrix.shape)
            total = np.zeros((rank, rank))
            for first in range(0, len(statistics), CHUNK):
                counts, offsets = ubm.parts(statistics[first : first + CHUNK])
                covariances = np.linalg.inv(space._precisions(counts))
                factors = (covariances @ (offsets @ space.matrix)[..., None])[..., 0]
                moments = covariances + factors[:, :, None] * factors[:, None, :]
                weighted += counts.T @ moments.reshape(len(counts), -1)
                crossed += offsets.T @ factors
                total += moments.sum(axis=0)
            blocks = crossed.reshape(components, DIMS, rank) @ np.linalg.inv(weighted.reshape(-1, rank, rank))
            matrix = blocks.reshape(-1, rank) @ np.linalg.cholesky(total / len(statistics))
            space = cls(ubm, matrix.astype(np.float32))
        return space

    def ivectors(self, statistics: Floats) -> Floats:
        """(n, size) → (n, rank): the posterior means of the total factors."""
        found = np.empty((len(statistics), self.matrix.shape[1]), np.float32)
        for first in range(0, len(statistics), CHUNK):
            counts, offsets = self.ubm.parts(statistics[first : first + CHUNK])
            solved = np.linalg.solve(self._precisions(counts), (offsets @ self.matrix)[..., None])
            found[first : first + CHUNK] = solved[..., 0]
        return found

    def _precisions(self, counts: Floats) -> Floats:
        rank = self.matrix.shape[1]
        precisions: Floats = (counts @ self._grams).reshape(-1, rank, rank) + np.eye(rank, dtype=np.float32)
        return precisions

    @cached_property
    def _grams(self) -> Floats:
        blocks = self.matrix.reshape(len(self.ubm.weights), DIMS, -1)
        grams: Floats = (blocks.mT @ blocks).reshape(len(blocks), -1)
        return grams


@dataclass(frozen=True)
class IVectors:
    """Whitening, length normalisation, LDA, and a cosine with kernel normalisation (Dehak et al., 2010)."""

    version: str
    scale: Scale
    space: Variability
    mean: Floats  # (rank,)
    white: Floats  # (rank, rank)
    lda: Floats  # (rank, dims)
    #: Of the impostors, after LDA: (dims,) and (dims, dims).
    cohort_mean: Floats
    cohort_covariance: Floats

    @property
    def extractor(self) -> Ubm:
        return self.space.ubm

    def prints(self, vectors: Floats) -> Floats:
        return unit_length(unit_length((self.space.ivectors(vectors) - self.mean) @ self.white) @ self.lda)

    def enrol(self, prints: Floats) -> Floats:
        return Cosine().enrol(prints)

    def scores(self, models: Floats, prints: Floats) -> Floats:
        return self._kernel(prints) @ self._kernel(models).T

    def points(self, prints: Floats) -> Floats:
        return unit_length(prints - self.cohort_mean)

    def _kernel(self, prints: Floats) -> Floats:
        """Centred, and divided by the deviation of its cosines with impostors: z-norm and t-norm in one."""
        variances = np.einsum("ij,ij->i", prints @ self.cohort_covariance, prints)
        normalised: Floats = (prints - self.cohort_mean) / np.sqrt(variances + 1e-9)[:, None]
        return normalised


@dataclass(frozen=True)
class PldaIVectors:
    """The same voiceprints, scored by PLDA with z-norm."""

    front: IVectors
    plda: Plda
    #: (impostors, dims)
    cohort: Floats

    @property
    def version(self) -> str:
        return self.front.version

    @property
    def scale(self) -> Scale:
        return self.front.scale

    @property
    def extractor(self) -> Ubm:
        return self.front.extractor

    def prints(self, vectors: Floats) -> Floats:
        return self.front.prints(vectors)

    def enrol(self, prints: Floats) -> Floats:
        """The mean voiceprint, and then the mean and deviation of its impostors' scores."""
        mean = self.front.enrol(prints)
        impostors = self.plda.scores(mean[None], self.cohort)
        return np.append(mean, [impostors.mean(), impostors.std()])

    def scores(self, models: Floats, prints: Floats) -> Floats:
        scores: Floats = (self.plda.scores(models[:, :-2], prints) - models[:, -2]) / models[:, -1]
        return scores

    def points(self, prints: Floats) -> Floats:
        return self.front.points(prints)
