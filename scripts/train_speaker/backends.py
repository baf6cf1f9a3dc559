"""Fitting every back end but the network, and measuring how each one's scores run."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

import numpy as np

from ml.arrays import Floats, Ints
from ml.features.extractor import Extractor
from ml.learning.geometry import unit_length
from ml.mixing.surroundings import Surroundings
from ml.speaker.backend import Backend, Scale, scored
from ml.speaker.cepstra import cepstra, normalised
from ml.speaker.compensation import Plda, discriminants, scatters, wccn, whitening
from ml.speaker.fusion import parts_of
from ml.speaker.ivectors import Variability
from ml.speaker.methods import METHODS, ONNX, assemble
from ml.speaker.ubm import Ubm
from scripts.train_speaker.corpus import SPEEDS, windows

WINDOWS = 16  # of each voice
#: The thesis has 256 Gaussians, i-vectors of 400 and an LDA to 200, for five times as much speech.
COMPONENTS, RANK, IVECTOR_DIMS, COHORT = 128, 100, 75, 100
ENCODER_DIMS, RIDGE = 192, 0.05
#: Training voices match themselves too well to show where the errors are equal, so this share of others passes.
FALSE_ACCEPTS = 0.05


@dataclass(frozen=True)
class Heard:
    """Windows of every voice."""

    voices: Ints  # (n,) from 0
    vectors: Floats  # (n, size) the encoder's
    frames: list[Floats]
    #: Each reader's windows at their own speed.
    natural: list[list[Floats]]

    @classmethod
    def of(cls, readers: Sequence[Floats], around: Surroundings, encoder: Extractor, rng: np.random.Generator) -> Self:
        vectors: list[Floats] = []
        frames: list[Floats] = []
        natural = []
        for reader in readers:
            for speed in SPEEDS:
                own = list(windows(reader, speed, WINDOWS, around, rng))
                vectors += map(encoder, own)
                frames += (normalised(cepstra(window)) for window in own)
                natural += [own] * (speed == 1)
        return cls(np.arange(len(frames)) // WINDOWS, np.array(vectors), frames, natural)


def fit(heard: Heard, network: Path, encoder: Extractor, rng: np.random.Generator) -> dict[str, Any]:
    """The arrays of `backends.npz`."""
    arrays: dict[str, Any] = {"encoder": np.array(encoder.version)}
    for owner, own in (*_on_the_encoder(heard), *_on_cepstra(heard, rng)):
        arrays |= {
            f"{owner}.{name}": np.asarray(array, np.float16 if array.size > 50_000 else np.float32)
            for name, array in own.items()
        }
    extracted: dict[str, Floats] = {}
    for method in (name for name in METHODS if name != ONNX):
        backend = assemble(method, arrays, network, lambda: encoder)
        for part in (parts := parts_of(backend.extractor)):
            if part.version not in extracted:
                extracted[part.version] = np.array([[part(window) for window in own] for own in heard.natural])
        vectors = np.dstack([extracted[part.version] for part in parts])
        arrays[f"scales.{method}"] = np.array(_scale(backend, vectors), np.float32)
    return arrays


def _on_the_encoder(heard: Heard) -> Iterator[tuple[str, dict[str, Floats]]]:
    mean, deviation = heard.vectors.mean(axis=0), heard.vectors.std(axis=0)
    # Some units hardly ever fire here. Scaled up, they would drown the rest in a corpus where they do.
    deviation = np.maximum(deviation, np.median(deviation) / 4)
    between, within = scatters((heard.vectors - mean) / deviation, heard.voices)
    # WCCN keeps every axis that it is given. So that its matrix stays small, those are the principal components.
    axes = np.linalg.eigh(between + within)[1][:, -2 * ENCODER_DIMS :]
    matrices = {
        "lda": discriminants(between, within, ENCODER_DIMS, RIDGE)[0],
        "wccn": axes @ whitening(axes.T @ within @ axes),
    }
    for name, matrix in matrices.items():
        yield name, {"mean": mean, "matrix": matrix / deviation[:, None]}


def _on_cepstra(heard: Heard, rng: np.random.Generator) -> Iterator[tuple[str, dict[str, Floats]]]:
    """The voices that these are trained on are also their impostors."""
    ubm = Ubm.fit(np.vstack([frames[::10] for frames in heard.frames]), COMPONENTS, rng)
    yield "ubm", {"weights": ubm.weights, "means": ubm.means, "variances": ubm.variances}
    statistics = np.array([ubm.statistics(frames) for frames in heard.frames])
    yield "gmm", {"cohort": statistics[rng.choice(len(statistics), COHORT, replace=False)]}
    space = Variability.fit(ubm, statistics[::2], RANK, rng)
    yield "space", {"matrix": space.matrix}

    ivectors = space.ivectors(statistics)
    mean, white = ivectors.mean(axis=0), whitening(np.cov(ivectors.T))
    unit = unit_length((ivectors - mean) @ white)
    lda = unit_length(discriminants(*scatters(unit, heard.voices), IVECTOR_DIMS)[0].T).T
    for name, matrix in (("ivector", lda), ("ivector-wccn", lda @ wccn(unit @ lda, heard.voices))):
        cohort = unit_length(unit @ matrix)
        impostors = {"cohort_mean": cohort.mean(axis=0), "cohort_covariance": np.cov(cohort.T)}
        yield name, {"mean": mean, "white": white, "lda": matrix, **impostors}
    prints = unit_length(unit @ lda)
    yield "plda", vars(Plda.fit(prints, heard.voices))
    yield "ivector-plda", {"cohort": prints[rng.choice(len(prints), 10 * COHORT, replace=False)]}


def _scale(backend: Backend, vectors: Floats) -> Scale:
    """From (readers, windows, size): each reader is enrolled from all their windows, and tested on everyone else's."""
    prints = [backend.prints(own) for own in vectors]
    scores = scored(backend, prints, np.vstack(prints))
    others = scores[np.arange(len(scores))[:, None] // WINDOWS != np.arange(len(prints))]
    return Scale(float(np.quantile(others, 1 - FALSE_ACCEPTS)), float(others.std()))
