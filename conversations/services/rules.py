"""A person's own rules for notifications."""

from typing import Any

import msgspec
from django.contrib.auth.models import User
from django.db import transaction

from annotation.models import Project
from conversations.models import Rule
from conversations.notifications.grammar import understand
from conversations.selectors.notifications import values_met, vocabulary_of
from conversations.services.notifications import held_recipient
from ml.errors import EarmarkError

MOST_RULES = 50


@transaction.atomic
def add(project: Project, user: User, *, text: str, position: int = MOST_RULES) -> Rule:
    """Last, unless `position` says otherwise. A rule that means the same as another is refused."""
    rules = held_recipient(project, user).rules
    if len(others := list(rules.all())) >= MOST_RULES:
        raise EarmarkError(f"You can have {MOST_RULES} rules. Delete one first.")
    rule = rules.create(position=position, **_understood(project, user, text, others))
    _arrange([*others[: position - 1], rule, *others[position - 1 :]])
    return rule


@transaction.atomic
def change(rule: Rule, *, text: str | None = None, position: int | None = None) -> None:
    project, user = rule.recipient.project, rule.recipient.user
    others = list(held_recipient(project, user).rules.exclude(pk=rule.pk))
    if text is not None:
        Rule.objects.filter(pk=rule.pk).update(**_understood(project, user, text, others))
    if position:
        _arrange([*others[: position - 1], rule, *others[position - 1 :]])


@transaction.atomic
def delete(rule: Rule) -> None:
    rules = held_recipient(rule.recipient.project, rule.recipient.user).rules
    rule.delete()
    _arrange(list(rules.all()))


def _understood(project: Project, user: User, text: str, others: list[Rule]) -> dict[str, Any]:
    text = " ".join(text.split())
    reading = understand(
        text, vocabulary_of(project), *(values_met(project, user, each) for each in ("sender_group", "place"))
    )
    stored = msgspec.json.decode(msgspec.json.encode(reading))
    if twin := next((each for each in others if each.reading == stored), None):
        raise EarmarkError(f"Rule {twin.position} says that already.")
    return {"text": text, "reading": stored}


def _arrange(rules: list[Rule]) -> None:
    for position, rule in enumerate(rules, 1):
        rule.position = position
    Rule.objects.bulk_update(rules, ["position"])
