"""Linear maps that keep what differs between speakers and shrink what differs within one."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ml import scipy
from ml.arrays import Floats, Ints


def means_of(rows: Floats, index: Ints) -> Floats:
    """(n, dims), and (n,) group numbers from 0 → (groups, dims). An empty group has zeros."""
    shares = (1 / np.bincount(index)[index]).astype(np.float32)
    means: Floats = scipy.sparse.csr_array((shares, (index, np.arange(len(index))))) @ rows
    return means


def scatters(rows: Floats, speakers: Ints) -> tuple[Floats, Floats]:
    """The (dims, dims) covariances between the speakers' means and within speakers, who are numbered from 0."""
    means = means_of(rows, speakers)
    rests, means = rows - means[speakers], means - means.mean(axis=0)
    return means.T @ means / len(means), rests.T @ rests / len(rests)


def whitening(covariance: Floats, ridge: float = 1e-6) -> Floats:
    """(dims, dims) that turns the covariance into the identity. `ridge` is a share of the mean variance."""
    variances, axes = scipy.linalg.eigh(_ridged(covariance, ridge))
    matrix: Floats = axes / np.sqrt(variances)
    return matrix


def wccn(rows: Floats, speakers: Ints, ridge: float = 1e-6) -> Floats:
    """Within-class covariance normalisation (Hatch et al., 2006): (dims, dims)."""
    return whitening(scatters(rows, speakers)[1], ridge)


def discriminants(between: Floats, within: Floats, dims: int, ridge: float = 1e-6) -> tuple[Floats, Floats]:
    """LDA: the (size, dims) best directions, scaled to a variance of 1 within speakers, and their variances between."""
    size = len(within)
    ratios, axes = scipy.linalg.eigh(between, _ridged(within, ridge), subset_by_index=(size - dims, size - 1))
    return axes[:, ::-1], ratios[::-1].clip(0)


def _ridged(covariance: Floats, ridge: float) -> Floats:
    ridged: Floats = covariance + ridge * covariance.diagonal().mean() * np.eye(len(covariance), dtype=covariance.dtype)
    return ridged


@dataclass(frozen=True)
class Plda:
    """Two-covariance PLDA (Sizov et al., 2014), in the axes where both covariances are diagonal."""

    mean: Floats  # (dims,)
    axes: Floats  # (dims, dims)
    between: Floats  # (dims,)

    @classmethod
    def fit(cls, rows: Floats, speakers: Ints) -> Self:
        return cls(rows.mean(axis=0), *discriminants(*scatters(rows, speakers), rows.shape[1]))

    def scores(self, enrolled: Floats, rows: Floats) -> Floats:
        """(speakers, dims), (n, dims) → (n, speakers) log odds that the two are of one speaker."""
        enrolled, rows = (enrolled - self.mean) @ self.axes, (rows - self.mean) @ self.axes
        share = self.between / (self.between + 1)
        expected, same, other = enrolled * share, 1 + share, 1 + self.between
        odds: Floats = rows @ (expected / same).T - np.square(expected) @ (0.5 / same)
        odds += (np.square(rows) @ (0.5 / other - 0.5 / same) + np.log(other / same).sum() / 2)[:, None]
        return odds
