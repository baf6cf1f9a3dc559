"""Whatever FFmpeg decodes, as a stream of sample blocks."""

import io
import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain, groupby
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer

from ml.arrays import Floats
from ml.errors import EarmarkError

MAX_RATE = 48_000
MIN_RATE = 1_000
#: Of a file as it comes. The resampler's filter grows with the rate.
MAX_SOURCE_RATE = 768_000
MAX_CHANNELS = 8  # FLAC's own limit
MAX_HOURS = 24
BLOCK = 1 << 17  # samples per channel

#: Formats whose header states the length. For the others, FFmpeg estimates it from the size of the file.
EXACT_LENGTH = ("asf", "flac", "matroska,webm", "mov,mp4,m4a,3gp,3g2,mj2")
LARGE_PACKETS = {"max_size": str(BLOCK), "max_probe_packets": "4"}

# A jump in the timestamps is filled with silence, so that times agree with the video and with other players.
# Smaller jumps are rounding. Larger ones are a clock that was reset.
SMALLEST_GAP_S = 0.1
LARGEST_GAP_S = 600
#: Once a file has run this far past the length that it states, its packets are counted.
OVERRUN_S = 60

# A file of another format that is called .wav has no use for `LARGE_PACKETS`.
warnings.filterwarnings("ignore", "The demuxer did not use these options")


class UnreadableAudio(EarmarkError):
    """The file will never decode, however often it is tried."""


class Source:
    """The main audio stream of an open media file."""

    def __init__(self, container: InputContainer, longest_s: float, counted_s: Callable[[], float]) -> None:
        """`counted_s` finds the true length without decoding, so that a small file of endless silence fails soon."""
        stream = container.streams.best("audio")
        if not isinstance(stream, av.AudioStream):
            raise UnreadableAudio("it has no audio stream")
        if stream.codec_context is None:
            raise UnreadableAudio("FFmpeg has no decoder for its audio")
        self._container = container
        self._stream = stream
        self._longest_s, self._counted_s = longest_s, counted_s
        #: What the user should know about the audio. Whole once the blocks have been read.
        self.remarks: set[str] = set()
        if len(tracks := container.streams.audio) > 1:
            self.remarks.add(f"only track {tracks.index(stream) + 1} of its {len(tracks)} audio tracks was used")

        # Headers can be wrong or missing, so the first frame says what the audio is.
        frames = self._decode()
        first = next(frames, None)
        if first is None:
            raise UnreadableAudio("its audio is empty or damaged")
        self._frames = chain([first], frames)
        self._layout = first.layout
        self.channels = first.layout.nb_channels
        self.rate = min(first.sample_rate, MAX_RATE)
        #: Whether 16 bits would lose part of the signal.
        self.deep = first.format.bits > 16 and stream.codec_context.codec.lossless
        #: Seconds according to the header, or 0. It may be an estimate.
        self.expected_s = (container.duration or 0) / av.time_base
        self._is_exact = container.format.name in EXACT_LENGTH and len(container.streams) == 1
        _check_format(first.layout.nb_channels, first.sample_rate)
        if self.expected_s > longest_s:
            self._check_length(self.expected_s if self._is_exact else counted_s())

    def blocks(self) -> Iterator[Floats]:
        """Yield (samples, channels) float32 at `rate`, with full scale at 1."""
        total, is_trusted = 0, True
        # A resampler takes one format only, and files that were joined end to end can change theirs.
        for _, run in groupby(self._gapless(), lambda f: (f.format.name, f.layout.name, f.sample_rate)):
            resampler = av.AudioResampler("flt", self._layout, self.rate)
            for frame in chain(_gathered(run), [None]):
                for block in resampler.resample(frame):
                    total += block.samples
                    self._check_length(total / self.rate)
                    if is_trusted and not (is_trusted := total / self.rate < self.expected_s + OVERRUN_S):
                        self._check_length(self._counted_s())
                    yield np.asarray(block.to_ndarray(), np.float32).reshape(-1, self.channels)
        if self._is_exact and total / self.rate < self.expected_s - 1:
            self.remarks.add(f"it is cut short, at {total / self.rate:.0f} of {self.expected_s:.0f} seconds")

    def _check_length(self, seconds: float) -> None:
        if seconds > (longest_s := self._longest_s):
            limit = f"{longest_s / 3600:g} hours" if longest_s > 3600 else f"{longest_s / 60:g} minutes"
            raise UnreadableAudio(f"it is longer than {limit}. Split it first")

    def _decode(self) -> Iterator[av.AudioFrame]:
        failed = False
        for packet in self._container.demux(self._stream):
            try:
                for frame in self._stream.decode(packet):
                    if failed:  # only with audio after it: tags at the end of a file do not decode either
                        self.remarks.add("some of its data would not decode")
                    yield frame
            except av.FFmpegError:
                failed = True

    def _gapless(self) -> Iterator[av.AudioFrame]:
        clock = (self._container.start_time or 0) / av.time_base
        for index, frame in enumerate(self._frames):
            _check_format(frame.layout.nb_channels, frame.sample_rate)  # it can change on the way
            gap = 0.0 if frame.time is None else frame.time - clock
            if abs(gap) > SMALLEST_GAP_S:
                clock += gap
                if 0 < gap < LARGEST_GAP_S:
                    if index:
                        self.remarks.add("it has gaps, which were filled with silence")
                    yield from _silence(round(gap * frame.sample_rate), like=frame)
            clock += frame.samples / frame.sample_rate
            frame.pts = None
            yield frame


def _check_format(channels: int, rate: int) -> None:
    if channels > MAX_CHANNELS:
        raise UnreadableAudio(f"it has {channels} channels, and the limit is {MAX_CHANNELS}")
    if rate < MIN_RATE:
        raise UnreadableAudio(f"its rate of {rate} Hz is too low for voice")
    if rate > MAX_SOURCE_RATE:
        raise UnreadableAudio(f"its rate is {rate:,} Hz, and the limit is {MAX_SOURCE_RATE:,}")


def _gathered(frames: Iterable[av.AudioFrame]) -> Iterator[av.AudioFrame]:
    """Compressed audio comes 20 ms at a time, and a call to the resampler costs as much as decoding that."""
    fifo = av.AudioFifo()
    for frame in frames:
        fifo.write(frame)
        if fifo.samples >= BLOCK and (block := fifo.read()):
            yield block
    if rest := fifo.read():
        yield rest


def _silence(samples: int, like: av.AudioFrame) -> Iterator[av.AudioFrame]:
    for start in range(0, samples, BLOCK):
        zeros = np.zeros((1, min(BLOCK, samples - start) * like.layout.nb_channels), np.float32)
        frame = av.AudioFrame.from_ndarray(zeros, "flt", like.layout)
        frame.sample_rate = like.sample_rate
        yield frame


def _counted_s(path: Path, enough_s: float) -> float:
    """The length of the audio's packets and of the gaps that would be filled, counted no further than `enough_s`."""
    total, clock = 0.0, None
    with _opened(path) as container:
        for packet in container.demux(container.streams.best("audio") or []):
            if packet.pts is not None and packet.time_base:
                tick = float(packet.time_base)
                start, length = packet.pts * tick, (packet.duration or 0) * tick
                gap = 0 if clock is None else start - clock
                # Some containers stretch the packet before a gap over it.
                total += sum(seconds for seconds in (gap, length) if 0 < seconds < LARGEST_GAP_S)
                clock = start + length
            if total > enough_s:
                break
    return total


@contextmanager
def _opened(path: Path) -> Iterator[InputContainer]:
    """FFmpeg gets an open file and no protocols, so that a playlist cannot make it read another file or a URL."""
    options = {"protocol_whitelist": "none"} | (LARGE_PACKETS if path.suffix.lower() == ".wav" else {})
    with io.FileIO(path) as file:
        # It knows some formats by the extension alone. The rest of a name it could take for a pattern or a URL.
        file.name = "audio" + (path.suffix if re.fullmatch(r"\.[A-Za-z0-9]+", path.suffix) else "")
        with av.open(file, "r", container_options=options, buffer_size=BLOCK) as container:
            yield container


@contextmanager
def open_source(path: Path, longest_s: float = MAX_HOURS * 3600) -> Iterator[Source]:
    if path.stat().st_size == 0:
        raise UnreadableAudio("it is empty")
    try:
        with _opened(path) as container:
            yield Source(container, longest_s, partial(_counted_s, path, longest_s))
    except av.FFmpegError as error:
        raise UnreadableAudio(f"it is not audio that FFmpeg can decode ({error.strerror})") from error
