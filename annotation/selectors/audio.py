"""What the browser gets of a recording: clips, streams, pictures and pitch."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path

import numpy as np

from annotation import paths
from annotation.models import Recording
from ml.arrays import Floats, Ints
from ml.audio import mel, tiles
from ml.audio.levels import FULL_SCALE, frame_peaks
from ml.audio.pitch import track
from ml.audio.read import LONGEST_CLIP_MS, DamagedAudio, Reader, as_wav, at_rate, is_playable
from ml.audio.spectrogram import as_png, spectrogram
from ml.audio.stream import LONGEST_STREAM_MS, WavStream
from ml.errors import EarmarkError
from ml.files import load_array, save_array
from ml.time import Span

LEAST_CONTEXT_MS, MOST_CONTEXT_MS = 1000, 2000
SMALL_OUTLINE_POINTS, ENVELOPE_COLUMNS = 224, 2400
#: Heard on both sides of a stretch, so that the tracks of two neighbouring ones meet.
PITCH_CONTEXT_MS = 500


def with_context(recording: Recording, span: Span) -> Span:
    context = min(max(span.length // 3, LEAST_CONTEXT_MS), MOST_CONTEXT_MS, max(0, LONGEST_CLIP_MS - span.length) // 2)
    return Span(max(0, span.start - context), min(recording.duration_ms, span.end + context))


def clip_wav(recording: Recording, span: Span, channel: int | None = None) -> bytes:
    return as_wav(_read(recording, span, channel, recording.rate), recording.rate)


def clip_spectrogram(recording: Recording, span: Span, columns: int, channel: int | None = None) -> bytes:
    return as_png(spectrogram(_read(recording, span, channel, mel.RATE), columns))


def excerpt(recording: Recording, span: Span, channel: int | None = None) -> dict[str, bytes]:
    """All that the label page shows of an item, by file name."""
    samples = _read(recording, span, channel, recording.rate)
    return {
        "clip.wav": as_wav(samples, recording.rate),
        "spectrogram.png": as_png(spectrogram(at_rate(samples, recording.rate, mel.RATE))),
        "peaks.json": _small_outline(recording),
    }


@lru_cache(maxsize=1024)
def _small_outline(recording: Recording) -> bytes:
    """It is kept, since it takes all of a recording's peaks, which never change."""
    return json.dumps(outline(recording, SMALL_OUTLINE_POINTS)).encode()


def stream(recording: Recording, span: Span, pause_ms: int, channel: int | None = None) -> WavStream:
    _check(recording, span, channel, LONGEST_STREAM_MS)
    return WavStream(stored_audio(recording), span, channel=channel, pause_ms=pause_ms)


def waveform_tile(recording: Recording, tile: tiles.Tile, channel: int | None = None) -> Ints:
    recording.check_channel(channel)
    with reading(recording) as flac, Reader(flac) as reader:
        return tiles.waveform(reader, _peaks(recording), tile, channel)


def spectrogram_tile(
    recording: Recording, tile: tiles.Tile, window_ms: int, gain_db: int, channel: int | None = None
) -> bytes:
    recording.check_channel(channel)
    loud = loud_peak(recording) / 10 ** (gain_db / 20)
    with reading(recording) as flac, Reader(flac) as reader:
        return as_png(tiles.shades(reader, _peaks(recording), tile, channel, window_ms, loud))


def pitch(recording: Recording, span: Span, channel: int | None = None) -> list[float]:
    """Hz at the start of the span and every 10 ms after, or 0."""
    _check(recording, span, channel, LONGEST_CLIP_MS)
    before = min(span.start, PITCH_CONTEXT_MS) // 10  # frames
    with reading(recording) as flac, Reader(flac) as reader:
        samples = reader.read(
            Span(span.start - 10 * before, span.end + PITCH_CONTEXT_MS), channel=channel, rate=mel.RATE
        )
    hz: list[float] = (
        track(samples, loud_peak(recording))[before:][: -(-span.length // 10)].astype(float).round(1).tolist()
    )
    return hz


def loud_peak(recording: Recording) -> float:
    return tiles.loud_peak(_peaks(recording))


def outline(recording: Recording, points: int) -> list[float]:
    """The whole recording's loudest sample, from 0 to 1, in each of at most `points` equal stretches."""
    peaks = _peaks(recording)
    edges = np.unique(np.arange(points + 1) * len(peaks) // points)
    heights: list[float] = (np.abs(tiles.extremes(peaks, edges)).max(axis=1) / FULL_SCALE).round(4).tolist()
    return heights


def envelope(recording: Recording, span: Span) -> Floats:
    """(2, ENVELOPE_COLUMNS) how far the waveform reaches above and below 0, from 0 to 1, along a long stretch."""
    recording.check_span(span)
    peaks = _peaks(recording)
    edges = (np.linspace(*span, ENVELOPE_COLUMNS + 1) * len(peaks) / max(1, recording.duration_ms)).astype(int)
    starts, columns = np.unique(edges[:-1], return_inverse=True)  # in a short stretch, columns share a frame
    low, high = tiles.extremes(peaks, np.append(starts, edges[-1] + 1))[columns].T / FULL_SCALE
    heights: Floats = np.stack([high, -low]).clip(0)
    return heights


def stored_audio(recording: Recording) -> Path:
    if not (flac := paths.flac(recording.digest)).exists():
        raise EarmarkError(f'The stored audio of "{recording}" is missing from the data folder. Add the file again.')
    if not is_playable(flac):
        raise DamagedAudio(f'"{recording}"')
    return flac


@contextmanager
def reading(recording: Recording) -> Iterator[Path]:
    """The same, for a block in which any damage that is met is put down to this recording."""
    try:
        yield stored_audio(recording)
    except DamagedAudio as error:
        raise DamagedAudio(f'"{recording}"') from error


def _peaks(recording: Recording) -> Ints:
    if (peaks := load_array(path := paths.peaks(recording.digest))) is None:
        with reading(recording) as flac, Reader(flac) as reader:
            save_array(path, peaks := reader.summary(frame_peaks))
    return peaks


def _check(recording: Recording, span: Span, channel: int | None, longest_ms: int) -> None:
    recording.check_span(span)
    recording.check_channel(channel)
    if span.length > longest_ms:
        raise EarmarkError(f"A clip can be {longest_ms // 60_000} minutes long at most.")


def _read(recording: Recording, span: Span, channel: int | None, rate: int) -> Floats:
    _check(recording, span, channel, LONGEST_CLIP_MS)
    with reading(recording) as flac, Reader(flac) as reader:
        return reader.read(span, channel=channel, rate=rate)
