"""A study of notification preferences: its table and its report."""

import time
from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.api.base import InProject, Needs, Pages, Serializer
from annotation.api.charts import attachment
from conversations.models import Participant
from conversations.notifications import table
from conversations.notifications.report import CONTEXTS, SAMPLES, TABLES
from conversations.selectors.participants import AVERAGES, Report, participants_of
from conversations.services import participants

#: One request scores for this long, and then ends the cross-validation that it is in.
WORK_S = 2


class TableSerializer(Serializer):
    file = serializers.FileField(help_text="CSV or XLSX.")
    dry_run = serializers.BooleanField(default=False)


class ImportedSerializer(Serializer):
    summary = serializers.CharField()
    participants = serializers.IntegerField()
    added = serializers.IntegerField()
    changed = serializers.IntegerField()
    removed = serializers.IntegerField()
    unchanged = serializers.IntegerField()
    remarks = serializers.ListField(child=serializers.CharField())


class ParticipantSerializer(Serializer):
    id = serializers.IntegerField()
    name = serializers.CharField()
    answers = serializers.IntegerField(source="all")
    in_conversations = serializers.IntegerField(source="conversations")


class GainSerializer(Serializer):
    mean = serializers.FloatField()
    low = serializers.FloatField(allow_null=True)
    high = serializers.FloatField(allow_null=True)
    p = serializers.FloatField(allow_null=True)
    helped = serializers.IntegerField(help_text="How many participants scored higher.")


class ContextFigureSerializer(Serializer):
    context = serializers.CharField(help_text=f"One of {', '.join(CONTEXTS)}.")  # type: ignore[assignment]
    title = serializers.CharField()
    f1 = serializers.FloatField()
    deviation = serializers.FloatField(allow_null=True, help_text="Between participants.")
    over_none = GainSerializer(allow_null=True)
    over_flag = GainSerializer(allow_null=True)
    each = serializers.DictField(child=serializers.FloatField(), help_text="F1 by participant.")


class ContextComparisonSerializer(Serializer):
    sample = serializers.CharField(help_text=f"{' or '.join(SAMPLES)}.")
    title = serializers.CharField()
    participants = serializers.IntegerField()
    notifications = serializers.IntegerField()
    left_out = serializers.ListField(child=serializers.CharField())
    figures = ContextFigureSerializer(many=True)
    remarks = serializers.ListField(child=serializers.CharField())


class StudyReportSerializer(Serializer):
    is_done = serializers.BooleanField()
    progress = serializers.FloatField()
    method = serializers.CharField()
    comparisons = ContextComparisonSerializer(many=True, help_text="Empty until it is done.")


class AverageSerializer(Serializer):
    average = serializers.ChoiceField(list(AVERAGES), default="weighted", help_text="Of F1 over the answers.")


class ReportFileSerializer(AverageSerializer):
    table = serializers.ChoiceField(list(TABLES), default="summary")


class Participants(mixins.ListModelMixin, InProject[Participant]):
    queryset = Participant.objects.none()
    serializer_class = ParticipantSerializer
    pagination_class = Pages
    needs = Needs(reviewer=["list", "load", "destroy", "clear", "report", "score", "download"])

    def get_queryset(self) -> QuerySet[Participant]:
        return participants_of(self.project)

    def destroy(self, request: Request, **url: Any) -> Response:
        participants.delete(self.project, self.get_object().name)
        return Response(status=204)

    @extend_schema(request=TableSerializer, responses=ImportedSerializer)
    @action(["POST"], detail=False, url_path="table", parser_classes=[MultiPartParser])
    def load(self, request: Request, **url: Any) -> Response:
        """Import a study table. If any line has an error, nothing is imported."""
        asked = self.read(TableSerializer)
        read = table.read(asked["file"].name, asked["file"].read())
        return Response(
            ImportedSerializer(participants.import_table(self.project, read, dry_run=asked["dry_run"])).data
        )

    @extend_schema(responses={204: None})
    @load.mapping.delete
    def clear(self, request: Request, **url: Any) -> Response:
        """Delete every participant’s rows."""
        participants.delete(self.project)
        return Response(status=204)

    @extend_schema(parameters=[AverageSerializer], responses=StudyReportSerializer)
    @action(detail=False, pagination_class=None)
    def report(self, request: Request, **url: Any) -> Response:
        """As far as it has come."""
        return self._report()

    @extend_schema(request=None, parameters=[AverageSerializer], responses=StudyReportSerializer)
    @report.mapping.post
    def score(self, request: Request, **url: Any) -> Response:
        """Work on the report for a few seconds. Repeat this until `is_done`."""
        end = time.monotonic() + WORK_S
        for _ in participants.scoring(self.project):
            if time.monotonic() >= end:
                break
        return self._report()

    @extend_schema(parameters=[ReportFileSerializer], responses={(200, "text/csv"): OpenApiTypes.BINARY})
    @action(detail=False, url_path="report/download", pagination_class=None)
    def download(self, request: Request, **url: Any) -> HttpResponse:
        asked = self.read(ReportFileSerializer, request.query_params)
        content = "".join(Report(self.project, asked["average"]).as_csv(asked["table"])).encode()
        return attachment(content, f"{self.project}-notifications-{asked['table']}", "csv")

    def _report(self) -> Response:
        report = Report(self.project, **self.read(AverageSerializer, self.request.query_params))
        return Response(StudyReportSerializer(report).data)
