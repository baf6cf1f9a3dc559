from typing import Any

from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.api.base import InProject, Needs, Own, Serializer
from annotation.limits import LONGEST_NAME
from annotation.models import Label, Tier
from annotation.services import tiers
from ml.affect.methods import METHODS
from ml.affect.scale import MOST_STEPS


class LabelFields(Serializer):
    name = serializers.CharField(max_length=LONGEST_NAME)
    colour = serializers.RegexField(r"\A#[0-9a-fA-F]{6}\Z", required=False)


class LabelSerializer(LabelFields):
    id = serializers.IntegerField(read_only=True)
    tier = Own(Tier)
    role = serializers.CharField(read_only=True, help_text="`background`, `not_voice` or empty.")


class LabelChange(LabelFields):
    is_background = serializers.BooleanField(required=False, help_text="What unmarked voice is, in a complete stretch.")


class Merge(Serializer):
    into = Own(Label)


class TierChange(Serializer):
    name = serializers.CharField(max_length=LONGEST_NAME)
    hide_suggestions = serializers.BooleanField(required=False)
    low = serializers.FloatField(required=False, min_value=-1e9, max_value=1e9)
    high = serializers.FloatField(required=False, min_value=-1e9, max_value=1e9)
    steps = serializers.IntegerField(required=False, help_text="Of a discrete scale, with both ends. 0 is continuous.")
    anchors = serializers.ListField(
        child=serializers.CharField(max_length=LONGEST_NAME, allow_blank=True),
        max_length=MOST_STEPS,
        required=False,
        help_text="Words, spread evenly from the low end to the high.",
    )
    regressor = serializers.ChoiceField(
        list(METHODS), required=False, allow_blank=True, help_text="Empty is the default."
    )


class StopSerializer(Serializer):
    rating = serializers.FloatField()
    anchor = serializers.CharField()


class TierSerializer(TierChange):
    id = serializers.IntegerField(read_only=True)
    kind = serializers.ChoiceField(Tier.Kind.choices, required=False)
    role = serializers.CharField(read_only=True, help_text="`voice`, `speaker` or empty.")
    unit = serializers.CharField(
        required=False, allow_blank=True, help_text="What is labelled: `conversation`, or empty for segments."
    )
    labels = LabelSerializer(many=True, read_only=True)
    stops = serializers.SerializerMethodField(help_text="A rating tier's steps, or nine values along its scale.")

    @extend_schema_field(StopSerializer(many=True))
    def get_stops(self, tier: Tier) -> list[dict[str, Any]]:
        return [stop._asdict() for stop in tier.scale.stops] if tier.kind == Tier.Kind.RATING else []


class NewTier(TierSerializer):
    page = serializers.CharField(source="get_absolute_url", read_only=True, help_text="Where it is labelled.")


class Tiers(mixins.ListModelMixin, InProject[Tier]):
    queryset = Tier.objects.prefetch_related("labels")
    needs = Needs(viewer=["list"])
    serializer_class = TierSerializer

    @extend_schema(responses={201: NewTier})
    def create(self, request: Request, **url: Any) -> Response:
        return Response(NewTier(tiers.add_tier(self.project, by=self.user, **self.read(TierSerializer))).data, 201)

    @extend_schema(request=TierChange)
    def partial_update(self, request: Request, **url: Any) -> Response:
        return self.reply(tiers.change_tier(self.get_object(), by=self.user, **self.read(TierChange, partial=True)))

    def destroy(self, request: Request, **url: Any) -> Response:
        """Only a tier without annotations can be deleted."""
        tiers.delete_tier(self.get_object(), by=self.user)
        return Response(status=204)


class Labels(InProject[Label]):
    queryset = Label.objects.all()
    needs = Needs(annotator=["create"])
    serializer_class = LabelSerializer
    to_project = "tier__project"

    def create(self, request: Request, **url: Any) -> Response:
        """If the tier has a label of this name, that one is returned."""
        return self.reply(tiers.add_label(by=self.user, **self.read(LabelSerializer)), 201)

    @extend_schema(request=LabelChange)
    def partial_update(self, request: Request, **url: Any) -> Response:
        return self.reply(tiers.change_label(self.get_object(), by=self.user, **self.read(LabelChange, partial=True)))

    def destroy(self, request: Request, **url: Any) -> Response:
        """Only a label that no annotation uses can be deleted."""
        tiers.delete_label(self.get_object(), by=self.user)
        return Response(status=204)

    @extend_schema(request=Merge, responses={204: None})
    @action(["POST"], detail=True)
    def merge(self, request: Request, **url: Any) -> Response:
        """Move this label's annotations to another, and delete it."""
        tiers.merge_labels(self.get_object(), by=self.user, **self.read(Merge))
        return Response(status=204)
