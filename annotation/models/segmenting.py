from django.db import models

from annotation.models.annotations import Annotation
from annotation.models.projects import Label, Project, Recording


class Microphone(models.Model):
    """A channel that is one person's own."""

    recording = models.ForeignKey(Recording, models.CASCADE, related_name="microphones")
    channel = models.PositiveSmallIntegerField()
    #: Who is suggested on it, until people label someone else there.
    speaker = models.ForeignKey(Label, models.CASCADE, related_name="microphones")

    class Meta:
        ordering = ["id"]
        constraints = [models.UniqueConstraint(fields=["recording", "channel"], name="one_speaker_a_channel")]

    def __str__(self) -> str:
        return f"channel {self.channel} of {self.recording}"


class MovedEdges(models.Model):
    """Where a segment's edges were, before a person corrected them and gave it a label."""

    annotation = models.OneToOneField(Annotation, models.CASCADE, primary_key=True)
    start_ms = models.PositiveIntegerField()
    end_ms = models.PositiveIntegerField()

    def __str__(self) -> str:
        return f"{self.annotation}, from {self.start_ms}–{self.end_ms}"


class Tuning(models.Model):
    """What the voice detector learnt from a project's corrections. It is kept, since segments are rebuilt with it."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="tunings")
    #: A hash of the corrections.
    name = models.CharField(max_length=16)
    #: Little-endian float32. Empty if the corrections did not help.
    weights = models.BinaryField()
    corrections = models.PositiveIntegerField()
    #: When it was last found to hold all that people had said.
    checked = models.DateTimeField()

    class Meta:
        ordering = ["checked"]
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="tuning_name_is_unique")]

    def __str__(self) -> str:
        return self.name
