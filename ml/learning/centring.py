"""Taking the speaker out of a vector, by subtracting what is usual for that voice.

It helps when everyone shows every class, and ruins a tier whose classes are tied to people, so each tier chooses.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np

from ml import scipy
from ml.arrays import Floats, Ints
from ml.learning.pool import Pool
from ml.learning.svm import class_weights, signs, solve
from ml.learning.voices import Voices

#: The known speakers' means come from about this many segments in all, or the second number for each if that is more.
SPEAKER_SAMPLE, LEAST_SAMPLE = 10_000, 20
#: A speaker's mean of n segments is shrunk by n / (n + this). It deserves more trust than that of a group of voices.
SHRINKAGE = 4
EACH_SPEAKER = "centred on each speaker"
ROWS_AT_ONCE = 2000
CHOICE_SAMPLE = 1000


@dataclass(frozen=True)
class Centring:
    #: For people to read.
    phrase: str
    #: (dims, axes) the survey's.
    axes: Floats
    #: (groups, dims)
    means: Floats
    #: (axes, k) what `shares` needs to know of a segment's coordinates in the survey.
    gates: Floats
    #: (n,) rows of the pool, or −1 for examples from outside it, and their (n, k) coordinates times `gates`
    #: → (n, groups), dense or sparse: how much of each mean to subtract.
    shares: Callable[[Ints, Floats], Any]

    @classmethod
    def by_voice(cls, axes: Floats, voices: Voices) -> Self:
        return cls(
            "centred on similar voices", axes, voices.means, voices.gates, lambda _, scores: voices.shares(scores)
        )

    @classmethod
    def by_speaker(cls, pool: Pool, speakers: Ints) -> Self:
        """`speakers` is an id for each row of the pool. A row with 0, and any example from outside, stays as it is."""
        ids, index, counts = np.unique(np.append(speakers, 0), return_inverse=True, return_counts=True)
        chance = np.where(ids, max(SPEAKER_SAMPLE / len(ids), LEAST_SAMPLE) / counts, 0)
        sample = np.flatnonzero(np.random.default_rng(0).random(len(index)) < chance[index])
        axes = pool.survey.axes
        sums = np.zeros((len(ids), len(axes)), np.float32)
        for rows in np.array_split(sample, len(sample) // ROWS_AT_ONCE + 1):
            present, own = np.unique(index[rows], return_inverse=True)
            sums[present] += _one_hot(own, len(present)).T @ pool.vectors(rows)
        sums /= np.bincount(index[sample], minlength=len(ids))[:, None] + SHRINKAGE
        return cls(EACH_SPEAKER, axes, sums, axes[:0].T, lambda rows, _: _one_hot(index[rows], len(ids)))

    def offsets(self, rows: Ints, coordinates: Floats) -> Floats:
        """(n, dims) what to subtract from the vectors of `rows`, which have these (n, axes) coordinates."""
        offsets: Floats = self.shares(rows, coordinates @ self.gates) @ self.means
        return offsets

    def centre(self, vectors: Floats) -> Floats:
        """(n, dims) vectors from anywhere, centred as far as that can be done without knowing their rows."""
        return vectors - self.offsets(np.full(len(vectors), -1), vectors @ self.axes)

    def centred(self, rows: Ints, coordinates: Floats) -> Floats:
        """(n, axes) the coordinates of the centred vectors."""
        centred: Floats = coordinates - self.shares(rows, coordinates @ self.gates) @ self._mean_coordinates
        return centred

    def times(self, pool: Pool, matrix: Floats) -> Floats:
        """Every segment's centred vector times a (dims, k) matrix, in one pass over the pool."""
        products, first = np.empty((len(pool), matrix.shape[1]), np.float32), 0
        both, usual = np.hstack([matrix, self.axes @ self.gates]), self.means @ matrix
        for part in pool.parts:
            rows = first + np.arange(len(part.segments))
            plain, gated = np.split(part.times(both), [matrix.shape[1]], axis=1)
            products[rows] = plain - self.shares(rows, gated) @ usual
            first += len(rows)
        return products

    @cached_property
    def _mean_coordinates(self) -> Floats:
        return self.means @ self.axes


def candidates(pool: Pool, speakers: Ints | None, *, by_voice: bool = True) -> list[Centring]:
    """The centrings that can be tried. `speakers` is an id or 0 for each row of the pool."""
    found = [Centring.by_voice(pool.survey.axes, pool.voices)] if by_voice and pool.voices else []
    return [*found, Centring.by_speaker(pool, speakers)] if speakers is not None and speakers.any() else found


def choose(centrings: Sequence[Centring], rows: Ints, coordinates: Floats, values: Ints | Floats) -> Centring | None:
    """The centring under which the SVM best predicts examples that it was not given, or None if none beats plain.

    `values` are (n,) class numbers, or ratings as floats. Examples are left out singly, not by speaker: most of what
    is still to be labelled comes from people who have labels, and centring must not throw away what those say.
    """
    if len(rows) > CHOICE_SAMPLE:
        sample = np.random.default_rng(0).choice(len(rows), CHOICE_SAMPLE, replace=False)
        rows, coordinates, values = rows[sample], coordinates[sample], values[sample]
    if np.issubdtype(values.dtype, np.integer):
        targets, weights = signs(values.astype(int)), class_weights(values.astype(int))
    else:
        targets, weights = values.astype(np.float32)[:, None], np.ones(len(values))

    def error(centring: Centring | None) -> float:
        points = centring.centred(rows, coordinates) if centring else coordinates
        return float(weights @ np.square(solve(points, targets, weights)[1] - targets).sum(axis=1))

    return min([None, *centrings], key=error) if centrings else None


def _one_hot(index: Ints, groups: int) -> Any:
    return scipy.sparse.csr_array(
        (np.ones(len(index), np.float32), (np.arange(len(index)), index)), (len(index), groups)
    )
