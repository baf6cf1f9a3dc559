"""What speech is heard through and against: impulse responses, and two pools of noise."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ml import scipy
from ml.arrays import Floats
from ml.mixing.dynamics import at_reference, faded

#: Noises that follow each other fade across this many samples.
CROSSING = 2000


@dataclass(frozen=True)
class Surroundings:
    """Any of them may be empty. A sequence may read its items when they are asked for."""

    #: A kind of noise, such as traffic, is a sequence of recordings. A scene has one kind.
    ambient: Sequence[Sequence[Floats]] = ()
    pocket: Sequence[Floats] = ()
    #: Impulse responses.
    rooms: Sequence[Floats] = ()


def through(samples: Floats, response: Floats | None) -> Floats:
    """(samples,) as heard through an impulse response, with its echo at the end. The direct sound keeps its time."""
    if response is None:
        return samples
    # The first sample that comes near the peak: a reflection can be louder than the direct sound.
    direct = int(np.argmax(np.abs(response) >= np.abs(response).max() / 2))
    heard: Floats = scipy.signal.oaconvolve(samples, response)[direct:]
    return heard


def stretch_of(noises: Sequence[Floats], length: int, response: Floats | None, rng: np.random.Generator) -> Floats:
    """(length,) at the reference loudness, from a random point in recordings that are drawn and joined."""
    joined, at = np.zeros(length, np.float32), 0
    while at < length:
        noise = noises[int(rng.integers(len(noises)))]
        piece = noise[0 if at else rng.integers(len(noise) // 2 + 1) :][: length - at + CROSSING]
        joined[at : at + len(piece)] += faded(piece)[: length - at]
        at += max(len(piece) - CROSSING // 2, len(piece) // 2, 1)
    return faded(at_reference(through(joined, response)[:length]))


def pink(length: int, rng: np.random.Generator) -> Floats:
    """(length,) noise at the reference loudness whose power falls by 3 dB an octave, as a quiet room's does."""
    size = scipy.fft.next_fast_len(length, real=True)
    spectrum = scipy.fft.rfft(rng.standard_normal(size, np.float32))
    # Level below 40 Hz, or the longest scenes would be mostly rumble.
    spectrum /= np.sqrt(np.maximum(np.arange(len(spectrum), dtype=np.float32), size / 400))
    return at_reference(scipy.fft.irfft(spectrum, size)[:length])
