from typing import Any

from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.api.base import EstimateSerializer, InProject, Needs, Serializer
from annotation.api.charts import DOWNLOADS, DownloadSerializer, download
from annotation.models import Tier
from annotation.selectors.curves import CHARTS, curves_of
from annotation.selectors.progress import tier_progress


class ClassSerializer(Serializer):
    label = serializers.CharField()  # type: ignore[assignment]
    labelled = serializers.IntegerField()
    suggested = serializers.IntegerField()
    recall = EstimateSerializer(allow_null=True, help_text="None if no check has this label.")


class PointSerializer(Serializer):
    round = serializers.IntegerField(source="number")
    examples = serializers.IntegerField()
    spent_ms = serializers.IntegerField(allow_null=True, help_text="On the tier so far.")
    confidence = serializers.FloatField(allow_null=True, help_text="The mean over the unlabelled segments.")
    accuracy = serializers.FloatField(allow_null=True, help_text="Leave-one-out, on the examples.")
    uar = serializers.FloatField(allow_null=True, help_text="Leave-one-out, on the examples.")
    estimated_accuracy = EstimateSerializer(allow_null=True, help_text="On the unlabelled segments.")
    estimated_uar = EstimateSerializer(allow_null=True, help_text="On the unlabelled segments.")
    correlation = serializers.FloatField(allow_null=True, help_text="Of ratings: held out, on the examples.")
    ccc = serializers.FloatField(allow_null=True, help_text="Of ratings: held out, on the examples.")
    estimated_correlation = EstimateSerializer(allow_null=True, help_text="Of ratings: on the unlabelled segments.")
    estimated_ccc = EstimateSerializer(allow_null=True, help_text="Of ratings: on the unlabelled segments.")
    changed = serializers.FloatField(allow_null=True, help_text="The share of suggestions, since the point before.")
    checks = serializers.IntegerField()
    skipped_checks = serializers.IntegerField()
    void_checks = serializers.IntegerField(help_text="Split, or not voice.")


class CellSerializer(Serializer):
    label = serializers.CharField()  # type: ignore[assignment]
    suggested = serializers.CharField()
    checks = serializers.IntegerField()
    share = serializers.FloatField(help_text="Of the label's unlabelled segments, by the checks' weights.")


class AdviceSerializer(Serializer):
    verdict = serializers.ChoiceField(["wait", "go on", "stop"])
    reason = serializers.CharField()


class ProgressSerializer(Serializer):
    tier = serializers.IntegerField(source="tier.pk")
    name = serializers.CharField(source="tier.name")
    annotations = serializers.IntegerField(source="progress.annotations")
    unlabelled = serializers.IntegerField(source="progress.fit.unlabelled", allow_null=True)
    advice = serializers.CharField(source="progress.advice", help_text="What the model needs next, if anything.")
    stopping = AdviceSerializer(source="advice")
    classes = ClassSerializer(source="progress.classes", many=True)
    curve = PointSerializer(source="rounds", many=True)
    confusion = CellSerializer(source="confusion.cells", many=True)


class ChartChoice(DownloadSerializer):
    name = serializers.ChoiceField(CHARTS, default=CHARTS[0])


class Progress(InProject[Tier]):
    queryset = Tier.objects.all()
    serializer_class = ProgressSerializer
    needs = Needs(viewer=["list", "chart"])

    def list(self, request: Request, **url: Any) -> Response:
        """Labels per class, the estimates by round, and whether to go on, for each tier."""
        tiers = map(curves_of, tier_progress(self.project, self.project.tiers.all()))
        return Response(self.get_serializer(tiers, many=True).data)

    @extend_schema(parameters=[ChartChoice], responses=DOWNLOADS)
    @action(["GET"], detail=True)
    def chart(self, request: Request, **url: Any) -> HttpResponse:
        """One of a tier's charts, as a table or a figure."""
        [progress] = tier_progress(self.project, [self.get_object()])
        asked = self.read(ChartChoice, request.query_params.dict())
        name = f"{self.project} {progress.tier} {asked['name']}"
        return download(curves_of(progress).chart(asked["name"]), name, asked["format"])
