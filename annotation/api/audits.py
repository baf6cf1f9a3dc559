from typing import Any

from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.api.annotations import Filters
from annotation.api.base import EstimateSerializer, InProject, Needs, Own, Pages, Serializer
from annotation.models import Stretch, Tier
from annotation.selectors.audits import Audit
from annotation.services import audits


class AuditStretchSerializer(Serializer):
    id = serializers.IntegerField()
    tier = serializers.IntegerField(source="tier_id")
    recording = serializers.IntegerField(source="recording_id")
    start_ms = serializers.IntegerField()
    end_ms = serializers.IntegerField()
    state = serializers.CharField(help_text="open, done or skipped.")
    author = serializers.CharField()
    page = serializers.CharField(source="get_absolute_url")


class DrawFields(Serializer):
    tier = Own(Tier)


@extend_schema_view(list=extend_schema(parameters=[Filters]))
class Stretches(mixins.ListModelMixin, mixins.RetrieveModelMixin, InProject[Stretch]):
    """Stretches of raw audio that were drawn at random for an audit."""

    queryset = Stretch.objects.select_related("recording__project", "tier", "author")
    serializer_class = AuditStretchSerializer
    needs = Needs(viewer=["list", "retrieve"], annotator=["create", "done", "skip"])
    pagination_class = Pages
    to_project = "tier__project"

    def filter_queryset(self, queryset: Any) -> Any:
        return queryset.filter(**self.read(Filters, self.request.query_params.dict()))

    @extend_schema(request=DrawFields, responses={200: AuditStretchSerializer, 201: AuditStretchSerializer, 204: None})
    def create(self, request: Request, **url: Any) -> Response:
        """Your open stretch on a tier, or else a new one. Safe to repeat. 204 if all have been drawn."""
        stretch, is_new = audits.draw(self.read(DrawFields)["tier"], self.user)
        return self.reply(stretch, 201 if is_new else 200) if stretch else Response(status=204)

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def done(self, request: Request, **url: Any) -> Response:
        """Say that everything in it is marked. Save its annotations first. Safe to repeat."""
        audits.finish(self.get_object(), self.user)
        return self.reply(self.get_object())

    @extend_schema(request=None)
    @action(detail=True, methods=["post"])
    def skip(self, request: Request, **url: Any) -> Response:
        """Leave it out of the audit, until someone finishes it. Safe to repeat."""
        audits.skip(self.get_object())
        return self.reply(self.get_object())


class TallySerializer(Serializer):
    label = serializers.CharField(allow_null=True)  # type: ignore[assignment]
    found = serializers.DictField(
        child=serializers.IntegerField(),
        help_text="In the finished stretches, as they were at the draw: marked, suggested, overlooked, undetected.",
    )
    per_hour = EstimateSerializer(allow_null=True)
    total = EstimateSerializer(allow_null=True)
    before = serializers.DictField(child=EstimateSerializer(), help_text="The total in those same four parts.")
    unmarked = EstimateSerializer(allow_null=True, help_text="Those that no person has marked, now.")


class FindSerializer(Serializer):
    annotation = serializers.UUIDField(source="annotation.pk")
    stretch = serializers.IntegerField(source="stretch.pk")
    recording = serializers.IntegerField(source="stretch.recording_id")
    start_ms = serializers.IntegerField(source="annotation.start_ms")
    end_ms = serializers.IntegerField(source="annotation.end_ms")
    label = serializers.CharField(source="annotation.label")  # type: ignore[assignment]
    before = serializers.CharField()


class AuditSerializer(Serializer):
    tier = serializers.IntegerField(source="tier.pk")
    stretches = serializers.DictField(source="counts", child=serializers.IntegerField(), help_text="By state.")
    heard_ms = serializers.IntegerField()
    covered_ms = serializers.IntegerField(help_text="The audio that the estimates speak for.")
    total_ms = serializers.IntegerField()
    advice = serializers.CharField()
    overall = TallySerializer()
    labels = TallySerializer(many=True)
    finds = FindSerializer(many=True)


class Audits(InProject[Tier]):
    queryset = Tier.objects.all()
    serializer_class = AuditSerializer
    needs = Needs(viewer=["retrieve"])

    def retrieve(self, request: Request, **url: Any) -> Response:
        """The audit of the tier with this id. Estimates are null until it can tell."""
        return self.reply(Audit(self.get_object()))
