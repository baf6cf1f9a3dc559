"""Hearing a device's windows, and telling it when to listen."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from datetime import datetime
from typing import NamedTuple
from uuid import UUID

from django.contrib.auth.models import User
from django.db import IntegrityError, transaction
from django.utils import timezone
from rest_framework.exceptions import Throttled

from annotation.models import Project
from annotation.services import erasures
from conversations.ml import voiceprints
from conversations.ml.probing import STALE_MS, Probing
from conversations.ml.speech import speech_in
from conversations.ml.windows import FRAME_MS, unpacked
from conversations.models import Listener, Window
from conversations.selectors.learnt import learnt_in
from conversations.selectors.listening import MS, kept_from, listener_of, moment_of, on_clock, probing_of, voice_of
from conversations.services import readings
from ml.arrays import Floats
from ml.errors import EarmarkError
from ml.threads import threads_for

#: A window that is older than this when it arrives is history.
LATE_MS = 10_000
#: Windows from one person. A few more may come singly, so that a backlog does not shut out the present.
MOST_A_MINUTE, MORE_SINGLY = 600, 60
LEAST_VOICE_MS = 15_000


class Sent(NamedTuple):
    id: UUID
    #: How long ago it ended. The device's clock may be wrong, but it can measure that.
    age_ms: int
    features: bytes


class TooLittleVoice(EarmarkError):
    def __init__(self, voice_ms: int) -> None:
        self.missing_ms = LEAST_VOICE_MS - voice_ms
        super().__init__(
            f"That has {voice_ms // 1000} s of speech, and an enrolment needs {LEAST_VOICE_MS // 1000} s. "
            f"Talk for about {-(-self.missing_ms // 1000)} s more."
        )


@contextmanager
def _on_one_thread() -> Iterator[None]:
    """The products are small, and idle threads of the BLAS would spin for longer than they take."""
    with threads_for(0):
        yield


@_on_one_thread()
def hear(project: Project, user: User, sent: Sequence[Sent]) -> tuple[Listener, list[Window]]:
    """Judge and save windows, and return those that are young enough to keep, oldest first. Safe to repeat."""
    now = timezone.now()
    listener = listener_of(project, user, "voice", "voice_version", "minute", "sent")
    _count(listener, len(sent), now)  # to refuse before the work. It is counted again, and saved, under the lock
    voice, kept_ms = voice_of(listener), (now - kept_from()) // MS
    young = sorted((each for each in sent if each.age_ms < kept_ms), key=lambda each: -each.age_ms)
    speeches = [speech_in(unpacked(each.features)) for each in young]
    judged = [
        Window(key=each.id, ended=now - each.age_ms * MS, speech_ms=len(speech) * FRAME_MS, score=_score(voice, speech))
        for each, speech in zip(young, speeches, strict=True)
    ]
    windows, to_read = [], None
    with _changing(project, user) as listener:
        _count(listener, len(sent), now)
        for window, speech in zip(judged, speeches, strict=True):
            windows.append(saved := _saved(listener, window))
            if saved is window and _follow(listener, window, now):
                to_read = speech
    if to_read is not None:
        _read(listener, to_read)
    return listener, windows


def start(project: Project, user: User) -> Listener:
    """Begin a probe now. A page that was only loaded again keeps its state."""
    with _changing(project, user) as listener:
        _set(listener, replace(probing_of(listener, timezone.now()), probe_ms=0, windows=0))
    return listener


def stop(project: Project, user: User) -> Listener:
    with _changing(project, user) as listener:
        _set(listener, Probing())
        listener.stopped = timezone.now()
    return listener


def wake(project: Project, user: User) -> None:
    """Ask for the most exhaustive probing, as for an incoming notification. It never starts a device that is off."""
    now = timezone.now()
    if probing_of(listener_of(project, user), now).heard_ms is not None:
        with _changing(project, user) as listener:
            _set(listener, probing_of(listener, now).woken(on_clock(now)))


@_on_one_thread()
def enrol(project: Project, user: User, features: Sequence[bytes]) -> Listener:
    """From windows in which they talk alone. It replaces any earlier voice."""
    with _changing(project, user) as listener:
        _count(listener, len(features) * (1 + 2 * voiceprints.REPEATS), timezone.now())
    speeches = [speech for each in features if len(speech := speech_in(unpacked(each)))]
    if (voice_ms := sum(map(len, speeches)) * FRAME_MS) < LEAST_VOICE_MS:
        raise TooLittleVoice(voice_ms)
    voice = voiceprints.enrolled(speeches)
    with _changing(project, user) as listener:
        listener.voice, listener.voice_ms = voice.tobytes(), voice_ms
        listener.voice_version = voiceprints.network().version
    return listener


def forget_voice(project: Project, user: User) -> None:
    with _changing(project, user) as listener:
        listener.voice, listener.voice_ms, listener.voice_version = b"", 0, ""
        _set(listener, replace(probing_of(listener, timezone.now()), evidence=0, since_ms=None, until_ms=0))
        erasures.order(project)


@transaction.atomic
def forget(project: Project, user: User) -> None:
    """Their voice, their windows and their conversation."""
    Listener.objects.filter(project=project, user=user).delete()
    erasures.order(project)


def discard_old() -> None:
    """Windows that have had their time, and the conversations of devices that went quiet without a word."""
    Window.objects.filter(ended__lt=kept_from()).delete()
    quiet = Listener.objects.filter(probing__heard_ms__lt=on_clock(timezone.now()) - STALE_MS)
    quiet.update(probing={}, **readings.BLANK)


@contextmanager
def _changing(project: Project, user: User) -> Iterator[Listener]:
    with transaction.atomic():
        listener, is_new = Listener.objects.select_for_update().get_or_create(project=project, user=user)
        listener.project = project
        before = {field.attname: getattr(listener, field.attname) for field in Listener._meta.fields}
        if is_new:
            listener.membership = project.memberships.filter(user=user).first()
        yield listener
        listener.save(update_fields=[name for name, value in before.items() if getattr(listener, name) is not value])


def _saved(listener: Listener, window: Window) -> Window:
    """Itself, or what an earlier attempt saved."""
    try:
        with transaction.atomic():
            window.listener = listener
            window.save()
    except IntegrityError:
        return listener.windows.get(key=window.key)
    return window


def _count(listener: Listener, windows: int, now: datetime) -> None:
    minute, second = divmod(on_clock(now) // 1000, 60)
    listener.minute, listener.sent = minute, windows + (listener.sent if listener.minute == minute else 0)
    if listener.sent > MOST_A_MINUTE + MORE_SINGLY * (windows == 1):
        raise Throttled(60 - second, f"The server hears at most {MOST_A_MINUTE} windows a minute from one person.")


def _score(voice: Floats | None, speech: Floats) -> float | None:
    return voiceprints.score(voice, voiceprints.voiceprint(speech)) if voice is not None and len(speech) else None


def _set(listener: Listener, probing: Probing) -> None:
    if probing.since_ms != listener.probing.get("since_ms"):
        for name, value in readings.BLANK.items():
            setattr(listener, name, value)
    listener.probing = asdict(probing)


def _follow(listener: Listener, window: Window, now: datetime) -> bool:
    """Let a window steer the probing, if it is of the present. Returns whether the encoder should hear it."""
    probing = probing_of(listener, now)
    if any(window.ended < each for each in (now - LATE_MS * MS, moment_of(probing.heard_ms), listener.stopped) if each):
        return False
    _set(listener, probing := probing.after(on_clock(window.ended), window.has_speech, window.score))
    if probing.since_ms is None or not window.has_speech:
        return False
    listener.spoken += 1
    return (listener.spoken - 1) % readings.EVERY == 0


def _read(listener: Listener, speech: Floats) -> None:
    """Outside the lock, since a model may have to be fitted first."""
    since_ms = listener.probing["since_ms"]
    if since_ms is None or (vector := readings.vector_of(listener.project, speech)) is None:
        return
    fields = readings.updated(listener, learnt_in(listener.project), vector)
    if Listener.objects.filter(pk=listener.pk, probing__since_ms=since_ms).update(**fields):
        vars(listener).update(fields)
