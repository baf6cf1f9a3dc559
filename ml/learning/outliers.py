"""How unusual a segment is, by the two detectors of Thiam et al. (2016). Higher is more unusual.

Only fitting imports scikit-learn, so the web server can score a selection without it.
"""

import warnings
from dataclasses import dataclass
from typing import Self

import numpy as np

from ml import scipy
from ml.arrays import Floats
from ml.learning.geometry import squared_distances

SVDD_SAMPLE = 500
#: The share of the sample that a member may leave outside its sphere. SVDD's C is 1 / (share × sample size).
SVDD_SHARES = (0.02, 0.05, 0.1, 0.2, 0.4)
#: RBF γ, in units of one over the mean squared distance.
SVDD_GAMMAS = (0.25, 0.5, 1, 2, 4)
GMM_COMPONENTS = 5


@dataclass(frozen=True)
class Svdd:
    """A 5 × 5 ensemble. Under an RBF kernel the one-class SVM and SVDD have the same solution."""

    points: Floats  # (sample, dims)
    gammas: Floats  # (5,)
    weights: Floats  # (5, sample, 5); each member's add up to 1
    thresholds: Floats  # (5, 5)

    @classmethod
    def fit(cls, places: Floats, rng: np.random.Generator) -> Self:
        from sklearn.svm import OneClassSVM

        points = rng.permutation(places)[:SVDD_SAMPLE]
        distances = squared_distances(points, points).astype(np.float64)
        gammas = np.array(SVDD_GAMMAS, np.float32) / max(float(distances.mean()), 1e-6)
        weights = np.zeros((len(gammas), len(points), len(SVDD_SHARES)), np.float32)
        thresholds = np.zeros((len(gammas), len(SVDD_SHARES)), np.float32)
        for g, gamma in enumerate(gammas):
            kernel = np.exp(-gamma * distances)
            for s, share in enumerate(SVDD_SHARES):
                member = OneClassSVM(kernel="precomputed", nu=share).fit(kernel)
                total = member.dual_coef_.sum()
                weights[g, member.support_, s] = member.dual_coef_[0] / total
                thresholds[g, s] = member.offset_[0] / total
        return cls(points, gammas, weights, thresholds)

    def score(self, places: Floats) -> Floats:
        """(n, dims) → (n,): the members that vote "outside", plus a fraction that orders equal votes by depth."""
        distances = squared_distances(places, self.points)
        inside = np.stack([np.exp(-g * distances) @ w for g, w in zip(self.gammas, self.weights, strict=True)], axis=1)
        scores: Floats = np.sum(inside < self.thresholds, axis=(1, 2), dtype=float)
        scores += 1 - inside.mean(axis=(1, 2))
        return scores


@dataclass(frozen=True)
class Gmm:
    """A mixture of Gaussians with diagonal covariance."""

    log_weights: Floats  # (components,)
    means: Floats  # (components, dims)
    variances: Floats  # (components, dims)

    @classmethod
    def fit(cls, places: Floats, rng: np.random.Generator) -> Self:
        from sklearn.exceptions import ConvergenceWarning
        from sklearn.mixture import GaussianMixture

        # A component with few segments to itself would shrink onto them, and call the rarest the most usual.
        mixture = GaussianMixture(
            max(1, min(GMM_COMPONENTS, len(places) // 20)),
            covariance_type="diag",
            reg_covar=0.05 * float(places.var(axis=0).mean()) + 1e-6,
            random_state=rng.integers(1 << 31),
        )
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # identical segments
            mixture.fit(np.vstack([places, places]) if len(places) == 1 else places.astype(np.float64))
        return cls(np.log(mixture.weights_), mixture.means_, mixture.covariances_)

    def score(self, places: Floats) -> Floats:
        """(n, dims) → (n,): the negative log density."""
        precisions = 1 / self.variances
        mahalanobis = (
            np.square(places) @ precisions.T
            - 2 * places @ (self.means * precisions).T
            + (np.square(self.means) * precisions).sum(axis=1)
        )
        log_densities = -(mahalanobis + np.log(2 * np.pi * self.variances).sum(axis=1)) / 2
        scores: Floats = -scipy.special.logsumexp(self.log_weights + log_densities, axis=1)
        return scores
