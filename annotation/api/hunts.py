from typing import Any
from uuid import UUID, uuid4

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.api.base import EstimateSerializer, InProject, Needs, Own, Serializer, StretchFields
from annotation.limits import MOST_LABELS
from annotation.models import Denial, Hunt, Label, Recording, Tier
from annotation.selectors.hunts import HuntProgress, hunt_progress
from annotation.services import hunts


class Start(Serializer):
    tier = Own(Tier)
    labels = serializers.ListField(child=Own(Label), max_length=MOST_LABELS)
    is_inverted = serializers.BooleanField(default=False, help_text="Hunt for anything but these labels.")


class HuntSerializer(Serializer):
    id = serializers.IntegerField(source="hunt.pk")
    tier = serializers.IntegerField(source="hunt.tier_id")
    labels = serializers.SerializerMethodField()
    is_inverted = serializers.BooleanField(source="hunt.is_inverted")
    found = serializers.IntegerField()
    unnamed = serializers.IntegerField(help_text="Found by an inverted hunt, and not labelled yet.")
    checks = serializers.IntegerField(source="hunt.checks")
    remaining = EstimateSerializer(allow_null=True, help_text="Hits not found yet, as of the hunt's last round.")
    outlook = serializers.CharField(help_text="The same in words.")
    page = serializers.CharField(source="hunt.get_absolute_url")

    def get_labels(self, progress: HuntProgress) -> list[int]:
        return [label.pk for label in progress.hunt.labels.all()]


class DenialSerializer(StretchFields):
    id = serializers.UUIDField(default=uuid4)
    hunt = Own(Hunt)
    recording = Own(Recording)


class Hunts(InProject[Hunt]):
    queryset = Hunt.objects.all()
    serializer_class = HuntSerializer
    needs = Needs(viewer=["list"], annotator=["create"], reviewer=["destroy"])
    to_project = "tier__project"

    def get_queryset(self) -> QuerySet[Hunt]:
        return super().get_queryset().exclude(labels=None).select_related("tier__project").prefetch_related("labels")

    def list(self, request: Request, **url: Any) -> Response:
        return Response(self.get_serializer(map(hunt_progress, self.get_queryset()), many=True).data)

    @extend_schema(request=Start)
    def create(self, request: Request, **url: Any) -> Response:
        """If there is a hunt for these labels, that one is returned. Its queue comes with the next round."""
        return self.reply(hunt_progress(hunts.start(**self.read(Start))), 201)

    def destroy(self, request: Request, **url: Any) -> Response:
        """With its denials. The labels that were given in it stay."""
        hunts.delete(self.get_object())
        return Response(status=204)


class Denials(InProject[Denial]):
    """Intervals that have none of a hunt's labels."""

    queryset = Denial.objects.all()
    serializer_class = DenialSerializer
    needs = Needs(annotator=["create", "destroy"])
    to_project = "tier__project"
    lookup_value_converter = "uuid"

    def create(self, request: Request, **url: Any) -> Response:
        return self.reply(hunts.deny(user=self.user, **self.read(DenialSerializer)), 201)

    def destroy(self, request: Request, pk: UUID, **url: Any) -> Response:
        """Safe to repeat."""
        hunts.take_back(self.get_queryset().filter(pk=pk))
        return Response(status=204)
