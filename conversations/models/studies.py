from django.db import models
from django.db.models import Q

from annotation.models import Project
from conversations.ml.turns import GAP_MS


class Study(models.Model):
    """How a project's conversations are found, and which of its tiers describe them."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="+")
    gap_ms = models.PositiveIntegerField(default=GAP_MS)
    #: Whether suggested speakers count too, where nobody has labelled.
    with_suggestions = models.BooleanField(default=False)
    #: A tier's id by its `Aspect`. They are no foreign keys, so a tier that is deleted and brought back is still meant.
    tiers = models.JSONField(default=dict)

    class Meta:
        verbose_name_plural = "studies"
        constraints = [models.CheckConstraint(condition=Q(gap_ms__gt=0), name="study_gap_is_positive")]

    def __str__(self) -> str:
        return f"conversations of {self.project}"
