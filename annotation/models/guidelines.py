from django.db import models

from annotation.limits import LONGEST_NOTE
from annotation.models.annotations import Interval
from annotation.models.projects import Label


class Example(Interval):
    """A clip that shows what a label means, or, with no label, something about its tier. It is never trained on."""

    label = models.ForeignKey(Label, models.CASCADE, null=True, related_name="examples")
    note = models.CharField(max_length=LONGEST_NOTE, blank=True)

    class Meta(Interval.Meta):
        ordering = ["id"]
