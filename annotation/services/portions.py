"""A round's queues on one tier: one for each assignment, and the plain one from what is left."""

from collections.abc import Sequence

import numpy as np

from annotation.models import Assignment, QueueItem
from annotation.selectors.assignments import Plan, given_back_marks
from annotation.selectors.demand import portion_length
from annotation.services.asking import BaseLesson
from ml.arrays import Ints, Mask
from ml.learning.coverage import touched


def queues(lesson: BaseLesson, plans: Sequence[Plan]) -> list[QueueItem]:
    if not plans:
        return lesson.queue()
    pool, assigned = lesson.draft.pool, np.zeros(len(lesson.draft.pool), bool)
    places, chosen, positions = pool.spans(np.arange(len(pool))), [], []
    for plan in plans:
        assigned |= (own := np.isin(places["recording"], plan.recordings))
        choose = _in_time_order if plan.order == Assignment.Order.TIME else _by_the_queue
        rows, order = choose(lesson, plan, own, portion_length(lesson.tier, len(plan.hands)))
        chosen.append(rows)
        positions += [(plan.pk, position) for position in order.tolist()]
    items = lesson.items(np.concatenate(chosen))
    for item, (pk, position) in zip(items, positions, strict=True):
        item.assignment_id, item.position = pk, position
    return items + lesson.queue(~assigned | touched(places, given_back_marks(lesson.tier)))


def _by_the_queue(lesson: BaseLesson, plan: Plan, own: Mask, n: int) -> tuple[Ints, Ints]:
    """Rows, and their positions. Those whose channel gives the speaker teach nothing, but are part of the work."""
    best = lesson.best(n, own)
    rest = np.setdiff1d(np.flatnonzero(own & lesson.coverage.open & (lesson.given > 0) & ~lesson.skipped), best)
    rows = np.concatenate([best, rest[:n]])
    return rows, np.arange(len(rows))


def _in_time_order(lesson: BaseLesson, plan: Plan, own: Mask, n: int) -> tuple[Ints, Ints]:
    """Rows, and their positions. Those count closed segments too, so that they are the same on every tier."""
    places, by_id = lesson.draft.pool.spans(rows := np.flatnonzero(own)), np.argsort(plan.recordings)
    by_name = by_id[np.searchsorted(plan.recordings, places["recording"], sorter=by_id)]
    rows = rows[np.lexsort([places["channel"], places["start"], by_name])]
    is_open, skipped = lesson.coverage.open[rows], lesson.skipped[rows]
    positions = np.concatenate([np.flatnonzero(is_open & mask)[:n] for mask in (~skipped, skipped)])
    return rows[positions], positions
