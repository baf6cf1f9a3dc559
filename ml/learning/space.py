"""The scaling, PCA and outlier models that all of a project's vectors pass through."""

from contextlib import suppress
from dataclasses import asdict, dataclass, fields
from pathlib import Path
from typing import Self

import numpy as np

from ml.arrays import Floats
from ml.files import replacing
from ml.learning.geometry import unit_length
from ml.learning.outliers import Gmm, Svdd
from ml.learning.pool import PLACE_DIMS, SEGMENT, Part

#: Change it with any change to a space's files or to what they mean. Spaces of another version are fitted again.
VERSION = 1
SAMPLE = 4000
#: In deviations. A value that hardly varied in the sample must not drown the rest of a later vector.
WIDEST = 12


@dataclass(frozen=True)
class Space:
    mean: Floats  # (dims,)
    deviation: Floats  # (dims,)
    components: Floats  # (dims, PLACE_DIMS)
    svdd: Svdd
    gmm: Gmm

    @classmethod
    def fit(cls, sample: Floats, rng: np.random.Generator) -> Self:
        """Fit to (n, dims) raw vectors. One is enough, and more than `SAMPLE` add nothing."""
        from sklearn.utils.extmath import randomized_svd  # the web server only projects

        sample = sample.astype(np.float32)
        mean, deviation = sample.mean(axis=0), sample.std(axis=0)
        # float16 tells values apart to a thousandth, so a smaller deviation is rounding.
        deviation = np.maximum(deviation, 1e-3 * np.abs(mean) + 1e-6)
        unit = unit_length(_standardised(sample, mean, deviation))
        *_, axes = randomized_svd(unit - unit.mean(axis=0), PLACE_DIMS, n_iter=2, random_state=rng.integers(1 << 31))
        components = np.pad(axes.T, ((0, 0), (0, PLACE_DIMS - len(axes))))
        places = unit @ components
        return cls(mean, deviation, components, Svdd.fit(places, rng), Gmm.fit(places, rng))

    def project(self, vectors: Floats) -> Part:
        """(n, dims) raw vectors as a part of the pool. The caller fills in each segment's recording and times."""
        standard = _standardised(vectors.astype(np.float32), self.mean, self.deviation)
        standard *= 127 / np.maximum(np.abs(standard).max(axis=1, keepdims=True), 1e-6)
        np.rint(standard, out=standard)
        segments = np.zeros(len(vectors), SEGMENT)
        segments["step"] = 1 / np.maximum(np.sqrt(np.einsum("ij,ij->i", standard, standard)), 1)
        segments["place"] = places = standard @ self.components * segments["step"][:, None]
        segments["svdd"], segments["gmm"] = self.svdd.score(places), self.gmm.score(places)
        return Part(segments, standard.astype(np.int8))

    def save(self, path: Path) -> None:
        arrays = asdict(self)
        arrays |= arrays.pop("svdd") | arrays.pop("gmm")
        with replacing(path) as temporary, temporary.open("wb") as file:
            np.savez(file, version=VERSION, **arrays)

    @classmethod
    def load(cls, path: Path) -> Self | None:
        """None if the file is missing, damaged or of another version."""
        # ZIP has checksums of its own, but damage to its directory raises errors of any kind.
        with suppress(Exception), path.open("rb") as file, np.load(file) as arrays:
            if arrays["version"] == VERSION:
                svdd = Svdd(*(arrays[field.name] for field in fields(Svdd)))
                gmm = Gmm(*(arrays[field.name] for field in fields(Gmm)))
                return cls(arrays["mean"], arrays["deviation"], arrays["components"], svdd, gmm)
        return None


def _standardised(vectors: Floats, mean: Floats, deviation: Floats) -> Floats:
    standard: Floats = ((vectors - mean) / deviation).clip(-WIDEST, WIDEST)
    return standard
