"""Every segment of a project as one space sees it, in parts that are written once and then mapped."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Self

import numpy as np
from numpy.typing import NDArray

from ml.arrays import Floats, Ints, Records
from ml.files import load_array, save_array
from ml.learning.coverage import pairs
from ml.learning.survey import SAMPLE, Survey
from ml.learning.voices import Voices
from ml.threads import by_rows

PLACE_DIMS = 32
SEGMENT = np.dtype(
    [
        ("recording", np.int64),
        ("start", np.int32),
        ("end", np.int32),
        ("channel", np.int32),  # 0 is the mix of all
        ("place", np.float32, PLACE_DIMS),  # the first principal components, for outliers and spread
        ("svdd", np.float32),
        ("gmm", np.float32),
        ("step", np.float32),  # turns the segment's codes into a vector of unit length
    ]
)
SPAN = np.dtype(SEGMENT.descr[:4])
#: A recording, a time, and a channel or 0.
type Moment = tuple[int, int, int]
CHUNK = 128  # rows widened to float32 at a time: few enough to stay in the processor's cache


@dataclass(frozen=True)
class Part:
    segments: Records  # (n,) of SEGMENT
    #: (n, dims) standardised vectors in 8 bits. A round reads all of them, so its time follows their size.
    codes: NDArray[np.int8]

    @staticmethod
    def files(stem: Path) -> tuple[Path, Path]:
        return stem.with_suffix(".segments.npy"), stem.with_suffix(".codes.npy")

    def save(self, stem: Path) -> None:
        for file, array in zip(self.files(stem), (self.segments, self.codes), strict=True):
            save_array(file, array)

    @classmethod
    def load(cls, stem: Path) -> Self | None:
        segments, codes = map(load_array, cls.files(stem), (SEGMENT, None), strict=True)
        return None if segments is None or codes is None else cls(segments, codes)

    @classmethod
    def joined(cls, parts: Sequence[Part]) -> Self:
        return cls(np.concatenate([part.segments for part in parts]), np.vstack([part.codes for part in parts]))

    def vectors(self, rows: Ints | slice = slice(None)) -> Floats:
        vectors: Floats = self.codes[rows] * self.segments["step"][rows, None]
        return vectors

    def times(self, matrix: Floats) -> Floats:
        """Every segment's unit vector times a (dims, k) matrix, without ever holding all the vectors."""
        products = np.empty((len(self.codes), matrix.shape[1]), np.result_type(matrix, np.float32))
        by_rows(
            lambda rows: np.matmul(self.codes[rows].astype(np.float32), matrix, products[rows]), len(products), CHUNK
        )
        products *= self.segments["step"][:, None]
        return products


class Pool:
    """Parts end to end. A segment's number here is its row.

    The classifier learns from unlabelled segments too. `studied` limits that to some rows, so that a test fold can be
    scored without shaping the model.
    """

    def __init__(self, parts: Sequence[Part], studied: Ints | None = None) -> None:
        self.parts, self._studied = parts, studied
        self._firsts = np.cumsum([0, *(len(part.segments) for part in parts)])
        self.segments: Records = np.concatenate([np.zeros(0, SEGMENT), *(part.segments for part in parts)])

    def __len__(self) -> int:
        return len(self.segments)

    def vectors(self, rows: Ints) -> Floats:
        """(len(rows), dims) of unit length. `rows` must be ascending."""
        return self.part_of(rows).vectors()

    def part_of(self, rows: Ints) -> Part:
        """`rows` must be ascending."""
        groups = np.split(rows, np.searchsorted(rows, self._firsts[1:-1]))
        codes = [part.codes[own - first] for part, own, first in zip(self.parts, groups, self._firsts, strict=False)]
        return Part(self.segments[rows], np.vstack(codes))

    def spans(self, rows: Ints) -> Records:
        """(len(rows),) each one's recording, start, end and channel."""
        return self._spans.take(rows)

    def rows_of(self, recordings: Collection[int] | None) -> Ints:
        """The rows of some recordings, or of all."""
        if recordings is None:
            return np.arange(len(self))
        return np.flatnonzero(np.isin(self._spans["recording"], list(recordings)))

    def rows_at(self, moments: Sequence[Moment]) -> Ints:
        """The rows of the segments that hold the moments, in their order."""
        asked = np.array([(recording, ms, ms + 1, channel) for recording, ms, channel in moments], SPAN)
        rows = self.rows_of(set(asked["recording"].tolist()))
        which, found = pairs(asked, self.spans(rows))
        ordered: Ints = rows[found[np.argsort(which, kind="stable")]]
        return ordered

    @cached_property
    def _spans(self) -> Records:
        return self.segments[list(SPAN.names or ())].astype(SPAN)

    def times(self, matrix: Floats) -> Floats:
        """(segments, k): as `Part.times`."""
        return np.vstack([part.times(matrix) for part in self.parts])

    @cached_property
    def survey(self) -> Survey:
        """The same for the same pool, and shared by every tier."""
        rows = np.arange(len(self)) if self._studied is None else self._studied
        rows = np.sort(np.random.default_rng(0).choice(rows, min(SAMPLE, len(rows)), replace=False))
        return Survey.of(rows, self.vectors(rows))

    @cached_property
    def voices(self) -> Voices | None:
        return Voices.of(self.survey, self.vectors(self.survey.rows), len(self))
