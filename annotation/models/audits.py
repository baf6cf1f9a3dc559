"""Stretches of raw audio that are drawn at random, to be labelled completely."""

from django.contrib.auth.models import User
from django.db import models
from django.db.models import Q

from annotation.models.annotations import Interval
from annotation.models.projects import Label


class Stretch(Interval):
    """A tier's audit is its stretches. `ml.estimates.stretches` says how they are drawn."""

    class State(models.TextChoices):
        OPEN = "open"
        DONE = "done"
        SKIPPED = "skipped"

    state = models.CharField(max_length=16, choices=State, default=State.OPEN)
    #: Who it was given to, and then who finished it.
    author = models.ForeignKey(User, models.PROTECT)
    turn = models.FloatField()
    #: The project's highest recording id at the draw. Later recordings had no chance in it.
    newest = models.BigIntegerField()
    drawn = models.DateTimeField(auto_now_add=True)

    class Meta(Interval.Meta):
        verbose_name_plural = "stretches"
        ordering = ["id"]
        indexes = []  # the first constraint makes one
        constraints = [
            models.UniqueConstraint(fields=["recording", "tier", "start_ms"], name="stretch_is_drawn_once"),
            models.UniqueConstraint(fields=["tier", "author"], condition=Q(state="open"), name="one_open_stretch_each"),
            *Interval.Meta.constraints,
        ]

    def get_absolute_url(self) -> str:
        return f"{self.recording.get_absolute_url()}?audit={self.pk}"


class Sighting(models.Model):
    """A segment or a suggestion that touched a stretch at its draw. The audit's own labels change those later."""

    stretch = models.ForeignKey(Stretch, models.CASCADE, related_name="sightings")
    start_ms = models.PositiveIntegerField()
    end_ms = models.PositiveIntegerField()
    #: What was suggested. None for a bare segment.
    label = models.ForeignKey(Label, models.SET_NULL, null=True)

    def __str__(self) -> str:
        return f"{self.start_ms}–{self.end_ms} in {self.stretch}"
