"""What every format reads into and writes from. Nothing here, or in a format's module, knows of the database."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from annotation.limits import MOST_ROWS
from ml.arrays import Floats, Records
from ml.errors import EarmarkError
from ml.time import Span

if TYPE_CHECKING:
    from annotation.models import Project
    from annotation.selectors.exports import Options

PERSON, MODEL = "person", "model"
CATEGORY, RATING, TEXT = "category", "rating", "text"
#: Stands for the project's speaker tier, whatever that has been renamed to.
SPEAKER = "speaker"
#: In `Corpus.left_out`.
DEVIATIONS = "counts and deviations of mean ratings"


class Row(NamedTuple):
    #: Empty, on reading, if the label file is about one recording and does not name it: see `Table.media`.
    file: str
    #: Milliseconds. On reading, None is the recording's own start or end.
    start: int | None
    end: int | None
    #: Empty, on reading, if the format has no tiers.
    tier: str
    #: A label's name, a rating or a text.
    value: str
    channel: int | None = None
    annotator: str = ""
    source: str = PERSON
    how: str = ""
    confidence: float | None = None
    #: Where it was read, for messages.
    line: int = 0
    #: The tier that it was imported from, if a mapping renamed or folded that.
    original_tier: str = ""
    #: Whether it is the speaker that the name of a folded tier gave. Restoring that tier says it again.
    is_folded: bool = False
    is_piece: bool = False
    #: If `Corpus.has_means`: how many people's ratings it is the mean of, and their sample deviation.
    people: int | None = None
    deviation: float | None = None


class LabelInfo(NamedTuple):
    name: str
    colour: str = ""
    role: str = ""


@dataclass
class TierInfo:
    name: str
    #: Empty, on reading, if the file does not say.
    kind: str = ""
    #: "voice", "speaker" or empty.
    role: str = ""
    #: A rating tier's low and high end.
    scale: tuple[float, float] | None = None
    labels: list[LabelInfo] = field(default_factory=list)
    hide_suggestions: bool = False
    #: As a `Scale` has them.
    steps: int = 0
    anchors: list[str] = field(default_factory=list)
    #: What it is labelled by, if not segments.
    unit: str = ""


class Complete(NamedTuple):
    tier: str
    start: int
    end: int
    annotator: str = ""


@dataclass
class RecordingInfo:
    name: str
    metadata: dict[str, str] = field(default_factory=dict)
    speakers: list[str] = field(default_factory=list)
    complete: list[Complete] = field(default_factory=list)
    #: What a format needs to write the recording's tiers as it read them, as JSON under the format's name: their
    #: order, parents, participants and vocabularies. It is stored on import and given back on export. No paths.
    layout: dict[str, Any] = field(default_factory=dict)
    # Known on export only.
    duration_ms: int = 0
    rate: int = 0
    channels: int = 0
    #: "train", "dev" or "test", if the export has splits.
    split: str = ""


@dataclass
class Table:
    """A label file as read."""

    name: str
    rows: list[Row] = field(default_factory=list)
    #: Each is a line, or an item's number in a format without lines, and a cause.
    errors: list[tuple[int, str]] = field(default_factory=list)
    #: Things to tell the user that stop nothing.
    remarks: list[str] = field(default_factory=list)
    #: What the file says of its tiers, by name. One that is here is created even if it has no rows.
    tiers: dict[str, TierInfo] = field(default_factory=dict)
    #: What it says of its recordings, by `Row.file`. A file that is about one always has the key "" here.
    recordings: dict[str, RecordingInfo] = field(default_factory=dict)
    #: Audio files that it links to. Rows with no `file` belong to the recording that the label file is named after,
    #: or else to the first of these that the project has.
    media: list[str] = field(default_factory=list)
    #: The tier of rows that name none, unless the user or the file's name (`a.event.vtt`) gives one.
    usual_tier: TierInfo | None = None
    #: Whether Earmark wrote it. Its labels' letter case is then meant.
    exported: bool = False
    #: A table's columns, as the file names them.
    columns: list[str] = field(default_factory=list)


@dataclass
class Document:
    """One recording of an export."""

    recording: RecordingInfo
    #: In order of time. Each has its times.
    rows: list[Row]
    #: (samples, channels) of a stretch at the recording's rate, with whatever must not be heard silenced.
    samples: Callable[[Span], Floats]
    #: Its segments, with `start`, `end` and a raw `vector`.
    vectors: Callable[[], Records]


@dataclass
class Corpus:
    """All that an export holds. A writer goes through the documents one at a time, so that memory stays flat."""

    name: str
    tiers: list[TierInfo]
    #: Starts again each time that it is called. In order of name.
    documents: Callable[[], Iterable[Document]]
    #: What the format cannot hold, such as "channels" or "points", and how often. The writer counts it here.
    left_out: Counter[str] = field(default_factory=Counter)
    #: The data card in Markdown. It is whole once the documents have been gone through.
    card: Callable[[], str] = str
    #: Whether a rating may be the mean of several people's.
    has_means: bool = False
    #: As the `Options` have it, or 0.
    gap_ms: int = 0


class File(NamedTuple):
    #: A relative path with forward slashes. `tracks.Names` makes safe ones of users' names.
    name: str
    #: Used up before the next file is asked for.
    content: Iterable[bytes]


class Format(NamedTuple):
    title: str
    #: In lower case. The first is the one that it writes.
    extensions: tuple[str, ...]
    #: Is given the file's name, its bytes, and how the user renames columns.
    read: Callable[[str, bytes, Mapping[str, str]], Table] | None
    write: Callable[[Corpus], Iterator[File]]
    #: Empty if it writes a folder. Otherwise it writes one file, of this type.
    media_type: str = ""
    #: For another app's format: what the export page says of it, and what it makes of the options that are asked.
    hint: str = ""
    suit: Callable[[Project, Options], Options] | None = None


class BadLabelFile(EarmarkError):
    def __init__(self, name: str, line: int, cause: str) -> None:
        super().__init__(at_line(name, line, cause))


class TooManyRows(EarmarkError):
    def __init__(self, name: str) -> None:
        super().__init__(f"{name} takes the import past {MOST_ROWS:,} rows. Import the labels in parts.")


def at_line(name: str, line: int, cause: str) -> str:
    return f"{name}, line {line}: {cause}"
