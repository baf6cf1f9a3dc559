from django.contrib.auth.models import User
from django.db import models
from django.db.models import Q
from django.db.models.functions import Coalesce

from annotation.models.annotations import Interval


class PracticeAnswer(Interval):
    """A person's try at a settled item. It is no annotation, so nothing trains on it, exports it or compares it."""

    user = models.ForeignKey(User, models.CASCADE)
    label = models.ForeignKey("Label", models.CASCADE, null=True, related_name="+")
    rating = models.FloatField(null=True)
    #: What was settled at the time, which is what they were told.
    settled_label = models.ForeignKey("Label", models.CASCADE, null=True, related_name="+")
    settled_rating = models.FloatField(null=True)
    is_right = models.BooleanField()
    created = models.DateTimeField(auto_now_add=True)

    class Meta(Interval.Meta):
        constraints = [
            *Interval.Meta.constraints,
            models.UniqueConstraint(
                "user", "tier", "recording", "start_ms", "end_ms", Coalesce("channel", 0), name="one_try_an_item"
            ),
            models.CheckConstraint(
                condition=Q(label__isnull=False, settled_label__isnull=False, rating=None, settled_rating=None)
                | Q(label=None, settled_label=None, rating__isnull=False, settled_rating__isnull=False),
                name="practice_has_one_value",
            ),
        ]
