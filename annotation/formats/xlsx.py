"""Excel workbooks, read as the same tables as CSV."""

import io
import warnings
import zipfile
from collections.abc import Iterator
from datetime import datetime, time, timedelta
from itertools import islice
from typing import Any

import openpyxl

from annotation.formats import archives
from annotation.formats.rows import BadLabelFile
from annotation.formats.tables import HEADER_WITHIN, Sought
from ml.errors import EarmarkError

MOST_LINES = 1 << 20  # Excel's own


def find[T](name: str, data: bytes, sought: Sought[T]) -> T:
    """The one sheet that has a header."""
    # Stored afresh, so that openpyxl, which trusts the sizes that members state, is given true ones.
    with archives.opened(name, data) as archive, zipfile.ZipFile(checked := io.BytesIO(), "w") as copy:
        for info in archive.infolist():
            copy.writestr(info.filename, archives.member(archive, info))
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles and extensions, which are not read
            # openpyxl parses with defusedxml, which refuses entities.
            return _read(name, openpyxl.load_workbook(checked, read_only=True, data_only=True), sought)
    except EarmarkError:
        raise
    except Exception as error:  # openpyxl lets through whatever its parsers raise
        raise EarmarkError(f"{name} cannot be read as a workbook ({error}). Save it again, or as CSV.") from error


def _read[T](name: str, workbook: Any, sought: Sought[T]) -> T:
    found = {}
    for worksheet in workbook.worksheets:
        lines = _lines(worksheet, sought)
        for line, cells in islice(lines, HEADER_WITHIN):
            if sheet := sought.below(line, cells):
                found[worksheet.title] = sheet, lines
                break
    if not found:
        raise BadLabelFile(name, 1, sought.no_header)
    if len(found) > 1:
        remedy = "Save each as a file of its own."
        raise EarmarkError(f"{name} has {sought.contents} on several sheets: {', '.join(found)}. {remedy}")
    [(sheet, lines)] = found.values()
    return sheet.read(lines)


def _lines[T](worksheet: Any, sought: Sought[T]) -> Iterator[tuple[int, list[str]]]:
    worksheet.reset_dimensions()  # some programs state them wrongly
    for line, values in enumerate(islice(worksheet.iter_rows(values_only=True), MOST_LINES), 1):
        yield line, [_text(value, sought.has_times_of_day) for value in values[: sought.most_columns]]


def _text(value: object, has_times_of_day: bool) -> str:
    """As the cell shows it."""
    if isinstance(value, time | datetime) and has_times_of_day:
        return value.isoformat()
    if isinstance(value, time):
        value = timedelta(hours=value.hour, minutes=value.minute, seconds=value.second, microseconds=value.microsecond)
    if isinstance(value, timedelta):
        return f"{value.total_seconds():.3f}"
    if isinstance(value, datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, float):
        return f"{value:.15g}"
    return "" if value is None else str(value).upper() if isinstance(value, bool) else str(value)
