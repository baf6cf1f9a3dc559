"""The export format `conversations`: one table, with a row for each conversation and speaker."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from annotation.formats.csv import lines
from annotation.formats.rows import MODEL, PERSON, RATING, SPEAKER, TEXT, Corpus, Document, File, Format, Row, TierInfo
from annotation.formats.tables import escape
from annotation.formats.tracks import distinct
from annotation.models import Project, Tier
from annotation.selectors.exports import Options
from conversations.ml.figures import Lengths, Part, parts
from conversations.ml.said import SAID, STRETCH, Answer, covering, prevailing, traced
from conversations.ml.turns import Conversation, Talk, conversations, total_ms
from conversations.selectors.descriptions import tells_of_affect
from conversations.selectors.studies import study_of
from conversations.services.studies import checked_gap
from conversations.taxonomy import UNIT
from ml.agreement.groups import VOTE
from ml.arrays import Records
from ml.charts import cell
from ml.time import Span, to_seconds, union

COLUMNS = (
    "file", "start", "end", "speaker", "turns", "talk_seconds", "talk_share",
    "mean_turn_seconds", "median_turn_seconds", "longest_turn_seconds", "pauses", "pause_seconds",
    "overlaps", "overlap_seconds", "turns_begun_over", "transfers", "mean_offset_seconds", "median_offset_seconds",
    "suggested_seconds", "conversation_speakers", "conversation_turns", "conversation_pauses",
    "conversation_pause_seconds", "conversation_overlaps", "conversation_overlap_seconds",
)  # fmt: skip


def suit(project: Project, options: Options) -> Options:
    """The tiers that the table is made from, with one answer for each sound, so that nothing counts twice."""
    tiers = [
        tier.name
        for tier in project.tiers.all()
        if tier.role == Tier.Role.SPEAKER or (_is_column(tier) and tier.name in (options.tiers or [tier.name]))
    ]
    gap_ms = study_of(project).gap_ms if options.gap_ms is None else checked_gap(options.gap_ms)
    return replace(options, tiers=tiers, one_answer=True, gap_ms=gap_ms)


def write(corpus: Corpus) -> Iterator[File]:
    speakers = next(tier.name for tier in corpus.tiers if tier.role == SPEAKER)
    # Gone through twice, so that a tier with nothing on it gets no column.
    used = {(row.tier, row.source) for document in corpus.documents() for row in document.rows}
    tiers = [tier for tier in corpus.tiers if _is_column(tier) and {(tier.name, PERSON), (tier.name, MODEL)} & used]
    tiers.sort(key=lambda tier: not tier.unit)
    with_sources = any(source == MODEL for _, source in used)
    endings = ("", "_source")[: 1 + with_sources]
    header = distinct([*COLUMNS, *(_title(tier) + ending for tier in tiers for ending in endings)])

    def rows() -> Iterator[list[str]]:
        left_out = Counter[str]()
        for document in corpus.documents():
            by_tier = _by_tier(document)
            talk = {
                source: [_talk(row) for row in by_tier[speakers] if row.source == source] for source in (PERSON, MODEL)
            }
            found = list(conversations(talk[PERSON] + talk[MODEL], corpus.gap_ms))
            left_out["points on the speaker tier"] += sum(row.start == row.end for row in by_tier[speakers])
            left_out["recordings in which nobody is known to speak"] += not found
            spans = np.array([(0, *each.span) for each in found], STRETCH)
            columns = [_cells(tier, by_tier[tier.name], spans) for tier in tiers]
            suggested = set(talk[MODEL])
            for at, each in enumerate(found):
                labels = [text for column in columns for text in column.get(at, ("", ""))[: len(endings)]]
                yield from ([document.recording.name, *cells, *labels] for cells in _figures(each, suggested))
        corpus.left_out.update(left_out)

    text = lines(list(map(escape, header)), (list(map(escape, row)) for row in rows()))
    yield File(f"{corpus.name}.csv", map(str.encode, text))


def _is_column(tier: Tier | TierInfo) -> bool:
    return tier.kind != TEXT and (tier.unit == UNIT or tells_of_affect(tier))


def _title(tier: TierInfo) -> str:
    name = tier.name.replace(" ", "_")
    return name if tier.unit else f"{'mean' if tier.kind == RATING else 'main'}_{name.casefold()}"


def _by_tier(document: Document) -> dict[str, list[Row]]:
    rows = defaultdict(list)
    for row in document.rows:
        rows[row.tier].append(row)
    return rows


def _talk(row: Row) -> Talk:
    return Talk(Span(row.start or 0, row.end or 0), row.value)


def _figures(conversation: Conversation, suggested: set[Talk]) -> Iterator[list[str]]:
    """For each speaker, the `COLUMNS` after the file."""
    guessed = defaultdict(list)
    for span, speaker in filter(suggested.__contains__, conversation.intervals):
        guessed[speaker].append(span)
    pauses, overlaps = map(Lengths.of_spans, (conversation.pauses, conversation.overlaps))
    whole = [str(len(conversation.talk)), str(len(conversation.turns)), *_sum(pauses), *_sum(overlaps)]
    for part in parts(conversation):
        guessed_ms = total_ms(union(guessed[part.speaker]))
        yield [*map(to_seconds, conversation.span), *_own(part), to_seconds(guessed_ms), *whole]


def _own(part: Part) -> list[str]:
    turns, transfers = part.turns, part.transfers
    return [
        *(part.speaker, str(turns.n), to_seconds(part.talk_ms), cell(part.talk_share)),
        *map(_seconds, (turns.mean_ms, turns.median_ms, turns.longest_ms)),
        *(*_sum(part.pauses), *_sum(part.overlaps), str(part.turns_begun_over)),
        *(str(transfers.n), _seconds(transfers.mean_ms), _seconds(transfers.median_ms)),
    ]


def _sum(lengths: Lengths) -> tuple[str, str]:
    return str(lengths.n), to_seconds(lengths.total_ms)


def _seconds(ms: int | None) -> str:
    return "" if ms is None else "-" * (ms < 0) + to_seconds(abs(ms))


def _cells(tier: TierInfo, rows: Sequence[Row], spans: Records) -> dict[int, tuple[str, str]]:
    """By row of `spans`: what the tier says there, and its source."""
    if not (rows and len(spans)):
        return {}
    names = ["", *sorted({row.value for row in rows})] if tier.kind != RATING else []

    def spelt(answer: Answer) -> tuple[str, str]:
        text = "; ".join(names[label] for label in answer.labels) or cell(answer.rating)
        return text, MODEL if answer.suggested else PERSON

    answers = (covering if tier.unit else prevailing)(spans, _said(rows, names))
    return {at: spelt(answer) for at, answer in answers.items()}


def _said(rows: Sequence[Row], names: Sequence[str]) -> Records:
    """Of `SAID`. A label is its place in `names`, and with no names the values are ratings."""
    labels, people = {name: at for at, name in enumerate(names)}, dict[str, int]()
    said, points = [], []
    for row in rows:
        place, channel = (0, row.start, row.end), row.channel or 0
        label, rating = (labels[row.value], 0) if names else (0, float(row.value))
        if row.start != row.end:
            said.append((*place, channel, label, rating, row.source == MODEL))
        elif not names:
            points.append((*place, 1, channel, False, rating, people.setdefault(row.annotator, len(people)), False))
    return np.concatenate([np.array(said, SAID), traced(np.array(points, VOTE))])


FORMAT = Format(
    "Conversations CSV",
    (".csv",),
    None,
    write,
    "text/csv; charset=utf-8",
    hint="A row for each conversation and speaker: turns, talk, pauses and overlaps, with its labels and affect.",
    suit=suit,
)
