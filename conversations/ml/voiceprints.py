"""Enrolling a voice from windows of features, and knowing it again."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np
from scipy import signal

from conversations.ml.windows import in_bands, mel_powers
from ml.arrays import Floats
from ml.audio import mel
from ml.speaker import bands, conditions
from ml.speaker.embeddings import Embedder
from ml.speaker.enrolment import CONDITIONS, RECIPE
from ml.speaker.methods import load_backend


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
    versions = [*speeches, *(elsewhere(speech, rng) for speech in speeches for _ in range(CONDITIONS))]
    return network().enrol(np.stack([voiceprint(each) for each in versions]))


def score(voice: Floats, speech: Floats) -> float:
    """By how many deviations of other people's scores the speech passes the threshold for this voice."""
    threshold, spread = network().scale
    return (float(voiceprint(speech) @ voice) - threshold) / spread


def elsewhere(speech: Floats, rng: np.random.Generator) -> Floats:
    """Through a made-up room, and perhaps over a noise. Echoes and noises have random phases, so their powers add."""
    echoes = mel_powers(np.pad(conditions.room(rng), mel.WINDOW))
    # Over a few frames, since the powers of one are too ragged to stand for a band's gain.
    heard: Floats = signal.fftconvolve(speech, echoes / mel.mel_filters(speech.shape[1]).sum(axis=0), axes=0)
    heard = heard[2 : 2 + len(speech)].clip(0)
    if rng.random() < RECIPE.ambient:
        noise = mel_powers(conditions.noise(rng)[: len(speech) * mel.HOP])
        heard += noise * (heard.mean() / noise.mean() * 10 ** (-rng.uniform(*RECIPE.snr_db) / 10))
    return heard
