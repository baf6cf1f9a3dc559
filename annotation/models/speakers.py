import uuid

from django.contrib.auth.models import User
from django.db import models

from annotation.limits import LONGEST_NAME, LONGEST_PATH
from annotation.models.projects import Label, Project


class Voices(models.Model):
    """A project's voiceprints and clusters, which are files. They are made, and kept up, once this row exists."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True)
    #: Of the files: the back end's version, a dot, and a hash of the recordings' state. Blank until they are made.
    stem = models.CharField(max_length=60, blank=True)

    def __str__(self) -> str:
        return f"voices of {self.project}"


class Enrolment(models.Model):
    """A sample of a speaker's voice. It is audio, so that it outlives back ends, and it goes when the speaker does."""

    speaker = models.ForeignKey(Label, models.CASCADE, related_name="enrolments")
    name = models.CharField(max_length=LONGEST_PATH)
    #: SHA-256 of `audio`.
    digest = models.CharField(max_length=64)
    #: The windows of voice in the file, end to end, as FLAC. Their lengths are in samples.
    audio = models.BinaryField()
    windows = models.JSONField()
    voice_ms = models.PositiveIntegerField()
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.name


class Naming(models.Model):
    """A cluster was labelled as one speaker. Its annotations' ids follow from its own, so that it can be undone."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    project = models.ForeignKey(Project, models.CASCADE, related_name="namings")
    author = models.ForeignKey(User, models.PROTECT)
    name = models.CharField(max_length=LONGEST_NAME)
    segments = models.PositiveIntegerField()
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-created"]

    def __str__(self) -> str:
        return self.name

    @property
    def annotation_ids(self) -> list[uuid.UUID]:
        return [uuid.uuid5(self.id, str(n)) for n in range(self.segments)]
