from django.db import models
from django.db.models import Q

from annotation.limits import LONGEST_PATH
from annotation.models.projects import Project


class Job(models.Model):
    """Work to be done. This row is the truth: Celery only tells a worker to look at it."""

    class Kind(models.TextChoices):
        INGEST = "ingest"
        DEMO = "demo"
        #: Segment the recording called `name` again.
        SEGMENT = "segment"
        ROUND = "round"
        SIMULATION = "simulation"
        #: Make voiceprints, and cluster them.
        VOICES = "voices"

    class State(models.TextChoices):
        WAITING = "waiting"
        RUNNING = "running"
        DONE = "done"
        SKIPPED = "skipped"
        FAILED = "failed"

    QUEUES = {
        "ingest": [Kind.INGEST, Kind.DEMO, Kind.SEGMENT],
        "train": [Kind.ROUND],
        "simulate": [Kind.SIMULATION],
        "voices": [Kind.VOICES],
    }
    #: The queues that Celery serves. The others are seldom used, so their worker is started when a job waits.
    CELERY_QUEUES = ["ingest", "train"]
    SELDOM_QUEUES = ["simulate", "voices"]
    UNFINISHED = [State.WAITING, State.RUNNING]

    project = models.ForeignKey(Project, models.CASCADE, related_name="jobs")
    kind = models.CharField(max_length=16, choices=Kind)
    state = models.CharField(max_length=16, choices=State, default=State.WAITING)
    progress = models.FloatField(default=0)
    #: What it is doing, or how it ended.
    message = models.TextField(blank=True)
    created = models.DateTimeField(auto_now_add=True)

    # Who has it.
    attempt = models.PositiveIntegerField(default=0)
    worker = models.CharField(max_length=300, blank=True)
    heartbeat = models.DateTimeField(null=True)

    # What to ingest: either a `path` that only `host` can read, or an `upload` in the data folder.
    name = models.CharField(max_length=LONGEST_PATH, blank=True)
    path = models.TextField(blank=True)
    host = models.CharField(max_length=255, blank=True)
    upload = models.UUIDField(null=True, unique=True)
    clips = models.BooleanField(default=False)
    #: One of `Recording.Channels`. Blank if nobody has said.
    channels_are = models.CharField(max_length=16, blank=True)
    #: The audio being stored, which must not be cleared away meanwhile.
    digest = models.CharField(max_length=64, blank=True)

    class Meta:
        ordering = ["id"]
        indexes = [models.Index(fields=["state", "id"], name="job_state")]
        constraints = [
            models.UniqueConstraint(
                fields=["project", "state"],
                condition=Q(kind="round", state__in=["waiting", "running"]),
                name="one_round_waits_and_one_runs",
            )
        ]

    def __str__(self) -> str:
        return self.name or self.kind

    @property
    def queue(self) -> str:
        return next(queue for queue, kinds in self.QUEUES.items() if self.kind in kinds)
