"""A window as it leaves the device: the mel powers of 2.56 s, a byte each. static/js/listen has the same steps."""

from functools import cache

import numpy as np

from ml import scipy
from ml.arrays import Floats
from ml.audio import mel
from ml.features.encoder import BANDS
from ml.features.extractor import LEVEL
from ml.speaker.enrolment import WINDOW
from ml.time import from_samples

WINDOW_MS, FRAME_MS = from_samples(WINDOW, mel.RATE), from_samples(mel.HOP, mel.RATE)
FRAMES = WINDOW // mel.HOP
SIZE = FRAMES * BANDS
#: A byte counts half decibels from here, which is the least that Whisper tells from silence.
FLOOR_DB, STEPS_PER_DB = -100, 2
_POWERS = (10 ** ((np.arange(256) / STEPS_PER_DB + FLOOR_DB) / 10)).astype(np.float32)


def mel_powers(samples: Floats) -> Floats:
    """(samples,) at 16 kHz → (frames, BANDS)."""
    return mel.power_spectra(mel.frames(samples)) @ mel.mel_filters(BANDS)


def packed(samples: Floats) -> bytes:
    """(WINDOW,) at 16 kHz → `SIZE` bytes, frame after frame."""
    db = 10 * np.log10(np.maximum(mel_powers(samples), _POWERS[0]))
    return bytes(np.rint((db - FLOOR_DB) * STEPS_PER_DB).clip(0, 255).astype(np.uint8))


def unpacked(features: bytes) -> Floats:
    """(frames, BANDS) powers."""
    return _POWERS.take(np.frombuffer(features, np.uint8)).reshape(-1, BANDS)


def at_fixed_level(powers: Floats) -> Floats:
    """As if the samples had been through `ml.features.extractor.at_fixed_level`."""
    levelled: Floats = powers * (LEVEL**2 / (powers.mean(axis=0) @ shares_of_power(BANDS)))
    return levelled


def in_bands(powers: Floats, bands: int) -> Floats:
    """(frames, BANDS) → (frames, bands): nearly what another number of mel filters would have given."""
    return powers @ _mixtures(bands)


@cache
def shares_of_power(bands: int) -> Floats:
    """(bands,) weights that add a frame's powers up to its mean square, by Parseval's theorem."""
    edges = mel.mel_edges(bands)
    shares: Floats = ((edges[2:] - edges[:-2]) / (mel.WINDOW * np.square(mel.HANN).sum())).astype(np.float32)
    return shares


@cache
def _mixtures(bands: int) -> Floats:
    """(BANDS, bands) each of the other filters as a sum of ours. Interpolating would blur the harmonics twice."""
    sums = [scipy.optimize.nnls(mel.mel_filters(BANDS), other)[0] for other in mel.mel_filters(bands).T]
    return np.stack(sums, axis=1).astype(np.float32)
