from django.contrib.auth.models import User
from django.db import models

from annotation.models import Membership, Project


class Personal(models.Model):
    """What is kept of one person in one project. Nobody else reads it."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    #: So that all of it goes when they leave. The server's owner needs none.
    membership = models.OneToOneField(Membership, models.CASCADE, null=True, related_name="+")

    class Meta:
        abstract = True
