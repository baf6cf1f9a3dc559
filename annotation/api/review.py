"""Many segments at once: the review grid's lists, and the map."""

from typing import Any

from django.db.models import prefetch_related_objects
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.api.annotations import AnnotationSerializer
from annotation.api.base import Channel, Id, InProject, Needs, Numbers, Own, Serializer, SpanFields
from annotation.api.tiers import TierSerializer
from annotation.limits import MOST_CARDS
from annotation.models import Annotation, Label, Recording, Tier
from annotation.selectors import cards
from annotation.selectors.maps import STEPS, segment_map
from annotation.services.edits import uphold
from annotation.services.similar import similar
from ml.audio.decode import MAX_CHANNELS


class CategoryTier(Own):
    def __init__(self) -> None:
        super().__init__(Tier)

    def to_internal_value(self, data: Any) -> Any:
        tier = super().to_internal_value(data)
        prefetch_related_objects([tier], "labels")
        if tier.kind != Tier.Kind.CATEGORY:
            raise serializers.ValidationError(f'"{tier}" is a {tier.kind} tier, which has no labels.')
        return tier


class OfTier(Serializer):
    tier = CategoryTier()


class Paged(Serializer):
    limit = serializers.IntegerField(min_value=1, max_value=MOST_CARDS, default=24)
    offset = serializers.IntegerField(min_value=0, max_value=(1 << 31) - 1, default=0)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        offset = attrs.pop("offset")
        attrs["page"] = slice(offset, offset + attrs.pop("limit"))
        return dict(super().validate(attrs))


class Suggested(Paged):
    label = Own(Label)  # type: ignore[assignment]
    doubtful_first = serializers.BooleanField(default=False)


class Disputed(Paged, OfTier):
    label = Own(Label, required=False)  # type: ignore[assignment]


class Like(Paged, SpanFields, OfTier):
    recording = Own(Recording)
    channel = Channel()
    labelled = serializers.BooleanField(default=False, help_text="Also list what is labelled on the tier.")


class Moment(Serializer):
    recording = Id()
    start_ms = serializers.IntegerField(min_value=0, max_value=1 << 30)
    channel = Channel(min_value=0, max_value=MAX_CHANNELS)


class Picked(OfTier):
    segments = serializers.ListField(child=Moment(), max_length=MOST_CARDS)


class Upheld(Serializer):
    annotations = serializers.ListField(child=serializers.UUIDField(), max_length=MOST_CARDS)
    upheld = serializers.BooleanField(default=True)


class Guess(Serializer):
    label = serializers.IntegerField()  # type: ignore[assignment]
    confidence = serializers.FloatField(allow_null=True)


class CardSerializer(Serializer):
    recording = serializers.IntegerField()
    name = serializers.CharField()
    start_ms = serializers.IntegerField(source="span.start")
    end_ms = serializers.IntegerField(source="span.end")
    channel = Channel()
    is_open = serializers.BooleanField(help_text="Whether it is still to be labelled.")
    can_label = serializers.BooleanField(help_text="False if its label speaks for other segments too.")
    is_piece = serializers.BooleanField(help_text="What is left of a segment that a label cuts.")
    suggestion = serializers.SerializerMethodField()
    label = serializers.IntegerField(allow_null=True, help_text="What people labelled it.")  # type: ignore[assignment]
    annotation = AnnotationSerializer(allow_null=True, help_text="The one that a new label would replace.")
    voice = AnnotationSerializer(allow_null=True, help_text="What the voice tier says of just this stretch.")
    similarity = serializers.FloatField(allow_null=True, help_text="The cosine between the two vectors.")

    @extend_schema_field(Guess(allow_null=True))
    def get_suggestion(self, card: cards.Card) -> dict[str, Any] | None:
        return dict(zip(("label", "confidence"), card.suggestion, strict=True)) if card.suggestion else None


class CardsSerializer(Serializer):
    count = serializers.IntegerField(help_text="On all pages. For similar segments, it is rough.")
    results = CardSerializer(many=True)


def column(help_text: str = "") -> serializers.ListField:
    return serializers.ListField(child=serializers.IntegerField(), help_text=help_text)


class MapSerializer(Serializer):
    tier = TierSerializer()
    segments = serializers.IntegerField(help_text="In the project. Of very many, the points are a sample.")
    names = serializers.DictField(child=serializers.CharField(), help_text="Of the recordings, by id.")
    x, y = column(f"0 to {STEPS}."), column(f"0 to {STEPS}.")
    recording, start_ms, end_ms = column(), column(), column()
    channel = column("Or 0.")
    label = column("People's, or 0.")  # type: ignore[assignment]
    suggestion = column("Or 0.")
    oddness = column(f"The rank by outlier score, from 0 to {STEPS} for the most unusual.")


class Segments(InProject[Annotation]):
    queryset = Annotation.objects.none()
    serializer_class = CardsSerializer
    needs = Needs(annotator=["suggested", "similar", "picked", "map"], reviewer=["disputed", "uphold"])
    to_project = "tier__project"

    @extend_schema(parameters=[Suggested])
    @action(detail=False)
    def suggested(self, request: Request, **url: Any) -> Response:
        """What the model suggests a label for, the surest first."""
        asked = self.read(Suggested, request.query_params.dict())
        return self.reply(self.veil.over_cards(asked["label"].tier, cards.suggested_as(**asked)))

    @extend_schema(parameters=[Disputed])
    @action(detail=False)
    def disputed(self, request: Request, **url: Any) -> Response:
        """People's labels that the model gets wrong when it is trained without them, the plainest cases first."""
        asked = self.read(Disputed, request.query_params.dict())
        return self.reply(self.veil.over_cards(asked["tier"], cards.disputed(**asked)))

    @extend_schema(request=Upheld, responses={204: None})
    @action(["POST"], detail=False)
    def uphold(self, request: Request, **url: Any) -> Response:
        """Keep these annotations, and list them as disputed no more."""
        asked = self.read(Upheld)
        uphold(self.project, asked["annotations"], by=self.user, upheld=asked["upheld"])
        return Response(status=204)

    @extend_schema(parameters=[Like])
    @action(detail=False)
    def similar(self, request: Request, **url: Any) -> Response:
        """The segments that sound most like a stretch, which need not be a segment itself."""
        asked = self.read(Like, request.query_params.dict())
        return self.reply(self.veil.over_cards(asked["tier"], similar(**asked)))

    @extend_schema(request=Picked)
    @action(["POST"], detail=False)
    def picked(self, request: Request, **url: Any) -> Response:
        """The segments at these places, as they stand on a tier. Nothing is changed."""
        asked = self.read(Picked)
        moments = [(each["recording"], each["start_ms"], each.get("channel") or 0) for each in asked["segments"]]
        return self.reply(self.veil.over_cards(asked["tier"], cards.picked(asked["tier"], moments)))

    @extend_schema(parameters=[OfTier], responses=MapSerializer)
    @action(detail=False, renderer_classes=[Numbers])
    def map(self, request: Request, **url: Any) -> Response:
        """Every segment's place on a plane where similar ones lie together, in columns."""
        tier = self.read(OfTier, request.query_params.dict())["tier"]
        return Response(self.veil.over_map(tier, segment_map(tier)) | {"tier": TierSerializer(tier).data})
