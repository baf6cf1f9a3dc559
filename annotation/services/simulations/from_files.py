"""From the table of a task to its items and their vectors. No project is made or changed."""

import hashlib
from collections.abc import Callable, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import groupby

import numpy as np

from annotation import paths
from annotation.formats.tracks import name_key
from annotation.services.imports.statements import OVERRUN_MS
from annotation.services.simulations.tables import Entry, TaskFile, refuse_lines
from ml.arrays import Ints, Records
from ml.errors import EarmarkError
from ml.features.load import load_extractor
from ml.files import load_array
from ml.simulation.encoding import Order, fill
from ml.simulation.processes import each_of
from ml.simulation.task import ITEM, Task, check_size
from ml.voice.segmentation import CLIP

#: Starting a process takes about as long as encoding this many clips.
FILES_A_PROCESS = 100
#: Of a label, for a speaker to be modelled alone. With fewer, windows of one sound would be both learnt and tested.
FEWEST_ROWS = 3


def task_of(source: TaskFile) -> tuple[Task, dict[int, str]]:
    """An item for each entry, as yet with no vectors, and the names of the speakers by number."""
    entries, items = source.entries, np.zeros(len(source.entries), ITEM)
    items["label"], labels = _numbered([entry.label for entry in entries])
    items["speaker"], speakers = _numbered([entry.speaker for entry in entries])
    items["fold"] = _numbered([entry.fold.zfill(9) if entry.fold else "" for entry in entries])[0]
    items["recording"] = np.cumsum([not at or entry.audio != entries[at - 1].audio for at, entry in enumerate(entries)])
    items["start"] = [entry.span.start if entry.span else 0 for entry in entries]
    items["origin"] = np.arange(len(entries))
    return Task(source.path.stem, items, labels), speakers


def by_speaker(task: Task, speakers: dict[int, str]) -> dict[str, Task]:
    """A task for each speaker who has enough rows of two labels."""
    parts = {}
    for number, name in speakers.items():
        own = task.only(np.flatnonzero(task.items["speaker"] == number))
        if np.count_nonzero(np.bincount(own.items["label"]) >= FEWEST_ROWS) > 1:
            parts[name] = replace(own, name=f"{task.name}, {name}")
    return parts


def one_against_rest(source: TaskFile, label: str) -> TaskFile:
    names = {name_key(entry.label): entry.label for entry in source.entries}
    if not (kept := names.get(name_key(label))):
        raise EarmarkError(
            f'{source.path.name} has no label "{label}". It has: {", ".join(sorted(names.values())[:30])}.'
        )
    entries = [entry if entry.label == kept else entry._replace(label=f"not {kept}") for entry in source.entries]
    return TaskFile(source.path, entries, source.remarks)


def with_vectors(
    task: Task,
    source: TaskFile,
    features: Sequence[str],
    *,
    window: int | None = None,
    processes: int = 1,
    progress: Callable[[str, float], None] = lambda doing, share: None,
) -> Task:
    """The task's items, or the windows of each, with vectors. A file's are kept until its audio or its rows change."""
    entries = [source.entries[origin] for origin in task.items["origin"]]
    files = [list(own) for _, own in groupby(entries, lambda entry: entry.audio)]
    firsts, vectors = np.cumsum([0, *map(len, files)]), {}
    for kind in features:
        rows = _encoded(source, files, kind, window, processes, progress)
        vectors[kind] = np.concatenate([each["vector"] for each in rows])
    origins = np.concatenate([first + each["interval"] for first, each in zip(firsts, rows, strict=False)])
    items, remarks = task.items[origins], list(task.remarks)
    for edge in ("start", "end"):
        items[edge] = np.concatenate([each[edge] for each in rows])
    if short := len(entries) - len(np.unique(origins)):
        remarks.append(f"Passed over rows that are shorter than a window: {short:,}.")
    return Task(task.name, items, task.labels, vectors, remarks)


def _encoded(
    source: TaskFile,
    files: list[list[Entry]],
    features: str,
    window: int | None,
    processes: int,
    progress: Callable[[str, float], None],
) -> list[Records]:
    extractor = load_extractor(features, paths.graphs(), lambda share: progress("Downloading the encoder", share))
    orders = [_order(entries, features, extractor.version, window) for entries in files]
    sizes = [None if (rows := load_array(order.target)) is None else len(rows) for order in orders]
    missing = [at for at, size in enumerate(sizes) if size is None]
    total, done, errors = sum(filter(None, sizes)), 0, []
    check_size(total)

    def tick(steps: int) -> None:
        nonlocal done
        progress("Encoding", (done := done + steps) / len(missing))

    processes = min(processes, 1 + len(missing) // FILES_A_PROCESS)
    with closing(each_of(fill, [orders[at] for at in missing], processes, tick)) as failures:
        for at, failure in zip(missing, failures, strict=True):
            if failure:
                errors.append((files[at][failure[0]].line, f"{orders[at].audio}: {failure[1]}."))
            else:
                check_size(total := total + len(np.load(orders[at].target, "r")))
    refuse_lines(source.path, errors)
    return [np.load(order.target) for order in orders]


def _order(entries: list[Entry], features: str, version: str, window: int | None) -> Order:
    audio, intervals = entries[0].audio, [(entry.span, entry.channel) for entry in entries]
    with audio.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    key = hashlib.sha256(repr((CLIP, window, intervals)).encode()).hexdigest()[:16]
    target = paths.task_vectors(digest, key, version)
    return Order(audio, intervals, window, features, paths.graphs(), OVERRUN_MS, target)


def _numbered(names: list[str]) -> tuple[Ints, dict[int, str]]:
    """Numbers from 1 in the order of the alphabet, with 0 for an empty name, and the name of each."""
    known = dict(enumerate(sorted(set(names) - {""}, key=name_key), 1))
    numbers = {name: number for number, name in known.items()}
    return np.array([numbers.get(name, 0) for name in names], int), known
