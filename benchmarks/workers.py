"""Ingest by two single-threaded workers against one, beside what two plain processes gain on this machine."""

import os
import subprocess
import sys
import time
from pathlib import Path
from statistics import median
from uuid import uuid4

from benchmarks.bench import fresh_earmark, long_recording, scratch, table
from tests.installation import Visitor, eventually

RUNS, FILES, MINUTES = 3, 12, 15
#: Arithmetic of the encoder's kind, with nothing shared.
PLAIN = "import numpy as np; a = np.ones((600, 600), np.float32)\nfor _ in range({}): a @ a"
PLAIN_STEPS = 2000


def ingest(files: list[Path], workers: int) -> float:
    """From when the first upload is whole until every recording is in. Each worker has had a file before."""
    with fresh_earmark() as earmark:
        visitor = Visitor(earmark.serve("--no-workers", "--processes", 1))
        earmark.env["EARMARK_CORES"] = "1"
        for _ in range(workers):
            earmark.start("worker", "--queue", "ingest")
        eventually(lambda: visitor.call("/health")["workers"]["ingest"] == workers)
        visitor.call("/api/projects/", "POST", name="bench")

        def add(some: list[Path]) -> float:
            began = time.perf_counter()
            for file in some:
                query = f"name={file.name}&size={file.stat().st_size}"
                visitor.read(f"/api/projects/bench/uploads/{uuid4()}/?{query}", "PUT", file.read_bytes())
            while states := {
                job["state"]
                for job in visitor.call("/api/projects/bench/jobs/")["results"]
                if job["kind"] == "ingest" and job["state"] != "done"
            }:
                assert states <= {"waiting", "running"}
                time.sleep(0.2)
            return time.perf_counter() - began

        add(files[:2])
        return add(files[2:])


def plain(processes: int) -> float:
    began, command = time.perf_counter(), [sys.executable, "-c", PLAIN.format(PLAIN_STEPS // processes)]
    for each in [subprocess.Popen(command, env=os.environ | {"OPENBLAS_NUM_THREADS": "1"}) for _ in range(processes)]:
        each.wait()
    return time.perf_counter() - began


def main() -> None:
    with scratch() as folder:
        files = [long_recording(folder / f"{seed}.wav", MINUTES, seed=seed) for seed in range(FILES + 2)]
        runs = [(ingest(files, 1), ingest(files, 2), plain(1), plain(2)) for _ in range(RUNS)]
    one, two, plain_one, plain_two = map(median, zip(*runs, strict=True))
    rows = [("Earmark's workers", one, two), ("Plain processes", plain_one, plain_two)]
    table(["", "One", "Two", "Gain"], ([name, f"{a:.1f} s", f"{b:.1f} s", f"{a / b:.2f}×"] for name, a, b in rows))


if __name__ == "__main__":
    main()
