"""Telling each microphone's own speaker from the others, who bleed into it."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from scipy import fft, ndimage

from ml.arrays import Floats, Ints, Mask
from ml.audio.levels import frame_length
from ml.audio.read import Reader
from ml.segments.microphones import MOMENT, STEPS, channels_differ, decibels, moments, powers, spectra, talkers
from ml.time import Span, from_samples, to_samples

__all__ = ["VERSION", "channels_differ", "own_voice"]

#: Change it with any change to the stretches that come out.
VERSION = "bleed1"

# Lengths are in frames of 40 ms.
ECHO = 8
LONGEST_PAUSE = 8
SOFT_EDGE = 2
BLOCK = 50 * MOMENT
NOISE_SAMPLE = 5000
MOST_EXAMPLES = 300  # moments of each speaker

DECAY = 0.5  # of a room's echo, in power, from one frame to the next
#: A band holds a channel's own sound when it is this far above the bleed and noise that are expected there.
MARGIN_DB = 6
#: The mean over the bands of the dB past that margin, at which own voice starts, and down to which it goes on.
ONSET_DB, SUSTAIN_DB = 1.0, 0.4


def own_voice(flac: Path, heard: Sequence[Sequence[Span]]) -> list[tuple[Span, int]]:
    """The parts of `heard` in which each channel's own speaker has voice, with the channel, sorted by start.

    `heard[c]` is what a detector found on channel c + 1 alone. The file is read twice, so that no spectra are kept.
    """
    if not any(heard):
        return []
    with Reader(flac) as reader:
        rate = reader.rate
        length = STEPS * frame_length(rate)
        voiced = np.zeros((-(-reader.length // length), reader.channels), bool)
        for channel, spans in enumerate(heard):
            for span in spans:
                voiced[_frames(span, rate), channel] = True
        own = _own(reader, voiced)

    kept = []
    echoing = ndimage.maximum_filter1d(own, 2 * ECHO + 1, axis=0)
    for channel, spans in enumerate(heard):
        others = np.delete(echoing, channel, axis=1).any(axis=1)
        for span in spans:
            frames = _frames(span, rate)
            foreign = [
                Span(*(from_samples((frames.start + frame) * length, rate) for frame in gap))
                for gap in _gaps(own[frames, channel])
                if others[frames][slice(*gap)].any()
            ]
            kept += [(piece, channel + 1) for piece in span.without(foreign)]
    return sorted(kept)


def _frames(span: Span, rate: int) -> slice:
    length = STEPS * frame_length(rate)
    return slice(to_samples(span.start, rate) // length, -(-to_samples(span.end, rate) // length))


def _gaps(own: Mask) -> Iterator[tuple[int, int]]:
    """The runs of a stretch's frames that are neither its speaker's voice, nor a soft edge or short pause of it."""
    for start, end in np.flatnonzero(np.diff(~own, prepend=False, append=False)).reshape(-1, 2).tolist():
        if end - start > LONGEST_PAUSE or end - start == len(own):
            yield start + SOFT_EDGE * (start > 0), end - SOFT_EDGE * (end < len(own))


def _levels(reader: Reader, first: int, count: int) -> Floats:
    """(count, channels, bands) in dB, from frame `first` on."""
    length = STEPS * frame_length(reader.rate)
    return spectra(reader.samples(first * length, count * length), reader.rate)


def _survey(reader: Reader, frames: int) -> tuple[Floats, Floats]:
    """The (moments, channels) loudness in dB, and the (channels, bands) power of the noise."""
    loudness, sample = [], []
    for first in range(0, frames, BLOCK):
        levels = _levels(reader, first, min(BLOCK, frames - first))
        loudness.append(moments(levels))
        sample.append(levels[:: 1 + frames // NOISE_SAMPLE].copy())
    return np.vstack(loudness), powers(np.percentile(np.vstack(sample), 10, axis=0))


def _own(reader: Reader, voiced: Mask) -> Mask:
    """(frames, channels): where a channel holds more than the others and its noise explain."""
    if len(voiced) < MOMENT:
        return voiced
    loudness, noise = _survey(reader, len(voiced))
    heard = voiced[: len(loudness) * MOMENT].reshape(len(loudness), MOMENT, -1).max(axis=1)
    owners = talkers(loudness, heard, partial(_nearer, reader, loudness))
    live = np.unique(owners[owners >= 0])
    leaks = np.zeros((reader.channels, *noise.shape), np.float32)
    for channel in live:
        leaks[channel] = _leak(reader, noise, channel, np.flatnonzero(owners == channel))
    onset, sustained = np.zeros((2, *voiced.shape), bool)
    for first in range(0, len(voiced), BLOCK):
        if not (here := voiced[first : first + BLOCK, live]).any():
            continue
        levels = _levels(reader, first - ECHO, ECHO + len(here) + 1)
        expected = np.einsum("tab,acb->tcb", _with_echo(powers(levels)), leaks) + 2 * noise
        past = (levels - decibels(expected) - MARGIN_DB).clip(0, 10).mean(axis=2)
        excess = ndimage.uniform_filter1d(past, 3, axis=0)[ECHO:-1, live] * here
        onset[first : first + BLOCK, live] = excess > ONSET_DB
        sustained[first : first + BLOCK, live] = excess > SUSTAIN_DB
    along_time = np.array([[0, 1, 0]] * 3, bool)
    own: Mask = ndimage.binary_propagation(onset, along_time, sustained)
    return own


def _with_echo(power: Floats) -> Floats:
    """Along the first axis."""
    echoed = power.copy()
    for frame in range(1, len(power)):
        echoed[frame] += DECAY * echoed[frame - 1]
    return echoed


def _leak(reader: Reader, noise: Floats, speaker: int, theirs: Ints) -> Floats:
    """(channels, bands): the share of the power on the speaker's channel, with its echo, that reaches each other."""
    theirs = theirs[:: 1 + len(theirs) // MOST_EXAMPLES]
    power = powers(np.stack([_levels(reader, at * MOMENT - ECHO, ECHO + MOMENT) for at in theirs.tolist()], axis=1))
    source = _with_echo(power[:, :, speaker])[ECHO:].reshape(-1, 1, noise.shape[1])
    ratios = (power[ECHO:].reshape(-1, *noise.shape) - noise).clip(0) / source
    # Only its loudest sounds show a faint leak above the noise.
    loudest = np.argsort(source, axis=0)[-max(MOMENT, len(source) // 3) :]
    leak: Floats = np.median(np.take_along_axis(ratios, loudest, axis=0), axis=0)
    leak[speaker] = 0
    return leak


def _nearer(reader: Reader, loudness: Floats, a: int, b: int, theirs: Ints) -> int:
    """Which of two microphones is the nearer to the one person they hear: the earlier, or else the clearer."""
    length = MOMENT * STEPS * frame_length(reader.rate)
    cross = np.zeros(length // 2 + 1, np.complex64)
    for moment in theirs[:: 1 + len(theirs) // 40].tolist():
        bins = fft.rfft(reader.samples(moment * length, length)[:, [a, b]] * np.hanning(length)[:, None], axis=0)
        cross += np.exp(1j * np.angle(bins[:, 1] * bins[:, 0].conj()))
    match = np.abs(fft.fftshift(fft.irfft(cross, length)))
    later_ms = (int(match.argmax()) - length // 2) * 1000 / reader.rate
    if 0.5 <= abs(later_ms) <= 30 and match.max() > 8 * match.std():
        return a if later_ms > 0 else b
    level = np.median(loudness[theirs], axis=0)
    clarity = level - np.percentile(loudness, 2, axis=0)
    judged = clarity if abs(clarity[a] - clarity[b]) > 3 else level
    return a if judged[a] >= judged[b] - 0.1 else b
