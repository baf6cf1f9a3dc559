"""Inputs at and past each limit, and running Earmark on them under a cap on memory and time."""

import struct
import zipfile
from fractions import Fraction

import av
import numpy as np

from ml.audio.stream import wav_header

HOUR = 3600


def capped(command, megabytes, seconds):
    """It may have so much private memory and processor time, which a busy machine does not stretch."""
    return ["prlimit", f"--data={megabytes << 20}", f"--cpu={seconds}", *command]


def hollow_wav(path, seconds=1, rate=8000, channels=1, size=None):
    """Silence that takes no room on the disk."""
    data = round(seconds * rate) * channels * 2
    with path.open("wb") as file:
        file.write(wav_header(rate, channels, 2, data))
        file.truncate(size or 44 + data)
    return path


def wav_at(path, rate):
    """A few samples under a header that states any rate."""
    hollow_wav(path)
    with path.open("rb+") as file:
        file.seek(24)
        file.write(struct.pack("<I", rate))
    return path


def flac_of(path, seconds, claiming, rate=8000, channels=1):
    """Digital silence, which packs to almost nothing, under a header that claims a length of its own."""
    with av.open(path, "w") as container:
        stream = container.add_stream("flac", rate, layout=f"{channels}c", options={"frame_size": "65535"})
        minute = np.zeros((1, min(seconds, 60) * rate * channels), np.int16)
        for _ in range(max(1, seconds // 60)):
            frame = av.AudioFrame.from_ndarray(minute, "s16", f"{channels}c")
            frame.sample_rate = rate
            container.mux(stream.encode(frame))
        container.mux(stream.encode(None))
    with path.open("rb+") as file:
        file.seek(18)
        others = int.from_bytes(file.read(8)) >> 36 << 36
        file.seek(18)
        file.write((others | claiming * rate).to_bytes(8))
    return path


def gaps_of(path, seconds):
    """A moment of eight channels every five minutes, as a live stream that states no length. The gaps are filled."""
    with av.open(path, "w", "matroska", options={"live": "1"}) as container:
        stream = container.add_stream("pcm_s16le", 48_000, layout="7.1")
        for start in range(0, seconds, 300):
            frame = av.AudioFrame.from_ndarray(np.zeros((1, 8 * 48), np.int16), "s16", "7.1")
            frame.sample_rate, frame.time_base, frame.pts = 48_000, Fraction(1, 48_000), start * 48_000
            container.mux(stream.encode(frame))
    return path


def packed(path, megabytes, files=1, line=b"0" * 1023 + b"\n"):
    """A ZIP file of so many CSV files, which each unpack to so much."""
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for n in range(files):
            with archive.open(f"{n}.csv", "w") as member:
                for _ in range(megabytes):
                    member.write(line * ((1 << 20) // len(line)))
    return path
