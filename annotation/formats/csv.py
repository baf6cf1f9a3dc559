"""Tables as text. Earmark writes `file,start,end,tier,label,channel,annotator,source,how,confidence`."""

import csv
import io
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from itertools import chain, islice

from annotation.formats.rows import BadLabelFile, Corpus, File, Format, Row, Table
from annotation.formats.tables import COLUMNS, HEADER_WITHIN, OF_A_MEAN, Collector, Sought, escape, labels, mean_cells
from annotation.formats.text import decode
from ml.time import to_seconds

SEPARATORS = ",;\t|"
ZIP_SIGNATURE = b"PK\x03\x04"

# Names repeat on nearly every row.
_escaped = lru_cache(4096)(escape)


def read(name: str, data: bytes, renames: Mapping[str, str]) -> Table:
    return find(name, data, labels(name, renames))


def find[T](name: str, data: bytes, sought: Sought[T]) -> T:
    if data.startswith(ZIP_SIGNATURE):
        from annotation.formats import xlsx  # openpyxl is slow to import

        return xlsx.find(name, data, sought)
    source = io.StringIO(decode(name, data), newline="")
    sheet, separator, above = _find_header(name, source, sought)
    reader = csv.reader(source, delimiter=separator, skipinitialspace=True, strict=True)

    def numbered() -> Iterator[tuple[int, list[str]]]:
        line = above + 1
        try:
            for cells in reader:
                yield line, cells
                line = above + reader.line_num + 1
        except csv.Error as error:
            sheet.fail(line, f"The quotation marks do not pair up ({error}).")

    return sheet.read(numbered())


def write(corpus: Corpus) -> Iterator[File]:
    documents = iter(corpus.documents())
    first = list(islice(documents, 1))
    header: tuple[str, ...] = (*COLUMNS, "split") if first and first[0].recording.split else COLUMNS
    header += OF_A_MEAN * corpus.has_means

    def rows() -> Iterator[list[str]]:
        for document in chain(first, documents):
            recording = document.recording
            corpus.left_out["complete stretches"] += len(recording.complete)
            corpus.left_out["recordings' lists of speakers"] += bool(recording.speakers)
            corpus.left_out["recordings' metadata"] += bool(recording.metadata)
            for row in document.rows:
                cells = _cells(row)
                if recording.split:
                    cells.append(recording.split)
                yield [*cells, *mean_cells(row)] if corpus.has_means else cells

    yield File(f"{corpus.name}.csv", (text.encode() for text in lines(header, rows())))


def lines(header: Sequence[str], rows: Iterable[Sequence[str]]) -> Iterator[str]:
    """CSV text, a thousand rows at a time."""
    remaining = chain([header], rows)
    while chunk := list(islice(remaining, 1000)):
        buffer = io.StringIO()
        csv.writer(buffer).writerows(chunk)
        yield buffer.getvalue()


def _cells(row: Row) -> list[str]:
    start, end = to_seconds(row.start or 0), to_seconds(row.end or 0)
    confidence = "" if row.confidence is None else f"{row.confidence:.3f}"
    file, tier, value, annotator = map(_escaped, (row.file, row.tier, row.value, row.annotator))
    return [file, start, end, tier, value, str(row.channel or ""), annotator, row.source, row.how, confidence]


def _find_header[T](name: str, source: io.StringIO, sought: Sought[T]) -> tuple[Collector[T], str, int]:
    """Read up to the header. Returns its sheet, separator and number."""
    for line, text in enumerate(islice(source, HEADER_WITHIN), 1):
        for separator in SEPARATORS:
            cells = next(csv.reader([text[: csv.field_size_limit()]], delimiter=separator, skipinitialspace=True))
            if sheet := sought.below(line, cells):
                return sheet, separator, line
    raise BadLabelFile(name, 1, sought.no_header)


FORMAT = Format("CSV", (".csv", ".tsv", ".xlsx"), read, write, "text/csv; charset=utf-8")
