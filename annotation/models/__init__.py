from annotation.models.agreement import Comparison, Exclusion
from annotation.models.annotations import Annotation, Completion, Edit, ImportedSuggestion, Interval
from annotation.models.assignments import Assignment
from annotation.models.audits import Sighting, Stretch
from annotation.models.guidelines import Example
from annotation.models.history import Change, Erasure, Patch, Step
from annotation.models.hunts import Denial, Hunt
from annotation.models.jobs import Job
from annotation.models.members import Membership, Role
from annotation.models.practice import PracticeAnswer
from annotation.models.projects import Label, Project, Recording, Tier
from annotation.models.queue import BlindItem, Check, Lease, QueueItem, Skip
from annotation.models.rounds import Batch, Fit, Round
from annotation.models.segmenting import Microphone, MovedEdges, Tuning
from annotation.models.simulations import Simulation
from annotation.models.speakers import Enrolment, Naming, Voices
from annotation.models.transfers import Import, Release, Source

__all__ = [
    "Annotation",
    "Assignment",
    "Batch",
    "BlindItem",
    "Change",
    "Check",
    "Comparison",
    "Completion",
    "Denial",
    "Edit",
    "Enrolment",
    "Erasure",
    "Example",
    "Exclusion",
    "Fit",
    "Hunt",
    "Import",
    "ImportedSuggestion",
    "Interval",
    "Job",
    "Label",
    "Lease",
    "Membership",
    "Microphone",
    "MovedEdges",
    "Naming",
    "Patch",
    "PracticeAnswer",
    "Project",
    "QueueItem",
    "Recording",
    "Release",
    "Role",
    "Round",
    "Sighting",
    "Simulation",
    "Skip",
    "Source",
    "Step",
    "Stretch",
    "Tier",
    "Tuning",
    "Voices",
]
