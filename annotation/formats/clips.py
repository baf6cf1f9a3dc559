"""A recording as clips that each have one value on a tier, for the formats that training scripts read."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from annotation.formats.rows import DEVIATIONS, MODEL, PERSON, SPEAKER, Corpus, Document, Row
from annotation.formats.tables import SUGGESTED
from ml.arrays import Floats
from ml.audio.read import mix
from ml.audio.stream import wav_header
from ml.learning.coverage import covered, marks
from ml.time import Span, to_samples

BLOCK_MS = 30_000
#: The speaker tier, in a corpus that leaves it out. Its rows then make no clips, and only tell who speaks in them.
TURN = ""


class Clip(NamedTuple):
    span: Span
    channel: int | None
    #: By `column`.
    rows: dict[str, Row]

    @property
    def labels(self) -> dict[str, Row]:
        """Its rows on the corpus's tiers."""
        return {name: row for name, row in self.rows.items() if name != TURN}

    def speaker(self, tier: str) -> str:
        """By a person's label, never by a guess."""
        return self.rows[tier].value if tier in self.rows else ""

    def on(self, tier: str) -> str:
        """A person's value, or else the model's, or nothing."""
        row = self.rows.get(tier) or self.rows.get(column(tier, MODEL))
        return row.value if row else ""


def column(tier: str, source: str) -> str:
    return tier + SUGGESTED if source == MODEL else tier


def speaker_tier(corpus: Corpus) -> str:
    return next((tier.name for tier in corpus.tiers if tier.role == SPEAKER), TURN)


def clips(corpus: Corpus, document: Document) -> list[Clip]:
    """One for each interval that has a label, and one more where a tier has two values. In order of time.

    A clip with no speaker of its own gets the one whose turn covers most of it. So it does the labels of a larger
    unit, such as its conversation, which are clips themselves only if they hold no other.
    """
    with_units = {tier.name for tier in corpus.tiers if tier.unit}
    found = _clips(corpus, (row for row in document.rows if row.tier != TURN and row.tier not in with_units))
    if larger := [row for row in document.rows if row.tier in with_units]:
        label_from(larger, found)
        given = {row for clip in found for row in clip.rows.values()}
        found += _clips(corpus, (row for row in larger if row not in given))
        found.sort(key=lambda clip: clip.span)
    speakers = speaker_tier(corpus)
    nameless = [clip for clip in found if not clip.on(speakers)]
    label_from([row for row in document.rows if row.tier == speakers], nameless)
    count_losses(corpus.left_out, document)
    return found


def _clips(corpus: Corpus, rows: Iterable[Row]) -> list[Clip]:
    places: dict[tuple[Span, int | None], list[Clip]] = defaultdict(list)
    for row in rows:
        if not (span := span_of(row)).length:
            corpus.left_out["points"] += 1
            continue
        same, name = places[span, row.channel], column(row.tier, row.source)
        if not (clip := next((each for each in same if each.rows.get(name, row).value == row.value), None)):
            same.append(clip := Clip(span, row.channel, {}))
        clip.rows[name] = row
    return [clip for same in places.values() for clip in same]


def label_from(rows: Sequence[Row], unlabelled: Sequence[Clip]) -> None:
    """Give each clip, in each column, the row that covers most of it, if that is more than half."""
    if rows and unlabelled:
        pairs = covered(marks((0, *clip.span) for clip in unlabelled), marks((0, *span_of(row)) for row in rows))
        met = [(unlabelled[at], rows[which]) for at, which in zip(*pairs, strict=True)]
        for clip, row in sorted(met, key=lambda pair: -pair[0].span.overlap(span_of(pair[1]))):
            if clip.channel in (None, row.channel) or row.channel is None:
                clip.rows.setdefault(column(row.tier, row.source), row)


def count_losses(left_out: Counter[str], document: Document) -> None:
    left_out["annotators"] += sum(row.source == PERSON and row.tier != TURN for row in document.rows)
    left_out[DEVIATIONS] += sum(row.deviation is not None for row in document.rows)
    left_out["complete stretches"] += len(document.recording.complete)
    left_out["recordings' lists of speakers"] += bool(document.recording.speakers)


def span_of(row: Row) -> Span:
    return Span(row.start or 0, row.end or 0)


def wav(document: Document, span: Span, channel: int | None = None, *, plain: bool = False) -> Iterator[bytes]:
    """A stretch of one channel or all, sample for sample: in 16 bits, or 24 if it needs them. `plain` is 16, mono."""

    def blocks() -> Iterator[Floats]:
        for start in range(span.start, span.end, BLOCK_MS):
            block = document.samples(Span(start, min(start + BLOCK_MS, span.end)))
            yield block[:, channel - 1] if channel else mix(block) if plain else block

    rate, channels = document.recording.rate, 1 if channel or plain else document.recording.channels
    width = 3 if not plain and any((block * 2**15 % 1).any() for block in blocks()) else 2
    frame, full = channels * width, 2 ** (8 * width - 1)
    size = (to_samples(span.end, rate) - to_samples(span.start, rate)) * frame
    yield wav_header(rate, channels, width, size)
    for block in blocks():
        integers = np.rint(block * full).clip(-full, full - 1).astype("<i4")
        yield integers.reshape(-1, 1).view(np.uint8)[:, :width].tobytes()
    yield bytes(size % 2)
