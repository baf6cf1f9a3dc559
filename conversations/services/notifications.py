"""Deciding how notifications arrive, and learning from what the person says of that."""

from dataclasses import asdict
from datetime import timedelta
from typing import Any
from uuid import uuid4

import numpy as np
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import F, QuerySet
from django.utils import timezone
from rest_framework.exceptions import Throttled

from annotation.models import Project
from annotation.services import erasures
from conversations.ml.preferences import grow_and_test
from conversations.models import Notification, Recipient
from conversations.notifications.deciding import FEWEST_ANSWERS
from conversations.notifications.situations import Modality
from conversations.notifications.table import MOST_ANSWERS
from conversations.selectors import notifications as selectors
from conversations.selectors.notifications import LAPSE_HOURS, MOST_PROMPTS
from conversations.services.listening import wake
from ml.arrays import Floats
from ml.errors import ConflictError

MOST_A_MINUTE = 300
#: How many decisions without an answer are kept. A retry is known for as long.
MOST_UNANSWERED = 1000


def held_recipient(project: Project, user: User) -> Recipient:
    """Until the transaction ends, nothing else changes this person's preferences."""
    rows, membership = Recipient.objects.select_for_update().defer("forest"), project.memberships.filter(user=user)
    return rows.get_or_create(project=project, user=user, defaults={"membership": membership.first()})[0]


def as_bytes(vector: Floats | None) -> bytes:
    return b"" if vector is None else vector.astype(np.float32).tobytes()


def notify(project: Project, user: User, *, id: str = "", ask: bool = True, **surroundings: Any) -> Notification:
    """An `id` that is known gets its first decision again."""
    if id and (earlier := selectors.notifications_of(project, user).filter(key=id).first()):
        return earlier
    vocabulary, (situation, vector) = (
        selectors.vocabulary_of(project),
        selectors.situation_now(project, user, surroundings),
    )
    decision = selectors.decision_for(project, user, situation, vector, vocabulary)
    row = {
        "situation": asdict(situation),
        "labels": vocabulary.ids(situation),
        "vector": as_bytes(vector if ask else None),
    }
    with transaction.atomic():
        own = held_recipient(project, user).notifications
        if own.filter(created__gt=timezone.now() - timedelta(minutes=1)).count() >= MOST_A_MINUTE:
            raise Throttled(60, f"Earmark decides at most {MOST_A_MINUTE} notifications a minute for one person.")
        notification, _ = own.get_or_create(
            key=id or str(uuid4()), defaults=row | decision._asdict() | {"is_asked": ask}
        )
        newest = list(selectors.waiting(own.all()).values_list("pk", flat=True)[:MOST_PROMPTS])
        own.filter(answer="", is_asked=True).exclude(pk__in=newest).update(is_asked=False, vector=b"")
        _keep_newest(own.filter(answer="", is_asked=False), MOST_UNANSWERED)
    wake(project, user)
    return notification


def answer(notification: Notification, modality: Modality, corrections: dict[str, tuple[str, int | None]]) -> None:
    """An answer can be changed at any time, but only a prompt that waits can be given its first."""
    recipient, row = notification.recipient, Notification.objects.filter(pk=notification.pk)
    with transaction.atomic():
        held_recipient(recipient.project, recipient.user)
        if not (selectors.waiting(row) | selectors.answered(row)).update(
            answer=modality, corrections=corrections, is_asked=False
        ):
            raise ConflictError(
                f"This notification has no prompt any more. The newest {MOST_PROMPTS} wait, for {LAPSE_HOURS} hours."
            )
        _keep_newest(recipient.notifications.exclude(answer=""), MOST_ANSWERS)
    notification.refresh_from_db()
    relearn(recipient)


def dismiss(notification: Notification) -> None:
    """Drop its prompt, or take back its answer."""
    row = Notification.objects.filter(pk=notification.pk)
    row.update(is_asked=False, answer="", corrections={}, vector=b"")
    if notification.answer:
        relearn(notification.recipient)


def relearn(recipient: Recipient) -> None:
    """In the request that changed an answer, and in no transaction: decisions go on with the last forest meanwhile."""
    row = Recipient.objects.filter(pk=recipient.pk)
    with transaction.atomic():
        row.update(revision=F("revision") + 1)
        revision = row.values_list("revision", flat=True).first() or 0
    cases, answers, states = selectors.examples_of(recipient, selectors.vocabulary_of(recipient.project))
    forest, accuracy = grow_and_test(cases, answers) if len(cases) >= FEWEST_ANSWERS else (None, None)
    row.filter(revision=revision).update(forest=forest.as_bytes() if forest else b"", accuracy=accuracy, learnt=states)


@transaction.atomic
def forget(project: Project, user: User) -> None:
    """Their rules, notifications, answers and forest."""
    Recipient.objects.filter(project=project, user=user).delete()
    erasures.order(project)


def _keep_newest(notifications: QuerySet[Notification], most: int) -> None:
    if first_to_go := notifications.values_list("pk", flat=True)[most : most + 1].first():
        notifications.filter(pk__lte=first_to_go).delete()
