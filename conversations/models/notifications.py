"""A person's own notification preferences."""

from django.db import models

from conversations.models.personal import Personal
from conversations.notifications.fields import LONGEST_WORD
from conversations.notifications.situations import Modality

MODALITIES = [(each.value, each.value) for each in Modality]


class Recipient(Personal):
    """One person's preferences in one project."""

    #: Counts the changes to their answers, so that a forest of earlier ones never replaces one of later ones.
    revision = models.PositiveIntegerField(default=0)
    #: `Forest.as_bytes`. Empty until there are enough answers.
    forest = models.BinaryField(default=b"")
    #: How many answers it has learnt from, by whether the person was talking: "yes", "no" or "".
    learnt = models.JSONField(default=dict)
    #: The share of those that it foresees without having seen them.
    accuracy = models.FloatField(null=True)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "user"], name="one_recipient_in_a_project")]

    def __str__(self) -> str:
        return f"preferences of {self.user} in {self.project}"


class Rule(models.Model):
    recipient = models.ForeignKey(Recipient, models.CASCADE, related_name="rules")
    #: From 1. The first rule that applies decides.
    position = models.PositiveSmallIntegerField()
    text = models.TextField()
    #: A `Reading`. It holds labels by id, so that it outlives a rename.
    reading = models.JSONField()

    class Meta:
        ordering = ["position"]

    def __str__(self) -> str:
        return self.text


class Notification(models.Model):
    """How one was to arrive and why, and how the person says that it should have."""

    class Decider(models.TextChoices):
        RULE = "rule"
        FOREST = "forest"
        DEFAULT = "default"

    recipient = models.ForeignKey(Recipient, models.CASCADE, related_name="notifications")
    #: The caller's id for it, so that a retry counts once.
    key = models.CharField(max_length=LONGEST_WORD)
    created = models.DateTimeField(auto_now_add=True)
    #: The fields of a `Situation`, and the ids of the labels that it names.
    situation = models.JSONField()
    labels = models.JSONField(default=dict)
    #: The conversation's pooled vector in float32, cleared when its prompt is skipped, is displaced or lapses.
    vector = models.BinaryField(default=b"")

    modality = models.CharField(max_length=8, choices=MODALITIES)
    decided_by = models.CharField(max_length=8, choices=Decider)
    reason = models.TextField()

    #: Whether it has a prompt that is neither answered, dismissed nor displaced. That may still have lapsed.
    is_asked = models.BooleanField(default=False)
    answer = models.CharField(max_length=8, choices=MODALITIES, blank=True)
    #: What they say that the type and the affect were: a label's name and id, by field.
    corrections = models.JSONField(default=dict)

    class Meta:
        ordering = ["-id"]
        # So that a decision never reads through the answers, whose vectors make them long.
        indexes = [
            models.Index(fields=["recipient", "created"], name="notifications_by_time"),
            models.Index(fields=["recipient", "answer"], name="notifications_by_answer"),
        ]
        constraints = [models.UniqueConstraint(fields=["recipient", "key"], name="a_notification_counts_once")]

    def __str__(self) -> str:
        return self.key
