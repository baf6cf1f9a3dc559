from django.contrib.auth.models import User
from django.db import models


class SignInLink(models.Model):
    """An unused one-time link. Only its hash is kept, so a copy of the database signs nobody in."""

    digest = models.CharField(primary_key=True, max_length=64)
    user = models.ForeignKey(User, models.CASCADE)
    expires = models.DateTimeField()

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
