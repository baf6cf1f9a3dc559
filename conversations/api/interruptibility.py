"""The plots of interruptibility: their points, their means, and the files."""

from typing import Any

from django.http import HttpResponse
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.api.base import InProject, Needs, Pages, Serializer
from annotation.api.charts import DOWNLOADS, DownloadSerializer, download
from annotation.models import Tier
from conversations.ml.plots import Plot
from conversations.selectors.interruptibility import Interruptibility

PLOTS = ("by_type", "on_plane")


class PlotsChoice(Serializer):
    suggestions = serializers.BooleanField(default=False, help_text="Add the conversations that rest on suggestions.")


class PlotChoice(PlotsChoice):
    plot = serializers.ChoiceField(PLOTS, default=PLOTS[0])


class PlotFileChoice(PlotChoice, DownloadSerializer):
    pass


class MeanSerializer(Serializer):
    n = serializers.IntegerField()
    mean = serializers.FloatField(allow_null=True)


class PlotGroupSerializer(Serializer):
    name = serializers.CharField()
    people = MeanSerializer(help_text="Of the conversations that rest on people's labels alone.")
    with_suggestions = MeanSerializer(help_text="Of all.")


class PlotMeansSerializer(Serializer):
    conversations = serializers.IntegerField(help_text="Rated or not.")
    lacking = serializers.DictField(child=serializers.IntegerField(), help_text="How many rated ones have no such.")
    by_type = PlotGroupSerializer(source="by_type.groups", many=True)
    on_plane = PlotGroupSerializer(source="on_plane.groups", many=True, help_text="Nine sectors, from the top left.")


class PlotPointSerializer(Serializer):
    group = serializers.CharField(help_text="Its type, or its sector.")
    recording = serializers.IntegerField(source="point.recording")
    name = serializers.CharField(source="point.name")
    start_ms = serializers.IntegerField(source="point.span.start")
    end_ms = serializers.IntegerField(source="point.span.end")
    interruptibility = serializers.FloatField(source="point.rating")
    valence = serializers.FloatField(source="point.valence", allow_null=True)
    activation = serializers.FloatField(source="point.activation", allow_null=True)
    suggested = serializers.BooleanField(source="point.suggested", help_text="Whether it rests on any suggestion.")


class Plots(InProject[Tier]):
    queryset = Tier.objects.all()
    serializer_class = PlotPointSerializer
    pagination_class = Pages
    needs = Needs(viewer=["list", "means", "chart"])

    @extend_schema(parameters=[PlotChoice])
    def list(self, request: Request, **url: Any) -> Response:
        """The conversations on one of the two plots."""
        groups = self._plot(self.read(PlotChoice, request.query_params.dict())).groups
        page: Any = self.paginate_queryset([{"group": each.name, "point": p} for each in groups for p in each.points])
        return self.get_paginated_response(self.get_serializer(page, many=True).data)

    @extend_schema(parameters=[PlotsChoice])
    @action(detail=False, serializer_class=PlotMeansSerializer, pagination_class=None)
    def means(self, request: Request, **url: Any) -> Response:
        """Mean interruptibility by conversation type, and by sector of the affect plane."""
        return self.reply(Interruptibility(self.veil, **self.read(PlotsChoice, request.query_params.dict())))

    @extend_schema(parameters=[PlotFileChoice], responses=DOWNLOADS)
    @action(detail=False)
    def chart(self, request: Request, **url: Any) -> HttpResponse:
        """One of the plots, as a table or a figure."""
        asked = self.read(PlotFileChoice, request.query_params.dict())
        name = f"{self.project} interruptibility {asked['plot'].replace('_', ' ')}"
        return download(self._plot(asked), name, asked["format"])

    def _plot(self, asked: dict[str, Any]) -> Plot:
        plots = Interruptibility(self.veil, suggestions=asked["suggestions"])
        return plots.by_type if asked["plot"] == "by_type" else plots.on_plane
