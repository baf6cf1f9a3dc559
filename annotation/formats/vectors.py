"""The segments' raw vectors as one NumPy array, and an index that says which segment each row is."""

import io
from collections.abc import Iterator
from itertools import chain

import numpy as np

from annotation.formats.clips import Clip, column, count_losses, label_from
from annotation.formats.csv import lines
from annotation.formats.rows import MODEL, PERSON, Corpus, Document, File, Format
from annotation.formats.tables import escape
from ml.time import Span, to_seconds

PLACE = ("file", "start", "end", "split")
CHANNEL = "channel"


def write(corpus: Corpus) -> Iterator[File]:
    # The array's header states its shape, so the index goes first and counts.
    columns = [column(tier.name, source) for tier in corpus.tiers for source in (PERSON, MODEL)]
    shape = [0, 0]

    def index(document: Document) -> Iterator[list[str]]:
        info, vectors = document.recording, document.vectors()
        shape[:] = shape[0] + len(vectors), vectors["vector"].shape[1]
        places = vectors[["start", "end", "channel"]].tolist()
        segments = [Clip(Span(start, end), channel or None, {}) for start, end, channel in places]
        label_from(document.rows, segments)
        used = {row for segment in segments for row in segment.rows.values()}
        corpus.left_out["labels that stand for no segment"] += sum(row not in used for row in document.rows)
        corpus.left_out["confidences"] += sum(row.confidence is not None for row in used)
        corpus.left_out["recordings' metadata"] += bool(info.metadata)
        count_losses(corpus.left_out, document)
        for span, channel, rows in segments:
            values = (escape(rows[name].value) if name in rows else "" for name in columns)
            yield [escape(info.name), *map(to_seconds, span), info.split, *values, str(channel or "")]

    header = [*PLACE, *(escape(name) + " (tier)" * (name in (*PLACE, CHANNEL)) for name in columns), CHANNEL]
    yield File("index.csv", map(str.encode, lines(header, chain.from_iterable(map(index, corpus.documents())))))
    start = io.BytesIO()
    np.lib.format.write_array_header_1_0(start, {"descr": "<f2", "fortran_order": False, "shape": tuple(shape)})
    rest = (document.vectors()["vector"].astype("<f2").tobytes() for document in corpus.documents())
    yield File("vectors.npy", chain([start.getvalue()], rest))


FORMAT = Format("Vectors (NumPy)", (".npy",), None, write)
