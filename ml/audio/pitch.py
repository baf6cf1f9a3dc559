"""F0 by the autocorrelation method of Boersma (1993), with the settings of Praat's "raw autocorrelation"."""

from functools import cache

import numpy as np

from ml import scipy
from ml.arrays import Floats, Ints
from ml.audio import mel

LOWEST_HZ, HIGHEST_HZ = 75, 600
PITCH_WINDOW = 640  # 40 ms: three periods of the lowest pitch
HANN = np.hanning(PITCH_WINDOW).astype(np.float32)
FFT_SIZE = 1024
TINY = 1e-10

SILENCE_THRESHOLD, VOICING_THRESHOLD = 0.03, 0.45
OCTAVE_COST, OCTAVE_JUMP_COST, VOICED_UNVOICED_COST = 0.01, 0.35, 0.14
CANDIDATES = 8
#: Lags to a sample. A parabola through whole lags cuts the top off a bright voice's peak, and the octave below wins.
FINENESS = 2
CHUNK = 128  # frames at a time: few enough to stay in the processor's cache


def track(samples: Floats, loudest: float) -> Floats:
    """(samples,) at 16 kHz → (samples // 160,) F0 in Hz, 0 where unvoiced. Frame i is centred on sample 160 i.

    `loudest` is the peak amplitude of the whole recording, so that all its excerpts agree on what is silent. The
    first two frames and the last have no whole window, and repeat their neighbour.
    """
    if len(samples) < PITCH_WINDOW or loudest <= 0:
        return np.zeros(len(samples) // mel.HOP, np.float32)
    framed = mel.frames((samples / loudest).astype(np.float32), length=PITCH_WINDOW)[2:-1]
    chunks = [_candidates(framed[first : first + CHUNK]) for first in range(0, len(framed), CHUNK)]
    hz, strengths = map(np.vstack, zip(*chunks, strict=True))
    return np.pad(hz[np.arange(len(hz)), _best_path(hz, strengths)], (2, 1), "edge")


def periodicity(framed: Floats, lags: Ints, fineness: int = 1) -> Floats:
    """(frames, PITCH_WINDOW) → (frames, len(lags)), about 1 where a frame repeats. Lags are in samples / `fineness`.

    It is the windowed frame's normalised autocorrelation, divided by the window's own.
    """
    periodicities: Floats = _autocorrelation(framed * HANN, lags, fineness) / _of_window(fineness)[lags]
    return periodicities


def _autocorrelation(rows: Floats, lags: Ints | slice, fineness: int) -> Floats:
    r = scipy.fft.irfft(np.square(np.abs(scipy.fft.rfft(rows, FFT_SIZE))), FFT_SIZE * fineness)
    normalised: Floats = r[..., lags] / (r[..., :1] + TINY)
    return normalised


@cache
def _of_window(fineness: int) -> Floats:
    return _autocorrelation(HANN, slice(None), fineness)


def _candidates(framed: Floats) -> tuple[Floats, Floats]:
    """(frames, PITCH_WINDOW) → Hz and strengths, each (frames, 1 + CANDIDATES). The first candidate is "unvoiced"."""
    middle, period = PITCH_WINDOW // 2, mel.RATE // LOWEST_HZ
    centred = framed - framed[:, middle - period : middle + period].mean(axis=1, keepdims=True)
    core = slice(middle - period // 2, middle + period // 2)
    level = np.abs(centred[:, core] * HANN[core]).max(axis=1)
    unvoiced = VOICING_THRESHOLD + np.maximum(0, 2 - level * (1 + VOICING_THRESHOLD) / SILENCE_THRESHOLD)

    frames, peak_hz, heights = _peaks(centred)
    peak_strengths = heights - OCTAVE_COST * np.log2(HIGHEST_HZ / peak_hz)
    order = np.lexsort((-peak_strengths, frames))
    ranks = np.arange(len(frames)) - np.searchsorted(frames, frames)
    kept, cells = order[ranks < CANDIDATES], (frames[ranks < CANDIDATES], 1 + ranks[ranks < CANDIDATES])
    hz = np.zeros((len(framed), 1 + CANDIDATES), np.float32)
    strengths = np.full_like(hz, -np.inf)
    hz[cells], strengths[cells], strengths[:, 0] = peak_hz[kept], peak_strengths[kept], unvoiced
    return hz, strengths


def _peaks(framed: Floats) -> tuple[Ints, Floats, Floats]:
    """The frame (ascending), frequency in Hz and height of each peak of periodicity in the range of pitch."""
    rate = mel.RATE * FINENESS
    lags = np.arange(rate // HIGHEST_HZ - 1, rate // LOWEST_HZ + 3)
    r = periodicity(framed, lags, FINENESS)
    before, at, after = r[:, :-2], r[:, 1:-1], r[:, 2:]
    frames, columns = found = np.nonzero((at > VOICING_THRESHOLD / 2) & (at > before) & (at >= after))
    rise, fall = at[found] - before[found], at[found] - after[found]
    shift = (rise - fall) / (rise + fall) / 2
    heights = at[found] + (rise - fall) * shift / 4
    hz = rate / (lags[1 + columns] + shift)
    inside = (hz >= LOWEST_HZ) & (hz <= HIGHEST_HZ)
    # Only a change of loudness within the window gives a height above 1, so it counts against the peak.
    return frames[inside], hz[inside], np.minimum(heights, 1 / heights)[inside]


def _best_path(hz: Floats, strengths: Floats) -> Ints:
    """(frames, candidates) twice → (frames,): the candidates with the most strength less costs, by Viterbi."""
    octaves = np.log2(np.maximum(hz, 1))
    costs = OCTAVE_JUMP_COST * np.abs(octaves[1:, :, None] - octaves[:-1, None, :])  # (frames - 1, to, from)
    costs[:, 0, 1:] = costs[:, 1:, 0] = VOICED_UNVOICED_COST
    totals = strengths.astype(np.float64)
    for before, total, cost in zip(totals, totals[1:], costs, strict=False):
        total += (before - cost).max(axis=1)
    path = [totals[-1].argmax()]
    for sources in (totals[:-1, None, :] - costs).argmax(axis=2)[::-1]:
        path.append(sources[path[-1]])
    return np.array(path[::-1])
