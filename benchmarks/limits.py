"""Inputs just under the limits, under a cap on memory and time. Those past them are in the tests. Needs Linux."""

import os
import struct
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from annotation.limits import LARGEST_LABEL_FILE, LARGEST_RECORDING, MOST_ROWS
from benchmarks.bench import fresh_earmark, scratch, table
from tests.faults.capped import HOUR, capped, hollow_wav
from tests.sounds import PLAIN_OPTIONS

CAP_MB, CAP_S = 4000, 900


def padded(path: Path, size: int) -> Path:
    """A second of audio, and then chunks that hold nothing."""
    with hollow_wav(path).open("rb+") as file:
        while (left := size - file.seek(0, os.SEEK_END)) > 0:
            file.write(struct.pack("<4sI", b"JUNK", chunk := min(left - 8, 1 << 30)))
            file.truncate(file.tell() + chunk)
    return path


def labels(path: Path) -> Path:
    """As many rows and as many bytes as a file may have, less a few."""
    width = LARGEST_LABEL_FILE // MOST_ROWS - 1
    with path.open("w") as file:
        file.write("file,start,end,tier,label\n")
        file.writelines(
            f"day.wav,{n / 25:.2f},{n / 25 + 0.03:.2f},event,speech".ljust(width) + "\n" for n in range(MOST_ROWS)
        )
    return path


def cost(earmark: Any, *arguments: str | Path) -> list[str]:
    command = capped([*earmark.command, *arguments], CAP_MB, CAP_S)
    _, status, usage = os.wait4(subprocess.Popen(command, env=earmark.env | {"EARMARK_CORES": "1"}).pid, 0)
    outcome = "failed" if status else "taken"
    return [outcome, f"{usage.ru_utime + usage.ru_stime:.0f} s", f"{usage.ru_maxrss * 1024 / 1e6:,.0f} MB"]


def rows(earmark: Any, folder: Path) -> Iterator[list[str]]:
    day, large = hollow_wav(folder / "day.wav", 24 * HOUR), padded(folder / "large.wav", LARGEST_RECORDING)
    yield ["24 hours of silence, 8 kHz mono", *cost(earmark, "add", "bench", day, *PLAIN_OPTIONS)]
    yield ["A WAV file of 64 GB, nearly all padding", *cost(earmark, "add", "bench", large)]
    yield [f"{MOST_ROWS:,} rows in 256 MB of CSV", *cost(earmark, "import", "bench", labels(folder / "labels.csv"))]


if __name__ == "__main__":
    with scratch() as folder, fresh_earmark() as earmark:
        table(["Input", "Outcome", "Processor time", "Peak memory"], rows(earmark, folder))
