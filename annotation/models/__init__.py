from annotation.models import audits, simulations  # noqa: F401
from annotation.models.annotations import Annotation, Completion, Edit, ImportedSuggestion, Interval
from annotation.models.jobs import Job
from annotation.models.projects import Label, Project, Recording, Tier
from annotation.models.queue import Lease, QueueItem, Skip
from annotation.models.rounds import Fit, Round
from annotation.models.transfers import Import, Release, Source

__all__ = [
    "Annotation",
    "Completion",
    "Edit",
    "Fit",
    "Import",
    "ImportedSuggestion",
    "Interval",
    "Job",
    "Label",
    "Lease",
    "Project",
    "QueueItem",
    "Recording",
    "Release",
    "Round",
    "Skip",
    "Source",
    "Tier",
]
