"""What the label page is told about the segments that it is given."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
from django.db.models import F

from annotation.models import Annotation, Assignment, BlindItem, Check, Denial, Label, Project, QueueItem, Tier
from annotation.selectors.reasons import CHECK_REASON, IN_TURN_REASON, UNNAMED_REASON, hunt_reason, reason
from annotation.selectors.rounds import current_fits, published_pool, suggestions_of
from annotation.services.jobs import request_round
from ml.arrays import Records
from ml.speaker.known import SOMEONE_NEW

#: An item of a queue, a check, one that others have answered, or a find that is to be named. Each has a `settled_ID`
#: for each tier that is asked.
Item = QueueItem | Check | BlindItem | Denial


@dataclass(frozen=True)
class Suggestion:
    label: Label
    confidence: float


@dataclass(frozen=True)
class SuggestedRating:
    rating: float


@dataclass(frozen=True)
class Question:
    """What to ask about one tier of a segment."""

    tier: Tier
    suggestion: Suggestion | SuggestedRating | None
    #: Whether the voice matches no known speaker. There is then no suggestion.
    someone_new: bool = False


@dataclass(frozen=True)
class Offer:
    item: Item
    reason: str
    questions: list[Question]
    #: A check, or one that goes to several people. Nothing tells the two apart.
    is_blind: bool
    unit: str

    @property
    def is_check(self) -> bool:
        return isinstance(self.item, Check)

    @property
    def is_piece(self) -> bool:
        return isinstance(self.item, QueueItem) and self.item.is_rest


def offers(project: Project, tiers: Sequence[Tier], items: Sequence[Item], blind: Collection[Item]) -> list[Offer]:
    shown, in_turn = _shown(project, tiers), _in_turn(items)
    labels = {label.pk: label for tier in tiers for label in tier.labels.all()}

    def question(item: Item, tier: Tier, found: np.void | None) -> Question:
        if found is not None and tier.kind == Tier.Kind.RATING:
            [rating] = tier.scale.nearest(np.array([found["rating"]])).tolist()
            return Question(tier, None if np.isnan(rating) else SuggestedRating(rating))
        if found is not None and found["rival"] == SOMEONE_NEW:
            return Question(tier, None, someone_new=_knows_everyone(tier))
        # A label may have been merged away since the round, and a denial rules some out.
        label = None if found is None else labels.get(found["label"])
        if found is None or not label or (isinstance(item, Denial) and label in item.hunt.labels.all()):
            return Question(tier, None)
        return Question(tier, Suggestion(label, float(found["confidence"])))

    def offer(item: Item) -> Offer:
        is_blind = isinstance(item, Check) or item in blind
        row = None if is_blind else _row(project, item)
        found = {} if row is None else {pk: suggestions[row] for pk, suggestions in shown.items()}
        if is_blind:
            why = CHECK_REASON
        elif isinstance(item, QueueItem) and item.assignment_id in in_turn:
            why = IN_TURN_REASON
        elif isinstance(item, QueueItem):
            why = hunt_reason(item.hunt) if item.hunt else reason(item, found.get(item.tier_id), labels)
        else:
            why = UNNAMED_REASON
        questions = [question(item, tier, found.get(tier.pk)) for tier in asked_on(item, tiers)]
        return Offer(item, why, questions, is_blind, tiers[0].unit)

    return [offer(item) for item in items]


def asked_on(item: Item, tiers: Sequence[Tier]) -> list[Tier]:
    return [tier for tier in tiers if not getattr(item, f"settled_{tier.pk}")]


def _in_turn(items: Sequence[Item]) -> set[int]:
    """The ids of the items' assignments that go in time order."""
    ids = {item.assignment_id for item in items if isinstance(item, QueueItem) and item.assignment_id}
    timed = Assignment.objects.filter(pk__in=ids, order=Assignment.Order.TIME) if ids else ()
    return {each.pk for each in timed}


def _knows_everyone(tier: Tier) -> bool:
    """False if a speaker has been named since the round, because a voice that was new to it may be theirs."""
    fit = current_fits(tier.project)[tier.pk]
    unlearnt = tier.labels.exclude(pk__in=list(fit.labelled))
    return not Annotation.objects.filter(label__in=unlearnt, start_ms__lt=F("end_ms")).exists()


def _shown(project: Project, tiers: Sequence[Tier]) -> dict[int, Records]:
    fits, shown = current_fits(project), {}
    for tier in tiers:
        fit = fits.get(tier.pk)
        if (suggestions := suggestions_of(project, fit)) is None:
            if fit and fit.suggestions:
                request_round(project)  # its file is gone
        elif not tier.hide_suggestions:
            shown[tier.pk] = suggestions
    return shown


def _row(project: Project, item: Item) -> int | None:
    """The row of the pool whose suggestions go with the item."""
    if isinstance(item, QueueItem):
        return item.row
    if isinstance(item, Denial) and (pool := published_pool(project)):
        return next(iter(pool.rows_at([(item.recording_id, sum(item.span) // 2, item.channel or 0)]).tolist()), None)
    return None
