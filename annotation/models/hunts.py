import uuid
from urllib.parse import urlencode

from django.contrib.auth.models import User
from django.db import models
from django.urls import reverse

from annotation.models.annotations import Interval
from annotation.models.projects import Label, Tier
from annotation.models.rounds import Round


class Hunt(models.Model):
    """A search for every segment with one of some labels, or, if inverted, for every one with none of them."""

    tier = models.ForeignKey(Tier, models.CASCADE, related_name="hunts")
    labels = models.ManyToManyField(Label, related_name="hunts")
    is_inverted = models.BooleanField(default=False)
    #: Rounds follow only the hunts that someone has had open lately.
    opened = models.DateTimeField()

    #: The last round that followed it, and what that made of it.
    round = models.ForeignKey(Round, models.SET_NULL, null=True, related_name="+")
    checks = models.PositiveIntegerField(default=0)
    #: An `Estimate` of the hits that are not found yet.
    remaining = models.JSONField(null=True)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        names = " or ".join(f"“{label}”" for label in self.labels.all())
        return f"anything but {names}" if self.is_inverted else names

    def get_absolute_url(self) -> str:
        query = urlencode({"tier": self.tier.name, "hunt": self.pk})
        return f"{reverse('label', args=[self.tier.project.name])}?{query}"


class Denial(Interval):
    """A person's word that an interval has none of a hunt's labels."""

    id = models.UUIDField(primary_key=True, default=uuid.uuid4)
    hunt = models.ForeignKey(Hunt, models.CASCADE, related_name="denials")
    user = models.ForeignKey(User, models.PROTECT)
    created = models.DateTimeField(auto_now_add=True)
