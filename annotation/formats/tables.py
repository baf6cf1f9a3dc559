"""A table's cells as rows: in long form, with a `tier` and a `label` column, or wide, with a column for each tier."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Protocol

from annotation.formats.rows import MODEL, PERSON, BadLabelFile, RecordingInfo, Row, Table, TierInfo, TooManyRows
from annotation.formats.text import number, time
from annotation.limits import MOST_ROWS
from ml.errors import EarmarkError

COLUMNS = ("file", "start", "end", "tier", "label", "channel", "annotator", "source", "how", "confidence")
#: Other tools' names for the first. `file_name` is the one in a Hugging Face `metadata.csv`.
FILE_COLUMNS = ("file", "file_name", "filename", "file name", "path", "audio", "recording")
#: Columns that say something of the recording. So does any whose name starts with `META`.
METADATA = frozenset(
    "speakers date condition session fold split site location language device duration "  # noqa: SIM905
    "source_file source_start source_end".split()
)
META = "meta:"
SUGGESTED, CONFIDENCE = " [model]", " [confidence]"
#: Columns after all others, or as `valence [count]` beside a tier's own.
OF_A_MEAN = ("count", "deviation")
#: The queue's own column, and the numbering of the rows.
IGNORED = ("reason", "id", "index", "#")
#: The header is looked for this far down, below any title.
HEADER_WITHIN = 50
NO_HEADER = f"No header names the columns. It should be {','.join(COLUMNS[:5])}."

# A spreadsheet runs a cell that starts like this, unless it is a plain number. A text that already starts with
# apostrophes before such a sign gets one more, so that taking one off always restores it.
FORMULA = re.compile(r"'*(\s*[=+\-@]|[\t\r])")
PLAIN_NUMBER = re.compile(r"[-+]?\d+(\.\d+)?(e[-+]?\d+)?", re.ASCII)
LIKE_A_TIME = re.compile(r"start|begin|onset|end\b|end_|endtime|stop|offset|[tx]min|from$|time|t_?[01]$")


class Collector[T](Protocol):
    """Takes the lines below a header."""

    def read(self, lines: Iterable[tuple[int, Sequence[str]]]) -> T: ...

    def fail(self, line: int, cause: str) -> None: ...


@dataclass(frozen=True)
class Sought[T]:
    """A kind of table, to be found in CSV or in a workbook."""

    #: Given a line's number and cells. None unless they are the header.
    below: Callable[[int, Sequence[str]], Collector[T] | None]
    no_header: str
    #: What a sheet that has the header holds.
    contents: str = "labels"
    #: Of a workbook.
    most_columns: int = 500
    #: Otherwise a workbook's 14:30 is a time into a recording, and is given in seconds.
    has_times_of_day: bool = False


def escape(text: str) -> str:
    return f"'{text}" if FORMULA.match(text) and not PLAIN_NUMBER.fullmatch(text) else text


def unescape(text: str) -> str:
    return text[1:] if text[:1] == "'" and FORMULA.match(text) else text


def mean_cells(row: Row) -> tuple[str, str]:
    return str(row.people or ""), "" if row.deviation is None else repr(row.deviation)


def mean_columns(tier: str) -> list[str]:
    return [f"{tier} [{name}]" for name in OF_A_MEAN]


def header_of(cells: Sequence[str], renames: Mapping[str, str]) -> list[str] | None:
    """The columns' names after `renames`, with Earmark's own in lower case. None unless the cells are a header."""
    new = {old.strip().casefold(): name.strip() for old, name in renames.items()}
    names = [new.get(cell.strip().casefold(), unescape(cell.strip())) for cell in cells]
    folded = [name.casefold() for name in names]
    file = next((each for each in FILE_COLUMNS if each in folded), None)
    # A table with times may leave its recording to its own name.
    if sum(map(bool, names)) < 2 or not (file or ("start" in folded and len(set(folded) - {""}) > 2)):
        return None
    return ["file" if low == file else low if low in COLUMNS else name for name, low in zip(names, folded, strict=True)]


def labels(name: str, renames: Mapping[str, str]) -> Sought[Table]:
    def below(line: int, cells: Sequence[str]) -> Sheet | None:
        return Sheet(name, line, cells, header) if (header := header_of(cells, renames)) else None

    return Sought(below, NO_HEADER)


class Sheet:
    """Collects the lines below a header into a `Table`."""

    def __init__(self, name: str, line: int, cells: Sequence[str], header: list[str]) -> None:
        folded = [column.casefold() for column in header]
        self._has_lengths = "start" in header and "end" not in header and "duration" in folded
        if self._has_lengths:
            header = ["end" if low == "duration" else column for column, low in zip(header, folded, strict=True)]
        _check(name, line, header)
        self.table = Table(name, exported="source" in header, columns=[cell.strip() for cell in cells if cell.strip()])
        self._names_files = "file" in header
        if not self._names_files:
            self.table.recordings[""] = RecordingInfo("")
        self._cells, self._width = [cell.strip().casefold() for cell in cells], len(header)
        # A column that is missing is read from an empty cell past the last.
        self._known = [header.index(column) if column in header else len(header) for column in COLUMNS]
        others = {at: column for at, column in enumerate(header) if column and column not in COLUMNS}
        self._metadata = {
            at: column[len(META) :].strip() if column.casefold().startswith(META) else column.casefold()
            for at, column in others.items()
            if column.casefold() in METADATA or column.casefold().startswith(META)
        }
        self._tiers = {at: column for at, column in others.items() if at not in self._metadata}
        self._tiers = {at: column for at, column in self._tiers.items() if column.casefold() not in IGNORED}
        # An audiofolder has suggestions in `event [model]`, and their confidences in `event [confidence]`.
        self._confidences = {column: at for at, column in self._tiers.items() if column.endswith(CONFIDENCE)}
        self._tiers = {at: column for at, column in self._tiers.items() if column not in self._confidences}
        of_means = {"label": OF_A_MEAN} if "tier" in header else {tier: mean_columns(tier) for tier in header}
        #: Where the count is, by the column that has the mean.
        self._counts = {column: header.index(count) for column, (count, _) in of_means.items() if count in header}
        taken = {name for names in of_means.values() for name in names}
        self._tiers = {at: column for at, column in self._tiers.items() if column not in taken}
        self._has_label = "label" in header
        if "tier" in header and self._tiers:
            self.table.remarks.append(f"{name}: passed over the columns {', '.join(self._tiers.values())}.")
            self._tiers = {}
        if "tier" not in header:
            self.table.usual_tier = TierInfo("label")

    def read(self, lines: Iterable[tuple[int, Sequence[str]]]) -> Table:
        for line, cells in lines:
            try:
                self._line(line, [cell.strip() for cell in cells])
            except EarmarkError as error:
                self.fail(line, str(error))
            if len(self.table.rows) > MOST_ROWS:  # a wide table has many on each line
                raise TooManyRows(self.table.name)
        return self.table

    def fail(self, line: int, cause: str) -> None:
        self.table.errors.append((line, cause))

    def _line(self, line: int, cells: list[str]) -> None:
        # Files that are joined end to end repeat the header.
        if not any(cells) or (cells[0].casefold() == self._cells[0] and [c.casefold() for c in cells] == self._cells):
            return
        if any(cells[self._width :]):
            raise EarmarkError(
                "It has more cells than the header. Put quotation marks around any that hold the separator."
            )
        cells = [unescape(cell) for cell in cells[: self._width]] + [""] * max(1, self._width + 1 - len(cells))
        file, start, end, tier, label, channel, annotator, source, how, confidence = (cells[at] for at in self._known)
        if not file and self._names_files:
            raise EarmarkError("It names no file.")
        if bool(start) != bool(end):
            raise EarmarkError("It has only one of its times. Give both, or neither for the whole recording.")
        if (said_by := source.casefold() or PERSON) not in (PERSON, MODEL):
            raise EarmarkError(f'The source is "{source}", but must be {PERSON} or {MODEL}. Is the column misnamed?')
        first, last = (time(start), time(end)) if start else (None, None)
        if self._has_lengths and start:
            last = time(start) + time(end)
        rest = (_channel(channel), annotator, said_by, how.casefold(), _confidence(confidence, said_by), line)
        if self._has_label:
            self.table.rows.append(Row(file, first, last, tier, label, *rest, people=self._people("label", cells)))
        for at, column in self._tiers.items():
            row = Row(
                file, first, last, column.removesuffix(SUGGESTED), cells[at], *rest, people=self._people(column, cells)
            )
            if row.tier != column:
                sure = cells[self._confidences.get(row.tier + CONFIDENCE, -1)]
                row = row._replace(source=MODEL, confidence=_confidence(sure, MODEL))
            if row.value or row.tier == column:
                self.table.rows.append(row)
        if self._metadata:
            self._describe(file, cells)

    def _people(self, column: str, cells: list[str]) -> int | None:
        count = cells[self._counts.get(column, -1)]
        return int(count) if count.isdecimal() and len(count) < 7 else None

    def _describe(self, file: str, cells: list[str]) -> None:
        recordings = self.table.recordings
        facts = recordings.setdefault(file, RecordingInfo(file)).metadata
        for at, key in list(self._metadata.items()):
            if cells[at] and facts.setdefault(key, cells[at]) != cells[at]:
                del self._metadata[at]
                self.table.remarks.append(f'{self.table.name}: passed over "{key}", which varies within "{file}".')
                for recording in recordings.values():
                    recording.metadata.pop(key, None)


def _check(name: str, line: int, header: list[str]) -> None:
    folded = [column.casefold() for column in header if column]
    if twice := next((column for column in folded if folded.count(column) > 1), None):
        raise BadLabelFile(name, line, f'There are two columns called "{twice}". Rename one.')
    if ("start" in header) != ("end" in header):
        raise BadLabelFile(name, line, 'Times need both a "start" and an "end" column.')
    if "tier" in header and "label" not in header:
        raise BadLabelFile(name, line, 'A "tier" column needs a "label" column beside it.')
    # Without times each label covers a whole recording, which would be quietly wrong if they were only misnamed.
    if "start" not in header and (column := next(filter(LIKE_A_TIME.match, folded), None)):
        raise BadLabelFile(name, line, f'"{column}" looks like a time. Call the columns "start" and "end", in seconds.')


def _channel(text: str) -> int | None:
    if not text:
        return None
    if (channel := number(text)) != channel.to_integral_value() or not 0 <= channel <= 99:
        raise EarmarkError(f'The channel "{text}" is not a small whole number.')
    return int(channel)


def _confidence(text: str, source: str) -> float | None:
    """Only a model's is kept. A person's may be on any scale."""
    if text and source == MODEL:
        with suppress(EarmarkError):
            if 0 <= (share := number(text)) <= 1:
                return float(share)
        raise EarmarkError(f'The confidence "{text}" is not a number from 0 to 1.')
    return None
