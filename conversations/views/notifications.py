from django.http import HttpRequest
from django.urls import reverse

from annotation.models import Project
from annotation.views.base import Context, project_page, user_of
from conversations.ml.comparison import FEWEST_ANSWERS
from conversations.models import Notification
from conversations.notifications import deciding, table
from conversations.notifications.grammar import LONGEST_RULE
from conversations.notifications.situations import ACTIVITIES, GROUPS, LABELLED, WEEKDAYS, Modality, Situation
from conversations.selectors import notifications as selectors
from conversations.selectors.participants import AVERAGES, Report

RECENT = 20
TALKING = {True: "in a conversation", False: "not talking", None: "not listening"}


def prompts_of(request: HttpRequest, project: Project) -> Context:
    """What `conversations/prompts.html` needs."""
    waiting = selectors.waiting(selectors.notifications_of(project, user_of(request))).defer("vector")
    return {
        "prompts": [(each, _facts(each)) for each in waiting],
        "modalities": list(Modality),
        "terms": selectors.vocabulary_of(project).terms,
    }


@project_page
def notifications(request: HttpRequest, project: Project) -> Context:
    user = user_of(request)
    recent = selectors.notifications_of(project, user).defer("vector")[:RECENT]
    return prompts_of(request, project) | {
        "rules": selectors.explained_rules(project, user),
        "recent": [(each, _facts(each)) for each in recent],
        "forest": selectors.progress_of(project, user),
        "fewest_alike": deciding.FEWEST_ALIKE,
        "longest_rule": LONGEST_RULE,
        "choices": {"groups": list(GROUPS), "activities": list(ACTIVITIES), "weekdays": WEEKDAYS},
        "endpoint": request.build_absolute_uri(reverse("conversations-api:notifications-list", args=[project.name])),
    }


@project_page
def study(request: HttpRequest, project: Project) -> Context:
    average = asked if (asked := request.GET.get("average", "")) in AVERAGES else "weighted"
    columns = [each for each in table.WRITTEN if each not in ("participant", "answer")]
    return {
        "report": Report(project, average),
        "averages": list(AVERAGES),
        "fewest": FEWEST_ANSWERS,
        "columns": columns,
    }


def _facts(notification: Notification) -> list[str]:
    """Enough to bring the moment back."""
    situation = Situation(**notification.situation)
    group, place = situation.sender_group, situation.place
    facts = [group and f"from {group}", place and f"place {place}", situation.activity, TALKING[situation.talking]]
    return [each for each in (*facts, *(getattr(situation, subject) for subject in LABELLED)) if each]
