"""What live listening knows of a person's situation."""

from dataclasses import dataclass, field
from datetime import datetime

from django.contrib.auth.models import User

from annotation.models import Project
from ml.arrays import Floats


@dataclass(frozen=True)
class Context:
    #: When the latest window ended. None if none is recent enough to say anything, and then the rest is empty.
    heard: datetime | None = None
    has_speech: bool = False
    #: Whether the person takes part.
    in_conversation: bool = False
    #: Of that conversation, as far as the project has models for them.
    affect: str = ""
    type: str = ""
    speech_event: str = ""
    #: Such as valence and activation by their tiers' names, and formality and the like by their `Aspect`.
    ratings: dict[str, float] = field(default_factory=dict)
    #: (size,) the mean raw vector of the conversation's speech. It depends on the extractor, and on no round.
    vector: Floats | None = None


def context_of(project: Project, user: User) -> Context:
    return Context()
