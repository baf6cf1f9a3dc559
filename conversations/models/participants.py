"""The rows of a study of notification preferences."""

from django.db import models

from annotation.limits import LONGEST_NAME
from annotation.models import Project
from conversations.models.notifications import MODALITIES
from conversations.notifications.fields import LONGEST_WORD


class Participant(models.Model):
    """Of a study table. They need no account."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    name = models.CharField(max_length=LONGEST_NAME)
    #: Counts the imports that changed their rows, so that a score of earlier ones is never saved.
    revision = models.PositiveIntegerField(default=0)
    #: The fields of an `F1`, by the key of a `Trial`, as far as the report has come.
    scores = models.JSONField(default=dict)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="participant_name_is_unique")]

    def __str__(self) -> str:
        return self.name


class Observation(models.Model):
    """A row of a study table."""

    participant = models.ForeignKey(Participant, models.CASCADE, related_name="observations")
    #: The row's id, or else a hash of what it says.
    key = models.CharField(max_length=LONGEST_WORD + 16)
    #: For a row without an id, the file that brought it, whose next version replaces it.
    source = models.TextField(blank=True)
    #: A hash of the situation, the vector and the answer.
    digest = models.CharField(max_length=32)
    situation = models.JSONField()
    #: In float32.
    vector = models.BinaryField(default=b"")
    answer = models.CharField(max_length=8, choices=MODALITIES)
    # For counting.
    is_talking = models.BooleanField(null=True)
    is_described = models.BooleanField()
    vector_size = models.PositiveIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["participant", "key"], name="an_observation_counts_once")]

    def __str__(self) -> str:
        return f"{self.key} of {self.participant}"
