"""What the trained detectors hear: the power in 64 mel bands every 20 ms, taken at the recording's own rate."""

from collections.abc import Iterator
from functools import cache

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from ml import scipy
from ml.arrays import Floats
from ml.audio import mel
from ml.audio.levels import frame_length
from ml.audio.read import mix

BANDS = 64
STEP_MS = 20
WINDOW_S = 0.032  # long enough to part the harmonics of a low voice
PIECE = 250  # steps at a time: few enough to stay in the processor's cache
SILENT = np.float32(1e-16)
#: Hum and rumble lie in the bands below this one, and do not count towards a level.
LOWEST_BAND = 3


def step_length(rate: int) -> int:
    return 2 * frame_length(rate)


class Analyser:
    """Cuts a stream into pieces at fixed places, so that nothing depends on the sizes of its blocks."""

    def __init__(self, rate: int) -> None:
        self._rate, self._step = rate, step_length(rate)
        self._overlap = len(_analysis(rate)[0]) - self._step
        self._blocks: list[Floats] = []
        self._held = 0

    def hear(self, block: Floats) -> Iterator[Floats]:
        """(samples, channels) → the (PIECE, BANDS) powers that it completes. A window is centred on its step."""
        if not self._blocks:
            self._hold(np.zeros((self._overlap // 2, block.shape[1]), np.float32))
        self._hold(block)
        if self._held < (length := PIECE * self._step + self._overlap):
            return
        samples = np.concatenate(self._blocks, dtype=np.float32)
        while len(samples) >= length:
            yield self._powers(samples[:length])
            samples = samples[PIECE * self._step :]
        self._blocks, self._held = [samples], len(samples)

    def rest(self) -> Floats:
        """(steps, BANDS) of what is left, as if silence followed. It ends the stream."""
        if (left := self._held - self._overlap // 2) <= 0:
            return np.zeros((0, BANDS), np.float32)
        missing = left + -left % self._step + self._overlap - self._held
        samples, self._blocks, self._held = np.concatenate(self._blocks, dtype=np.float32), [], 0
        return self._powers(np.pad(samples, ((0, missing), (0, 0))))

    def _hold(self, block: Floats) -> None:
        self._blocks.append(block)
        self._held += len(block)

    def _powers(self, samples: Floats) -> Floats:
        window, filters = _analysis(self._rate)
        spectra = scipy.fft.rfft(sliding_window_view(mix(samples), len(window))[:: self._step] * window)
        powers: Floats = np.square(np.abs(spectra[:, : len(filters)])) @ filters
        return powers


def band_powers(samples: Floats, rate: int = mel.RATE) -> Floats:
    """(samples,) → (steps, BANDS), which add up to the mean square."""
    analyser = Analyser(rate)
    return np.vstack([*analyser.hear(samples[:, None]), analyser.rest()])


def levels(powers: Floats) -> Floats:
    """(…, steps, BANDS) → (…, steps) in dB of full scale."""
    total: Floats = 10 * np.log10(powers @ (np.arange(BANDS) >= LOWEST_BAND).astype(np.float32) + SILENT)
    return total


@cache
def _analysis(rate: int) -> tuple[Floats, Floats]:
    """The window, and the (bins up to 8 kHz, BANDS) weights that add a squared spectrum into powers."""
    size = scipy.fft.next_fast_len(round(WINDOW_S * rate), real=True)
    window, edges = np.hanning(size + 1)[:-1], mel.mel_edges(BANDS)
    triangles = mel.mel_filters(BANDS, size, rate)[: size * mel.RATE // 2 // rate + 1] * (edges[2:] - edges[:-2]) / 2
    return window.astype(np.float32), (triangles * 2 / (size * np.square(window).sum())).astype(np.float32)
