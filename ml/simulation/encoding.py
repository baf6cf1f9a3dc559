"""The vectors of a task's audio file, by the steps that ingest takes. Only the vectors are kept."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from ml.arrays import Records
from ml.audio.levels import band_levels
from ml.audio.read import LONGEST_CLIP_MS, Reader
from ml.audio.store import Stored, store
from ml.errors import EarmarkError
from ml.features.load import load_extractor
from ml.features.vectors import encode, row_type
from ml.files import save_array
from ml.paper.windows import windows
from ml.simulation.processes import Tick
from ml.simulation.task import check_size
from ml.time import Span, to_seconds
from ml.voice.energy import without_silent_ends


@dataclass(frozen=True)
class Order:
    audio: Path
    #: Each is a span, or None for the whole file, and a channel.
    intervals: Sequence[tuple[Span | None, int]]
    #: The length in ms of the windows to cut each into, if any.
    window: int | None
    features: str
    graphs: Path
    #: How far an interval may end after the audio does, in ms.
    overrun: int
    #: Where to save the rows of a vector file, with a field `interval` that says which each came from.
    target: Path


class BadInterval(EarmarkError):
    def __init__(self, at: int, message: str) -> None:
        super().__init__(message)
        self.at = at


def fill(order: Order, tick: Tick) -> tuple[int, str] | None:
    """Write the order's target, and tick once. If that fails, returns the interval at fault, or else 0, and why."""
    try:
        with TemporaryDirectory(prefix="earmark-") as folder:
            stored = store(order.audio, flac := Path(folder, "audio.flac"), lambda share: tick(0))
            save_array(order.target, _rows(order, flac, stored, tick))
    except EarmarkError as error:
        return error.at if isinstance(error, BadInterval) else 0, str(error)
    finally:
        tick(1)
    return None


def _rows(order: Order, flac: Path, stored: Stored, tick: Tick) -> Records:
    extractor, whole = load_extractor(order.features, order.graphs), Span(0, stored.duration_ms)
    intervals = [_within(order, at, stored) for at in range(len(order.intervals))]
    origins, pieces = [], []
    for origin, (span, channel) in enumerate(intervals):
        heard = _sounding(flac, whole) if span == whole else span
        for piece in windows(heard, order.window) if order.window else [heard]:
            origins.append(origin)
            pieces.append((piece, channel))
        check_size(len(pieces))
    encoded = encode(flac, pieces, extractor, lambda share: tick(0))
    if intervals == [(whole, 0)] and not order.window:
        encoded["start"], encoded["end"] = whole  # as a clip's segment is
    rows = np.zeros(len(encoded), [*row_type(extractor.size).descr, ("interval", "i4")])
    rows[list(encoded.dtype.names or ())], rows["interval"] = encoded, origins
    return rows


def _sounding(flac: Path, whole: Span) -> Span:
    with Reader(flac) as reader:
        return without_silent_ends(reader.summary(band_levels), reader.rate, whole.end)


def _within(order: Order, at: int, stored: Stored) -> tuple[Span, int]:
    span, channel = order.intervals[at]
    span, length = span or Span(0, stored.duration_ms), stored.duration_ms
    if channel > stored.channels:
        raise BadInterval(at, f"it has no channel {channel}")
    if span.start >= length or span.end > length + order.overrun:
        raise BadInterval(at, f"it is {to_seconds(length)} s long, but the row ends at {to_seconds(span.end)} s")
    if span.length > LONGEST_CLIP_MS and not order.window:
        raise BadInterval(at, f"over {LONGEST_CLIP_MS // 60_000} minutes are too long for one item. Give start and end")
    return Span(span.start, min(span.end, length)), channel
