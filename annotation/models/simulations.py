from django.contrib.auth.models import User
from django.db import models
from django.urls import reverse

from annotation.models.jobs import Job
from annotation.models.projects import Tier


class Simulation(models.Model):
    """A replay of active learning against the labels that a tier has when its job starts."""

    #: Says how far it is, and is kept for as long as the simulation is.
    job = models.OneToOneField(Job, models.CASCADE, related_name="simulation")
    tier = models.ForeignKey(Tier, models.CASCADE, related_name="simulations")
    author = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    #: The fields of a `Plan`.
    plan = models.JSONField()
    #: The fields of its `Results`, once it is done.
    results = models.JSONField(null=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"simulation {self.pk}"

    def get_absolute_url(self) -> str:
        return f"{reverse('simulate', args=[self.job.project.name])}?run={self.pk}"

    @property
    def state(self) -> str:
        return "stopped" if self.job.state == Job.State.SKIPPED else self.job.state

    @property
    def is_unfinished(self) -> bool:
        return self.job.state in Job.UNFINISHED
