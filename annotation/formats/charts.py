"""A chart as a file: its numbers, or a figure."""

from annotation.formats import csv
from annotation.formats.tables import escape
from ml.charts import FIGURES, Drawable

MEDIA_TYPES = {"csv": "text/csv; charset=utf-8", **FIGURES}


def write(chart: Drawable, format: str) -> bytes:
    if format in FIGURES:
        return chart.figure(format)
    header, *rows = ([escape(cell) for cell in row] for row in chart.rows())
    return "".join(csv.lines(header, rows)).encode()
