"""How the microphones of one recording hear each other's speakers, worked out from their levels alone."""

from collections.abc import Callable
from functools import cache
from itertools import combinations

import numpy as np

from ml import scipy
from ml.arrays import Floats, Ints, Mask
from ml.audio.levels import SILENT_DB, frame_length

#: A frame is this many of the recording's 10 ms frames, and a moment this many frames.
STEPS, MOMENT = 4, 6
BAND_EDGES_HZ = 700 * (np.geomspace(1 + 120 / 700, 1 + 7000 / 700, 25) - 1)
#: A moment counts on a channel that is this far above its noise.
AUDIBLE_DB = 10
#: Between two people's turns, the difference between their microphones swings by at least this much.
SWING_DB = 8
#: One microphone can be this much louder than another throughout only if they are not a stereo pair.
LOPSIDED_DB = 10
FEWEST_MOMENTS = 2


def spectra(block: Floats, rate: int) -> Floats:
    """(samples, channels) → (frames, channels, bands) in dB. The last frame is padded with zeros."""
    window, bands = _analysis(rate)
    channels = np.pad(block.T, ((0, 0), (0, -len(block) % len(window)))).astype(np.float32, copy=False)
    bins = scipy.fft.rfft(channels.reshape(len(channels), -1, len(window)) * window)[..., : len(bands)]
    power = (np.square(bins.real) + np.square(bins.imag)) @ bands
    return decibels(power).transpose(1, 0, 2)


def decibels(power: Floats) -> Floats:
    levels: Floats = 10 * np.log10(power + np.float32(10 ** (SILENT_DB / 10)))
    return levels


def powers(levels: Floats) -> Floats:
    power: Floats = np.exp(levels * np.float32(np.log(10) / 10))
    return power


def moments(levels: Floats) -> Floats:
    """(frames, channels, bands) `spectra` → (moments, channels) in dB, leaving out an unfinished one."""
    whole = levels[: len(levels) // MOMENT * MOMENT]
    # Cube roots, so that the few loudest bands, which a room may favour, do not decide alone.
    totals = np.stack([powers(channel / 3).mean(axis=1) for channel in whole.transpose(1, 0, 2)], axis=1)
    loudness: Floats = 30 * np.log10(totals.reshape(-1, MOMENT, levels.shape[1]).mean(axis=1))
    return loudness


def talkers(levels: Floats, voiced: Mask, nearer: Callable[[int, int, Ints], int]) -> Ints:
    """(moments,) the channel, from 0, whose own speaker is the main sound of each moment, or −1.

    `levels` and `voiced` are (moments, channels). No microphone's gain is known. But a channel stands furthest above
    another while its own speaker talks, whatever their gains. Where two channels hear only one person between them,
    `nearer` is given both and that person's moments, and names the channel that is theirs.
    """
    loud = voiced & _loud(levels)
    live = [channel for channel in range(levels.shape[1]) if loud[:, channel].any()]
    while True:
        owners = _owners(levels, loud, live)
        live = [channel for channel in live if (owners == channel).any()]
        swings = {(a, b): _swing(levels, owners, a, b) for a, b in combinations(live, 2)}
        if not swings or min(swings.values()) >= SWING_DB:
            return owners
        a, b = min(swings, key=swings.__getitem__)
        live.remove(b if nearer(a, b, np.flatnonzero(np.isin(owners, (a, b)))) == a else a)


def channels_differ(block: Floats, rate: int) -> bool:
    """Whether (samples, channels) look like a microphone for each person, and not like copies or a stereo pair."""
    if block.shape[1] < 2 or len(block) < MOMENT * STEPS * frame_length(rate):
        return False
    levels = moments(spectra(block, rate))
    loud = _loud(levels)
    for a, b in combinations(np.flatnonzero(levels.max(axis=0) > SILENT_DB + AUDIBLE_DB), 2):
        differences = np.sort((levels[:, a] - levels[:, b])[loud[:, a] | loud[:, b]])
        first, second = block[:, a], block[:, b]
        copies = float(first @ second) ** 2 > 0.9 * float(first @ first) * float(second @ second)
        if len(differences) >= 2 * FEWEST_MOMENTS:
            swing = _low(-differences) + _low(differences)
            if -swing >= SWING_DB + 2 or (abs(np.median(differences)) >= LOPSIDED_DB and not copies):
                return True
    return False


def _loud(levels: Floats) -> Mask:
    """Above the noise, and no mere echo of the moment before."""
    before = np.vstack([levels[:1], levels[:-1]])
    loud: Mask = (levels > np.percentile(levels, 2, axis=0) + AUDIBLE_DB) & (levels > before - 6)
    return loud


def _low(values: Floats) -> float:
    """Nearly the lowest, so that someone who says little still counts and one knock does not."""
    return float(np.sort(values)[min(len(values) - 1, FEWEST_MOMENTS - 1 + len(values) // 200)])


def _owners(levels: Floats, loud: Mask, live: list[int]) -> Ints:
    lead = np.full(levels.shape, -np.inf, np.float32)
    leaks = {(a, b): _low((levels[:, b] - levels[:, a])[loud[:, a]]) for a in live for b in live if a != b}
    for channel in live:
        bleed = [levels[:, other] + leaks[other, channel] for other in live if other != channel]
        lead[:, channel] = levels[:, channel] - (np.max(bleed, axis=0) if bleed else 0)
    best = lead.argmax(axis=1)
    heard = loud[:, live].any(axis=1) if len(live) < 2 else loud[np.arange(len(best)), best]
    return np.where(heard, best, -1)


def _swing(levels: Floats, owners: Ints, a: int, b: int) -> float:
    difference = levels[:, a] - levels[:, b]
    return float(np.median(difference[owners == a]) - np.median(difference[owners == b]))


@cache
def _analysis(rate: int) -> tuple[Floats, Floats]:
    """The window, and the (bins, bands) weights. There are no bands above what the rate can hold."""
    length = STEPS * frame_length(rate)
    ends = np.minimum(np.arange(length), np.arange(length)[::-1]) / (length - 1)
    window = np.square(np.sin(2 * np.pi * ends.clip(max=0.25)))  # Tukey's, flat in its middle half
    hz = scipy.fft.rfftfreq(length, 1 / rate)
    band = np.digitize(hz[hz < min(BAND_EDGES_HZ[-1], 0.45 * rate)], BAND_EDGES_HZ)
    weights = (band[:, None] == np.arange(1, band.max() + 1)) * 2 / (length * np.square(window).sum())
    return window.astype(np.float32), weights.astype(np.float32)
