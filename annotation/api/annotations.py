from typing import Any
from uuid import uuid4

from django.db.models import Model
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import mixins, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.api.base import Channel, InProject, IntervalFields, Needs, Own, Pages, Serializer
from annotation.models import Annotation, Completion, Label, Recording, Role, Tier
from annotation.services import annotations


class SaidFields(Serializer):
    id = serializers.UUIDField(default=uuid4, help_text="Choose it yourself, and a repeated request saves once.")
    channel = Channel()
    rating = serializers.FloatField(required=False, allow_null=True)
    text = serializers.CharField(required=False, allow_blank=True)
    how = serializers.ChoiceField(Annotation.How.choices, default=Annotation.How.BLIND)
    is_piece = serializers.BooleanField(default=False, help_text="Split off a segment, whose rest is still open.")


class AnnotationSerializer(SaidFields, IntervalFields):
    label = Own(Label, required=False, allow_null=True)  # type: ignore[assignment]
    author = serializers.CharField(read_only=True)
    created = serializers.DateTimeField(read_only=True)


class CompletionSerializer(IntervalFields):
    id = serializers.IntegerField(read_only=True)
    author = serializers.CharField(read_only=True)


class Filters(Serializer):
    recording = Own(Recording, required=False)
    tier = Own(Tier, required=False)


@extend_schema_view(list=extend_schema(parameters=[Filters]))
class Intervals[M: Model](mixins.ListModelMixin, InProject[M]):
    pagination_class = Pages
    to_project = "tier__project"

    def filter_queryset(self, queryset: Any) -> Any:
        chosen = queryset.filter(**self.read(Filters, self.request.query_params.dict()))
        return chosen.select_related("author").order_by("recording_id", "start_ms", "pk")


class Annotations(Intervals[Annotation]):
    """The list has everyone's for a reviewer. Others cannot export, so theirs has their own."""

    queryset = Annotation.objects.all()
    serializer_class = AnnotationSerializer
    needs = Needs(viewer=["list"], annotator=["create", "destroy"])
    lookup_value_converter = "uuid"

    def paginate_queryset(self, queryset: Any) -> Any:
        listed = queryset if self.role.includes(Role.REVIEWER) else queryset.filter(author=self.user)
        return self.veil.over_annotations(super().paginate_queryset(listed) or ())

    def create(self, request: Request, **url: Any) -> Response:
        annotation, created = annotations.annotate(author=self.user, **self.read(AnnotationSerializer))
        return self.reply(annotation, 201 if created else 200)

    def destroy(self, request: Request, pk: str, **url: Any) -> Response:
        """Retract an annotation. Safe to repeat."""
        for annotation in self.get_queryset().filter(pk=pk):
            annotations.retract(annotation, by=self.user)
        return Response(status=204)


class Completions(Intervals[Completion]):
    """Stretches in which everything is marked on a tier."""

    queryset = Completion.objects.all()
    serializer_class = CompletionSerializer
    needs = Needs(viewer=["list"], annotator=["create", "destroy"])

    def create(self, request: Request, **url: Any) -> Response:
        return self.reply(annotations.mark_complete(author=self.user, **self.read(CompletionSerializer)), 201)

    def destroy(self, request: Request, **url: Any) -> Response:
        annotations.unmark_complete(self.get_object(), by=self.user)
        return Response(status=204)
