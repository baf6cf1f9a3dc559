"""Reading any part of a stored recording, to the sample."""

import io
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path
from typing import Any, Protocol, Self

import numpy as np
import soundfile
import soxr
from numpy.typing import NDArray

from ml.arrays import Floats
from ml.audio.levels import frame_length
from ml.errors import EarmarkError
from ml.files import Stamp
from ml.time import Span, to_samples

#: The most that is read, played or encoded in one piece.
LONGEST_CLIP_MS = 5 * 60 * 1000
MOST_EXCERPTS, EXCERPT_MS = 20, 2000


class DamagedAudio(EarmarkError):
    def __init__(self, of: str = "a recording") -> None:
        super().__init__(f"The stored audio of {of} is damaged. Add the file again.")


class Ear(Protocol):
    """Hears a recording as it goes by."""

    def begin(self, rate: int, channels: int) -> None:
        """Forget whatever came before."""

    def hear(self, block: Floats) -> None:
        """(samples, channels). Each block but the last holds a whole number of `frame_length`s."""


class Reader:
    """An open FLAC file. Not for sharing between threads."""

    def __init__(self, flac: Path) -> None:
        with _noticing_damage():
            self._file = soundfile.SoundFile(flac)
        self.rate: int = self._file.samplerate
        self.channels: int = self._file.channels
        self.length: int = self._file.frames  # in samples

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._file.close()

    def read(self, span: Span, *, channel: int | None = None, rate: int | None = None) -> Floats:
        """(samples,) float32 of one channel (the first is 1) or a mix of all, at `rate` if one is given."""
        start, end = (min(to_samples(ms, self.rate), self._file.frames) for ms in span)
        if start == end:
            return np.zeros(1, np.float32)
        samples = mix(self.samples(start, end - start, channel))
        return at_rate(samples, self.rate, rate or self.rate)

    def samples(self, first: int, count: int, channel: int | None = None) -> Floats:
        """(count, channels) float32 from sample `first` on, of one channel or all. Outside the recording is silence."""
        block = np.zeros((count, self.channels), np.float32)
        start, end = max(first, 0), min(first + count, self._file.frames)
        if start < end:
            with _noticing_damage():
                self._file.seek(start)
                if len(self._file.read(out=block[start - first : end - first])) < end - start:
                    raise DamagedAudio
        return block if channel is None else block[:, channel - 1 : channel]

    def excerpts(self, spans: Sequence[Span]) -> Floats:
        """(samples, channels): the beginnings of some of the spans, spread evenly among them, end to end."""
        chosen = spans[:: -(-len(spans) // MOST_EXCERPTS)]
        bounds = [(to_samples(span.start, self.rate), min(span.length, EXCERPT_MS)) for span in chosen]
        return np.vstack([self.samples(first, to_samples(ms, self.rate)) for first, ms in bounds])

    def summary(self, summarise: Callable[[Floats, int], NDArray[Any]]) -> NDArray[Any]:
        """The `frame_peaks` or `band_levels` of the whole recording."""
        return np.vstack([summarise(block, self.rate) for block in self.blocks()])

    def play_to(self, ear: Ear) -> None:
        ear.begin(self.rate, self.channels)
        for block in self.blocks():
            ear.hear(block)

    def blocks(self) -> Iterator[Floats]:
        """All of it, as (samples, channels) in blocks of 1,000 frames."""
        size = 1000 * frame_length(self.rate)
        return (self.samples(first, min(size, self.length - first)) for first in range(0, self.length, size))


def is_playable(flac: Path) -> bool:
    """A quick look, at its header and its end."""
    return flac.exists() and _ends_well(Stamp.of(flac))


def is_intact(flac: Path) -> bool:
    """Whether all of it decodes. Each of FLAC's frames has a checksum."""
    with suppress(DamagedAudio), Reader(flac) as reader:
        deque(reader.blocks(), 0)
        return True
    return False


@lru_cache(maxsize=4096)
def _ends_well(flac: Stamp) -> bool:
    with suppress(DamagedAudio), Reader(flac.path) as reader:
        reader.samples(reader.length - 1, 1)
        return True
    return False


@contextmanager
def _noticing_damage() -> Iterator[None]:
    try:
        yield
    except soundfile.LibsndfileError as error:
        raise DamagedAudio from error


def mix(block: Floats) -> Floats:
    """(samples, channels) → (samples,): the mean, after turning over channels that oppose the loudest."""
    if block.shape[1] == 1:
        return block[:, 0]
    channels = np.ascontiguousarray(block.T)  # BLAS is slow on so thin a matrix
    products = np.vecdot(channels[:, None], channels)
    agrees = products[products.diagonal().argmax()] >= 0
    mixed: Floats = block @ (np.where(agrees, 1, -1) / block.shape[1]).astype(np.float32)
    return mixed


def at_rate(samples: Floats, rate: int, wanted: int) -> Floats:
    return samples if rate == wanted else soxr.resample(samples, rate, wanted)


def as_wav(samples: Floats, rate: int) -> bytes:
    buffer = io.BytesIO()
    soundfile.write(buffer, samples, rate, "PCM_16", format="WAV")
    return buffer.getvalue()
