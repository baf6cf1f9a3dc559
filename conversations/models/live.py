"""Live listening. Nothing here is audio, or features that speech could be rebuilt from."""

from django.db import models

from conversations.models.personal import Personal


class Listener(Personal):
    """One person's listening in one project."""

    #: The model of their voice in float32, the version of the network that made it, and how much speech it had.
    voice = models.BinaryField(default=b"")
    voice_version = models.CharField(max_length=40, blank=True)
    voice_ms = models.PositiveIntegerField(default=0)
    #: The fields of a `Probing`.
    probing = models.JSONField(default=dict)
    #: Only windows that end after this are of the present.
    stopped = models.DateTimeField(null=True)

    # Of the conversation that they are in.
    #: How many of its windows had speech.
    spoken = models.PositiveIntegerField(default=0)
    #: In float32: the running means of its raw vectors, and of its unit vectors in the space of that stem.
    vector = models.BinaryField(default=b"")
    sound = models.BinaryField(default=b"")
    space = models.CharField(max_length=40, blank=True)
    #: What the project's models last made of it, as fields of a `Context`.
    reading = models.JSONField(default=dict)

    #: How many windows they have sent in the minute of that number.
    minute = models.PositiveIntegerField(default=0)
    sent = models.PositiveIntegerField(default=0)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["project", "user"], name="one_listener_in_a_project")]

    def __str__(self) -> str:
        return f"{self.user} listening in {self.project}"


class Window(models.Model):
    """The verdict on 2.56 s."""

    listener = models.ForeignKey(Listener, models.CASCADE, related_name="windows", db_index=False)
    #: Made by the device, so that a retry saves once.
    key = models.UUIDField()
    ended = models.DateTimeField()
    speech_ms = models.PositiveSmallIntegerField()
    #: How like the listener's voice the speech is. None without speech, or without an enrolment.
    score = models.FloatField(null=True)

    class Meta:
        ordering = ["-ended"]
        indexes = [models.Index(fields=["listener", "ended"], name="windows_by_time")]
        constraints = [models.UniqueConstraint(fields=["listener", "key"], name="a_window_is_saved_once")]

    def __str__(self) -> str:
        return f"window until {self.ended}"

    @property
    def has_speech(self) -> bool:
        return self.speech_ms > 0

    @property
    def is_user(self) -> bool:
        return self.score is not None and self.score >= 0
