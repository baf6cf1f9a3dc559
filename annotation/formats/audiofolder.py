"""Cut clips with a `metadata.csv`, as Hugging Face `datasets` loads them."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from posixpath import splitext

from annotation.formats.clips import Clip, clips, column, wav
from annotation.formats.csv import lines
from annotation.formats.rows import DEVIATIONS, MODEL, Corpus, File, Format, RecordingInfo
from annotation.formats.tables import CONFIDENCE, META, escape, mean_cells, mean_columns
from annotation.formats.tracks import Names, safe
from ml.time import to_seconds

FOLDERS = {"": "", "train": "train/", "dev": "validation/", "test": "test/"}
ORIGIN = ("source_file", "source_start", "source_end")
#: `datasets` takes a file with one of these words in its name, in lower case, for a split of its own.
SPLIT_WORD = re.compile(r"(?<![A-Za-z])(train(ing)?|val(id(ation)?)?|dev|test(ing)?|eval(uation)?)(?![A-Za-z])")
#: Columns that mean something else, to `datasets` or here.
TAKEN = re.compile(rf"audio|(.*_)?file_names?|{'|'.join(ORIGIN)}")
#: It guesses each column's type anew in each split and after this many rows, and fails if the guesses differ.
GUESSED_ROWS = 10_000
MISSING = re.compile(r"|#N/A( N/A)?|#NA|<NA>|N/A|n/a|NA|NULL|null|None|-?(NaN|nan)")
TYPES = {
    "integer": re.compile(r"[-+]?[0-9]+"),
    "boolean": re.compile(r"true|false", re.IGNORECASE),
    "number": re.compile(rf"(?i:[-+]?(([0-9]+\.?[0-9]*|\.[0-9]+)(e[-+]?[0-9]+)?|inf(inity)?))|{MISSING.pattern}"),
    "boolean with gaps": re.compile(rf"(?i:true|false)|{MISSING.pattern}"),
}


def write(corpus: Corpus) -> Iterator[File]:
    names, tables = Names(), defaultdict(list)
    for document in corpus.documents():
        recording, folder = document.recording, FOLDERS[document.recording.split]
        stem = safe(splitext(recording.name)[0].replace("/", "_")[-40:].lstrip("_"))
        stem = SPLIT_WORD.sub(lambda word: word[0].capitalize(), stem)
        found = clips(corpus, document)
        corpus.left_out["recordings with no labelled interval"] += not found
        for clip in found:
            name = names.new(f"clips/{stem}_{clip.span.start:07}-{clip.span.end:07}", ".wav")
            yield File(folder + name, wav(document, clip.span, clip.channel))
            tables[folder].append(_cells(name, clip, recording))
    del corpus.left_out[DEVIATIONS]
    # Every split must have the same columns.
    used = {name for table in tables.values() for cells in table for name in cells}
    of_tiers = [
        name for tier in corpus.tiers for name in (*_columns(tier.name), *mean_columns(tier.name)) if name in used
    ]
    header = ["file_name", *of_tiers, *ORIGIN]
    header += sorted(used - set(header))
    for name in header:
        _give_one_type(name, tables.values())
    for folder, table in (tables or {"": []}).items():
        rows = ([escape(cells.get(name, "")) for name in header] for cells in table)
        yield File(f"{folder}metadata.csv", map(str.encode, lines(list(map(escape, header)), rows)))


def _columns(tier: str) -> tuple[str, str, str]:
    """For people's labels, the model's, and its confidence."""
    return tier + " (tier)" * bool(TAKEN.fullmatch(tier)), column(tier, MODEL), tier + CONFIDENCE


def _cells(name: str, clip: Clip, recording: RecordingInfo) -> dict[str, str]:
    cells = {"file_name": name, **dict(zip(ORIGIN, (recording.name, *map(to_seconds, clip.span)), strict=True))}
    if clip.channel:
        cells[f"{META}source_channel"] = str(clip.channel)
    for row in clip.rows.values():
        said, suggested, confidence = _columns(row.tier)
        cells[suggested if row.source == MODEL else said] = row.value
        if row.confidence is not None:
            cells[confidence] = f"{row.confidence:.3f}"
        if row.people:
            cells.update(zip(mean_columns(row.tier), mean_cells(row), strict=True))
    return cells | {META + key: value for key, value in recording.metadata.items() if not TAKEN.fullmatch(key)}


def _give_one_type(name: str, tables: Iterable[list[dict[str, str]]]) -> None:
    """Where a column would not be taken for text but is elsewhere, a no-break space makes it so. Import strips it."""
    parts = [table[at : at + GUESSED_ROWS] for table in tables for at in range(0, len(table), GUESSED_ROWS)]
    guesses = [_type({cells.get(name, "") for cells in part}) for part in parts]
    for part, guess in zip(parts, guesses, strict=True):
        if guess != "text" and len(set(guesses)) > 1:
            cells = next((cells for cells in part if name not in cells), part[0])
            cells[name] = cells.get(name, "") + "\N{NO-BREAK SPACE}"


def _type(values: set[str]) -> str:
    return next((name for name, pattern in TYPES.items() if all(map(pattern.fullmatch, values))), "text")


FORMAT = Format("Audio folder (Hugging Face)", (".csv",), None, write)
