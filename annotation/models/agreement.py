"""Whose labels do not count, and what the model would have said."""

from django.contrib.auth.models import User
from django.db import models

from annotation.models.annotations import Annotation
from annotation.models.projects import Project


class Exclusion(models.Model):
    """A person whose labels, completions and denials are left out of a project's training and export. They all stay."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="exclusions")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "user"], name="left_out_once")]

    def __str__(self) -> str:
        return f"{self.user}, left out of {self.project}"


class Comparison(models.Model):
    """How a label compared with the suggestion that was published when it was given, seen or not."""

    annotation = models.OneToOneField(Annotation, models.CASCADE, primary_key=True)
    agrees = models.BooleanField()

    def __str__(self) -> str:
        return f"{self.annotation} {'as' if self.agrees else 'not as'} suggested"
