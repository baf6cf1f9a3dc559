"""What people have said on a rating tier, and the trace that a round's model draws."""

from collections.abc import Collection
from functools import cached_property, partial

import numpy as np
from django.db.models import Value

from annotation.models import Tier
from annotation.selectors.marks import CHANNEL, TierMarks, as_marks
from ml.affect.examples import GAP_MS, RATED, Strokes, as_plain
from ml.affect.traces import trace
from ml.arrays import Records
from ml.learning.pool import Pool
from ml.time import Span


class RatingMarks(TierMarks):
    """Every rating has the label 1, and a stretch that someone has traced is complete."""

    def __init__(self, tier: Tier, recordings: Collection[int] | None = None, within: Span | None = None) -> None:
        # A stroke that passes through has its next point outside.
        super().__init__(tier, recordings, within and Span(within.start - GAP_MS, within.end + GAP_MS))

    @cached_property
    def _said(self) -> Records:
        fields = (Value(1), CHANNEL, "is_piece", "rating", "author")
        return as_marks(self.tier.annotation_set.filter(self.where), *fields, read=partial(np.fromiter, dtype=RATED))

    @cached_property
    def rated(self) -> Records:
        """Of `RATED`, with no points."""
        rated: Records = self._said[self._said["start"] < self._said["end"]]
        return rated

    @cached_property
    def strokes(self) -> Strokes:
        return Strokes(self._said[self._said["start"] == self._said["end"]])

    @cached_property
    def annotations(self) -> Records:
        return as_plain(self.rated)

    @cached_property
    def complete(self) -> Records:
        return np.concatenate([super().complete, self.strokes.marks])

    @property
    def may_vary(self) -> bool:
        return len(self._said) > 1

    def fingerprint(self, versions: list[str]) -> str:
        tier = self.tier
        return super().fingerprint([*versions, tier.regressor, repr((tier.low, tier.high, tier.steps))])

    @property
    def _arrays(self) -> tuple[Records, ...]:
        return *super()._arrays, self._said


def marks_of(tier: Tier, recordings: Collection[int] | None = None, within: Span | None = None) -> TierMarks:
    """For a tier of either kind that is learnt."""
    return (RatingMarks if tier.kind == Tier.Kind.RATING else TierMarks)(tier, recordings, within)


def model_traces(tier: Tier, stored: Records, pool: Pool, recording: int, within: Span) -> list[tuple[int, float, int]]:
    """The points of a smoothed line for each channel: a time, a rating, and the channel or 0."""
    rows = pool.rows_of([recording])
    rows = rows[~np.isnan(stored["rating"][rows])]
    spans, ratings, points = pool.spans(rows), stored["rating"][rows], []
    for channel in np.unique(spans["channel"]).tolist():
        own = spans["channel"] == channel
        times, line = trace(spans["start"][own], spans["end"][own], ratings[own])
        seen = (within.start - GAP_MS <= times) & (times <= within.end + GAP_MS)
        shown = tier.scale.rounded(line[seen]).tolist()
        points += [(ms, rating, channel) for ms, rating in zip(times[seen].tolist(), shown, strict=True)]
    return points
