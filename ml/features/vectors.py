"""A recording's segments and their raw vectors, computed on all cores."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import pairwise, starmap
from pathlib import Path

import numpy as np

from ml.arrays import Floats, Records
from ml.audio import mel
from ml.audio.read import LONGEST_CLIP_MS, Reader
from ml.cores import CORES
from ml.features.encoder import Encoder
from ml.features.extractor import Extractor
from ml.segments.changes import SHORTEST_MS, cuts
from ml.segments.head import MEL, is_shipped, layer_steps, mel_steps, shipped
from ml.time import Span

#: Reads a span of one channel, or of the mix, at 16 kHz.
type Listen = Callable[[Span], Floats]
type Pieces = list[tuple[Span, Floats]]

CHUNK = 16  # segments that a thread takes at a time

# FLAC, resampling and the encoder all release the GIL. One pool for the process keeps each core to one segment.
_threads = ThreadPoolExecutor(CORES, "encode")


def row_type(size: int) -> np.dtype[np.void]:
    """A row of a vector file. Channel 0 is the mix of all."""
    return np.dtype([("start", np.int32), ("end", np.int32), ("channel", np.int32), ("vector", np.float16, size)])


def encode(
    flac: Path,
    intervals: Sequence[tuple[Span, int]],
    extractor: Extractor,
    progress: Callable[[float], None] = lambda share: None,
) -> Records:
    """One row for each span and channel, in order."""
    return _rows(_whole, flac, intervals, extractor, progress)


def split_and_encode(
    flac: Path,
    intervals: Sequence[tuple[Span, int]],
    extractor: Extractor,
    progress: Callable[[float], None] = lambda share: None,
) -> Records:
    """As `encode`, but each span gives a row for each of its speakers' turns and events. Spans last 10 s at most."""
    return _rows(_split, flac, intervals, extractor, progress)


def _rows(
    pieces: Callable[[Listen, Span, Extractor], Pieces],
    flac: Path,
    intervals: Sequence[tuple[Span, int]],
    extractor: Extractor,
    progress: Callable[[float], None],
) -> Records:
    def encoded(first: int) -> Records:
        rows = []
        with Reader(flac) as reader:
            for span, channel in intervals[first : first + CHUNK]:
                listen = partial(reader.read, channel=channel or None, rate=mel.RATE)
                rows += [(*piece, channel, vector) for piece, vector in pieces(listen, span, extractor)]
        return np.array(rows, row_type(extractor.size))

    chunks, done = range(0, len(intervals), CHUNK), [np.zeros(0, row_type(extractor.size))]
    for rows in _threads.map(encoded, chunks) if len(chunks) > 1 else map(encoded, chunks):
        progress(len(done) / len(chunks))
        done.append(rows)
    return np.concatenate(done)


def _whole(listen: Listen, span: Span, extractor: Extractor) -> Pieces:
    return [(span, extractor(listen(Span(span.start, min(span.end, span.start + LONGEST_CLIP_MS)))))]


def _split(listen: Listen, span: Span, extractor: Extractor) -> Pieces:
    if span.length < SHORTEST_MS:
        return _whole(listen, span, extractor)
    samples, vector = listen(span), None
    if isinstance(extractor, Encoder) and is_shipped(extractor.version):
        # Most stretches stay whole, and for those one pass gives both the answer and the vector.
        vector, layers = extractor.with_frames(samples)
        inner = cuts(shipped(extractor.version)(layer_steps(layers)), samples)
    else:
        inner = cuts(shipped(MEL)(mel_steps(samples)), samples)
    if not inner:
        return [(span, extractor(samples) if vector is None else vector)]
    pieces = starmap(Span, pairwise([span.start, *(span.start + ms for ms in inner), span.end]))
    return [(piece, extractor(listen(piece))) for piece in pieces]
