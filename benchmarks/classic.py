"""The classic features against openSMILE's emobase set: processor time on one core, for the same cuts of speech."""

import subprocess
import time
from pathlib import Path

import numpy as np
import soundfile
from threadpoolctl import threadpool_limits

from benchmarks.bench import DATA, PEERS, scratch, table
from ml.arrays import Floats
from ml.audio.mel import RATE
from ml.features.classic import Classic

#: How many segments of each length in seconds.
SEGMENTS = {0.2: 100, 1: 50, 10: 10}
REPEATS = 3


def ours(segments: Floats) -> float:
    extractor = Classic()
    extractor(segments[0])
    began = time.process_time()
    for segment in segments:
        extractor(segment)
    return (time.process_time() - began) / len(segments)


def emobase(segments: Floats) -> float:
    with scratch() as folder:
        np.save(file := folder / "segments.npy", segments)
        return float(subprocess.check_output([PEERS, Path(__file__).parent / "peers" / "emobase.py", file]))


def measure(speech: Floats, seconds: float) -> list[str]:
    segments = np.resize(speech, (SEGMENTS[seconds], round(seconds * RATE)))
    own, peer = np.min([(ours(segments), emobase(segments)) for _ in range(REPEATS)], axis=0)
    return [f"{seconds} s", f"{own * 1000:.2f} ms", f"{peer * 1000:.2f} ms", f"{peer / own:.1f}×"]


if __name__ == "__main__":
    files = sorted((DATA / "librispeech").rglob("*.opus"))[::20]
    speech = np.concatenate([soundfile.read(file, dtype="float32")[0] for file in files])
    with threadpool_limits(1):
        table(["Segment", "Classic", "emobase", "Speed"], (measure(speech, seconds) for seconds in SEGMENTS))
