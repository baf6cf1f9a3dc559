"""Labelled clips, and their vectors as `earmark add --clips` makes them."""

import csv
import os
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from benchmarks.bench import DATA
from ml.arrays import Floats, Ints
from ml.files import replacing


@dataclass(frozen=True)
class Task:
    name: str
    files: Sequence[str]
    labels: Ints  # from 1
    folds: Ints

    @classmethod
    def of(cls, name: str, rows: Sequence[tuple[str, str, str]]) -> Task:
        files, labels, folds = zip(*rows, strict=True)
        return cls(name, files, np.unique(labels, return_inverse=True)[1] + 1, np.unique(folds, return_inverse=True)[1])


def shared_task(name: str) -> Task:
    with (DATA / "tasks" / f"{name}.csv").open() as file:
        return Task.of(name, [(row["file"], row["label"], row["fold"]) for row in csv.DictReader(file)])


def further_tasks() -> list[Task]:
    """The other corpora, whole: digits, their speakers, and ESC-10."""
    digits = _digits()
    sounds = [(_name(file), file.parent.name, file.name[0]) for file in sorted(DATA.glob("esc10/*/*.opus"))]
    return [
        Task.of("digits", [(file, digit, speaker) for file, digit, speaker, _ in digits]),
        Task.of("digit speakers", [(file, speaker, str(int(digit) % 5)) for file, digit, speaker, _ in digits]),
        Task.of("ESC-10", sounds),
    ]


def tuning_tasks() -> list[Task]:
    """Tasks that helped to choose the classifier and the strategy, beside the shared ones."""
    clips = acted()
    four = ["neutral", "happy", "sad", "angry"]
    return [
        further_tasks()[0],
        Task.of("intensity", [(c.file, c.intensity, c.fold) for c in clips if c.emotion != "neutral"]),
        Task.of("4 emotions", [(c.file, c.emotion, c.fold) for c in clips if c.emotion in four]),
        Task.of("2 emotions", [(c.file, c.emotion, c.fold) for c in clips if c.emotion in ("sad", "fearful")]),
        # Actors alternate between men and women, so each emotion gets both.
        Task.of(
            "one emotion each",
            [(c.file, c.emotion, str(c.actor // 6)) for c in clips if c.emotion == four[1 + c.actor // 2 % 3]],
        ),
        Task.of(
            "mostly calm",
            [
                (c.file, "calm" if quiet else c.emotion, c.fold)
                for n, c in enumerate(clips)
                if (quiet := c.emotion in ("neutral", "calm")) or (c.emotion in four and n % 5 == 0)
            ],
        ),
    ]


def held_out_tasks() -> list[Task]:
    """Tasks that played no part in choosing the classifier or the strategy."""
    clips, digits = acted(), _digits()
    readers = sorted(DATA.glob("librispeech/ten-speakers/**/*.opus"))
    others = sorted(DATA.glob("librispeech/background/*.opus"))
    three = ("happy", "disgust", "surprised")
    return [
        *further_tasks()[1:],
        Task.of(
            "LibriSpeech speakers",
            [(_name(file), file.name.split("-")[0], str(n % 5)) for n, file in enumerate(readers)]
            + [(_name(file), "other", str(n % 5)) for n, file in enumerate(others)],
        ),
        Task.of("3 emotions", [(c.file, c.emotion, c.fold) for c in clips if c.emotion in three]),
        Task.of("emotion, 5 speakers", [(c.file, c.emotion, str(c.actor)) for c in clips if c.actor >= 19]),
        Task.of(
            "uneven digits",
            [(file, digit, speaker) for file, digit, speaker, take in digits if int(take) < 20 * 0.75 ** int(digit)],
        ),
    ]


class Acted(NamedTuple):
    file: str
    emotion: str
    intensity: str
    actor: int  # from 0
    fold: str


def speakers_of(task: Task) -> Ints | None:
    """Who speaks in each clip, from 1, for a task of acted sentences whose labels are not the speakers."""
    actors = {clip.file: clip.actor + 1 for clip in acted()}
    if task.name == "speakers" or not actors.keys() >= set(task.files):
        return None
    return np.array([actors[file] for file in task.files])


def acted() -> list[Acted]:
    with (DATA / "tasks" / "emotion.csv").open() as file:
        rows = [(row, Path(row["file"]).stem.split("-")) for row in csv.DictReader(file)]
    return [Acted(row["file"], row["label"], name[3], int(name[6]) - 1, row["fold"]) for row, name in rows]


def _digits() -> list[list[str]]:
    """Each clip's file, digit, speaker and take."""
    return [[_name(file), *file.stem.split("_")] for file in sorted(DATA.glob("digits/*.opus"))]


def _name(file: Path) -> str:
    return file.relative_to(DATA).as_posix()


def encode(earmark: Any, task: Task, features: str = "encoder") -> Floats:
    """(clips, size). This process must share `earmark`'s data.

    If `EARMARK_BENCH_CACHE` names a folder, vectors are kept there between runs. Empty it when an extractor changes.
    """
    folder, kept = os.environ.get("EARMARK_BENCH_CACHE"), {}
    if (path := Path(folder, f"{features}.npz") if folder else None) and path.exists():
        with np.load(path) as arrays:
            kept = dict(zip(arrays["files"].tolist(), arrays["vectors"], strict=True))
    if missing := [file for file in task.files if file not in kept]:
        kept |= _encoded(earmark, missing, features)
        if path:
            path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(path) as temporary, temporary.open("wb") as out:
                np.savez(out, files=list(kept), vectors=list(kept.values()))
    return np.array([kept[file] for file in task.files], np.float32)


def _encoded(earmark: Any, files: Sequence[str], features: str) -> dict[str, Floats]:
    from annotation.models import Project
    from annotation.services.storage import segment_vectors

    earmark("add", features, *{DATA / file.split("/")[0] for file in files}, "--clips", "--features", features)
    project = Project.objects.get(name=features)
    recordings = {recording.name: recording for recording in project.recordings.all()}
    return {file: segment_vectors(project, recordings[file])["vector"][0] for file in files}
