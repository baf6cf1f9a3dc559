"""Importing and exporting labels: 10,000 through the API beside Label Studio, and up to a million by command."""

import json
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median
from typing import Any

import numpy as np
import psutil

from benchmarks import label_studio
from benchmarks.bench import fresh_earmark, scratch, share_with_this_process, table, timed
from tests.installation import Visitor, eventually

RUNS = 3
LABELS = ("speech", "laugh", "cough", "sigh")
SHAPES = {"10,000 clips with one label": (10_000, 1), "100 recordings with 100": (100, 100)}

type Labels = dict[str, list[label_studio.Region]]


def labels(recordings: int, each: int) -> Labels:
    rng = np.random.default_rng(0)
    return {
        f"day{n % 50}/r{n}.wav": [
            (start, start + 900, LABELS[start % 4])
            for start in (3000 * np.arange(each) + rng.integers(2000, size=each)).tolist()
        ]
        for n in range(recordings)
    }


def as_csv(said: Labels) -> bytes:
    lines = (
        f"{file},{a / 1000:.3f},{b / 1000:.3f},event,{label}\n" for file, own in said.items() for a, b, label in own
    )
    return ("file,start,end,tier,label\n" + "".join(lines)).encode()


def empty_project(name: str, said: Labels) -> None:
    """Its recordings have no audio and no segments, so no round has anything to train on."""
    from annotation.models import Recording
    from annotation.services import people, projects

    project = projects.create(name=name, member=people.owner())
    audio = {"rate": 16_000, "channels": 1, "duration_ms": 3_600_000, "segments": 0, "voice_ms": 0}
    Recording.objects.bulk_create(Recording(project=project, name=file, **audio) for file in said)


def earmark_times(visitor: Any, name: str, said: Labels) -> tuple[float, float]:
    empty_project(name, said)
    api = f"/api/projects/{name}/"
    body = (
        b'--x\r\nContent-Disposition: form-data; name="file"; filename="a.csv"\r\n\r\n'
        + as_csv(said)
        + b"\r\n--x--\r\n"
    )
    there = timed(
        lambda: visitor.read(f"{api}import/", "POST", body, **{"Content-Type": "multipart/form-data; boundary=x"})
    )
    eventually(lambda: all(job["state"] == "done" for job in visitor.call(f"{api}jobs/")["results"]))
    exported: list[bytes] = []
    back = timed(lambda: exported.append(visitor.read(f"{api}export/?format=csv")))
    assert exported[0].count(b"\n") == 1 + sum(map(len, said.values()))
    return there, back


def peer_times(server: label_studio.Server, said: Labels) -> tuple[float, float]:
    project = server.create("/api/projects/", title="Bench", label_config=label_studio.config(LABELS))
    tasks = [
        {
            "data": {"audio": f"/{file}"},
            "annotations": [{"result": [label_studio.result(*each) for each in enumerate(own)]}],
        }
        for file, own in said.items()
    ]
    there = timed(server.send, f"/api/projects/{project}/import", json.dumps(tasks).encode(), "application/json")
    exported: list[Any] = []
    back = timed(lambda: exported.extend(server.send(f"/api/projects/{project}/export?exportType=JSON", None, "")))
    assert len(exported) == len(said)
    return there, back


def side_by_side(earmark: Any, folder: Path) -> Iterator[list[str]]:
    visitor = Visitor(earmark.serve())
    with label_studio.serve(folder) as server:
        for shape, size in SHAPES.items():
            said = labels(*size)
            ours = [earmark_times(visitor, f"api-{size[0]}-{run}", said) for run in range(RUNS)]
            theirs = [peer_times(server, said) for _ in range(RUNS)]
            for at, way in enumerate(("import", "export")):
                a, b = (median(times[at] for times in side) for side in (ours, theirs))
                yield [f"{shape}: {way}", f"{a:.2f} s", f"{b:.2f} s", f"{b / a:.1f}×"]
    earmark.stop()


def command(earmark: Any, *arguments: Any) -> list[str]:
    """The time of a whole process, and its peak memory."""
    began = time.perf_counter()
    process, peak = earmark.start(*arguments), 0
    # Sampled, because the peak that the system reports starts from this process's own.
    while process.poll() is None:
        peak = max(peak, psutil.Process(process.pid).memory_info().rss)
        time.sleep(0.02)
    assert process.returncode == 0
    return [f"{time.perf_counter() - began:.1f} s", f"{peak / 1e6:,.0f} MB"]


def at_scale(earmark: Any, folder: Path) -> Iterator[list[str]]:
    for recordings in (100, 1000):
        empty_project(name := f"large-{recordings}", said := labels(recordings, 1000))
        (file := folder / "labels.csv").write_bytes(as_csv(said))
        del said
        yield [
            f"{1000 * recordings:,}",
            *command(earmark, "import", name, file),
            *command(earmark, "export", name, "-o", file),
        ]


if __name__ == "__main__":
    with scratch() as folder, fresh_earmark() as earmark:
        share_with_this_process(earmark)
        table(["Through the API", "Earmark", "Label Studio", "Faster by"], side_by_side(earmark, folder))
        table(["Labels", "`import`", "Its memory", "`export`", "Its memory"], at_scale(earmark, folder))
