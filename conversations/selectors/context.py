"""What live listening knows of a person's situation."""

from dataclasses import dataclass, field
from datetime import datetime

from django.contrib.auth.models import User
from django.utils import timezone

from annotation.models import Project
from conversations.models import Listener
from conversations.selectors.listening import floats_in, listener_of, moment_of, probing_of
from ml.arrays import Floats

#: A pause that is shorter than this does not end the speech.
PAUSE_MS = 8000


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
    #: When the conversation was first heard.
    since: datetime | None = None


def context_of(project: Project, user: User) -> Context:
    return context_in(listener_of(project, user))


def context_in(listener: Listener) -> Context:
    probing = probing_of(listener, timezone.now())
    if probing.heard_ms is None:
        return Context()
    heard = moment_of(probing.heard_ms)
    has_speech = probing.speech_ms is not None and probing.heard_ms - probing.speech_ms < PAUSE_MS
    if probing.since_ms is None:
        return Context(heard, has_speech)
    vector, since = floats_in(listener.vector), moment_of(probing.since_ms)
    return Context(heard, has_speech, in_conversation=True, vector=vector, since=since, **listener.reading)
