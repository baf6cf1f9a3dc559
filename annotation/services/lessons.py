"""Training one category tier, and choosing what to ask about it next."""

from functools import cached_property

import numpy as np
from django.db.models import prefetch_related_objects

from annotation.models import QueueItem, Tier
from annotation.selectors.checks import CHECKED
from annotation.selectors.marks import TierMarks
from annotation.selectors.microphones import placeholders
from annotation.selectors.ratings import RatingMarks, marks_of
from annotation.selectors.reasons import reason
from annotation.selectors.rounds import current_fits
from annotation.selectors.speakers import Speakers
from annotation.services.asking import BaseLesson
from annotation.services.jobs import train_now
from annotation.services.pools import Draft, draft_round
from annotation.services.ratings import RatingLesson
from annotation.services.recognition import recognition
from annotation.services.unit_pools import unit_draft
from annotation.units import units_named
from ml.arrays import Floats, Ints, Records
from ml.errors import EarmarkError
from ml.estimates.accuracy import Assessment, assess
from ml.estimates.checks import chances
from ml.learning.belief import RULED_OUT
from ml.learning.coverage import MARK, covered
from ml.learning.disputes import VERDICT, verdicts
from ml.learning.learn import learn
from ml.learning.querying import query

PLACE = ["recording", "start", "end", "channel"]


class Lesson(BaseLesson):
    def _train(self) -> None:
        self.belief, self.held_out = learn(
            self.draft.pool, self.coverage.labels, self.extra, self.marks.allowed, self.speakers.of_rows(self.marks)
        )
        self.recognition = recognition(self.marks, self.draft.pool.segments, self.coverage.labels)
        if self.recognition:
            self.belief, self.held_out = self.recognition.blend(self.belief, self.held_out, self.coverage.labels)
        self._heed_denials()

    @cached_property
    def assessment(self) -> Assessment:
        labels, checks = self.coverage.labels, self.answers.checks
        return assess(self.belief, self.held_out, labels, self.open_rows, checks, self._uncalibrated)

    @cached_property
    def suggestions(self) -> Records:
        suggestions = self._uncalibrated.copy()
        if self.belief.classifier:
            suggestions["confidence"] = self.assessment.confidence
        if self.recognition:
            self.recognition.amend(suggestions)
        given = np.flatnonzero(self.given)
        suggestions["label"][given], suggestions["confidence"][given], suggestions["rival"][given] = (
            self.given[given],
            1,
            0,
        )
        if self.recognition and len(given):
            unnamed = list(placeholders(self.tier).values_list("pk", flat=True))
            self.recognition.name_channels(suggestions, self.draft.pool.segments["recording"], unnamed)
        return suggestions

    @cached_property
    def _uncalibrated(self) -> Records:
        return self.belief.suggestions()

    def chances(self) -> Floats:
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
        asked = query(self.belief, rows, n, batch=batch, rng=rng, strategy=strategy)
        if self.recognition and strategy == "default":
            return self.recognition.newcomers_first(asked, rows, self.suggestions, batch)
        return asked

    def _doubts(self, rows: Ints) -> Floats | None:
        return -self.belief.margins(rows) if self.belief.classifier else None


def lesson_on(marks: TierMarks, draft: Draft, speakers: Speakers) -> Lesson | RatingLesson:
    return (RatingLesson if isinstance(marks, RatingMarks) else Lesson)(marks.tier, marks, draft, speakers)


def next_to_label(tier: Tier, n: int, *, strategy: str = "default", seed: int = 0) -> list[tuple[QueueItem, str]]:
    """One batch to be labelled elsewhere, given every label so far, with the reason for each. Nothing is leased."""
    train_now(tier.project)
    if not (draft := draft_round(tier.project)):
        return []
    speakers = Speakers(tier.project, current_fits(tier.project), draft.pool.segments)
    if tier.unit and not (draft := unit_draft(draft, tier.unit, speakers.fit)):
        raise EarmarkError(units_named(tier.unit).WHEN_NONE)
    lesson = lesson_on(marks_of(tier), draft, speakers)
    items = lesson.batch(n, strategy, seed)
    prefetch_related_objects(items, "recording")
    labels, shown = tier.labels.in_bulk(), not tier.hide_suggestions
    if strategy == "random":
        return [(item, "It was drawn at random.") for item in items]
    return [(item, reason(item, lesson.suggestions[item.row] if shown else None, labels)) for item in items]
