from django.contrib.auth.models import User
from django.db import models
from django.utils import timezone

from annotation.limits import LONGEST_NAME
from annotation.models import Project, Role


class SignInLink(models.Model):
    """An unused one-time link. Only its hash is kept, so a copy of the database signs nobody in."""

    digest = models.CharField(primary_key=True, max_length=64)
    user = models.ForeignKey(User, models.CASCADE)
    expires = models.DateTimeField()
    #: Whether it asks for a new password first.
    sets_password = models.BooleanField(default=False)

    def __str__(self) -> str:
        return f"link for {self.user}"


class Heartbeat(models.Model):
    """A server's or a worker's word that it is running, on whichever machine."""

    #: As `Job.worker` names it.
    process = models.CharField(primary_key=True, max_length=300)
    #: Those whose jobs it runs, or starts a worker for.
    queues = models.JSONField()
    #: By the database's clock, since those of two machines may differ.
    seen = models.DateTimeField()

    def __str__(self) -> str:
        return self.process


class Invitation(models.Model):
    """An unused link into a project."""

    digest = models.CharField(max_length=64, unique=True)
    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    role = models.CharField(max_length=16, choices=Role)
    author = models.ForeignKey(User, models.CASCADE, related_name="+")
    expires = models.DateTimeField()
    #: Whom it is for, so that the right one can be revoked.
    note = models.CharField(max_length=LONGEST_NAME, blank=True)
    #: The name that the newcomer gets. Blank if they choose.
    name = models.CharField(max_length=LONGEST_NAME, blank=True)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"invitation to {self.project} as {self.role}"


class Token(models.Model):
    digest = models.CharField(max_length=64, unique=True)
    user = models.ForeignKey(User, models.CASCADE, related_name="tokens")
    name = models.CharField(max_length=LONGEST_NAME)
    created = models.DateTimeField(auto_now_add=True)
    used = models.DateTimeField(null=True)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.name


class Attempt(models.Model):
    """A try at a password or a secret that failed, or is being checked."""

    #: A keyed hash of the name or address that it counts against.
    key = models.CharField(max_length=64, db_index=True)
    made = models.DateTimeField(default=timezone.now, db_index=True)

    def __str__(self) -> str:
        return f"attempt at {self.made}"
