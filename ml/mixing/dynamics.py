"""Loudness as ReplayGain measures it, fades, and the compressor that keeps a mix from clipping."""

from contextlib import suppress
from fractions import Fraction
from functools import cache

import av
import numpy as np
from av.filter.graph import Graph

from ml import scipy
from ml.arrays import Floats
from ml.audio.mel import RATE

BLOCK = RATE // 20
#: Robinson's (2001) mean of the equal-loudness contours: the dB that a tone needs to sound as loud, by its frequency.
CONTOUR = {
    0: 120, 20: 113, 30: 103, 40: 97, 50: 93, 60: 91, 70: 89, 80: 87, 90: 86, 100: 85, 200: 78, 300: 76, 600: 76,
    700: 77, 800: 78, 900: 79.5, 1000: 80, 1500: 79, 2000: 77, 2500: 74, 3000: 71.5, 3700: 70, 4000: 70.5, 5000: 74,
    6000: 79, 7000: 84, 8000: 86,
}  # fmt: skip
HIGH_PASS_HZ = 150
#: The weighted level, in dB of full scale, of sound that ReplayGain leaves as it is.
REFERENCE_DB = 64.82 - 20 * np.log10(32768)
FADE = 1000  # samples
COMPRESSOR = {"threshold": "-10dB", "ratio": "5", "attack": "5", "release": "10", "knee": "1", "detection": "peak"}


def gain(db: float) -> float:
    return float(10 ** (db / 20))


def replay_gain(samples: Floats) -> float:
    """The dB that bring (samples,) to the reference loudness, by the 95th percentile of its 50 ms blocks."""
    blocks = np.pad(samples, (0, -len(samples) % BLOCK)).reshape(-1, BLOCK)
    window, weights = _weighting()
    power = np.square(np.abs(scipy.fft.rfft(blocks * window))) @ weights
    # A short sound in digital silence is as loud as that sound.
    sounding = power[power > 1e-9 * power.max()]
    return float(REFERENCE_DB - 10 * np.log10(np.percentile(sounding, 95))) if len(sounding) else 0.0


def at_reference(samples: Floats) -> Floats:
    return samples * gain(replay_gain(samples))


def faded(samples: Floats) -> Floats:
    """In and out along a straight line, so that no cut clicks."""
    steps = np.arange(len(samples), dtype=np.float32)
    ramp: Floats = np.minimum(np.minimum(steps, steps[::-1]) / FADE, 1)
    return samples * ramp


def compressed(samples: Floats) -> Floats:
    """Through FFmpeg's compressor: 5 to 1 above −10 dB, with an attack of 5 ms and a release of 10."""
    graph = Graph()
    source = graph.add_abuffer(sample_rate=RATE, format="dbl", layout="mono", time_base=Fraction(1, RATE))
    graph.link_nodes(source, graph.add("acompressor", **COMPRESSOR), graph.add("abuffersink")).configure()
    frame = av.AudioFrame.from_ndarray(samples.astype(np.float64)[None], "dbl", "mono")
    frame.sample_rate = RATE
    graph.push(frame)
    graph.push(None)
    blocks = []
    with suppress(av.EOFError):
        while True:
            blocks.append(graph.pull().to_ndarray()[0])
    return np.concatenate(blocks, dtype=np.float32)


@cache
def _weighting() -> tuple[Floats, Floats]:
    """The window, and the (bins,) weights that turn a block's squared spectrum into its weighted mean square."""
    window, hz = np.hanning(BLOCK), scipy.fft.rfftfreq(BLOCK, 1 / RATE)
    contour = np.interp(hz, list(CONTOUR), list(CONTOUR.values()))
    butterworth = hz**4 / (hz**4 + HIGH_PASS_HZ**4)
    weights = 10 ** ((contour.min() - contour) / 10) * butterworth * 2 / (BLOCK * np.square(window).sum())
    return window.astype(np.float32), weights.astype(np.float32)
