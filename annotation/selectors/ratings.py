"""What people have said on a rating tier, and the trace that a round's model draws."""

from collections.abc import Collection
from functools import cached_property

import numpy as np

from annotation.models import Tier
from annotation.selectors.marks import TierMarks, resolved
from ml.affect.examples import GAP_MS, Strokes
from ml.affect.traces import trace
from ml.arrays import Records
from ml.learning.pool import Pool
from ml.time import Span


class RatingMarks(TierMarks):
    """Every rating has the label 1, and a stretch that someone has traced is complete."""

    def __init__(self, tier: Tier, recordings: Collection[int] | None = None, within: Span | None = None) -> None:
        # A stroke that passes through has its next point outside.
        super().__init__(tier, recordings, within and Span(within.start - GAP_MS, within.end + GAP_MS))

    @property
    def rated(self) -> Records:
        """Of `VOTE`, with no points. Where several people rated the same sound, it has their mean."""
        return self._resolved[0]

    @cached_property
    def strokes(self) -> Strokes:
        return Strokes(self.votes[self.votes["start"] == self.votes["end"]])

    @cached_property
    def complete(self) -> Records:
        return np.concatenate([super().complete, self.strokes.marks])

    @property
    def may_vary(self) -> bool:
        return len(self.votes) > 1

    def fingerprint(self, versions: list[str]) -> str:
        tier = self.tier
        return super().fingerprint([*versions, tier.regressor, repr((tier.low, tier.high, tier.steps))])

    @property
    def _arrays(self) -> tuple[Records, ...]:
        return *super()._arrays, self.votes

    @cached_property
    def _resolved(self) -> tuple[Records, Records]:
        return resolved(self.votes[self.votes["start"] < self.votes["end"]], self.silenced, rated=True)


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
