"""Enrolling a voice from windows of features, and knowing it again."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from conversations.ml.windows import in_bands, mel_powers
from ml import scipy
from ml.arrays import Floats
from ml.audio import mel
from ml.speaker import bands, conditions
from ml.speaker.embeddings import Embedder
from ml.speaker.enrolment import RECIPE
from ml.speaker.methods import load_backend

#: (strangers, dims) voices, which `scripts/make_cohort.py` enrols, and how many of them a score is measured against.
COHORT, CLOSEST = Path(__file__).parent / "weights" / "cohort.npy", 48
#: Each window of an enrolment is heard as it is, in this many rooms, and in this many noises.
REPEATS = 2
#: The frames of a padded impulse response that hold its direct sound.
DIRECT_FRAMES = 4


@cache
def network() -> Embedder:
    """The one back end that hears mel bands alone, and needs no download."""
    backend = load_backend("network", Path())
    assert isinstance(backend, Embedder)
    return backend


def voiceprint(speech: Floats) -> Floats:
    """(frames, bands) powers → (dims,) of unit length."""
    return network().of_bands(bands.uncoloured(in_bands(speech, bands.BANDS)))


def enrolled(speeches: Sequence[Floats]) -> Floats:
    """The (dims,) model of a voice, from the speech of several windows, as it is and in made-up conditions."""
    rng = np.random.default_rng(0)
    versions = [*speeches, *(heard(each, rng) for each in speeches for heard in [_in_a_room, _in_noise] * REPEATS)]
    return network().enrol(np.stack([voiceprint(each) for each in versions]))


def score(voice: Floats, heard: Floats) -> float:
    """Their cosine, in deviations above those that each has with the strangers who are most like it (adaptive s-norm).

    Without that, a common voice would pass too easily, and a room that blurs all voices would hide the user's.
    """
    closest = np.sort(_cohort() @ np.stack([voice, heard], axis=1), axis=0)[-CLOSEST:]
    return float(np.mean((heard @ voice - closest.mean(axis=0)) / closest.std(axis=0)))


@cache
def _cohort() -> Floats:
    voices: Floats = np.load(COHORT).astype(np.float32)
    return voices


def _in_a_room(speech: Floats, rng: np.random.Generator) -> Floats:
    """Each frame's power dies away as a made-up room's would. The echo meets the direct sound at a random phase."""
    response = mel_powers(np.pad(conditions.room(rng), mel.WINDOW)).astype(float)
    direct = speech * response[:DIRECT_FRAMES].sum(axis=0)
    tail = np.pad(response[DIRECT_FRAMES:], ((1, 0), (0, 0)))
    echo = scipy.signal.fftconvolve(speech.astype(float), tail, axes=0)[: len(speech)].clip(0)
    along, across = np.sqrt(echo / 2) * rng.standard_normal((2, *speech.shape))
    heard: Floats = (np.square(np.sqrt(direct) + along) + np.square(across)).astype(np.float32)
    return heard


def _in_noise(speech: Floats, rng: np.random.Generator) -> Floats:
    noise = mel_powers(conditions.noise(rng)[: len(speech) * mel.HOP])
    heard: Floats = speech + noise * (speech.mean() / noise.mean() * 10 ** (-rng.uniform(*RECIPE.snr_db) / 10))
    return heard
