"""JSON Lines, which lose nothing: a header, each recording followed by its labels, and the data card."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from decimal import Decimal
from sys import intern
from typing import Annotated, Any, Literal

import msgspec
from msgspec import Meta, Struct

from annotation.formats.rows import (
    MODEL,
    PERSON,
    BadLabelFile,
    Complete,
    Corpus,
    File,
    Format,
    LabelInfo,
    RecordingInfo,
    Row,
    Table,
    TierInfo,
)
from annotation.formats.tables import Sheet, escape, header_of
from annotation.formats.text import LATEST_S, decode
from ml.errors import EarmarkError
from ml.time import from_seconds

VERSION = 1
#: Says what a line is, unless that is a label.
TAG = "earmark"
MOST_KEYS, DEEPEST_LAYOUT = 200, 20

Name = Annotated[str, Meta(min_length=1)]
Seconds = Annotated[float, Meta(ge=0, le=LATEST_S)]
Rating = Annotated[float, Meta(ge=-1e15, le=1e15)]


class LabelLine(Struct, omit_defaults=True, forbid_unknown_fields=True, gc=False):
    file: Name
    start: Seconds
    end: Seconds
    tier: str
    label: str
    channel: Annotated[int, Meta(ge=1, le=99)] | None = None
    annotator: str = ""
    source: Literal["person", "model"] | None = None  # no default of PERSON, so that it is always written
    how: str = ""
    confidence: Annotated[float, Meta(ge=0, le=1)] | None = None
    original_tier: str = ""
    is_folded: bool = False
    is_piece: bool = False
    #: Of a rating that is several people's mean.
    count: int | None = None
    deviation: float | None = None


class Label(Struct, omit_defaults=True):
    name: str
    colour: str = ""
    role: str = ""


class Tier(Struct, omit_defaults=True):
    name: str
    kind: Literal["", "category", "rating", "text"] = ""
    role: Literal["", "voice", "speaker"] = ""
    scale: tuple[Rating, Rating] | None = None
    labels: list[Label] = []
    hide_suggestions: bool = False
    steps: int = 0
    anchors: list[str] = []
    unit: str = ""


class Stretch(Struct, omit_defaults=True):
    tier: str
    start: Seconds
    end: Seconds
    annotator: str = ""


class HeaderLine(Struct, tag_field=TAG, tag="header"):
    version: int
    name: str = ""
    tiers: list[Tier] = []


class RecordingLine(Struct, tag_field=TAG, tag="recording", omit_defaults=True):
    file: Name
    duration: float = 0
    rate: int = 0
    channels: int = 0
    split: str = ""
    metadata: dict[str, str] = {}
    speakers: list[str] = []
    complete: list[Stretch] = []
    layout: dict[str, Any] = {}


class CardLine(Struct, tag_field=TAG, tag="card"):
    text: str


_label_line = msgspec.json.Decoder(LabelLine).decode
_encode = msgspec.json.Encoder().encode_lines


def read(name: str, data: bytes, renames: Mapping[str, str]) -> Table:
    table = Table(name)
    loose: list[tuple[int, dict[str, str]]] = []
    for line, text in enumerate(decode(name, data).encode().splitlines(), 1):
        try:
            if (table.exported or not renames) and (row := _row(text, line)):
                table.rows.append(row)
            elif text := text.removeprefix("\ufeff".encode()).strip():  # joined files each bring a byte-order mark
                fields = msgspec.json.decode(text, type=dict[str, Any])
                if TAG in fields:
                    _describe(table, msgspec.convert(fields, HeaderLine | RecordingLine | CardLine))
                else:
                    loose.append((line, {key: _cell(value) for key, value in fields.items()}))
        except (msgspec.MsgspecError, RecursionError) as error:
            table.errors.append((line, f"Each line must be one JSON object, with values of the right types. {error}."))
        except EarmarkError as error:
            raise BadLabelFile(name, line, str(error)) from error
    return _with_sheet(table, loose, renames) if loose else table


def write(corpus: Corpus) -> Iterator[File]:
    def content() -> Iterator[bytes]:
        tiers = [vars(tier) | {"labels": [label._asdict() for label in tier.labels]} for tier in corpus.tiers]
        yield _encode([HeaderLine(VERSION, corpus.name, msgspec.convert(tiers, list[Tier]))])
        for document in corpus.documents():
            yield _encode([_recording_line(document.recording)])
            yield _encode(map(_line, document.rows))
        yield _encode([CardLine(corpus.card())])

    yield File(f"{corpus.name}.jsonl", content())


def _row(text: bytes, line: int) -> Row | None:
    """None unless the line is a label as Earmark writes them."""
    try:
        said = _label_line(text)
    except msgspec.MsgspecError:
        return None
    # Names repeat on nearly every line, and a million copies of each would fill the memory.
    return Row(
        intern(said.file), _ms(said.start), _ms(said.end), intern(said.tier), said.label, said.channel,
        intern(said.annotator), said.source or PERSON, intern(said.how), said.confidence, line,
        intern(said.original_tier), said.is_folded, said.is_piece, said.count, said.deviation,
    )  # fmt: skip


def _line(row: Row) -> LabelLine:
    return LabelLine(
        row.file, (row.start or 0) / 1000, (row.end or 0) / 1000, row.tier, row.value, row.channel,
        row.annotator, "model" if row.source == MODEL else "person", row.how, row.confidence,
        row.original_tier, row.is_folded, row.is_piece, row.people, row.deviation,
    )  # fmt: skip


def _recording_line(info: RecordingInfo) -> RecordingLine:
    complete = [Stretch(tier, start / 1000, end / 1000, annotator) for tier, start, end, annotator in info.complete]
    audio = (info.duration_ms / 1000, info.rate, info.channels)
    return RecordingLine(info.name, *audio, info.split, info.metadata, info.speakers, complete, info.layout)


def _describe(table: Table, said: HeaderLine | RecordingLine | CardLine) -> None:
    if isinstance(said, HeaderLine):
        if said.version > VERSION:
            raise EarmarkError("A later version of Earmark wrote this. Upgrade Earmark to read it.")
        table.exported = True
        for tier in said.tiers:
            labels = [LabelInfo(label.name, label.colour, label.role) for label in tier.labels]
            table.tiers[tier.name] = replace(TierInfo(**msgspec.structs.asdict(tier)), labels=labels)
    elif isinstance(said, RecordingLine):
        if not _is_storable(said.layout, DEEPEST_LAYOUT):
            raise EarmarkError("The layout is not one that Earmark wrote. Take it out.")
        metadata = said.metadata | ({"split": said.split} if said.split else {})
        complete = [Complete(each.tier, _ms(each.start), _ms(each.end), each.annotator) for each in said.complete]
        table.recordings[said.file] = RecordingInfo(said.file, metadata, said.speakers, complete, said.layout)


def _with_sheet(table: Table, loose: list[tuple[int, dict[str, str]]], renames: Mapping[str, str]) -> Table:
    """Any other lines are read as a table, with a column for each key."""
    first, keys = loose[0][0], list(dict.fromkeys(key for _, cells in loose for key in cells))
    if len(keys) > MOST_KEYS or not (header := header_of(keys, renames)):
        raise BadLabelFile(table.name, first, "Each line should have the keys file, start, end, tier and label.")
    sheet = Sheet(table.name, first, keys, header)
    found = sheet.read((line, [cells.get(key, "") for key in keys]) for line, cells in loose)
    found.rows = sorted(table.rows + found.rows, key=lambda row: row.line)
    found.errors = sorted(table.errors + found.errors)
    found.tiers, found.exported = table.tiers, table.exported or found.exported
    found.recordings |= table.recordings
    return found


def _cell(value: object) -> str:
    if isinstance(value, list) and all(isinstance(each, str) for each in value):
        value = ", ".join(value)  # such as the speakers
    if isinstance(value, str):
        return escape(value.strip())
    return "" if value is None else msgspec.json.encode(value).decode()


def _is_storable(value: object, depth: int) -> bool:
    if isinstance(value, dict):
        value = [*value, *value.values()]
    if isinstance(value, list):
        return depth > 0 and all(_is_storable(each, depth - 1) for each in value)
    return abs(value) < 2**53 if isinstance(value, int | float) else "\0" not in str(value)


def _ms(seconds: float) -> int:
    return from_seconds(Decimal(repr(seconds)))


FORMAT = Format("JSON Lines", (".jsonl",), read, write, "application/jsonl; charset=utf-8")
