"""What the lessons of category and rating tiers share: which segments are open, and making a queue of them."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import numpy as np

from annotation.models import Hunt, QueueItem, Tier
from annotation.selectors.checks import Answers, answers
from annotation.selectors.demand import queue_length
from annotation.selectors.marks import TierMarks
from annotation.selectors.microphones import channel_speakers, to_name
from annotation.selectors.speakers import Speakers
from annotation.services.pools import Draft
from annotation.services.storage import interval_vectors
from ml.arrays import Floats, Ints, Mask, Records
from ml.learning.coverage import touched
from ml.learning.pool import Part


@dataclass
class BaseLesson(ABC):
    tier: Tier
    marks: TierMarks
    draft: Draft
    speakers: Speakers

    def __post_init__(self) -> None:
        self.coverage = self.marks.on(self.draft.pool.segments)
        #: (segments,) the speaker that a segment's channel gives, or 0. The model has no say there.
        self.given = channel_speakers(self.marks, self.draft.pool.segments)
        self.open_rows = np.flatnonzero(self.coverage.open & (self.given == 0))
        self.loose, self.extra = self._loose()
        self._train()

    @abstractmethod
    def chances(self) -> Floats:
        """(segments,) the probability of each being drawn as a check. There are none until there is a model."""

    @abstractmethod
    def _train(self) -> None: ...

    @abstractmethod
    def _query(self, rows: Ints, n: int, batch: int, strategy: str = "default", seed: int = 0) -> Ints: ...

    @abstractmethod
    def _doubts(self, rows: Ints) -> Floats | None:
        """(len(rows),) higher where the model is less sure. None while there is no model."""

    @cached_property
    def answers(self) -> Answers:
        return answers(self.marks, None, self.draft.pool.segments, self.coverage.labels)

    @cached_property
    def untouched(self) -> Mask:
        """(segments,) whether each is open as a whole. Only those can be checks."""
        untouched: Mask = self.coverage.open & (self.given == 0)
        untouched[list(self.coverage.rests)] = False
        return untouched

    @cached_property
    def skipped(self) -> Mask:
        return touched(self.draft.pool.segments, self.marks.skipped)

    @cached_property
    def queue_length(self) -> int:
        return queue_length(self.tier)

    def batch(self, n: int, strategy: str, seed: int) -> list[QueueItem]:
        asked = self._query(self.open_rows, n, batch=n, strategy=strategy, seed=seed)
        return self.items(np.concatenate([self._to_name, asked])[:n])

    def queue(self, among: Mask | None = None) -> list[QueueItem]:
        """The label page's plain queue, from the segments that are not assigned to anyone."""
        return self.items(self.best(self.queue_length, among))

    def best(self, n: int, among: Mask | None = None) -> Ints:
        """The `n` rows to ask first. What someone skipped is still there for others, but cannot crowd out the rest."""
        rows, to_name = self.open_rows, self._to_name
        if among is not None:
            rows, to_name = rows[among[rows]], to_name[among[to_name]]
        skipped, batch = self.skipped[rows], self.tier.project.batch_size
        best = np.concatenate([to_name[:n], *(self._query(rows[mask], n, batch) for mask in (~skipped, skipped))])
        # Labels of people who are left out close nothing, so they would run out once they had answered all of these.
        if (unheeded := self._unheeded[best]).any():
            others = np.setdiff1d(rows[~skipped & ~self._unheeded[rows]], best)
            best = np.concatenate([best, self._query(others, int(unheeded.sum()), batch)])
        return best

    @cached_property
    def _unheeded(self) -> Mask:
        return touched(self.draft.pool.segments, self.marks.unheeded)

    @cached_property
    def _to_name(self) -> Ints:
        return to_name(self.marks, self.draft.pool.segments, (self.given > 0) & self.coverage.open & ~self.skipped)

    def items(self, rows: Ints, hunt: Hunt | None = None) -> list[QueueItem]:
        segments, usual, own = self.draft.pool.segments, self._doubts(self.open_rows), self._doubts(rows)
        oddness = np.mean([_share_below(segments[name], segments[name][rows]) for name in ("svdd", "gmm")], axis=0)
        doubt = None if usual is None or own is None else _share_below(usual, own)
        items = []
        for position, row in enumerate(rows.tolist()):
            span = max(self.coverage.pieces(segments, row), key=lambda piece: piece.length)
            item = QueueItem(
                tier=self.tier,
                hunt=hunt,
                recording_id=int(segments["recording"][row]),
                start_ms=span.start,
                end_ms=span.end,
                channel=int(segments["channel"][row]) or None,
                position=position,
                row=row,
                oddness=float(oddness[position]),
                doubt=None if doubt is None else float(doubt[position]),
                is_rest=row in self.coverage.rests,
            )
            items.append(item)
        return items

    def _loose(self) -> tuple[Records, tuple[Part, Ints] | None]:
        """The examples that are no segment: their marks, and the same encoded from their own intervals."""
        loose, project = self.coverage.loose, self.tier.project
        if not len(loose):
            return loose, None
        if units := self.draft.units:
            return loose, (self.draft.space.project(units.vectors(loose)), loose["label"])
        recordings = project.recordings.in_bulk()
        vectors = [
            interval_vectors(project, recordings[pk], [(start, end, channel) for _, start, end, _, channel, _ in rows])
            for pk, rows in groupby(loose.tolist(), key=lambda mark: mark[0])
            if pk in recordings
        ]
        loose = loose[np.isin(loose["recording"], list(recordings))]
        return loose, (self.draft.space.project(np.vstack(vectors)), loose["label"]) if vectors else None


def _share_below(population: Floats, values: Floats) -> Floats:
    shares: Floats = np.searchsorted(np.sort(population), values) / max(1, len(population))
    return shares
