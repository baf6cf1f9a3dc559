"""GMM-UBM (Reynolds et al., 2000): a speaker is the background model with its means adapted, scored with z-norm."""

from dataclasses import dataclass

import numpy as np

from ml.arrays import Floats
from ml.learning.geometry import unit_length
from ml.speaker.backend import Scale
from ml.speaker.cepstra import DIMS
from ml.speaker.ubm import Ubm

#: MAP moves a mean half way once this many frames have fallen to it.
RELEVANCE = 16


@dataclass(frozen=True)
class GmmUbm:
    """A voiceprint is the Baum-Welch statistics themselves."""

    version: str
    scale: Scale
    extractor: Ubm
    #: (impostors, size) the voiceprints of the cohort that scores are normalised by.
    cohort: Floats

    def prints(self, vectors: Floats) -> Floats:
        return np.asarray(vectors, np.float32)

    def enrol(self, prints: Floats) -> Floats:
        """The weights that give the normalised score from a voiceprint's share for each frame, and then a constant.

        Frames keep the Gaussians that the background model gave them. The log-likelihood ratio is then linear.
        """
        shifts = self._adapted(prints.sum(axis=0, keepdims=True, dtype=np.float32))[0]
        weights = np.concatenate([-np.square(shifts).sum(axis=1) / 2, shifts.ravel()])
        impostors = self._per_frame(self.cohort) @ weights
        model: Floats = np.append(weights, -impostors.mean()) / max(impostors.std(), np.float32(1e-6))
        return model

    def scores(self, models: Floats, prints: Floats) -> Floats:
        scores: Floats = self._per_frame(prints) @ models[:, :-1].T + models[:, -1]
        return scores

    def points(self, prints: Floats) -> Floats:
        """The adapted means, as a supervector."""
        shifts = self._adapted(prints) * np.sqrt(self.extractor.weights)[:, None]
        return unit_length(shifts.reshape(len(prints), shifts.shape[1] * DIMS))

    def _adapted(self, prints: Floats) -> Floats:
        """(n, components, DIMS) how far MAP moves each mean, in deviations."""
        counts, offsets = self.extractor.parts(prints)
        shifts: Floats = offsets.reshape(*counts.shape, DIMS) / (counts[..., None] + RELEVANCE)
        return shifts

    def _per_frame(self, prints: Floats) -> Floats:
        shares: Floats = prints / self.extractor.parts(prints)[0].sum(axis=1, keepdims=True).clip(1)
        return shares
