"""A recording's segments and their raw vectors, computed on all cores."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
from pathlib import Path

import numpy as np

from ml.arrays import Floats, Records
from ml.audio import mel
from ml.audio.read import LONGEST_CLIP_MS, Reader
from ml.cores import CORES
from ml.features.extractor import Extractor
from ml.segments.changes import cuts
from ml.time import Span
from ml.voice.energy import find_voice, without_silent_ends

#: The ways to cut a recording into segments. The number changes with any change to the segments that come out.
VOICE, CLIP = "energy1", "clip1"

CHUNK = 16  # segments that a thread takes at a time

# FLAC, resampling and the encoder all release the GIL. One pool for the process keeps each core to one segment.
_threads = ThreadPoolExecutor(CORES, "encode")


def row_type(size: int) -> np.dtype[np.void]:
    """A row of a vector file. Channel 0 is the mix of all."""
    return np.dtype([("start", np.int32), ("end", np.int32), ("channel", np.int32), ("vector", np.float16, size)])


def segment_and_encode(
    flac: Path,
    levels: Floats,
    rate: int,
    duration_ms: int,
    segmentation: str,
    extractor: Extractor,
    progress: Callable[[float], None] = lambda share: None,
) -> Records:
    if segmentation == VOICE:
        return encode(flac, [(span, 0) for span in find_voice(levels, rate, duration_ms)], extractor, progress)
    rows = encode(flac, [(without_silent_ends(levels, rate, duration_ms), 0)], extractor)
    rows["start"], rows["end"] = 0, duration_ms
    return rows


def encode(
    flac: Path,
    intervals: Sequence[tuple[Span, int]],
    extractor: Extractor,
    progress: Callable[[float], None] = lambda share: None,
) -> Records:
    """One row for each span and channel, in order."""
    rows = np.zeros(len(intervals), row_type(extractor.size))

    def fill(first: int) -> None:
        with Reader(flac) as reader:
            for index, (span, channel) in enumerate(intervals[first : first + CHUNK], first):
                heard = Span(span.start, min(span.end, span.start + LONGEST_CLIP_MS))
                rows[index] = (*span, channel, extractor(reader.read(heard, channel=channel or None, rate=mel.RATE)))

    chunks = range(0, len(intervals), CHUNK)
    for done, _ in enumerate(_threads.map(fill, chunks) if len(chunks) > 1 else map(fill, chunks), 1):
        progress(done / len(chunks))
    return rows


def split_and_encode(
    flac: Path,
    intervals: Sequence[tuple[Span, int]],
    extractor: Extractor,
    progress: Callable[[float], None] = lambda share: None,
) -> Records:
    """As `encode`, but each span is first cut where its speaker changes or an event abuts speech."""
    pieces = []
    with Reader(flac) as reader:
        for span, channel in intervals:
            inner = [span.start + ms for ms in cuts(reader.read(span, channel=channel or None, rate=mel.RATE))]
            pieces += [(Span(*ends), channel) for ends in pairwise([span.start, *inner, span.end])]
    return encode(flac, sorted(pieces), extractor, progress)
