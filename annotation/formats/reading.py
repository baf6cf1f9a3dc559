"""Telling label files' formats, and reading them: singly, from a folder, or from a ZIP file."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import PurePosixPath

from annotation.formats import archives, format_named
from annotation.formats.rows import Row, Table, TierInfo, TooManyRows
from annotation.formats.tables import HEADER_WITHIN, NO_HEADER
from annotation.formats.text import time
from annotation.limits import MOST_ROWS
from ml.errors import EarmarkError

#: `.txt` is Audacity's if it starts like it, and otherwise a table.
EXTENSIONS = {
    ".csv": "csv", ".tsv": "csv", ".xlsx": "csv", ".txt": "audacity", ".jsonl": "jsonl", ".textgrid": "textgrid",
    ".eaf": "eaf", ".rttm": "rttm", ".vtt": "vtt", ".srt": "srt", ".json": "label-studio",
}  # fmt: skip
READABLE = tuple(dict.fromkeys(EXTENSIONS.values()))
ROW_A_LINE = ("csv", "audacity", "jsonl", "rttm")
LIKE_AUDACITY = re.compile(rb"[^0-9A-Za-z]*[\d.,:]+[ \t]+[\d.,:]+(\s|$)")


def is_label_file(name: str, format: str = "") -> bool:
    """Of one of the `READABLE` formats, or else of any."""
    path = PurePosixPath(name)
    hidden = any(part.startswith((".", "__MACOSX", "~$")) and part != ".." for part in path.parts[-2:])
    found = EXTENSIONS.get(path.suffix.lower())
    return bool(found) and not hidden and (format not in READABLE or format == found)


def read_files(
    files: Iterable[tuple[str, bytes, bool]], renames: Mapping[str, str], format: str = ""
) -> Iterator[Table]:
    """Each file is a name, its bytes, and whether it was found in a folder. What cannot be read is a table's error."""
    rows = 0
    for table in _tables(files, renames, format):
        if (rows := rows + len(table.rows) + len(table.errors)) > MOST_ROWS:
            raise TooManyRows(table.name)
        yield table


def _tables(files: Iterable[tuple[str, bytes, bool]], renames: Mapping[str, str], format: str) -> Iterator[Table]:
    for name, data, is_found in files:
        try:
            if name.lower().endswith(".zip"):
                with archives.opened(name, data) as archive:
                    inside = [info for info in archive.infolist() if is_label_file(info.filename, format)]
                    members = [(info.filename, archives.member(archive, info), True) for info in inside]
                _check_lines(name, members, format)
                yield from _tables(members, renames, format)
            elif is_found and name.lower().endswith(".txt") and not _is_audacity(data):
                yield Table(name, remarks=[f"Passed over {name}, which holds no Audacity labels."])
            else:
                _check_lines(name, [(name, data, is_found)], format)
                reader = format_named(format or _format_of(name, data)).read
                assert reader
                yield reader(name, data, renames)
        except EarmarkError as error:
            # Folders hold other tables and JSON files too.
            if is_found and (NO_HEADER in str(error) or name.lower().endswith(".json")):
                yield Table(name, remarks=[f"Passed over {error}"])
            else:
                yield Table(name, errors=[(0, str(error))])


def by_folder(name: str, recordings: Iterable[str]) -> Table:
    """Labels each recording with the name of the folder that it lies in."""
    rows = [Row(file, None, None, "", PurePosixPath(file).parent.name) for file in recordings]
    if len({row.value for row in rows}) < 2:
        raise EarmarkError("The recordings do not lie in a folder for each class.")
    return Table(name, rows, usual_tier=TierInfo("label", "category"))


def to_sources(table: Table) -> Table | None:
    """The rows of an audiofolder that Earmark wrote, put back where its clips were cut from. None for any other."""
    places = {}
    for file, info in table.recordings.items():
        match info.metadata:
            case {"source_file": source, "source_start": start, "source_end": end}:
                places[file] = {"file": source, "start": time(start), "end": time(end)}
    if not table.rows or any(row.file not in places for row in table.rows):
        return None
    return Table(table.name, [row._replace(**places[row.file]) for row in table.rows], table.errors, exported=True)  # type: ignore[arg-type]


def _check_lines(name: str, files: Sequence[tuple[str, bytes, bool]], format: str) -> None:
    """To count lines takes a moment, where to read too many would take minutes and gigabytes."""
    texts = [data for each, data, _ in files if (format or _format_of(each, data)) in ROW_A_LINE]
    if sum(data.count(b"\n") or data.count(b"\r") for data in texts) > MOST_ROWS + HEADER_WITHIN * len(texts):
        raise TooManyRows(name)


def _format_of(name: str, data: bytes) -> str:
    """By the extension. A pipe has none, and holds a table."""
    format = EXTENSIONS.get(PurePosixPath(name).suffix.lower(), "csv")
    return "csv" if format == "audacity" and not _is_audacity(data) else format


def _is_audacity(data: bytes) -> bool:
    return bool(LIKE_AUDACITY.match(data[:400].replace(b"\0", b"")))  # without UTF-16's zeros
