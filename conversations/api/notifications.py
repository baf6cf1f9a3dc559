"""How a notification should arrive. Everyone reaches only their own rules, notifications and answers."""

import re
from collections.abc import Mapping
from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.api.base import InProject, Needs, Pages, Serializer
from annotation.api.charts import attachment
from conversations.models import Notification, Rule
from conversations.notifications import fields, table
from conversations.notifications.situations import ACTIVITIES, Modality, Situation
from conversations.notifications.vocabulary import Term, Vocabulary, with_labels
from conversations.selectors import notifications as selectors
from conversations.services import notifications, rules
from ml.errors import EarmarkError

CONTENT = re.compile(r"(^|_)(text|body|message|content|title|subject|preview)$")
MODALITY = f"One of {', '.join(Modality)}."


def text(help_text: str) -> serializers.CharField:
    return serializers.CharField(required=False, allow_null=True, allow_blank=True, help_text=help_text)


def number(help_text: str = "") -> serializers.FloatField:
    return serializers.FloatField(required=False, allow_null=True, help_text=help_text)


class SurroundingsSerializer(Serializer):
    """Whatever is left out, null or empty is unknown. A number may come as a text."""

    local_time = text("The device’s clock: `14:30`, or `2027-01-08T14:30`, which gives the weekday too.")
    weekday = text("Such as `Friday` or `Fri`.")
    minutes_since_screen_on = number()
    minutes_to_next_entry = number("Of the calendar.")
    minutes_since_last_entry = number("Of the calendar.")
    sender_group = text("Such as `family`. Never a person’s name or number.")
    messages_from_sender = number("How many the sender has sent so far.")
    activity = text(f"One of {', '.join(ACTIVITIES)}, or Android’s name for it.")
    noise_level = number("In any unit, but always the same.")
    place = text("A cluster’s id, such as `3` or `home`. Coordinates are refused.")

    def to_internal_value(self, data: Any) -> dict[str, Any]:
        """Read as a table's cells are. A refusal never repeats a field that Earmark does not take."""
        if not isinstance(data, Mapping):
            raise EarmarkError("Send a JSON object. `{}` will do.")
        fields.refuse_coordinates(data)
        for name, value in data.items():
            if fields.key(name) == "location" or (name == "place" and isinstance(value, list | dict)):
                raise EarmarkError(fields.NO_COORDINATES)
            if name not in self.fields:
                problem = (
                    "Earmark takes no message content" if CONTENT.search(fields.key(name)) else "There is no such field"
                )
                raise EarmarkError(
                    f'{problem}: leave out "{fields.word(name[:40] or "?")}". There are: {", ".join(self.fields)}.'
                )
            if isinstance(value, list | dict):
                raise EarmarkError(f"{name}: It must be a text or a number.")
        texts = {
            name: str(value).encode(errors="replace").decode() for name, value in data.items() if value is not None
        }
        return fields.read(texts, fields.SURROUNDINGS | {"id": fields.word, "ask": fields.truth})


class IncomingSerializer(SurroundingsSerializer):
    id = text(f"Yours, of up to {fields.LONGEST_WORD} characters, and new for each notification. A retry counts once.")
    ask = serializers.BooleanField(default=True, help_text="Whether to prompt for how it should have arrived.")


class SupposedSerializer(Serializer):
    """A conversational context to use in place of what live listening knows."""

    talking = serializers.BooleanField(allow_null=True, default=None, help_text="Null is not listening.")
    type = text("A label of the conversation type.")
    speech_event = text("A label of the speech event.")
    affect = text("A label of the affect.")


class TrialSerializer(Serializer):
    notification = SurroundingsSerializer(default=dict)
    suppose = SupposedSerializer(required=False)


class UsedContextSerializer(Serializer):
    talking = serializers.BooleanField(allow_null=True, help_text="Null if Earmark is not listening for your voice.")
    type = serializers.CharField()
    speech_event = serializers.CharField()
    affect = serializers.CharField()
    ratings = serializers.DictField(child=serializers.FloatField())


class DecisionSerializer(Serializer):
    modality = serializers.CharField(help_text=MODALITY)
    decided_by = serializers.CharField(help_text="`rule`, `forest` or `default`.")
    reason = serializers.CharField()
    context = UsedContextSerializer(source="situation", help_text="The conversational context that was used.")  # type: ignore[assignment]


class NotificationSerializer(DecisionSerializer):
    id = serializers.CharField(source="key", help_text="The caller’s, or else one that Earmark made.")
    number = serializers.IntegerField(source="pk", help_text="Its part of the URL.")
    created = serializers.DateTimeField()
    answer = serializers.CharField(help_text="How you said that it should have arrived. Empty if you have not.")


class WaitingSerializer(Serializer):
    waiting = serializers.BooleanField(default=False, help_text="Only those whose prompt waits for an answer.")


class PreferenceSerializer(Serializer):
    answer = serializers.CharField(help_text=MODALITY)
    type = text("What the conversation’s type really was.")
    affect = text("What the affect really was.")


class ForestSerializer(Serializer):
    total = serializers.IntegerField(help_text="How many answers you have given.")
    needed = serializers.IntegerField(help_text="How many the forest needs.")
    answers = serializers.DictField(child=serializers.IntegerField(), help_text="By modality.")
    accuracy = serializers.FloatField(allow_null=True, help_text="Out of bag. Null until there is a forest.")
    commonest_share = serializers.FloatField(allow_null=True, help_text="The accuracy of always giving one answer.")


def terms_named(asked: Mapping[str, Any], vocabulary: Vocabulary) -> dict[str, Term]:
    found = {}
    for subject, terms in vocabulary.terms.items():
        if name := asked.get(subject):
            if not (term := vocabulary.now(subject, name)):
                names = ", ".join(each.name for each in terms[:40])
                raise EarmarkError(f'{subject}: The project has no label "{name[:100]}". It has: {names}.')
            found[subject] = term
    return found


class Notifications(mixins.RetrieveModelMixin, InProject[Notification]):
    queryset = Notification.objects.none()
    serializer_class = NotificationSerializer
    pagination_class = Pages
    needs = Needs(
        annotator=["list", "retrieve", "create", "trial", "answer", "dismiss", "forest", "export"], viewer=["forget"]
    )

    def get_queryset(self) -> QuerySet[Notification]:
        return selectors.notifications_of(self.project, self.user).defer("vector")

    @extend_schema(parameters=[WaitingSerializer])
    def list(self, request: Request, **url: Any) -> Response:
        """Newest first."""
        own = self.get_queryset()
        page = self.paginate_queryset(
            selectors.waiting(own) if self.read(WaitingSerializer, request.query_params)["waiting"] else own
        )
        return self.get_paginated_response(self.get_serializer(page, many=True).data)

    @extend_schema(request=IncomingSerializer, responses={200: NotificationSerializer})
    def create(self, request: Request, **url: Any) -> Response:
        """How should a notification arrive now?"""
        return self.reply(notifications.notify(self.project, self.user, **self.read(IncomingSerializer)))

    @extend_schema(request=TrialSerializer, responses=DecisionSerializer)
    @action(["POST"], detail=False, url_path="try")
    def trial(self, request: Request, **url: Any) -> Response:
        """What would be decided. Nothing is kept."""
        asked, vocabulary = self.read(TrialSerializer), selectors.vocabulary_of(self.project)
        if unknown := sorted(set(request.data) - set(TrialSerializer().fields)):
            fields.refuse_coordinates(unknown)
            raise EarmarkError('There are only "notification", which holds its fields, and "suppose".')
        if "suppose" in asked:
            names = {subject: term.name for subject, term in terms_named(asked["suppose"], vocabulary).items()}
            supposed = Situation(**asked["notification"], talking=bool(names) or asked["suppose"]["talking"])
            situation, vector = with_labels(supposed, names), None
        else:
            situation, vector = selectors.situation_now(self.project, self.user, asked["notification"])
        decision = selectors.decision_for(self.project, self.user, situation, vector, vocabulary)
        return Response(DecisionSerializer(decision._asdict() | {"situation": situation}).data)

    @extend_schema(request=PreferenceSerializer)
    @action(["PUT"], detail=True)
    def answer(self, request: Request, **url: Any) -> Response:
        """Say how it should have arrived. The forest has learnt from that when this returns."""
        asked, notification = self.read(PreferenceSerializer), self.get_object()
        terms = terms_named(asked, selectors.vocabulary_of(self.project))
        corrections = {subject: (term.name, term.id) for subject, term in terms.items()}
        notifications.answer(notification, fields.modality(asked["answer"]), corrections)
        return self.reply(notification)

    @extend_schema(responses={204: None})
    @answer.mapping.delete
    def dismiss(self, request: Request, **url: Any) -> Response:
        """Drop its prompt, or take back its answer."""
        notifications.dismiss(self.get_object())
        return Response(status=204)

    @extend_schema(responses=ForestSerializer)
    @action(detail=False, pagination_class=None)
    def forest(self, request: Request, **url: Any) -> Response:
        return Response(ForestSerializer(selectors.progress_of(self.project, self.user)).data)

    @extend_schema(responses={(200, "text/csv"): OpenApiTypes.BINARY})
    @action(detail=False, url_path="mine", pagination_class=None)
    def export(self, request: Request, **url: Any) -> HttpResponse:
        """Your answers, as a study table."""
        content = "".join(table.write(selectors.entries_of(self.project, self.user))).encode()
        return attachment(content, f"{self.project}-answers-{self.user}", "csv")

    @extend_schema(responses={204: None})
    @export.mapping.delete
    def forget(self, request: Request, **url: Any) -> Response:
        """Delete your rules, notifications, answers and forest."""
        notifications.forget(self.project, self.user)
        return Response(status=204)


class NewRuleSerializer(Serializer):
    text = serializers.CharField(help_text="Such as `in a formal conversation, light only, unless it is family`.")
    position = serializers.IntegerField(min_value=1, max_value=rules.MOST_RULES, required=False, help_text="From 1.")


class RuleSerializer(Serializer):
    id = serializers.IntegerField(source="rule.pk")
    position = serializers.IntegerField(source="rule.position")
    text = serializers.CharField(source="rule.text")
    modality = serializers.CharField()
    understood = serializers.CharField(help_text="What it means, with the labels’ present names.")
    warnings = serializers.ListField(child=serializers.CharField(), help_text="Why it may never apply.")


class Rules(InProject[Rule]):
    """In order. The first that applies decides."""

    queryset = Rule.objects.none()
    serializer_class = RuleSerializer
    pagination_class = Pages
    needs = Needs(annotator=["list", "create", "partial_update", "destroy"])

    def get_queryset(self) -> QuerySet[Rule]:
        return selectors.rules_of(self.project, self.user)

    def list(self, request: Request, **url: Any) -> Response:
        explained: Any = selectors.explained_rules(self.project, self.user)
        return self.get_paginated_response(self.get_serializer(self.paginate_queryset(explained), many=True).data)

    @extend_schema(request=NewRuleSerializer)
    def create(self, request: Request, **url: Any) -> Response:
        return self._explained(rules.add(self.project, self.user, **self.read(NewRuleSerializer)), 201)

    @extend_schema(request=NewRuleSerializer)
    def partial_update(self, request: Request, **url: Any) -> Response:
        rules.change(rule := self.get_object(), **self.read(NewRuleSerializer, partial=True))
        return self._explained(rule)

    def destroy(self, request: Request, **url: Any) -> Response:
        rules.delete(self.get_object())
        return Response(status=204)

    def _explained(self, rule: Rule, status: int = 200) -> Response:
        explained = {each.rule: each for each in selectors.explained_rules(self.project, self.user)}
        return self.reply(explained.get(rule), status)
