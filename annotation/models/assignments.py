from django.contrib.auth.models import User
from django.db import models
from django.urls import reverse

from annotation.models.projects import Project, Recording, Tier


class Assignment(models.Model):
    """Some tiers of some recordings, which the queue keeps for some people. How far it is follows from the labels."""

    class Order(models.TextChoices):
        QUEUE = "queue", "by the queue"
        TIME = "time", "in time order"

    project = models.ForeignKey(Project, models.CASCADE, related_name="assignments")
    #: Each segment goes to one of them.
    people = models.ManyToManyField(User, related_name="assignments")
    tiers = models.ManyToManyField(Tier, related_name="assignments")
    recordings = models.ManyToManyField(Recording, related_name="assignments")
    #: In the place of `recordings`: all of them, and any that are added.
    is_everywhere = models.BooleanField(default=False)
    order = models.CharField(max_length=16, choices=Order, default=Order.QUEUE)
    #: How many of its people could label when a round was last asked to make its queue.
    planned_for = models.PositiveSmallIntegerField(default=0)
    created = models.DateTimeField(auto_now_add=True)

    #: Those of its people who can label. `selectors.assignments.assignments_of` fills it in.
    hands: list[User]

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"assignment {self.pk}"

    def get_absolute_url(self) -> str:
        return reverse("label", args=[self.project.name], query={"assignment": self.pk})
