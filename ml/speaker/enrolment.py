"""From a sample of someone's voice to the vectors that stand for it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from ml.arrays import Floats
from ml.audio.decode import UnreadableAudio
from ml.audio.load import load
from ml.audio.mel import RATE
from ml.features.extractor import Extractor
from ml.speaker.conditions import ALONE, heard, made_up
from ml.time import from_samples, to_samples
from ml.voice.detector import Detector

#: Schulze's 2.56 s.
WINDOW = 256 * RATE // 100
#: Each window is heard as it is, and in this many made-up conditions.
CONDITIONS = 4
#: About four minutes. More adds nothing to a mean.
MOST_WINDOWS = 100
LONGEST_S, LEAST_VOICE_MS = 600, 200
RECIPE = replace(ALONE, ambient=0.6, snr_db=(5, 25))


def voice_in(file: Path, detector: Detector) -> list[Floats]:
    """The stretches of voice in a short audio file, at 16 kHz."""
    samples, listener = load(file, longest_s=LONGEST_S), detector.listener(RATE)
    listener.hear(samples[:, None])
    spans = listener.spans(from_samples(len(samples), RATE))
    if sum(span.length for span in spans) < LEAST_VOICE_MS:
        raise UnreadableAudio("no voice was found in it")
    return [samples[to_samples(start, RATE) : to_samples(end, RATE)] for start, end in spans]


def windows_of(stretches: Sequence[Floats]) -> list[Floats]:
    """Stretches of voice in pieces of about `WINDOW` samples. If there are too many, they are taken from all along."""
    pieces = [piece for each in stretches for piece in np.array_split(each, max(1, round(len(each) / WINDOW)))]
    return [pieces[n] for n in np.linspace(0, len(pieces) - 1, min(len(pieces), MOST_WINDOWS)).round().astype(int)]


def in_conditions(windows: Sequence[Floats], extractor: Extractor, conditions: int = CONDITIONS) -> Floats:
    """Multi-condition enrolment: (windows, 1 + conditions, size). The first of each row is the window as it is."""
    rng = np.random.default_rng(0)
    around = made_up(rooms=10 * conditions, noises=3 * conditions, rng=rng)
    versions = ([window, *(heard(window, around, rng, RECIPE) for _ in range(conditions))] for window in windows)
    return np.array([[extractor(each) for each in row] for row in versions], np.float32)
