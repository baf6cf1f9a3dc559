"""Praat's TextGrids as text. The long form is the short one with comments, so one reader takes both."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from annotation.formats.rows import MODEL, BadLabelFile, Corpus, Document, File, Format, RecordingInfo, Table, TierInfo
from annotation.formats.text import NUMBER, decode, time
from annotation.formats.tracks import Names, Track, beyond_tracks, distinct, is_marked, name_key, on_track, tracks
from ml.errors import EarmarkError
from ml.time import to_seconds

#: As in Praat, a word that starts like no number, text or <flag> is a comment, and so is a line from its "!".
VALUE = re.compile(r'(?:[\s=]++|!.*+|[^\s="<\d+.-][^\s="]*+)*+(?:"([^"]*+(?:""[^"]*+)*+)"|(\S*+))')
INTERVALS, POINTS = "IntervalTier", "TextTier"
RESAVE = 'Open it in Praat and choose "Save as text file".'

#: A line, a start and an end as they are written, and a text.
type Item = tuple[int, str, str, str]


class Values:
    """The numbers and texts of a file, one after another."""

    def __init__(self, name: str, source: str) -> None:
        self._name, self._source = name, source
        self._matches = VALUE.finditer(source)
        self._at, self.line = 0, 1

    def text(self) -> str:
        text, word = self._next()
        if text is None:
            raise self._unexpected(word, "a text in quotation marks")
        return text.replace('""', '"')

    def word(self, pattern: re.Pattern[str], meaning: str) -> str:
        word = self._next()[1]
        if word is None or not pattern.fullmatch(word):
            raise self._unexpected(word, meaning)
        return word

    def time(self) -> str:
        return self.word(NUMBER, "a time")

    def count(self) -> int:
        return int(self.word(re.compile("[0-9]{1,9}"), "a count"))

    def end(self) -> None:
        if (word := self._next()[1]) != "":
            raise self._unexpected(word, "the end of the file")

    def _next(self) -> tuple[str | None, str | None]:
        """A text or else a word, which is empty at the end."""
        match = next(self._matches)
        start = match.start(match.lastindex or 0)
        self.line += self._source.count("\n", self._at, start)
        self._at = start
        return match[1], match[2]

    def _unexpected(self, word: str | None, meaning: str) -> BadLabelFile:
        if word == "":
            return BadLabelFile(self._name, self.line, f"The file ends before {meaning}. It may have been cut short.")
        found = "a text" if word is None else word[:40]
        remedy = "Check the sizes above, and that each quotation mark within a label is doubled."
        return BadLabelFile(self._name, self.line, f"Expected {meaning}, but found {found}. {remedy}")


def read(name: str, data: bytes, renames: Mapping[str, str]) -> Table:
    if data.startswith(b"ooBinaryFile"):
        raise EarmarkError(f"{name} is one of Praat's binary files. {RESAVE}")
    found = list(_tiers(name, re.sub("\r\n?", "\n", decode(name, data))))
    layout: list[dict[str, Any]] = []
    table = Table(name, recordings={"": RecordingInfo("", layout={"textgrid": layout})})
    for track, (given, kind, items) in zip(distinct([tier[0] for tier in found]), found, strict=True):
        if track != given.strip():
            table.remarks.append(f'{name} has a tier with no name of its own, which is read as "{track}".')
        if not is_marked(track):
            layout.append({"tier": track, "name": given, "points": kind == POINTS})
        like = on_track(track, 0, 0, "", 0)
        if like.source != MODEL:
            table.tiers[like.tier] = TierInfo(like.tier)
        for line, start, end, text in items:
            try:
                if text:
                    table.rows.append(on_track(track, *_span(start, end), text, line))
            except EarmarkError as error:
                table.errors.append((line, str(error)))
    return table


def write(corpus: Corpus) -> Iterator[File]:
    names = Names()
    for document in corpus.documents():
        corpus.left_out.update(beyond_tracks(document))
        # Praat cannot show a TextGrid with no tier.
        found = _arranged(document) or [Track(tier.name, tier.name, []) for tier in corpus.tiers or [TierInfo("label")]]
        end = max(1, document.recording.duration_ms, *(row.end or 0 for row in document.rows))
        yield File(names.beside(document.recording.name, ".TextGrid"), map(str.encode, _grid(found, end)))


def _tiers(name: str, source: str) -> Iterator[tuple[str, str, list[Item]]]:
    """Each is a name, a class and its items."""
    if "Praat chronological TextGrid" in source[:100]:
        raise EarmarkError(f"{name} is a chronological TextGrid. {RESAVE}")
    values = Values(name, source)
    if '"ooTextFile' not in source[:1000] or not values.text().startswith("ooTextFile") or values.text() != "TextGrid":
        raise BadLabelFile(name, 1, f"This is not a TextGrid. If it is a collection, select one TextGrid. {RESAVE}")
    values.time(), values.time()
    has_tiers = values.word(re.compile("<exists>|<absent>"), "<exists>") == "<exists>"
    for _ in range(values.count() if has_tiers else 0):
        if (kind := values.text()) not in (INTERVALS, POINTS):
            raise BadLabelFile(name, values.line, f'A tier is an "{INTERVALS}" or a "{POINTS}", not "{kind[:40]}".')
        tier, items = values.text(), []
        values.time(), values.time()
        for _ in range(values.count()):
            start, line = values.time(), values.line
            items.append((line, start, start if kind == POINTS else values.time(), values.text().strip()))
        yield tier, kind, items
    values.end()


def _span(start: str, end: str) -> tuple[int, int]:
    if (first := time(start)) > (last := time(end)):
        raise EarmarkError(f"It ends at {end}, before it starts at {start}.")
    return first, last


def _arranged(document: Document) -> list[Track]:
    """The tiers that were imported, as they were named and ordered, each with its marked tracks; then the others."""
    by_tier: dict[str, list[Track]] = {}
    for track in tracks(document.rows):
        by_tier.setdefault(name_key(track.tier), []).append(track)
    found = []
    layout = document.recording.layout.get("textgrid")
    for entry in layout if isinstance(layout, list) else []:
        match entry:
            case {"tier": str(tier), "name": str(name), "points": bool(is_points)}:
                own = by_tier.pop(name_key(tier), [])
                plain = next((track for track in own if track.name == track.tier), Track("", tier, [], is_points))
                plain.name = name
                found += [plain, *(track for track in own if track is not plain)]
    return found + [track for own in by_tier.values() for track in own]


def _grid(found: list[Track], end: int) -> Iterator[str]:
    yield 'File type = "ooTextFile"\nObject class = "TextGrid"\n\n'
    yield f"xmin = 0\nxmax = {to_seconds(end)}\ntiers? <exists>\nsize = {len(found)}\nitem []:\n"
    for number, track in enumerate(found, 1):
        kind, plural, items = (POINTS, "points", _points) if track.is_points else (INTERVALS, "intervals", _intervals)
        texts = [f"        {plural} [{place}]:\n{item}" for place, item in enumerate(items(track, end), 1)]
        yield (
            f'    item [{number}]:\n        class = "{kind}"\n        name = {_quoted(track.name)}\n'
            f"        xmin = 0\n        xmax = {to_seconds(end)}\n        {plural}: size = {len(texts)}\n"
        ) + "".join(texts)


def _points(track: Track, end: int) -> Iterator[str]:
    for row in track.rows:
        yield f"            number = {to_seconds(row.start or 0)}\n            mark = {_quoted(row.value)}\n"


def _intervals(track: Track, end: int) -> Iterator[str]:
    """Praat's intervals leave no gap."""
    at = 0
    for start, stop, value in [*((row.start or 0, row.end or 0, row.value) for row in track.rows), (end, end, "")]:
        for first, last, text in (at, start, ""), (start, stop, value):
            if first < last:
                yield (
                    f"            xmin = {to_seconds(first)}\n            xmax = {to_seconds(last)}\n"
                    f"            text = {_quoted(text)}\n"
                )
        at = stop


def _quoted(text: str) -> str:
    return '"' + text.replace('"', '""') + '"'


FORMAT = Format("Praat TextGrid", (".textgrid",), read, write)
