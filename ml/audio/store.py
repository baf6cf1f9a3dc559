"""Making the one stored copy of a recording: a FLAC file and its peaks, in one pass."""

import io
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import soundfile

from ml.arrays import Floats, Ints
from ml.audio.decode import UnreadableAudio, open_source
from ml.audio.levels import frame_length, frame_peaks
from ml.audio.read import Ear
from ml.files import leave_room, replacing
from ml.time import from_samples


@dataclass(frozen=True)
class Stored:
    rate: int
    channels: int
    duration_ms: int
    peaks: Ints  # see `frame_peaks`
    remarks: list[str]


class _TooLoud(Exception):
    """Float WAV can go past full scale, where FLAC would clip."""


class _Output(io.FileIO):
    """A file for libsndfile, which does not say why a write failed, nor that it did if that was the last."""

    failure: OSError | None = None

    def write(self, data: Any) -> int:
        written = 0
        try:
            while written < len(data):
                written += super().write(data[written:])
        except OSError as error:  # it cannot pass through C
            self.failure = error
        return len(data)

    def check(self) -> None:
        if self.failure:
            raise self.failure


def store(
    original: Path, flac: Path, progress: Callable[[float], None] = lambda share: None, ear: Ear | None = None
) -> Stored:
    """Decode `original` into `flac`, past `ear`. Memory holds one block at a time, and 100 small frames a second."""
    with replacing(flac, durable=True) as temporary:
        try:
            return _transcode(original, temporary, progress, ear, gain=1)
        except _TooLoud:
            with open_source(original) as source:
                peak = max(float(np.abs(_finite(block)).max()) for block in source.blocks())
            return _transcode(original, temporary, progress, ear, gain=1 / peak)


def _transcode(original: Path, flac: Path, progress: Callable[[float], None], ear: Ear | None, gain: float) -> Stored:
    peaks, samples = [], 0
    with open_source(original) as source, _Output(flac, "w+") as file:
        rate, subtype = source.rate, "PCM_24" if source.deep else "PCM_16"
        if ear:
            ear.begin(rate, source.channels)
        with soundfile.SoundFile(file, "w", rate, source.channels, subtype, format="FLAC", compression_level=0) as out:
            for block in _whole_frames(source.blocks(), frame_length(rate)):
                block = _finite(block) * np.float32(gain)
                # Resampling overshoots a little even where the source did not.
                if source.deep and gain == 1 and np.abs(block).max() > 1.1:
                    raise _TooLoud
                leave_room(flac, block.nbytes)
                out.write(_integers(block, source.deep))
                file.check()
                peaks.append(frame_peaks(block, rate))
                if ear:
                    ear.hear(block)
                samples += len(block)
                progress(min(1.0, samples / rate / source.expected_s) if source.expected_s else 0.0)
        file.check()
        if not (duration := from_samples(samples, rate)):
            raise UnreadableAudio("its audio is shorter than a millisecond")
        return Stored(rate, source.channels, duration, np.vstack(peaks), sorted(source.remarks))


def _finite(block: Floats) -> Floats:
    return block if np.isfinite(block).all() else np.nan_to_num(block, posinf=0, neginf=0)


def _integers(block: Floats, deep: bool) -> Ints:
    """Scale by a power of two, so that integer samples are stored bit for bit."""
    full = 1 << (23 if deep else 15)
    scaled = np.rint(np.clip(block * full, -full, full - 1))
    # libsndfile takes 24-bit samples from the top of an int32.
    return scaled.astype(np.int32) << 8 if deep else scaled.astype(np.int16)


def _whole_frames(blocks: Iterable[Floats], frame: int) -> Iterator[Floats]:
    """Recut blocks so that each but the last holds a whole number of frames."""
    rest = None
    for block in blocks:
        if rest is not None:
            block = np.concatenate([rest, block])
        whole = len(block) - len(block) % frame
        if whole:
            yield block[:whole]
        rest = block[whole:] if whole < len(block) else None
    if rest is not None:
        yield rest
