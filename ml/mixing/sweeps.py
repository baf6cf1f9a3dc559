"""Measuring an impulse response: play a sweep, record it, and divide one spectrum by the other."""

import numpy as np

from ml import scipy
from ml.arrays import Floats
from ml.errors import EarmarkError

LOW_HZ, HIGH_HZ, SECONDS = 40, 20_000, 2.5
#: Where the sweep is this far below its strongest, the division would only raise the noise.
FLOOR_DB = 50
#: A response is kept from just before its peak until it has sunk into the noise, and for no longer than this.
BEFORE_S, LONGEST_S, BLOCK_S = 0.005, 3, 0.02
#: An echo may follow this long after the sound has sunk.
LONGEST_GAP_S = 0.25
#: How far the peak must stand above the rest, for the recording to hold the sweep at all.
LEAST_PEAK_DB = 30


def sweep(rate: int) -> Floats:
    """The thesis's test signal, which spends as long on each octave."""
    times = np.arange(round(SECONDS * rate)) / rate
    tone = scipy.signal.chirp(times, LOW_HZ, SECONDS, min(HIGH_HZ, rate / 2), "logarithmic", phi=-90)
    played: Floats = (0.5 * tone * scipy.signal.windows.tukey(len(times), 0.01)).astype(np.float32)
    return played


def impulse_response(played: Floats, recorded: Floats, rate: int) -> Floats:
    """What turned (samples,) `played` into `recorded`, which may begin any time before it. Its peak is 1."""
    size = scipy.fft.next_fast_len(len(played) + len(recorded), real=True)
    source = scipy.fft.rfft(played, size)
    power = np.square(np.abs(source))
    floor = power.max() * 10 ** (-FLOOR_DB / 10) + 1e-20
    whole = scipy.fft.irfft(scipy.fft.rfft(recorded, size) * source.conj() / (power + floor), size)
    peak, block = int(np.abs(whole).argmax()), round(BLOCK_S * rate)
    levels = np.square(whole[: len(recorded) // block * block]).reshape(-1, block).mean(axis=1)
    noise = np.median(levels) if len(levels) else np.inf
    if not whole[peak] ** 2 > noise * 10 ** (LEAST_PEAK_DB / 10):
        raise EarmarkError("The sweep cannot be heard in the recording. Play it louder, and record all of it.")
    heard = np.append(0, 1 + np.flatnonzero(levels[peak // block + 1 :] > 3 * noise))
    last = heard[np.argmax(np.diff(heard, append=np.inf) > LONGEST_GAP_S / BLOCK_S)]
    before = round(BEFORE_S * rate)
    response: Floats = np.roll(whole, before - peak)[: before + min((last + 2) * block, LONGEST_S * rate)]
    return response / float(np.abs(response).max())
