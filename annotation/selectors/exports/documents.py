"""A project's recordings as documents, read from the database a batch at a time."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import compress
from operator import itemgetter
from typing import NamedTuple

from django.db.models import Count, Q

from annotation import paths
from annotation.formats.clips import span_of
from annotation.formats.rows import PERSON, Complete, Document, RecordingInfo, Row
from annotation.models import Annotation, Completion, Project, Recording, Tier
from annotation.selectors.cursors import fetched
from annotation.selectors.exclusions import left_out_of
from annotation.selectors.exports.consensus import DECIDED, Consensus, Said
from annotation.selectors.exports.guesses import Guesses, Suggested
from annotation.selectors.exports.mentions import LOCAL_FOLDERS
from annotation.selectors.exports.options import Options
from ml.arrays import Floats, Records
from ml.audio.read import Reader
from ml.errors import EarmarkError
from ml.files import load_array
from ml.learning.coverage import marks, touched
from ml.time import Span, to_samples

BATCH_RECORDINGS, BATCH_LABELS = 500, 20_000
PLACE = ("recording", "tier", "start_ms", "end_ms")
SAID = ("label__name", "text", "rating", "channel", "author__username", "how", "original_tier", "is_folded", "is_piece")


class Entry(NamedTuple):
    """The little of a recording that is held throughout an export."""

    pk: int
    name: str
    digest: str
    segmentation: str
    segments: int
    duration_ms: int
    rate: int
    channels: int


def entries_of(project: Project) -> list[Entry]:
    # Sorted here, because databases disagree on the order of names.
    return sorted(map(Entry._make, project.recordings.values_list(*Entry._fields)), key=lambda entry: entry.name)


class Documents:
    """What passes the options' filters."""

    def __init__(self, project: Project, tiers: Sequence[Tier], options: Options, guesses: Guesses) -> None:
        self._extractor, self._options = project.extractor, options
        self._tiers = {tier.pk: tier.name for tier in tiers}
        self._wanted = Q(tier__in=list(self._tiers))
        if options.annotators:
            self._wanted &= Q(author__username__in=options.annotators)
        # Someone who is asked for by name is given, even if they are left out.
        excluded = left_out_of(project.pk)
        self._excluded = set() if options.annotators else excluded
        self._has_uncounted = bool(options.annotators and excluded)
        self._consensus = Consensus(project, tiers) if options.by_the_rule else None
        self.has_means = bool(self._consensus and self._consensus.has_means)
        guessed = [tier for tier in tiers if options.with_model and tier.kind != Tier.Kind.TEXT]
        self._suggested = [Suggested(tier, guesses.on(tier)) for tier in guessed]
        # Undone labels are counted too, so that the index alone answers.
        every = Annotation.with_retracted.filter(recording__project=project)
        self._sizes = dict(every.values_list("recording").annotate(Count("tier")))

    def of(self, entries: Sequence[Entry], left_out: Counter[str]) -> Iterator[tuple[Entry, Document]]:
        for batch in self._batches(entries):
            names = {entry.pk: entry.name for entry in batch}
            infos = self._infos(batch, left_out)
            said = self._said(names, left_out) if self._options.with_people else {}
            for entry in batch:
                if not (info := infos.get(entry.pk)):
                    continue  # removed since the export began
                rows, guessed = said.pop(entry.pk, []), self._guessed(entry, left_out)
                rows += _clear_of(guessed, rows) if self._has_uncounted else guessed
                rows.sort(key=itemgetter(1, 2))
                if self._options.tiers:
                    rows = _unfolded(rows)
                yield entry, Document(info, rows, partial(_samples, entry), partial(_vectors, entry, self._extractor))

    def _batches(self, entries: Sequence[Entry]) -> Iterator[Sequence[Entry]]:
        first = labels = 0
        for last, entry in enumerate(entries, 1):
            labels += self._sizes.get(entry.pk, 0)
            if labels >= BATCH_LABELS or last - first == BATCH_RECORDINGS or last == len(entries):
                yield entries[first:last]
                first, labels = last, 0

    def _infos(self, batch: Sequence[Entry], left_out: Counter[str]) -> dict[int, RecordingInfo]:
        entries, infos = {entry.pk: entry for entry in batch}, {}
        for pk, metadata, layout in Recording.objects.filter(pk__in=entries).values_list("pk", "metadata", "layout"):
            entry = entries[pk]
            facts = {}
            for key, value in sorted(metadata.items()):
                facts[key], cut = LOCAL_FOLDERS.subn("", value)
                left_out["folders of local paths in metadata"] += cut
            # A layout would bring back the tiers that were not asked for, empty.
            if self._options.tiers:
                left_out["layouts of imported files"] += bool(layout)
                layout = {}
            infos[pk] = RecordingInfo(entry.name, facts, [], [], layout, entry.duration_ms, entry.rate, entry.channels)
        listed = Recording.speakers.through.objects.filter(recording__in=infos).order_by("pk")
        for pk, speaker in listed.values_list("recording", "label__name"):
            infos[pk].speakers.append(speaker)
        if self._options.with_people:
            marked = Completion.objects.filter(self._wanted, recording__in=infos).order_by("start_ms", "pk")
            for pk, tier, start, end, author in marked.exclude(author__in=self._excluded).values_list(
                *PLACE, "author__username"
            ):
                infos[pk].complete.append(Complete(self._tiers[tier], start, end, author))
        return infos

    def _said(self, names: dict[int, str], left_out: Counter[str]) -> dict[int, list[Row]]:
        """By recording."""
        said, rows = self._read(names, left_out), defaultdict(list)
        for tier in filter(self._tiers.__contains__, said):
            for pk, _, row in self._consensus.of(said, tier, left_out) if self._consensus else said[tier]:
                rows[pk].append(row)
        return rows

    def _read(self, names: dict[int, str], left_out: Counter[str]) -> dict[int, list[Said]]:
        """By tier. Decisions come from every tier, since one that there is no voice holds on the others."""
        found = Annotation.objects.filter(recording__in=names).order_by("tier", "created", "pk")
        if self._options.annotators:
            found = found.filter(author__username__in=self._options.annotators)
        said, tiers = defaultdict(list), self._tiers
        # Tiers are chosen here, or the database might go through all of a tier's labels for each batch.
        rows = fetched(found.values_list(*PLACE, "author", *SAID))
        for pk, tier, start, end, by, label, text, rating, channel, author, how, *origin in rows:
            if by in self._excluded:
                left_out["labels of people who are left out"] += tier in tiers
            elif tier in tiers or how == DECIDED:
                value, (original, is_folded, is_piece) = label or text or repr(rating), origin
                about = (channel, author, PERSON, how, None, 0, original, bool(is_folded), bool(is_piece))
                said[tier].append((pk, by, Row(names[pk], start, end, tiers.get(tier, ""), value, *about)))
        return said

    def _guessed(self, entry: Entry, left_out: Counter[str]) -> list[Row]:
        rows = [row for tier in self._suggested for row in tier.rows(entry.pk, entry.name)]
        if not (lowest := self._options.min_confidence):
            return rows
        sure = [row for row in rows if (row.confidence or 0) >= lowest]
        left_out["suggestions with a lower confidence, or none"] += len(rows) - len(sure)
        return sure


def _clear_of(guessed: list[Row], said: list[Row]) -> list[Row]:
    """The model suggests over the labels of someone who is left out. In one export, the two must not overlap."""
    tiers = {name: code for code, name in enumerate({row.tier for row in guessed + said})}
    places = (marks((tiers[row.tier], *span_of(row), 0, row.channel or 0) for row in rows) for rows in (guessed, said))
    return list(compress(guessed, ~touched(*places)))


def _unfolded(rows: list[Row]) -> list[Row]:
    """A speaker must be written as one if the tier whose name would give it is not in the export."""
    given = {(row.start, row.end) for row in rows if row.original_tier and not row.is_folded}
    return [row._replace(is_folded=False) if row.is_folded and row[1:3] not in given else row for row in rows]


def _samples(entry: Entry, span: Span) -> Floats:
    first, last = (to_samples(ms, entry.rate) for ms in span)
    with Reader(paths.flac(entry.digest)) as reader:
        return reader.samples(first, last - first)


def _vectors(entry: Entry, extractor: str) -> Records:
    if (rows := load_array(paths.vectors(entry.digest, entry.segmentation, extractor))) is None:
        raise EarmarkError(f'The vectors of "{entry.name}" were removed during the export. Export again.')
    return rows
