"""What label files say, in the project's own terms."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cache
from posixpath import dirname, splitext
from typing import NamedTuple

from annotation.formats.rows import MODEL, RecordingInfo, Row, Table, at_line
from annotation.formats.text import number
from annotation.models import Annotation, Label, Project, Recording, Tier
from annotation.selectors.matching import Matcher, NoMatch
from annotation.services import annotations, people
from annotation.services.imports.options import Options
from annotation.services.imports.subjects import subjects_of
from annotation.services.imports.vocabulary import Vocabulary, kind_of
from ml.errors import EarmarkError
from ml.time import Span

#: Tools round a recording's length differently, so a label may end this far past it, and is trimmed.
OVERRUN_MS = 100
HOWS = frozenset(Annotation.How.values)


class Said(NamedTuple):
    """An annotation as its columns, which for a million is far lighter than the model. Ids stand for rows."""

    recording: int
    tier: int
    start_ms: int
    end_ms: int
    channel: int | None
    label: int | None
    rating: float | None
    text: str
    #: None if the file does not say. It is then the importer's, unless the project has it from anyone.
    author: int | None
    how: str = Annotation.How.IMPORTED.value
    is_piece: bool = False
    original_tier: str = ""
    is_folded: bool = False


@dataclass
class Statements:
    """Those of one file."""

    table: Table
    #: The recording that it is about, if it is that kind of file.
    subject: Recording | None = None
    #: The tiers on which it has, or could have, people's labels, by their names in it. None if left out.
    tiers: dict[str, Tier | None] = field(default_factory=dict)
    said: list[Said] = field(default_factory=list)
    #: With their confidences.
    suggested: list[tuple[Said, float | None]] = field(default_factory=list)
    #: Each is a recording, a tier, a start, an end and an author.
    complete: list[tuple[int, int, int, int, int]] = field(default_factory=list)
    speakers: set[tuple[int, int]] = field(default_factory=set)
    described: list[tuple[Recording, RecordingInfo]] = field(default_factory=list)


class Reading:
    """Turns tables into statements, making the tiers, labels and annotators that they name."""

    def __init__(self, project: Project, options: Options, tables: Sequence[Table]) -> None:
        self.options, self.vocabulary = options, Vocabulary(project)
        self.errors: list[str] = []
        self.unmatched: dict[str, None] = {}
        self.counts = Counter[str]()
        self._match = Matcher(
            Recording.objects.filter(project=project).only("name", "duration_ms", "channels").order_by()
        )
        self._annotator = cache(lambda name: people.annotator(name).pk)
        self._mapped = cache(options.mapping.tier)
        self._tiers: dict[str, Tier | None] = {}
        self._rows = Counter[str]()
        self._infos = {name: info for table in tables for name, info in table.tiers.items()}
        subjects = subjects_of(tables, self._match, options.recording, options.tier)
        self._subjects = dict(zip(map(id, tables), subjects, strict=True))
        # What a new tier is depends on all that is in it, in every file.
        self._values = defaultdict(list)
        for table in tables:
            usual = self._subjects[id(table)].tier
            if table.usual_tier and usual == table.usual_tier.name:
                self._infos.setdefault(usual, table.usual_tier)
            for row in table.rows:
                if row.value and (name := row.tier or usual):
                    self._values[self._mapped(name)[0].casefold()].append(row.value)

    def arrivals(self) -> dict[str, tuple[int, Tier | None]]:
        """By each tier's name in the files: how many rows it has, and where they go."""
        return {name: (self._rows[name], tier) for name, tier in self._tiers.items()}

    def read(self, table: Table) -> Statements:
        subject, usual = self._subjects[id(table)]
        found, errors = Statements(table, subject if isinstance(subject, Recording) else None), list(table.errors)
        recordings: dict[str, Recording | None] = {}

        def recording_of(file: str) -> Recording | None:
            """None if it has been reported."""
            if file not in recordings:
                recordings[file] = None
                recordings[file] = self._recording(file, table, subject)
            return recordings[file]

        def attempt(line: int, act: Callable[..., object], *arguments: object) -> None:
            try:
                act(*arguments)
            except EarmarkError as error:
                errors.append((line, str(error)))

        def take(row: Row) -> None:
            if not row.value:
                self.counts["Passed over, for having no label"] += 1
            if (row.value or self.options.mapping.complete) and (recording := recording_of(row.file)):
                tier = self._tier(name := row.tier or usual)
                if row.source != MODEL:
                    found.tiers[name] = tier
                self._rows[name] += bool(row.value)
                if row.value and tier:
                    self._state(found, row, recording, tier, name)

        def describe(file: str, info: RecordingInfo) -> None:
            if recording := recording_of(file):
                self._describe(found, recording, info)

        if subject is None or found.subject or not self.options.skip_unmatched:
            for name in table.tiers:
                attempt(1, lambda name: found.tiers.update({name: self._tier(name)}), name)
        if subject:
            attempt(1, recording_of, "")
        for row in table.rows:
            attempt(row.line, take, row)
        for file, info in table.recordings.items():
            attempt(1, describe, file, info)
        if self.options.mapping.complete:
            author = self._author("") or self.options.author.pk
            tiers = set(filter(None, found.tiers.values()))
            whole = {recording for recording in recordings.values() if recording}
            found.complete += [(each.pk, tier.pk, 0, each.duration_ms, author) for each in whole for tier in tiers]
        self.errors += [at_line(table.name, line, cause) if line else cause for line, cause in sorted(set(errors))]
        return found

    def _recording(self, file: str, table: Table, subject: Recording | EarmarkError | None) -> Recording | None:
        try:
            if file:
                return self._match.near(file, dirname(table.name))
            if isinstance(subject, EarmarkError):
                raise subject
            return subject
        except NoMatch as error:
            self.unmatched[file or table.name] = None
            if not self.options.skip_unmatched:
                raise NoMatch(f"{error} --skip-unmatched passes over it.") from error
            self.counts["Passed over, for matching no recording"] = len(self.unmatched)
            return None

    def _tier(self, name: str) -> Tier | None:
        """None if the mapping leaves it out."""
        if name in self._tiers:
            return self._tiers[name]
        if not name:
            raise EarmarkError("It names no tier. Add a tier column, or give a tier for the whole file (--tier).")
        new, info, tier = self._mapped(name)[0], self._infos.get(name), None
        if new and not (tier := self.vocabulary.known(new, info.role if info and new == name else "")):
            kind = self.options.mapping.kind(new) or (info and info.kind) or kind_of(new, self._values[new.casefold()])
            tier = self.vocabulary.add_tier(new, kind, info)
        self._tiers[name] = tier
        if tier and info and tier.kind == Tier.Kind.CATEGORY and not self._is_scoped(tier):
            for label in info.labels:
                self.vocabulary.label(tier, label.name, exact=True, info=label)
        return tier

    def _state(self, found: Statements, row: Row, recording: Recording, tier: Tier, name: str) -> None:
        span = self._span(recording, row.start, row.end)
        recording.check_channel(row.channel)
        label, rating, text = None, None, ""
        if tier.kind == Tier.Kind.CATEGORY:
            label = self._label(found, recording, tier, row.value).pk
        else:
            rating, text = (float(number(row.value)), "") if tier.kind == Tier.Kind.RATING else (None, row.value)
            # Several people's mean may lie between two steps of the scale.
            is_mean = rating is not None and (row.people or 0) > 1 and tier.low <= rating <= tier.high
            annotations.check_value(tier, None if is_mean else rating, text)
        said = Said(recording.pk, tier.pk, *span, row.channel, label, rating, text, None)
        if row.source == MODEL:
            if label and span.length:
                found.suggested.append((said, row.confidence))
            else:
                self.counts["Passed over, as a model's points, ratings or texts"] += 1
            return
        new, speaker = self._mapped(name)
        original = row.original_tier or (name if row.tier and new != name else "")
        how = row.how if row.how in HOWS else said.how
        found.said.append(
            said := Said(*said[:8], self._author(row.annotator), how, row.is_piece, original, row.is_folded)
        )
        if speaker and span.length and tier != (speakers := self.vocabulary.speakers):
            label = self._label(found, recording, speakers, speaker).pk
            found.said.append(
                Said(said.recording, speakers.pk, *span, row.channel, label, None, "", said.author, is_folded=True)
            )

    def _describe(self, found: Statements, recording: Recording, info: RecordingInfo) -> None:
        for key, value in info.metadata.items():
            annotations.check_text(key + value)
        listed = re.split(r"\s*[,;|]\s*", info.metadata.pop("speakers", ""))
        for name in filter(None, [*info.speakers, *listed]):
            found.speakers.add((recording.pk, self._label(found, recording, self.vocabulary.speakers, name).pk))
        for name, start, end, annotator in info.complete:
            if tier := self._tier(name):
                author = self._author(annotator) or self.options.author.pk
                found.complete.append((recording.pk, tier.pk, *self._span(recording, start, end), author))
        found.described.append((recording, info))

    def _span(self, recording: Recording, start: int | None, end: int | None) -> Span:
        start, end, length = start or 0, recording.duration_ms if end is None else end, recording.duration_ms
        if start <= end and length < end <= length + OVERRUN_MS:
            start, end = min(start, length), length
            self.counts["Trimmed to the end of their recording"] += 1
        recording.check_span(span := Span(start, end))
        return span

    def _label(self, found: Statements, recording: Recording, tier: Tier, text: str) -> Label:
        if not self._is_scoped(tier):
            return self.vocabulary.label(tier, text, exact=found.table.exported, typed=not found.subject)
        scope = f"{splitext(recording.name)[0]}:"
        label = self.vocabulary.label(tier, scope + text.removeprefix(scope), exact=found.table.exported)
        found.speakers.add((recording.pk, label.pk))
        return label

    def _is_scoped(self, tier: Tier) -> bool:
        return self.options.mapping.scope_speakers and tier.role == Tier.Role.SPEAKER

    def _author(self, named: str) -> int | None:
        name = self.options.annotator or named
        return self._annotator(name) if name else None
