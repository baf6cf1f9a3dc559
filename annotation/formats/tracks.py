"""Rows as the tracks of a format that knows only names, times and texts, and back.

What such a format cannot say goes into the track's name: `event [ch 2]`, `event [model]`, `event [points]`, and
`event [2]` for what overlaps the first track. A tier whose own name ends like that is closed with `[]`.
"""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from heapq import heappop, heappush
from posixpath import splitext

from annotation.formats.rows import DEVIATIONS, MODEL, PERSON, Document, Row

MARKS = re.compile(r"(.+?)(?: \[\])?(?: \[ch (\d)\])?( \[model\])?(?: \[points\])?(?: \[\d{1,6}\])?", re.DOTALL)
#: Not allowed in a file's name on some system, or meaningful there.
UNSAFE = re.compile(r'[\x00-\x1f\x7f<>:"\\|?*]|^[. -]|[. ]$|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))', re.IGNORECASE)
LONGEST_PART = 200  # bytes


@dataclass
class Track:
    name: str
    #: The name without its marks.
    tier: str
    #: In order of time.
    rows: list[Row]
    is_points: bool = False


def tracks(rows: Iterable[Row], *, overlapping: bool = False, point_ms: int | None = None) -> list[Track]:
    """Sort one recording's rows into tracks, under the names of the tiers that they were imported from.

    Unless the format allows `overlapping`, rows that overlap go to numbered tracks. Points get tracks of their own,
    unless the format writes them among the intervals, with a length of `point_ms`.
    """
    groups, rows = defaultdict(list), list(rows)
    # A folded speaker is said by the name of the track beside it, unless that has been moved or left out.
    named = {(row.start, row.end) for row in rows if row.original_tier}
    for row in rows:
        if not (row.is_folded and (row.start, row.end) in named):
            is_points = point_ms is None and row.start == row.end
            groups[row.original_tier or row.tier, row.channel, row.source == MODEL, is_points].append(row)
    found = []
    for (tier, channel, is_model, is_points), own in groups.items():
        name = tier + " []" * is_marked(tier) + (f" [ch {channel}]" if channel else "") + " [model]" * is_model
        name += " [points]" * (is_points and (tier, channel, is_model, False) in groups)
        for number, layer in enumerate([own] if overlapping else layers(own), 1):
            found.append(Track(name + f" [{number}]" * (number > 1), tier, layer, is_points))
    return found


def on_track(name: str, start: int, end: int, value: str, line: int) -> Row:
    """The row for something that was read on a track of this name."""
    marked = MARKS.fullmatch(name)
    tier, channel, is_model = marked.groups() if marked else (name, None, None)
    return Row("", start, end, tier, value, channel and int(channel), source=MODEL if is_model else PERSON, line=line)  # type: ignore[arg-type]


def is_marked(name: str) -> bool:
    return on_track(name, 0, 0, "", 0).tier != name


def name_key(name: str) -> str:
    """The same for all spellings that a project takes for one tier."""
    return unicodedata.normalize("NFC", name).strip().casefold()


def distinct(names: list[str]) -> list[str]:
    """A name of its own for each track of a file: a second `word` is `word (2)`, and one with no name `tier 3`."""
    taken, seen, found = set(map(name_key, names)), Counter[str](), []
    for place, given in enumerate(names, 1):
        name = stem = given.strip() or f"tier {place}"
        seen[key := name_key(stem)] += 1
        if seen[key] > 1 and not is_marked(stem):
            while name_key(name := f"{stem} ({seen[key]})") in taken:
                seen[key] += 1
        found.append(name)
    return found


def beyond_tracks(document: Document) -> Counter[str]:
    """What a document has that tracks do not hold, for `Corpus.left_out`."""
    recording, rows = document.recording, document.rows
    counts = {
        "annotators": sum(bool(row.annotator) for row in rows if not row.is_folded),
        "confidences": sum(row.confidence is not None for row in rows),
        DEVIATIONS: sum(row.deviation is not None for row in rows),
        "records of how labels were made": sum(bool(row.how) for row in rows),
        "complete stretches": len(recording.complete),
        "recordings' lists of speakers": int(bool(recording.speakers)),
        "recordings' metadata": int(bool(recording.metadata)),
        "recordings' splits": int(bool(recording.split)),
    }
    return +Counter(counts)


def layers(rows: list[Row]) -> list[list[Row]]:
    """Each row goes to the first layer that is free. A point takes up a millisecond."""
    found: list[list[Row]] = []
    busy: list[tuple[int, int]] = []
    free: list[int] = []
    for row in sorted(rows, key=lambda row: (row.start, -(row.end or 0))):
        start, end = row.start or 0, row.end or 0
        while busy and busy[0][0] <= start:
            heappush(free, heappop(busy)[1])
        if (layer := heappop(free) if free else len(found)) == len(found):
            found.append([])
        found[layer].append(row)
        heappush(busy, (max(end, start + 1), layer))
    return found


class Names:
    """Makes the names of an export's files: safe on any system, inside the export, and different in any letter case."""

    def __init__(self) -> None:
        self._taken = {"readme.md"}

    def beside(self, recording: str, extension: str, tier: str = "") -> str:
        """`day1/a.wav` gives `day1/a.eaf`, or with a tier `day1/a.event.vtt`. If that is taken, `.wav` stays in."""
        ending = (f".{safe(tier)}" if tier else "") + extension
        short = self._path(splitext(recording)[0]) + ending
        return self.new(
            self._path(recording) if short.casefold() in self._taken else short.removesuffix(ending), ending
        )

    def new(self, stem: str, ending: str) -> str:
        """`stem` may have folders, and gets a number if the name is taken."""
        stem = self._path(stem)
        name, number = stem + ending, 1
        while name.casefold() in self._taken:
            name = f"{stem}-{(number := number + 1)}{ending}"
        self._taken.add(name.casefold())
        return name

    def _path(self, name: str) -> str:
        return "/".join(safe(part) for part in name.split("/") if part) or "_"


def safe(name: str) -> str:
    """One part of a path."""
    short = unicodedata.normalize("NFC", name).encode()[:LONGEST_PART].decode(errors="ignore")
    return UNSAFE.sub("_", short.replace("/", "_")) or "_"
