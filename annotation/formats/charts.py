"""A chart as a file: its numbers, or a figure."""

from collections.abc import Iterable, Sequence

from annotation.formats import csv
from annotation.formats.tables import escape
from ml.charts import FIGURES, Drawable

MEDIA_TYPES = {"csv": "text/csv; charset=utf-8", **FIGURES}


def write(chart: Drawable, format: str) -> bytes:
    return chart.figure(format) if format in FIGURES else as_csv(chart.rows()).encode()


def as_csv(rows: Iterable[Sequence[str]]) -> str:
    """The first row is the header."""
    escaped = ([escape(cell) for cell in row] for row in rows)
    return "".join(csv.lines(next(escaped), escaped))
