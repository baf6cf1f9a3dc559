"""A study table, with a row for each notification."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from annotation.formats import csv
from annotation.formats.rows import BadLabelFile, at_line
from annotation.formats.tables import Sought, escape, unescape
from annotation.services.names import clean_name
from annotation.templatetags.figures import count
from conversations.notifications import fields
from conversations.notifications.situations import LABELLED, RATINGS, Modality, Situation
from ml.arrays import Floats
from ml.errors import EarmarkError, refuse

MOST_ROWS = 200_000
#: Of one person.
MOST_ANSWERS = 5000
LONGEST_VECTOR = 8192
#: The thesis asked how suitable each of these would have been.
SCORED = tuple(map(str, (Modality.RING, Modality.CHIME, Modality.VIBRATE, Modality.LIGHT)))
NO_HEADER = f'No header names the columns. It needs "participant", and either "answer" or all of {", ".join(SCORED)}.'
OTHER_NAMES = {
    "participant_id": "participant", "subject": "participant", "notification_id": "id", "modality": "answer",
    "time": "local_time", "hour_of_day": "hour", "day_of_week": "weekday", "location": "place",
    "is_talking": "talking", "in_conversation": "talking", "conversation_type": "type",
    "vibration": "vibrate", "optical": "light",
}  # fmt: skip
#: What stands for the participant in a row that a spreadsheet has summed up.
TOTALS = ("total", "grand_total", "sum", "mean", "average")
VECTOR_COLUMN = re.compile(r"(?:vector|v)_?([0-9]{1,5})")


class Entry(NamedTuple):
    participant: str
    #: Empty if the table has none.
    id: str
    situation: Situation
    vector: Floats | None
    answer: Modality


@dataclass
class StudyTable:
    name: str
    entries: list[Entry] = field(default_factory=list)
    remarks: list[str] = field(default_factory=list)


def _vector(text: str) -> Floats:
    """Numbers with spaces between them, or with commas, as a program prints a list."""
    text = text.strip("[]() ")
    texts = text.replace(", ", " ").replace(";", " ").split()
    if len(texts) == 1 and text.count(",") > 1:
        texts = text.split(",")
    if not 1 < len(texts) <= LONGEST_VECTOR:
        raise EarmarkError(f"It must be from 2 to {LONGEST_VECTOR:,} numbers, with spaces between them.")
    try:
        values = np.array(texts, float)
    except ValueError:
        values = np.array(list(map(fields.real, texts)))
    if not (np.abs(values) <= fields.LARGEST_NUMBER).all():
        raise EarmarkError("It has a value that is too large, or is no number.")
    return values.astype(np.float32)


READERS: dict[str, Callable[[str], Any]] = {
    "id": lambda text: fields.word(fields.as_typed(text)),
    **fields.SURROUNDINGS,
    "talking": fields.truth,
    **dict.fromkeys(LABELLED, partial(clean_name, what="label")),
    **dict.fromkeys(map(fields.key, RATINGS), fields.real),
    "answer": fields.modality,
    **dict.fromkeys(SCORED, fields.real),
    "vector": _vector,
}
WRITTEN = ["participant", *(name for name in READERS if name not in ("hour", *SCORED))]


def read(name: str, data: bytes) -> StudyTable:
    """CSV or a workbook. Any error refuses all of it."""

    def below(line: int, cells: Sequence[str]) -> Sheet | None:
        header = [OTHER_NAMES.get(key, key) for key in map(fields.key, cells)]
        is_header = "participant" in header and not {"answer", *SCORED}.isdisjoint(header)
        return Sheet(name, line, cells, header) if is_header else None

    sought = Sought(below, NO_HEADER, "a study table", LONGEST_VECTOR + 100, has_times_of_day=True)
    return csv.find(name, data, sought)


def write(entries: Iterable[Entry]) -> Iterator[str]:
    def cells(entry: Entry) -> list[str]:
        situation = entry.situation
        texts = {
            fields.key(name): situation.shown(name) if name in ("hour", "weekday") else str(value)
            for name, value in situation.known.items()
        }
        texts |= {"participant": entry.participant, "id": entry.id, "answer": entry.answer}
        texts["local_time"] = texts.get("hour", "")
        # The bracket keeps a spreadsheet from taking a first value that is negative for a formula.
        texts["vector"] = "" if entry.vector is None else f"[{' '.join(f'{each:.5g}' for each in entry.vector)}]"
        return [escape(texts.get(name, "")) for name in WRITTEN]

    return csv.lines(WRITTEN, map(cells, entries))


class Sheet:
    def __init__(self, name: str, line: int, cells: Sequence[str], header: list[str]) -> None:
        self.table, self._header = StudyTable(name), header
        self._errors: list[str] = []
        self._lines: dict[tuple[str, str], int] = {}
        self._size = self._unanswered = self._tied = 0
        numbered = {int(found[1]): at for at, each in enumerate(header) if (found := VECTOR_COLUMN.fullmatch(each))}
        self._vector_at = [numbered[n] for n in sorted(numbered)]
        self._at = {each: at for at, each in enumerate(header) if each == "participant" or each in READERS}
        try:
            self._check_header()
        except EarmarkError as error:
            raise BadLabelFile(name, line, str(error)) from None
        used = {*self._at.values(), *self._vector_at}
        if others := [cell.strip()[:40] for at, cell in enumerate(cells) if at not in used and cell.strip()]:
            more = f" and {len(others) - 20:,} more" * (len(others) > 20)
            self.table.remarks.append(f"Passed over the columns {', '.join(others[:20])}{more}.")

    def _check_header(self) -> None:
        fields.refuse_coordinates(self._header)
        counts = Counter(self._header)
        if twice := next((each for each in self._at if counts[each] > 1), None):
            raise EarmarkError(f'Two columns both mean "{twice}". Remove one.')
        if "answer" not in self._at and (missing := [each for each in SCORED if each not in self._at]):
            raise EarmarkError(f'Scores need all of {", ".join(SCORED)}, and "{missing[0]}" is missing.')
        if self._vector_at and "vector" in self._at:
            raise EarmarkError('Give the vector either in the column "vector" or in numbered columns.')

    def fail(self, line: int, cause: str) -> None:
        self._errors.append(at_line(self.table.name, line, cause))

    def read(self, lines: Iterable[tuple[int, Sequence[str]]]) -> StudyTable:
        table = self.table
        for line, cells in lines:
            try:
                self._line(line, [cell.strip() for cell in cells])
            except EarmarkError as error:
                self.fail(line, str(error))
            if len(table.entries) + len(self._errors) > MOST_ROWS:
                raise EarmarkError(f"{table.name} has more than {MOST_ROWS:,} rows.")
        refuse(self._errors)
        if not table.entries:
            raise EarmarkError(f"{table.name} has no row with an answer.")
        if self._unanswered:
            table.remarks.append(f"Left out {count(self._unanswered, 'row')} with no answer.")
        if self._tied:
            table.remarks.append(f"In {count(self._tied, 'row')} the highest scores tie, and the quieter is taken.")
        return table

    def _line(self, line: int, cells: list[str]) -> None:
        if any(cells[len(self._header) :]):
            raise EarmarkError(
                "It has more cells than the header. Put quotation marks around any that hold the separator."
            )
        cells += [""] * (len(self._header) - len(cells))
        texts = {name: unescape(cells[at]) for name, at in self._at.items()}
        # Files that are joined end to end repeat the header.
        if not any(cells) or all(OTHER_NAMES.get(key := fields.key(text), key) == name for name, text in texts.items()):
            return
        if given := [cells[at] for at in self._vector_at if cells[at].casefold() not in fields.NOTHING]:
            if len(given) < len(self._vector_at):
                raise EarmarkError("Some of its vector’s columns are empty. Fill all, or none.")
            texts["vector"] = " ".join(given)
        participant = clean_name(fields.as_typed(texts["participant"]), "participant")
        if fields.key(participant) in TOTALS:
            self.table.remarks.append(f'Passed over line {line}, "{participant}".')
            return
        values = fields.read(texts, READERS)
        if not (answer := self._answer(values)):
            self._unanswered += 1
            return
        id, vector = values.pop("id", ""), values.pop("vector", None)
        if id and (first := self._lines.setdefault((participant, id), line)) != line:
            raise EarmarkError(f'"{participant}" has the id "{id}" on line {first} too. Give each row its own.')
        if vector is not None:
            self._size = self._size or len(vector)
            if len(vector) != self._size:
                raise EarmarkError(f"Its vector has {len(vector):,} values, and those above have {self._size:,}.")
        self.table.entries.append(Entry(participant, id, _situation(values), vector, answer))

    def _answer(self, values: dict[str, Any]) -> Modality | None:
        scores = {name: values.pop(name) for name in SCORED if name in values}
        if (answer := values.pop("answer", None)) or not scores:
            return answer and Modality(answer)
        if len(scores) < len(SCORED):
            raise EarmarkError(f"It has only some of its scores. Give all of {', '.join(SCORED)}, or an answer.")
        best = [name for name, score in scores.items() if score == max(scores.values())]
        self._tied += len(best) > 1
        return Modality(best[-1])


def _situation(values: dict[str, Any]) -> Situation:
    if ("type" in values or "speech_event" in values) and not values.setdefault("talking", True):
        raise EarmarkError('It names a type or speech event, though "talking" is no. Clear one of them.')
    ratings = {name: values.pop(key) for name in RATINGS if (key := name.replace(" ", "_")) in values}
    return Situation(**values, ratings=ratings)
