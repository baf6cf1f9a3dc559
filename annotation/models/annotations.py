import uuid
from typing import ClassVar

from django.contrib.auth.models import User
from django.db import models
from django.db.models import F, Q

from annotation.models.projects import Label, Project, Recording, Tier
from annotation.models.transfers import Import, Source
from ml.time import Span


class Interval(models.Model):
    """A stretch of a recording on one tier, in milliseconds with the end excluded."""

    recording = models.ForeignKey(Recording, models.CASCADE, db_index=False)
    tier = models.ForeignKey(Tier, models.CASCADE)
    start_ms = models.PositiveIntegerField()
    end_ms = models.PositiveIntegerField()
    #: Counted from 1. None is all of them.
    channel = models.PositiveSmallIntegerField(null=True)

    class Meta:
        abstract = True
        constraints = [models.CheckConstraint(condition=Q(start_ms__lte=F("end_ms")), name="%(class)s_runs_forwards")]
        indexes = [models.Index(fields=["recording", "tier", "start_ms"], name="%(class)s_place")]

    def __str__(self) -> str:
        return f"{self.recording} {self.start_ms}–{self.end_ms} on {self.tier}"

    @property
    def span(self) -> Span:
        return Span(self.start_ms, self.end_ms)


class Standing(models.Manager["Annotation"]):
    def get_queryset(self) -> models.QuerySet[Annotation]:
        return super().get_queryset().filter(retracted=None)


class Annotation(Interval):
    """What a person said. It never changes: a correction retracts it and makes another."""

    class How(models.TextChoices):
        BLIND = "blind"
        SHOWN = "shown"
        ACCEPTED = "accepted"
        BULK = "bulk"
        IMPORTED = "imported"
        #: A reviewer's word on a disagreement. It overrides what it mostly overlaps: see `ml.agreement`.
        DECIDED = "decided"

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    label = models.ForeignKey(Label, models.CASCADE, null=True)
    rating = models.FloatField(null=True)
    text = models.TextField(blank=True)
    author = models.ForeignKey(User, models.PROTECT)
    how = models.CharField(max_length=16, choices=How)
    #: One part of a segment that the author split. The other parts are still to be labelled.
    is_piece = models.BooleanField(default=False)
    #: The file that says it, and the import that added it.
    source = models.ForeignKey(Source, models.SET_NULL, null=True)
    imported = models.ForeignKey(Import, models.SET_NULL, null=True, related_name="+")
    #: Its tier in that file, if a mapping renamed or folded it.
    original_tier = models.TextField(blank=True, db_default="")
    #: Whether it is the speaker that the name of a folded tier gave.
    is_folded = models.BooleanField(default=False, db_default=False)
    created = models.DateTimeField(auto_now_add=True)
    #: The row stays, so that a late retry of its save cannot bring it back.
    retracted = models.DateTimeField(null=True)
    #: The import that retracted it, if one did.
    replaced_by = models.ForeignKey(Import, models.SET_NULL, null=True, related_name="+")
    #: Someone listened again after the model disputed it, and kept it.
    upheld = models.BooleanField(default=False, db_default=False)

    objects: ClassVar[Standing] = Standing()
    with_retracted: ClassVar[models.Manager[Annotation]] = models.Manager()

    class Meta(Interval.Meta):
        # Most pages, and each request for the queue, count the labels.
        indexes = [*Interval.Meta.indexes, models.Index(fields=["tier", "retracted", "label"], name="label_counts")]
        constraints = [
            *Interval.Meta.constraints,
            models.CheckConstraint(
                condition=Q(label__isnull=False, rating=None, text="")
                | Q(label=None, rating__isnull=False, text="")
                | (Q(label=None, rating=None) & ~Q(text="")),
                name="annotation_has_one_value",
            ),
        ]


class Completion(Interval):
    """A person's word that everything in this stretch is marked on this tier."""

    author = models.ForeignKey(User, models.PROTECT)
    created = models.DateTimeField(auto_now_add=True)
    imported = models.ForeignKey(Import, models.SET_NULL, null=True, related_name="+")


class ImportedSuggestion(Interval):
    """What a model said, as a file had it. It stands in wherever the project's own model has nothing to say."""

    label = models.ForeignKey(Label, models.CASCADE)
    confidence = models.FloatField(null=True)
    imported = models.ForeignKey(Import, models.CASCADE, related_name="+")
    #: The later import that brought other suggestions for this recording and tier.
    replaced_by = models.ForeignKey(Import, models.SET_NULL, null=True, related_name="+")


class Edit(models.Model):
    """Changes that were made together. The row is kept so that a late retry does not make them again."""

    id = models.UUIDField(primary_key=True)
    project = models.ForeignKey(Project, models.CASCADE)
    author = models.ForeignKey(User, models.PROTECT)
    created = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return f"edit by {self.author} at {self.created}"
