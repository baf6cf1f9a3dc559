"""Telling each microphone's own speaker from the others, who bleed into it."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np

from ml import scipy
from ml.arrays import Floats, Ints, Mask
from ml.audio.levels import frame_length
from ml.audio.read import Reader
from ml.segments.microphones import MOMENT, STEPS, decibels, moments, powers, spectra, talkers
from ml.time import Span, from_samples, to_samples

#: Change it with any change to the stretches that come out.
VERSION = "bleed1"

# Lengths are in frames of 40 ms.
ECHO = 8
#: Channels that were recorded apart may be out of step by this much.
SLIP = 5
LONGEST_PAUSE = 8
SOFT_EDGE = 2
BLOCK = 50 * MOMENT
NOISE_SAMPLE = 5000
MOST_EXAMPLES = 200  # moments of each speaker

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
    echoing = scipy.ndimage.maximum_filter1d(own, 2 * ECHO + 1, axis=0)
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
    leaks = np.zeros((2 * SLIP + 1, reader.channels, *noise.shape), np.float32)
    for channel in live:
        leaks[:, channel] = _leak(reader, noise, channel, np.flatnonzero(owners == channel))
    onset, sustained = np.zeros((2, *voiced.shape), bool)
    for first in range(0, len(voiced), BLOCK):
        if not (here := voiced[first : first + BLOCK, live]).any():
            continue
        levels = _levels(reader, first - 1 - SLIP - ECHO, ECHO + len(here) + 2 + 2 * SLIP)
        sources = _slipped(_with_echo(powers(levels)))
        bleed = sum(np.einsum("tab,acb->tcb", *each) for each in zip(sources, leaks, strict=True) if each[1].any())
        past = (_slipped(levels)[SLIP] - decibels(bleed + 2 * noise) - MARGIN_DB).clip(0, 10).mean(axis=2)
        excess = scipy.ndimage.uniform_filter1d(past, 3, axis=0)[1:-1, live] * here
        onset[first : first + BLOCK, live] = excess > ONSET_DB
        sustained[first : first + BLOCK, live] = excess > SUSTAIN_DB
    along_time = np.array([[0, 1, 0]] * 3, bool)
    own: Mask = scipy.ndimage.binary_propagation(onset, along_time, sustained)
    return own


def _with_echo(power: Floats) -> Floats:
    """Along the first axis."""
    echoed = power.copy()
    for frame in range(1, len(power)):
        echoed[frame] += DECAY * echoed[frame - 1]
    return echoed


def _slipped(frames: Floats) -> list[Floats]:
    """What follows a run-up of `ECHO` and lies `SLIP` within the ends, as it was that much earlier, … and later."""
    return [frames[ECHO + shift : len(frames) - 2 * SLIP + shift] for shift in range(2 * SLIP + 1)]


def _leak(reader: Reader, noise: Floats, speaker: int, theirs: Ints) -> Floats:
    """(slips, channels, bands): the share of the power on the speaker's channel, with its echo, that reaches each
    other. It is 0 but for the slip at which their sounds rise together.
    """
    firsts = theirs[:: 1 + len(theirs) // MOST_EXAMPLES] * MOMENT - SLIP - ECHO
    levels = np.stack([_levels(reader, first, ECHO + MOMENT + 2 * SLIP) for first in firsts.tolist()], axis=1)
    rises = np.stack(_slipped(np.diff(levels, axis=0, prepend=levels[:1]).clip(0)))
    rises -= rises.mean(axis=(1, 2), keepdims=True)
    together = np.einsum("stnb,tncb->sc", rises[:, :, :, speaker], rises[SLIP])
    # A slip between two frames should take the one that expects the bleed sooner, since the echo covers the other.
    slips = (together + 0.7 * np.vstack([together[:1] * 0, together[:-1]])).argmax(axis=0)
    sources, heard = _slipped(_with_echo(powers(levels[:, :, speaker]))), powers(_slipped(levels)[SLIP]) - noise
    leak = np.zeros((len(sources), *noise.shape), np.float32)
    for channel in set(range(reader.channels)) - {speaker}:
        source = sources[slips[channel]].reshape(-1, noise.shape[1])
        ratios = heard[:, :, channel].reshape(source.shape).clip(0) / source
        # Only its loudest sounds show a faint leak above the noise.
        loudest = np.argsort(source, axis=0)[-max(MOMENT, len(source) // 3) :]
        leak[slips[channel], channel] = np.median(np.take_along_axis(ratios, loudest, axis=0), axis=0)
    return leak


def _nearer(reader: Reader, loudness: Floats, a: int, b: int, theirs: Ints) -> int:
    """Which of two microphones is the nearer to the one person they hear: the earlier, or else the clearer."""
    length = MOMENT * STEPS * frame_length(reader.rate)
    cross = np.zeros(length // 2 + 1, np.complex64)
    for moment in theirs[:: 1 + len(theirs) // 40].tolist():
        bins = scipy.fft.rfft(reader.samples(moment * length, length)[:, [a, b]] * np.hanning(length)[:, None], axis=0)
        cross += np.exp(1j * np.angle(bins[:, 1] * bins[:, 0].conj()))
    match = np.abs(scipy.fft.fftshift(scipy.fft.irfft(cross, length)))
    later_ms = (int(match.argmax()) - length // 2) * 1000 / reader.rate
    if 0.5 <= abs(later_ms) <= 30 and match.max() > 8 * match.std():
        return a if later_ms > 0 else b
    level = np.median(loudness[theirs], axis=0)
    clarity = level - np.percentile(loudness, 2, axis=0)
    judged = clarity if abs(clarity[a] - clarity[b]) > 3 else level
    return a if judged[a] >= judged[b] - 0.1 else b
