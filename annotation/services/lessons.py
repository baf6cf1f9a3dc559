"""Training one tier, and choosing what to ask about it next."""

from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

import numpy as np
from django.db.models import prefetch_related_objects

from annotation.models import Hunt, QueueItem, Tier
from annotation.selectors.checks import CHECKED, Answers, answers
from annotation.selectors.marks import TierMarks
from annotation.selectors.microphones import channel_speakers, to_name
from annotation.selectors.reasons import reason
from annotation.selectors.rounds import current_fits
from annotation.selectors.speakers import Speakers
from annotation.services.jobs import train_now
from annotation.services.pools import Draft, draft_round
from annotation.services.storage import interval_vectors
from ml.arrays import Floats, Ints, Mask, Records
from ml.estimates.accuracy import Assessment, assess
from ml.estimates.checks import chances
from ml.learning.belief import RULED_OUT
from ml.learning.coverage import MARK, covered, touched
from ml.learning.disputes import VERDICT, verdicts
from ml.learning.learn import learn
from ml.learning.pool import Part
from ml.learning.querying import query

#: Long enough to serve several people until the next round is ready.
QUEUE_LENGTH = 100
PLACE = ["recording", "start", "end", "channel"]


@dataclass
class Lesson:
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
        self.belief, self.held_out = learn(
            self.draft.pool, self.coverage.labels, self.extra, self.marks.allowed, self.speakers.of_rows(self.marks)
        )
        self._heed_denials()

    @cached_property
    def answers(self) -> Answers:
        return answers(self.marks, None, self.draft.pool.segments, self.coverage.labels)

    @cached_property
    def assessment(self) -> Assessment:
        labels, checks = self.coverage.labels, self.answers.checks
        return assess(self.belief, self.held_out, labels, self.open_rows, checks, self._uncalibrated)

    @cached_property
    def suggestions(self) -> Records:
        suggestions = self._uncalibrated.copy()
        if self.belief.classifier:
            suggestions["confidence"] = self.assessment.confidence
        given = np.flatnonzero(self.given)
        suggestions["label"][given], suggestions["confidence"][given], suggestions["rival"][given] = (
            self.given[given],
            1,
            0,
        )
        return suggestions

    @cached_property
    def _uncalibrated(self) -> Records:
        return self.belief.suggestions()

    @cached_property
    def untouched(self) -> Mask:
        """(segments,) whether each is open as a whole. Only those can be checks."""
        untouched: Mask = self.coverage.open & (self.given == 0)
        untouched[list(self.coverage.rests)] = False
        return untouched

    @cached_property
    def skipped(self) -> Mask:
        return touched(self.draft.pool.segments, self.marks.skipped)

    @property
    def queue_length(self) -> int:
        return max(QUEUE_LENGTH, 2 * self.tier.project.batch_size)

    def chances(self) -> Floats:
        """(segments,) the probability of each being drawn as a check. There are none until there is a model."""
        every = np.zeros(len(self.draft.pool))
        if self.belief.classifier and self.untouched.any():
            every[self.untouched] = chances(self.suggestions["label"][self.untouched])
        return every

    def checked(self) -> Records:
        """A `CHECKED` for each answered check."""
        if not self.belief.classifier:
            return np.zeros(0, CHECKED)
        rows = self.answers.checks["row"]
        checked = np.zeros(len(rows), CHECKED)
        checked[PLACE], checked["label"] = self.draft.pool.spans(rows), self.coverage.labels[rows]
        checked["suggested"], checked["weight"] = self.assessment.suggested, self.assessment.weights
        return checked

    def verdicts(self) -> Records:
        """What the model makes of each example when it is trained without it."""
        if not (self.held_out and self.belief.classifier):
            return np.zeros(0, VERDICT)
        rows = np.flatnonzero(self.coverage.labels)
        own = np.zeros(len(rows), MARK)
        own[PLACE], own["label"] = self.draft.pool.spans(rows), self.coverage.labels[rows]
        return verdicts(np.concatenate([own, self.loose]), self.belief.classifier.classes, self.held_out.probabilities)

    def batch(self, n: int, strategy: str, seed: int) -> list[QueueItem]:
        asked = self._query(self.open_rows, n, batch=n, strategy=strategy, seed=seed)
        return self.items(np.concatenate([self._to_name(), asked])[:n])

    def queue(self) -> list[QueueItem]:
        """The label page's queue. What someone skipped is still there for others, but cannot crowd out the rest."""
        skipped, length, batch = self.skipped[self.open_rows], self.queue_length, self.tier.project.batch_size
        asked = [self._query(self.open_rows[mask], length, batch) for mask in (~skipped, skipped)]
        return self.items(np.concatenate([self._to_name()[:length], *asked]))

    def _to_name(self) -> Ints:
        return to_name(self.marks, self.draft.pool.segments, (self.given > 0) & self.coverage.open & ~self.skipped)

    def _heed_denials(self) -> None:
        """Where a person has ruled out the likeliest label, suggest none. The runner-up would look too sure."""
        denials, classifier = self.marks.denials, self.belief.classifier
        if classifier and len(denials):
            rows, which = covered(self.draft.pool.segments, denials)
            likeliest = classifier.classes[self.belief.scores[rows].argmax(axis=1)].tolist()
            hunts = denials["label"][which].tolist()
            denied = [label in self.marks.sought.get(hunt, []) for label, hunt in zip(likeliest, hunts, strict=True)]
            self.belief.scores[rows[np.array(denied, bool) & self.coverage.open[rows]]] = RULED_OUT

    def _query(self, rows: Ints, n: int, batch: int, strategy: str = "default", seed: int = 0) -> Ints:
        rng = np.random.default_rng([seed, len(self.belief.known)])
        return query(self.belief, rows, n, batch=batch, rng=rng, strategy=strategy)

    def items(self, rows: Ints, hunt: Hunt | None = None) -> list[QueueItem]:
        segments, belief = self.draft.pool.segments, self.belief
        oddness = np.mean([_share_below(segments[name], segments[name][rows]) for name in ("svdd", "gmm")], axis=0)
        doubt = _share_below(-belief.margins(self.open_rows), -belief.margins(rows)) if belief.classifier else None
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
        recordings = project.recordings.in_bulk()
        vectors = [
            interval_vectors(project, recordings[pk], [(start, end, channel) for _, start, end, _, channel, _ in rows])
            for pk, rows in groupby(loose.tolist(), key=lambda mark: mark[0])
            if pk in recordings
        ]
        loose = loose[np.isin(loose["recording"], list(recordings))]
        return loose, (self.draft.space.project(np.vstack(vectors)), loose["label"]) if vectors else None


def next_to_label(tier: Tier, n: int, *, strategy: str = "default", seed: int = 0) -> list[tuple[QueueItem, str]]:
    """One batch to be labelled elsewhere, given every label so far, with the reason for each. Nothing is leased."""
    train_now(tier.project)
    if not (draft := draft_round(tier.project)):
        return []
    lesson = Lesson(
        tier, TierMarks(tier), draft, Speakers(tier.project, current_fits(tier.project), draft.pool.segments)
    )
    items = lesson.batch(n, strategy, seed)
    prefetch_related_objects(items, "recording")
    labels, shown = tier.labels.in_bulk(), not tier.hide_suggestions
    if strategy == "random":
        return [(item, "It was drawn at random.") for item in items]
    return [(item, reason(item, lesson.suggestions[item.row] if shown else None, labels)) for item in items]


def _share_below(population: Floats, values: Floats) -> Floats:
    shares: Floats = np.searchsorted(np.sort(population), values) / max(1, len(population))
    return shares
