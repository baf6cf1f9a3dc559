import uuid

from django.contrib.auth.models import User
from django.db import models
from django.db.models import Q
from django.db.models.functions import Coalesce

from annotation.models.annotations import Interval
from annotation.models.assignments import Assignment
from annotation.models.hunts import Hunt


class QueueItem(Interval):
    """A segment, or the unlabelled rest of one, that the last round wants to hear about."""

    #: The hunt whose queue it is in, if not the tier's own.
    hunt = models.ForeignKey(Hunt, models.CASCADE, null=True)
    #: The same, of an assignment.
    assignment = models.ForeignKey(Assignment, models.CASCADE, null=True, db_index=False)
    position = models.PositiveIntegerField()
    #: The segment's row in the published round's pool.
    row = models.PositiveIntegerField()
    #: The share of the pool that is more usual than this segment.
    oddness = models.FloatField()
    #: The share of the unlabelled pool that the model is surer of. None while there is no model.
    doubt = models.FloatField(null=True)
    is_rest = models.BooleanField()

    class Meta(Interval.Meta):
        indexes = [
            *Interval.Meta.indexes,
            models.Index(fields=["tier", "position"], name="queue_order"),
            models.Index(
                fields=["assignment", "tier", "position"], condition=Q(assignment__isnull=False), name="assigned_order"
            ),
        ]


class Check(Interval):
    """A segment that was drawn at random, to be shown with no suggestion. They are served in the order of their ids."""

    hunt = models.ForeignKey(Hunt, models.CASCADE, null=True)
    #: The probability that it had in its draw.
    chance = models.FloatField()
    #: The highest recording id in the pool that it was drawn from.
    newest = models.PositiveBigIntegerField()
    #: From then on it stays first in line until it is dealt with. Otherwise the next round replaces it.
    is_served = models.BooleanField(default=False)
    #: Whether the last round found it dealt with, so that the queue need not look again.
    is_closed = models.BooleanField(default=False)

    class Meta(Interval.Meta):
        indexes = [
            *Interval.Meta.indexes,
            models.Index(fields=["tier", "-is_served", "id"], condition=Q(is_closed=False), name="check_order"),
        ]


class BlindItem(Interval):
    """A segment that was chosen to go to several people, with no suggestion. Its answers are their annotations."""

    #: Those who have been shown someone else's answer. What they say here from then on is not blind.
    seen_by = models.ManyToManyField(User, related_name="+")
    #: Whether the last round found that the queue need not look at it: it has all its answers, or was never begun.
    is_closed = models.BooleanField(default=False)

    class Meta(Interval.Meta):
        indexes = [
            *Interval.Meta.indexes,
            models.Index(fields=["tier", "id"], condition=Q(is_closed=False), name="blinditem_open"),
        ]
        constraints = [
            *Interval.Meta.constraints,
            models.UniqueConstraint(
                "recording", "tier", "start_ms", "end_ms", Coalesce("channel", 0), name="one_blind_item_a_place"
            ),
        ]


class Lease(Interval):
    """An interval that one browser tab has in hand, and that no other is given until the lease ends."""

    user = models.ForeignKey(User, models.CASCADE)
    holder = models.UUIDField(db_index=True)
    expires = models.DateTimeField()


class Skip(Interval):
    """An interval that one person does not want to be asked about. Others still are."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    user = models.ForeignKey(User, models.CASCADE)
