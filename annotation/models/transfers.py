"""Where imported annotations came from, and exports that are kept."""

from django.contrib.auth.models import User
from django.db import models

from annotation.limits import LONGEST_NAME
from annotation.models.projects import Project, Recording


class Import(models.Model):
    """One reading of some label files. It can be undone."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="imports")
    author = models.ForeignKey(User, models.PROTECT)
    #: The files, in words.
    title = models.TextField()
    added = models.PositiveIntegerField(default=0)
    replaced = models.PositiveIntegerField(default=0)
    #: The tiers and labels that it made, and what it changed in recordings, as they were before.
    changes = models.JSONField(default=dict)
    created = models.DateTimeField(auto_now_add=True)
    undone = models.DateTimeField(null=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.title


class Source(models.Model):
    """A label file, through all the versions of it that are imported."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="sources")
    #: Without its folder, and in lower case.
    name = models.TextField()
    #: Of its last version's rows.
    digest = models.CharField(max_length=64)
    #: Whom the import credited with it, if it named anyone.
    annotator = models.CharField(max_length=150, blank=True)

    def __str__(self) -> str:
        return self.name


class Release(models.Model):
    """An export that is kept as it was made, in a ZIP file."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="releases")
    name = models.CharField(max_length=LONGEST_NAME)
    author = models.ForeignKey(User, models.PROTECT)
    format = models.CharField(max_length=32)
    options = models.JSONField(default=dict)
    #: The ids of the recordings that the project had by then, and that it does not hold.
    left_out = models.JSONField(default=list)
    size = models.PositiveBigIntegerField()
    sha256 = models.CharField(max_length=64)
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="release_name_is_unique")]

    def __str__(self) -> str:
        return self.name

    def holds(self, recording: Recording) -> bool:
        return recording.created <= self.created and recording.pk not in self.left_out
