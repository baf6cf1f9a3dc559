"""A person's own listening: their voice, their probing and their windows."""

from datetime import UTC, datetime, timedelta

import numpy as np
from django.contrib.auth.models import User
from django.db.models import QuerySet
from django.utils import timezone

from annotation.models import Project
from conversations.ml.probing import Probing
from conversations.ml.voiceprints import network
from conversations.models import Listener, Window
from ml.arrays import Floats

KEPT_HOURS = 24
EPOCH, MS = datetime.fromtimestamp(0, UTC), timedelta(milliseconds=1)


def listener_of(project: Project, user: User, *only: str) -> Listener:
    """Unsaved, for someone who has neither listened nor enrolled. `only` names the fields to read, if not all."""
    found = next(iter(Listener.objects.filter(project=project, user=user).only(*only)), None) or Listener(user=user)
    found.project = project
    return found


def voice_of(listener: Listener) -> Floats | None:
    """None too if another version of the network made it: there is no audio to enrol from again."""
    return floats_in(listener.voice) if listener.voice_version == network().version else None


def probing_of(listener: Listener, now: datetime) -> Probing:
    return Probing(**listener.probing).at(on_clock(now))


def windows_of(project: Project, user: User) -> QuerySet[Window]:
    return Window.objects.filter(listener__project=project, listener__user=user, ended__gte=kept_from())


def kept_from() -> datetime:
    return timezone.now() - timedelta(hours=KEPT_HOURS)


def floats_in(field: bytes | memoryview) -> Floats | None:
    return np.frombuffer(field, np.float32) if field else None


def on_clock(moment: datetime) -> int:
    """As `Probing` counts time."""
    return (moment - EPOCH) // MS


def moment_of(ms: int | None) -> datetime | None:
    return None if ms is None else EPOCH + ms * MS
