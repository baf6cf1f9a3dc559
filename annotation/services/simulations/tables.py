"""Reading the table of a task: which audio, or which stretch of it, has which label."""

from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from os.path import abspath, isfile
from pathlib import Path
from typing import NamedTuple

from annotation.formats import csv
from annotation.formats.rows import MODEL, SPEAKER, Row, Table, at_line
from annotation.formats.tracks import name_key
from annotation.models import Recording
from annotation.selectors.matching import Matcher, NoMatch
from annotation.services.imports.files import label_file
from annotation.services.ingest import find_files
from ml.errors import EarmarkError, refuse
from ml.simulation.task import check_size
from ml.time import Span

#: A `fold` column would be read as a fact about a whole recording, but a task's can change within one.
FOLD = "fold of the task"


class Entry(NamedTuple):
    audio: Path
    #: None is the whole file, as a clip.
    span: Span | None
    #: 0 is the mix of all.
    channel: int
    label: str
    #: Empty where unknown.
    speaker: str
    fold: str
    line: int


@dataclass(frozen=True)
class TaskFile:
    path: Path
    #: By file and time, so that the order of the table's rows changes nothing.
    entries: list[Entry]
    remarks: list[str]


def read_task(path: Path, *, audio: Path | None = None, tier: str | None = None) -> TaskFile:
    """`tier` is the column with the labels, or the value of a `tier` column."""
    table = csv.read(path.name, label_file(path), {"fold": FOLD})
    refuse_lines(path, table.errors)
    rows = list(_said(table))
    wanted = _tier_of_labels(path, rows, tier)
    facts = {(row.tier, row[:3]): row.value for row in rows if row.tier in (SPEAKER, FOLD)}
    labelled = [row for row in rows if row.tier == wanted]
    check_size(len(labelled))

    find, has_folds = Finder(path, audio), any(row.tier == FOLD for row in rows)
    entries: dict[tuple[Path, Span | None, int], Entry] = {}
    errors, passed_over = [], Counter[str]()
    for row in labelled:
        span = None if row.start is None or row.end is None else Span(row.start, row.end)
        if not row.value or (span and not span.length):
            passed_over["points" if row.value else "rows with no label"] += 1
            continue
        try:
            speaker, fold = (facts.get((name, row[:3]), "") for name in (SPEAKER, FOLD))
            entry = Entry(find(row.file), span, row.channel or 0, row.value, speaker, fold, row.line)
            first = entries.setdefault(entry[:3], entry)
            _check(entry, first, has_folds)
            passed_over["repeated rows"] += first is not entry
        except EarmarkError as error:
            errors.append((row.line, str(error)))
    refuse_lines(path, errors)
    remarks = [f"Passed over {kind}: {n:,}." for kind, n in passed_over.items() if n]
    ordered = sorted(entries.values(), key=lambda entry: (entry.audio, entry.span or (), entry.channel))
    return TaskFile(path, ordered, table.remarks + remarks)


def refuse_lines(path: Path, errors: list[tuple[int, str]]) -> None:
    """If there are any errors, each a line and a cause. To leave their rows out would score another task."""
    refuse([at_line(path.name, line, cause) for line, cause in sorted(errors)])


class Finder:
    """Which file a row means: by its path from one of the folders, or as an import would match it in `audio`."""

    def __init__(self, table: Path, audio: Path | None) -> None:
        if audio and not audio.is_dir():
            raise EarmarkError(f"{audio} is not a folder. --audio names the folder with the recordings.")
        beside = table.absolute().parent.resolve()
        self._audio, self._folders = audio, [*([audio] if audio else []), beside, beside.parent]
        self._found: dict[str, Path] = {}

    def __call__(self, name: str) -> Path:
        if name not in self._found:
            self._found[name] = Path(abspath(self._search(name)))  # noqa: PTH100 (a link keeps its own name)
        return self._found[name]

    def _search(self, name: str) -> Path:
        if not name:
            raise EarmarkError('It names no file. The table needs a "file" column.')
        for folder in self._folders:
            if isfile(path := folder / name) or isfile(path := folder / name.replace("\\", "/")):  # noqa: PTH113
                return path
            if folder is self._audio:
                with suppress(NoMatch):
                    return Path(self._in_audio(name).origin)
        places = " or ".join(map(str, self._folders))
        raise EarmarkError(f'"{name}" is not in {places}. Name the folder of the recordings with --audio.')

    @cached_property
    def _in_audio(self) -> Matcher:
        files = enumerate(find_files(self._folders[:1]).files, 1)
        return Matcher(Recording(pk=at, name=name, origin=str(path)) for at, (name, path) in files)


def _said(table: Table) -> Iterator[Row]:
    """People's rows. As in an import, letter case tells two labels apart only in Earmark's own exports."""
    first: dict[tuple[str, str], str] = {}
    for row in table.rows:
        if row.source != MODEL:
            tier, value = name_key(row.tier), row.value if table.exported else name_key(row.value)
            yield row._replace(tier=tier, value=first.setdefault((tier, value), row.value))


def _tier_of_labels(path: Path, rows: list[Row], asked: str | None) -> str:
    """A plain `label` column has the tier ""."""
    tiers = list(dict.fromkeys(row.tier for row in rows if row.tier != FOLD))
    wanted = name_key(asked or "")
    if wanted in tiers or (wanted == "label" and "" in tiers):
        return wanted if wanted in tiers else ""
    if not tiers:
        raise EarmarkError(
            f"{path.name} holds no labels. It needs the columns file and label, and a row for each clip."
        )
    named = ", ".join(tier or "label" for tier in tiers)
    raise EarmarkError(f'{path.name} has no "{asked or "label"}" to learn. Choose with --tier from: {named}.')


def _check(entry: Entry, first: Entry, has_folds: bool) -> None:
    if entry.span and entry.span.length < 0:
        raise EarmarkError("It ends before it starts.")
    if has_folds and not entry.fold:
        raise EarmarkError("It has no fold, but other rows have. Give every row one, or none.")
    if entry.label != first.label:
        raise EarmarkError(f'It says "{entry.label}", but line {first.line} says "{first.label}" of the same audio.')
