"""A hunt's part of a round."""

import numpy as np

from annotation.models import Check, Hunt, QueueItem
from annotation.selectors.checks import Answers, answers
from annotation.services.asking import BaseLesson
from annotation.services.checks import draw_checks
from ml.arrays import Ints
from ml.learning import hunt as hunting
from ml.learning.coverage import covered, touched
from ml.learning.hunt import HIT, MISS


def follow(lesson: BaseLesson, hunt: Hunt) -> tuple[list[QueueItem], list[Check], Answers]:
    """The hunt's queue, its new checks, and what became of the old. Its estimate is set, but not saved."""
    pool, wanted = lesson.draft.pool, [label.pk for label in hunt.labels.all()]
    denials = lesson.marks.denials_in(hunt)
    inside, outside = (MISS, HIT) if hunt.is_inverted else (HIT, MISS)

    def side(labels: Ints) -> Ints:
        return np.select([np.isin(labels, wanted), labels > 0], [inside, outside])

    sides, denied = side(lesson.coverage.labels), covered(pool.segments, denials)[0]
    # A denial of what is left of a segment says nothing of the whole.
    sides[denied[lesson.untouched[denied]]] = outside
    open_rows = np.flatnonzero(lesson.coverage.open & ~touched(pool.segments, denials))
    extra = lesson.extra and (lesson.extra[0], side(lesson.extra[1]))
    given = answers(lesson.marks, hunt, pool.segments, sides)

    wanted_rows = lesson.queue_length + int(lesson.skipped[open_rows].sum())
    rng = np.random.default_rng([hunt.pk, int(np.count_nonzero(sides))])
    trail = hunting.hunt(pool, sides, extra, open_rows, given.checks, wanted_rows, rng)
    hunt.round, hunt.checks, hunt.remaining = lesson.draft.round, len(given.checks), trail.remaining

    chances = np.zeros(len(pool))
    chances[open_rows] = trail.chances * lesson.untouched[open_rows]
    drawn = draw_checks(lesson.draft, {lesson.tier: chances}, lesson.queue_length, hunt)
    return lesson.items(trail.rows[np.argsort(lesson.skipped[trail.rows], kind="stable")], hunt), list(drawn), given
