"""Groups of similar voices, found without labels. A segment may belong partly to several."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ml import scipy
from ml.arrays import Floats
from ml.learning.geometry import unit_length
from ml.learning.survey import Survey

#: Nobody knows how many people speak, so the sample is grouped several times, with this many segments to a group.
GROUP_SIZES = (45, 70, 30, 55)
#: A group costs a round as much as a class does. So groups are limited, and a large pool gets only two groupings.
MOST_GROUPS, LARGE_POOL = 32, 20_000
#: The widest differences are in how something is said. Who says it shows in the many fainter ones.
MANNER_AXES = 6
STEPS, SHARPNESS = 20, 3
#: The mean of n segments is shrunk by n / (n + this).
SHRINKAGE = 10


@dataclass(frozen=True)
class Voices:
    #: (axes, groups) turns the survey's coordinates into a score for each group, of one grouping after another.
    gates: Floats
    counts: tuple[int, ...]
    #: (groups, dims)
    means: Floats

    @classmethod
    def of(cls, survey: Survey, vectors: Floats, pool_size: int) -> Self | None:
        """`vectors` are those of the survey's rows. None if they are too few to group."""
        sizes = GROUP_SIZES[:2] if pool_size > LARGE_POOL else GROUP_SIZES
        counts = tuple(min(len(vectors) // size, MOST_GROUPS) for size in sizes if len(vectors) >= 2 * size)
        if not counts:
            return None
        scale = 1 / np.sqrt(np.square(survey.coordinates).sum(axis=0) + len(vectors) * survey.noise)
        scale[:MANNER_AXES] = 0
        white, rng = survey.coordinates * scale, np.random.default_rng(0)
        weights = np.hstack([_group(white, count, rng) for count in counts])
        members = _memberships(white @ weights, counts)
        means = members.T @ vectors / (members.sum(axis=0) + SHRINKAGE)[:, None]
        return cls(scale[:, None] * weights, counts, means)

    def shares(self, scores: Floats) -> Floats:
        """(n, groups) coordinates times `gates` → how much of each mean is usual for them. A row adds up to 1."""
        return _memberships(scores, self.counts) / len(self.counts)


def _memberships(scores: Floats, counts: tuple[int, ...]) -> Floats:
    return np.hstack([_soft(own) for own in np.split(scores, np.cumsum(counts)[:-1], axis=1)])


def _soft(scores: Floats) -> Floats:
    # Shares too small for a normal float would make every product with them slow.
    shares: Floats = scipy.special.softmax(np.maximum(scores - scores.max(axis=1, keepdims=True), -30), axis=1)
    return shares


def _group(white: Floats, count: int, rng: np.random.Generator) -> Floats:
    """(n, axes) whitened points → (axes, count) weights that sort them into groups of about one size.

    Each step regresses the memberships on the points. A point's own pull is taken out, or none would ever move.
    """
    seeds = unit_length(white[rng.choice(len(white), count, replace=False)])
    members = np.eye(count, dtype=np.float32)[(white @ seeds.T).argmax(axis=1)]
    leverage = np.square(white).sum(axis=1, keepdims=True)
    for _ in range(STEPS):
        members -= members.mean(axis=0)
        weights: Floats = white.T @ members
        scores = white @ weights - leverage * members
        stretch = SHARPNESS / np.maximum(scores.std(axis=0), 1e-6)
        members = _soft(scores * stretch)
        for _ in range(2):
            members /= members.sum(axis=0) + 1e-9
            members /= members.sum(axis=1, keepdims=True)
    weights *= stretch
    return weights
