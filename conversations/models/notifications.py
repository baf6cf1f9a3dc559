"""Notification preferences: each person's own, and a study's."""

from django.contrib.auth.models import User
from django.db import models

from annotation.limits import LONGEST_NAME
from annotation.models import Membership, Project
from conversations.notifications.fields import LONGEST_WORD
from conversations.notifications.situations import Modality

MODALITIES = [(each.value, each.value) for each in Modality]


class Recipient(models.Model):
    """One person's preferences in one project. Nobody else reads them."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    #: So that all of it goes when they leave. The server's owner needs none.
    membership = models.OneToOneField(Membership, models.CASCADE, null=True, related_name="+")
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
    #: The conversation's pooled vector in float32, cleared when its prompt is skipped or displaced.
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


class Participant(models.Model):
    """Of a study table. They need no account."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    name = models.CharField(max_length=LONGEST_NAME)
    #: Counts the imports that changed their rows, so that a score of earlier ones is never saved.
    revision = models.PositiveIntegerField(default=0)
    #: The fields of an `F1`, by the key of a `Trial`, as far as the report has come.
    scores = models.JSONField(default=dict)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="participant_name_is_unique")]

    def __str__(self) -> str:
        return self.name


class Observation(models.Model):
    """A row of a study table."""

    participant = models.ForeignKey(Participant, models.CASCADE, related_name="observations")
    #: The row's id, or else a hash of what it says.
    key = models.CharField(max_length=LONGEST_WORD + 16)
    #: For a row without an id, the file that brought it, whose next version replaces it.
    source = models.TextField(blank=True)
    #: A hash of the situation, the vector and the answer.
    digest = models.CharField(max_length=32)
    situation = models.JSONField()
    #: In float32.
    vector = models.BinaryField(default=b"")
    answer = models.CharField(max_length=8, choices=MODALITIES)
    # For counting.
    is_talking = models.BooleanField(null=True)
    is_described = models.BooleanField()
    vector_size = models.PositiveIntegerField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["participant", "key"], name="an_observation_counts_once")]

    def __str__(self) -> str:
        return f"{self.key} of {self.participant}"
