"""The paper's two outlier detectors, fitted to the very points that they judge.

Each takes (n, 10) `components` in random order, and returns (n,) scores: 0 for a point that is no outlier, and higher
for one that is more unusual.
"""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.mixture import GaussianMixture
from sklearn.svm import OneClassSVM

from ml import scipy
from ml.arrays import Floats
from ml.learning.geometry import squared_distances

#: A detector is fitted to this many points at most.
SAMPLE = 5000
GRID = 5
#: An SVDD that calls more of its own points outliers than this is pruned.
HIGHEST_RATE = 0.25
#: How exactly a sphere is solved for, and ten times that counts as on it.
TOLERANCE = 1e-6
GAUSSIANS = 5
#: The Mahalanobis threshold is the distance within which a Gaussian has this much of its mass.
MASS = 0.975


def svdd_votes(points: Floats) -> Floats:
    """How many members of the pruned grid put each point on or outside their sphere.

    C is at least a quarter in all but the grid's first column, so a sphere can leave out three points at most. The
    votes therefore have to include the support vectors on it.
    """
    sample, votes = points[:SAMPLE], np.zeros(len(points))
    for gamma in np.linspace(1 / points.shape[1], 1, GRID):
        weights = np.full(len(sample), np.inf)
        for c in np.linspace(1, 1 / len(sample), GRID):
            if c * len(sample) < 1 + TOLERANCE:
                continue  # every point is a support vector, so this member is always pruned
            if weights.max() > c:  # otherwise the last sphere is this one too
                weights, threshold = sphere(sample, c, gamma)
                support = np.flatnonzero(weights)
                likeness = np.exp(-gamma * squared_distances(points, sample[support])) @ weights[support]
                outside = likeness < threshold + 10 * TOLERANCE
            if outside[:SAMPLE].mean() <= HIGHEST_RATE:
                votes += outside
    return votes


def sphere(points: Floats, c: float, gamma: float) -> tuple[Floats, float]:
    """The (n,) weights α that solve SVDD's dual for C > 1 / n, and the value of Σ α K on the sphere.

    Under an RBF kernel the one-class SVM has the same solution.
    """
    machine = OneClassSVM(gamma=gamma, nu=1 / (c * len(points)), tol=TOLERANCE).fit(points)
    weights = np.zeros(len(points))
    weights[machine.support_] = c * machine.dual_coef_[0]
    return weights, c * float(machine.offset_[0])


def gmm_ranks(points: Floats) -> Floats:
    """For the points beyond the threshold of every Gaussian, their rank from the highest density down."""
    if len(points) < 2:
        return np.zeros(len(points))
    # A Gaussian with few points to itself would shrink onto them. The points' order is the seed.
    mixture = GaussianMixture(max(1, min(GAUSSIANS, len(points) // 20)), reg_covar=1e-4, random_state=0)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):  # identical segments
        mixture.fit(points[:SAMPLE])
    whitened = (points - mixture.means_[:, None]) @ mixture.precisions_cholesky_
    outside = np.square(whitened).sum(axis=2).min(axis=0) > scipy.stats.chi2.ppf(MASS, points.shape[1])
    ranks = np.zeros(len(points))
    ranks[outside] = scipy.stats.rankdata(-mixture.score_samples(points)[outside])
    return ranks
