"""How far people agree, where they do not, and how each of them is doing."""

from collections.abc import Sequence
from typing import Any

from django.shortcuts import get_object_or_404
from drf_spectacular.utils import OpenApiParameter, extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.api.annotations import AnnotationSerializer
from annotation.api.base import (
    EstimateSerializer,
    InProject,
    Needs,
    Own,
    Pages,
    Serializer,
    StagedSerializer,
)
from annotation.models import Annotation, Tier
from annotation.selectors import disagreements
from annotation.selectors.agreement import TierAgreement, agreement_in
from annotation.selectors.exclusions import contributors
from annotation.selectors.pace import limited_to, pace_in
from annotation.services.exclusions import set_left_out


class Figures(InProject[Annotation]):
    """Lists that are computed."""

    queryset = Annotation.objects.none()
    pagination_class: type[Pages] = Pages

    def paged(self, rows: Sequence[Any]) -> Response:
        return self.get_paginated_response(self.get_serializer(self.paginate_queryset(rows), many=True).data)


def figure(source: str, help_text: str) -> serializers.FloatField:
    return serializers.FloatField(source=f"figures.{source}", allow_null=True, help_text=help_text)


class Imported(Serializer):
    imported = serializers.BooleanField(default=False, help_text="Take in imported labels, besides the blind ones.")


class AgreementSerializer(Serializer):
    tier = serializers.IntegerField(source="tier.pk")
    people = serializers.ListField(child=serializers.CharField(), help_text="A pair, or empty for everyone.")
    sounds = serializers.IntegerField(source="figures.sounds", help_text="Labelled by at least two of them.")
    lone = serializers.IntegerField(allow_null=True, help_text="For everyone: sounds that only one person labelled.")
    same = figure("same", "The share of the time that two labels of one sound are the same.")
    distance = figure("distance", "The mean distance between two ratings of one sound.")
    alpha = figure("alpha.value", "Krippendorff's: nominal, or interval for ratings.")
    kappa = figure("kappa.value", "Cohen's, for a pair on a category tier.")
    icc = figure("icc.value", "On a rating tier.")
    icc_form = serializers.CharField()
    overlap = figure("overlap", "Boundary overlap: the mean intersection over union.")
    reason = serializers.CharField(help_text="Why a coefficient that applies is null.")


class ConfusedSerializer(Serializer):
    tier = serializers.IntegerField(source="tier.pk")
    labels = serializers.PrimaryKeyRelatedField(many=True, read_only=True, pk_field=serializers.IntegerField())  # type: ignore[var-annotated]
    times = serializers.IntegerField(help_text="How often two people gave one each.")
    share = serializers.FloatField(help_text="Of the times that one of two people gave either.")


class Agreement(Figures):
    serializer_class = AgreementSerializer
    needs = Needs(viewer=["list", "confusions"])

    @extend_schema(parameters=[Imported])
    def list(self, request: Request, **url: Any) -> Response:
        """For each tier, everyone and then each pair. Below the role of reviewer, only one's own pairs."""
        return self.paged([row for each in self._tiers() for row in (each.overall, *each.pairs)])

    @extend_schema(parameters=[Imported], responses=ConfusedSerializer(many=True))
    @action(detail=False, serializer_class=ConfusedSerializer)
    def confusions(self, request: Request, **url: Any) -> Response:
        """The labels that people take for each other, by tier, the commonest first."""
        return self.paged([row for each in self._tiers() for row in each.confused])

    def _tiers(self) -> Sequence[TierAgreement]:
        return agreement_in(
            self.project,
            only=limited_to(self.user, self.project),
            **self.read(Imported, self.request.query_params.dict()),
        )


class OnTier(Serializer):
    tier = Own(Tier, required=False)


class AnswerSerializer(Serializer):
    people = serializers.ListField(child=serializers.CharField())
    annotations = AnnotationSerializer(many=True, help_text="Those of the first of them.")
    is_decision = serializers.BooleanField()


class DisagreementSerializer(StagedSerializer):
    kind = serializers.CharField(help_text="`tie`, `split` (a majority, but not all) or `apart` (of ratings).")
    tier = serializers.IntegerField(source="tier.pk")
    answers = AnswerSerializer(many=True)
    mean = serializers.FloatField(allow_null=True)
    decisions = AnnotationSerializer(many=True, help_text="Earlier ones, for a new decision to retract.")


class ShortPages(Pages):
    default_limit = 20
    max_limit = 200


class Disagreements(Figures):
    serializer_class = DisagreementSerializer
    pagination_class = ShortPages
    needs = Needs(reviewer=["list"])

    @extend_schema(parameters=[OnTier])
    def list(self, request: Request, **url: Any) -> Response:
        """Ties, then split majorities, then ratings far apart. To settle one, add an annotation with `how: decided`."""
        return self.paged(disagreements.Disagreements(self.project, **self.read(OnTier, request.query_params.dict())))

    def paginate_queryset(self, queryset: Any) -> Any:
        page: Any = super().paginate_queryset(queryset)
        self.veil.over_annotations([said for each in page for answer in each.answers for said in answer.annotations])
        return page


class WithModelSerializer(Serializer):
    agreed = serializers.IntegerField()
    compared = serializers.IntegerField()
    share = EstimateSerializer(allow_null=True)


class LeftOut(Serializer):
    is_left_out = serializers.BooleanField(help_text="Whether their labels are left out of training and export.")


class PaceSerializer(LeftOut):
    id = serializers.IntegerField(source="user.pk")
    name = serializers.CharField(source="user.username")
    is_member = serializers.BooleanField(help_text="False if they have left, or only label files credit them.")
    labels = serializers.IntegerField(help_text="Given here, not imported.")
    imported = serializers.IntegerField()
    active_ms = serializers.IntegerField()
    seconds_per_label = serializers.FloatField(allow_null=True)
    seen = WithModelSerializer(help_text="How often they agreed with a suggestion that they saw.")
    blind = WithModelSerializer(help_text="How often they agreed with one that they did not see.")


class Annotators(Figures):
    serializer_class = PaceSerializer
    needs = Needs(annotator=["list"])

    def list(self, request: Request, **url: Any) -> Response:
        """Everyone who has labelled, with their pace. An annotator gets only their own."""
        return self.paged(pace_in(self.project, limited_to(self.user, self.project)))

    @extend_schema(request=LeftOut, responses={204: None}, parameters=[OpenApiParameter("id", int, "path")])
    def update(self, request: Request, pk: int, **url: Any) -> Response:
        """Leave a person's labels out of training and export, or bring them back."""
        person = get_object_or_404(contributors(self.project), pk=pk)
        set_left_out(self.project, person, left_out=self.read(LeftOut)["is_left_out"], by=self.user)
        return Response(status=204)
