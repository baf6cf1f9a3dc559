"""Who changed what and when, with what it takes to revert that.

Tiers and annotations are named by plain ids, because the history outlives them and can bring them back. Recordings are
not: whatever the history holds of one goes with it.
"""

import json
from typing import Any

from django.contrib.auth.models import User
from django.db import models
from django.utils import timezone

from annotation.models.members import Role
from annotation.models.projects import Project, Recording
from annotation.models.transfers import Import


class Change(models.Model):
    """One thing that someone did."""

    class Kind(models.TextChoices):
        #: Annotations and complete stretches.
        LABELS = "labels"
        NAMING = "naming"
        DECISION = "decision"
        GUIDELINE = "guideline"
        #: Tiers, their labels, and settings.
        SCHEME = "scheme"
        IMPORT = "import"
        DELETION = "deletion"

    #: The least role that sees and reverts anyone's changes of a kind.
    OVERSEEN_BY = {
        **dict.fromkeys([Kind.LABELS, Kind.NAMING, Kind.DECISION, Kind.GUIDELINE], Role.REVIEWER),
        **dict.fromkeys([Kind.SCHEME, Kind.IMPORT, Kind.DELETION], Role.OWNER),
    }

    project = models.ForeignKey(Project, models.CASCADE, related_name="changes")
    #: None if a version without a history did not note who it was.
    author = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created = models.DateTimeField(default=timezone.now)
    kind = models.CharField(max_length=16, choices=Kind)
    #: In the words of its time: a label that is renamed later keeps its old name here.
    summary = models.TextField()
    reverts = models.OneToOneField("self", models.SET_NULL, null=True, related_name="revert")

    # Each is set if all of the change lies in one. The times are those of its first interval.
    recording = models.ForeignKey(Recording, models.CASCADE, null=True, related_name="+")
    tier = models.BigIntegerField(null=True)
    start_ms = models.PositiveIntegerField(null=True)
    end_ms = models.PositiveIntegerField(null=True)

    #: In place of a `Step`, if it only added this one. Saving a label then costs a single row.
    annotation = models.UUIDField(null=True, db_index=True)
    #: An import has no steps, since its annotations name it.
    imported = models.ForeignKey(Import, models.CASCADE, null=True, related_name="+")

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return self.summary


class Step(models.Model):
    """An annotation that a change added or brought back, or else retracted."""

    change = models.ForeignKey(Change, models.CASCADE, related_name="steps")
    annotation = models.UUIDField(db_index=True)
    is_added = models.BooleanField()
    recording = models.ForeignKey(Recording, models.CASCADE, related_name="+")
    tier = models.BigIntegerField()
    start_ms = models.PositiveIntegerField()
    end_ms = models.PositiveIntegerField()

    def __str__(self) -> str:
        return f"{'added' if self.is_added else 'retracted'} {self.annotation}"


class Exact(json.JSONEncoder):
    """Django's own encoder cuts times to the millisecond."""

    def default(self, o: Any) -> str:
        return str(o)


class Patch(models.Model):
    """Any other rows that a change wrote: their fields `before` and `after`. None is a row that was not there."""

    change = models.ForeignKey(Change, models.CASCADE, related_name="patches")
    #: Such as `annotation.label`.
    model = models.CharField(max_length=100)
    keys = models.JSONField(encoder=Exact)
    before = models.JSONField(encoder=Exact, null=True)
    after = models.JSONField(encoder=Exact, null=True)
    #: The recording of a row that is copied here whole.
    recording = models.ForeignKey(Recording, models.CASCADE, null=True, related_name="+")

    class Meta:
        verbose_name_plural = "patches"

    def __str__(self) -> str:
        return f"{self.model} in {self.change}"


class Erasure(models.Model):
    """What a deletion leaves to be done outside its transaction. See `services.erasures`."""

    # Plain ids, of what is gone.
    project = models.BigIntegerField()
    recording = models.BigIntegerField(null=True)
    digests = models.JSONField(default=list)
    #: Relative to the data folder.
    files = models.JSONField(default=list)
    created = models.DateTimeField(auto_now_add=True)
    due = models.DateTimeField(default=timezone.now)

    def __str__(self) -> str:
        return f"erasure in project {self.project}"
