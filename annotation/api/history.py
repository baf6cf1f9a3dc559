from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.api.base import InProject, Needs, Own, Pages, Serializer
from annotation.models import Change, Recording, Tier
from annotation.selectors import history
from annotation.services import reverts


class HistoryFilters(Serializer):
    author = serializers.CharField(required=False, help_text="A user's name.")
    kind = serializers.ChoiceField(Change.Kind.choices, required=False)
    recording = Own(Recording, required=False)
    tier = Own(Tier, required=False)
    annotation = serializers.UUIDField(required=False)


class ChangeSerializer(Serializer):
    id = serializers.IntegerField(source="change.pk")
    author = serializers.CharField(source="change.author", allow_null=True, help_text="Null if nobody noted who.")
    created = serializers.DateTimeField(source="change.created")
    kind = serializers.CharField(source="change.kind", help_text=f"One of {', '.join(Change.Kind.values)}.")
    summary = serializers.CharField(source="change.summary")
    recording = serializers.IntegerField(source="change.recording_id", allow_null=True, help_text="If it has one only.")
    tier = serializers.IntegerField(source="change.tier", allow_null=True, help_text="If it has one only.")
    start_ms = serializers.IntegerField(source="change.start_ms", allow_null=True, help_text="Of its first interval.")
    end_ms = serializers.IntegerField(source="change.end_ms", allow_null=True)
    page = serializers.CharField(allow_null=True, help_text="The timeline, where it can be heard.")
    reverts = serializers.IntegerField(source="change.reverts_id", allow_null=True)
    reverted_by = serializers.IntegerField(source="revert.pk", allow_null=True, help_text="The id of a later change.")
    can_revert = serializers.BooleanField(help_text="Whether you may try. A later change can still be in the way.")


class History(InProject[Change]):
    queryset = Change.objects.none()
    serializer_class = ChangeSerializer
    needs = Needs(annotator=["list", "retrieve", "revert"])
    pagination_class = Pages

    def get_queryset(self) -> QuerySet[Change]:
        return history.seen_by(self.project, self.user, self.role)

    @extend_schema(parameters=[HistoryFilters])
    def list(self, request: Request, **url: Any) -> Response:
        """The newest first. An annotator gets their own changes, and a reviewer those of everyone's labels too."""
        asked = self.read(HistoryFilters, request.query_params.dict())
        recordings = [asked.pop("recording")] if "recording" in asked else None
        found = history.narrowed(self.get_queryset(), recordings=recordings, **asked)
        lines = history.lines(self.project, self.paginate_queryset(found) or [], self.user, self.role)
        return self.get_paginated_response(ChangeSerializer(self.veil.over_history(lines), many=True).data)

    def retrieve(self, request: Request, **url: Any) -> Response:
        return self._answer(self.get_object(), 200)

    @extend_schema(request=None, responses={200: ChangeSerializer, 201: ChangeSerializer, 409: None})
    @action(["POST"], detail=True)
    def revert(self, request: Request, **url: Any) -> Response:
        """Answers with the change that reverts it, or with 409 if a later one is in the way. Safe to repeat."""
        change, is_new = reverts.revert(self.get_object(), by=self.user, role=self.role)
        return self._answer(change, 201 if is_new else 200)

    def _answer(self, change: Change, status: int) -> Response:
        return self.reply(
            self.veil.over_history(history.lines(self.project, [change], self.user, self.role))[0], status
        )
