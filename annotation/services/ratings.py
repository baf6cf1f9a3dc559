"""Training one rating tier, and choosing what to ask about it next."""

from functools import cached_property

import numpy as np

from annotation.selectors.checks import Answers, answers
from annotation.selectors.ratings import RatingMarks
from annotation.services.asking import BaseLesson
from ml.affect import agreement, methods, strategies
from ml.affect.examples import loose_ratings, segment_ratings
from ml.affect.forecast import RATING, forecast
from ml.arrays import Floats, Ints, Records
from ml.estimates.estimate import Estimate
from ml.learning.coverage import covered
from ml.learning.querying import query


class RatingLesson(BaseLesson):
    marks: RatingMarks

    def _train(self) -> None:
        pool, marks = self.draft.pool, self.marks
        #: (segments,) what people gave, or NaN.
        self.ratings = segment_ratings(pool.segments, marks.rated, marks.strokes, marks.voiceless)
        extra = self.extra and (self.extra[0], loose_ratings(self.loose, marks.rated))
        method = self.tier.regressor or methods.DEFAULT
        self.forecast = forecast(pool, self.ratings, extra, self.speakers.of_rows(marks), method)

    @cached_property
    def answers(self) -> Answers:
        return answers(self.marks, None, self.draft.pool.segments, (~np.isnan(self.ratings)).astype(int))

    @cached_property
    def suggestions(self) -> Records:
        """People's own ratings are in it too, so that the timeline's trace passes through them."""
        suggestions = np.full(len(self.ratings), np.nan, RATING)
        if self.forecast.ratings is not None:
            suggestions["rating"] = np.where(np.isnan(self.ratings), self.forecast.ratings, self.ratings)
            suggestions["rating"][covered(self.draft.pool.segments, self.marks.voiceless)[0]] = np.nan
        return suggestions

    def estimates(self) -> tuple[Estimate, Estimate] | None:
        """The correlation and the CCC on the open segments, if the checks can tell."""
        recordings = self.draft.pool.segments["recording"]
        return agreement.estimate(self.ratings, self.forecast.held_out, self.answers.checks, recordings, self.open_rows)

    def chances(self) -> Floats:
        drawable = self.untouched & (self.forecast.ratings is not None)
        even: Floats = drawable / max(1, int(drawable.sum()))
        return even

    def _query(self, rows: Ints, n: int, batch: int, strategy: str = "default", seed: int = 0) -> Ints:
        rng = np.random.default_rng([seed, len(self.forecast.known)])
        return query(self.forecast, rows, n, batch=batch, rng=rng, strategy=strategies.named(strategy))

    def _doubts(self, rows: Ints) -> Floats | None:
        return None if self.forecast.ratings is None else self.forecast.disagreement[rows]
