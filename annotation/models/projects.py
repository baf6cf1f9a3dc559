from django.contrib.auth.models import User
from django.db import models
from django.db.models import F, Q
from django.urls import reverse

from annotation.limits import LONGEST_NAME, LONGEST_PATH
from annotation.models.members import Membership
from ml.affect.scale import Scale
from ml.errors import EarmarkError
from ml.time import Span, to_seconds


class Project(models.Model):
    class Features(models.TextChoices):
        ENCODER = "encoder"
        CLASSIC = "classic"

    class Detector(models.TextChoices):
        NETWORK = "network"
        FOREST = "forest"
        ENERGY = "energy"

    name = models.CharField(max_length=LONGEST_NAME, unique=True)
    description = models.TextField(blank=True)
    members = models.ManyToManyField(User, through=Membership, related_name="projects")
    features = models.CharField(max_length=16, choices=Features, default=Features.ENCODER)
    #: How recordings that are added are cut into segments: see `ml.voice.segmentation`.
    detector = models.CharField(max_length=16, choices=Detector, default=Detector.NETWORK)
    splits = models.BooleanField(default=True)
    #: Counts the times that a recording was segmented again.
    recuts = models.PositiveIntegerField(default=0)
    #: What compares voices. Blank is the default. One back end runs the ONNX model in the folder `speaker_model`.
    speaker_method = models.CharField(max_length=16, blank=True)
    speaker_model = models.TextField(blank=True)
    #: The version of the extractor that made this project's vectors. The first recording sets it.
    extractor = models.CharField(max_length=40, blank=True)
    batch_size = models.PositiveSmallIntegerField(default=10)
    #: Whether the label page mixes in checks.
    has_checks = models.BooleanField(default=True)
    #: The percentage of the queue's items that go blind to `blind_people` different people.
    blind_share = models.PositiveSmallIntegerField(default=0, db_default=0)
    blind_people = models.PositiveSmallIntegerField(default=2, db_default=2)
    #: How to read this project's label files: see `services.mappings.Mapping`.
    mapping = models.JSONField(default=dict)
    #: The published round. Changing this is what publishes one.
    round = models.OneToOneField("Round", models.SET_NULL, null=True, related_name="+")
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("overview", args=[self.name])


class Tier(models.Model):
    class Kind(models.TextChoices):
        CATEGORY = "category"
        RATING = "rating"
        TEXT = "text"

    class Role(models.TextChoices):
        """What a tier means to Earmark, whatever it is renamed to."""

        VOICE = "voice"
        SPEAKER = "speaker"

    project = models.ForeignKey(Project, models.CASCADE, related_name="tiers")
    name = models.CharField(max_length=LONGEST_NAME)
    kind = models.CharField(max_length=16, choices=Kind, default=Kind.CATEGORY)
    role = models.CharField(max_length=16, choices=Role, blank=True)
    #: What its queue asks about, if not segments: see `annotation.units`.
    unit = models.CharField(max_length=16, blank=True, db_default="", default="")
    hide_suggestions = models.BooleanField(default=False)
    guideline = models.TextField(blank=True, db_default="", default="")
    #: The ends of a rating tier's scale.
    low = models.FloatField(default=-1)
    high = models.FloatField(default=1)
    #: As a `Scale` has them.
    steps = models.PositiveSmallIntegerField(default=0)
    anchors = models.JSONField(default=list)
    #: What learns a rating tier: one of `ml.affect.methods`. Blank is the default.
    regressor = models.CharField(max_length=16, blank=True)

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(fields=["project", "name"], name="tier_name_is_unique"),
            models.UniqueConstraint(fields=["project", "role"], condition=~Q(role=""), name="tier_role_is_unique"),
            models.CheckConstraint(condition=Q(low__lt=F("high")), name="tier_scale_rises"),
        ]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("label", args=[self.project.name], query={"tier": self.name})

    @property
    def item(self) -> str:
        """What its queue asks about, in a word."""
        return self.unit or "segment"

    @property
    def heeds_voice(self) -> bool:
        """Whether a mark of "not voice" settles this tier too. What is longer than a segment has its silences."""
        return self.role != self.Role.VOICE and not self.unit

    @property
    def scale(self) -> Scale:
        return Scale(self.low, self.high, self.steps, self.anchors)


class Label(models.Model):
    class Role(models.TextChoices):
        #: What unmarked voice is, in a stretch that is complete.
        BACKGROUND = "background"
        NOT_VOICE = "not_voice"

    tier = models.ForeignKey(Tier, models.CASCADE, related_name="labels")
    name = models.CharField(max_length=LONGEST_NAME)
    colour = models.CharField(max_length=7)
    guideline = models.TextField(blank=True, db_default="", default="")
    role = models.CharField(max_length=16, choices=Role, blank=True)

    class Meta:
        ordering = ["id"]  # number keys follow this order, so a new label never moves one
        constraints = [
            models.UniqueConstraint(fields=["tier", "name"], name="label_name_is_unique"),
            models.UniqueConstraint(fields=["tier", "role"], condition=~Q(role=""), name="label_role_is_unique"),
        ]

    def __str__(self) -> str:
        return self.name


class Recording(models.Model):
    class Channels(models.TextChoices):
        MIXED = "mixed"
        #: Each is one person's microphone.
        SEPARATE = "separate"
        #: Mixed, but they differ as microphones would, and nobody has said yet which is right.
        DIFFERING = "differing"

    #: What a person can say.
    CHOSEN = (Channels.MIXED.value, Channels.SEPARATE.value)

    project = models.ForeignKey(Project, models.CASCADE, related_name="recordings")
    name = models.CharField(max_length=LONGEST_PATH)
    #: SHA-256 of the original file. Recordings with the same digest share their stored audio.
    digest = models.CharField(max_length=64, db_index=True)
    #: Where it was added from, for messages. Never opened again, and never exported.
    origin = models.TextField()
    rate = models.PositiveIntegerField()
    channels = models.PositiveSmallIntegerField()
    duration_ms = models.PositiveIntegerField()
    channels_are = models.CharField(max_length=16, choices=Channels, default=Channels.MIXED)
    #: The key of a `Segmentation`.
    segmentation = models.CharField(max_length=80)
    #: When it was last segmented again.
    recut = models.DateTimeField(null=True)
    segments = models.PositiveIntegerField()
    voice_ms = models.PositiveIntegerField()
    #: Facts about it, such as its date or condition, as texts by name.
    metadata = models.JSONField(default=dict)
    #: How its label files arranged their tiers: see `formats.rows.RecordingInfo`.
    layout = models.JSONField(default=dict)
    #: If there are any, no other speaker is suggested.
    speakers = models.ManyToManyField(Label, related_name="recordings")
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["name"]
        constraints = [models.UniqueConstraint(fields=["project", "name"], name="recording_name_is_unique")]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("timeline", args=[self.project.name, self.pk])

    def check_span(self, span: Span) -> None:
        start, end, length = map(to_seconds, (*span, self.duration_ms))
        if span.length < 0:
            raise EarmarkError(f"It ends at {end} s, before it starts at {start} s.")
        if span.end > self.duration_ms:
            raise EarmarkError(f'It ends at {end} s, but "{self}" is {length} s long.')

    def check_channel(self, channel: int | None) -> None:
        if channel is not None and not 1 <= channel <= self.channels:
            raise EarmarkError(f'"{self}" has no channel {channel}. It has {self.channels}, counted from 1.')
