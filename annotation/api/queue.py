from typing import Any
from uuid import UUID, uuid4

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.api.base import (
    Channel,
    EstimateSerializer,
    Id,
    InProject,
    IntervalFields,
    Needs,
    Own,
    Serializer,
    SpanFields,
)
from annotation.api.hunts import HuntSerializer
from annotation.api.tiers import TierSerializer
from annotation.limits import MOST_TIERS
from annotation.models import Assignment, Hunt, Lease, Skip, Tier
from annotation.selectors.audio import with_context
from annotation.selectors.progress import standing
from annotation.services import queue
from annotation.services.leases import Place
from annotation.services.offers import Offer
from ml.audio.decode import MAX_CHANNELS


class TierList(Serializer):
    tiers = serializers.ListField(child=Own(Tier), min_length=1, max_length=MOST_TIERS)


class InHand(SpanFields):
    recording = Id()
    channel = Channel(min_value=1, max_value=MAX_CHANNELS)


class Take(TierList):
    holder = serializers.UUIDField(default=uuid4, help_text="Names the tab or script that holds the leases.")
    count = serializers.IntegerField(min_value=0, max_value=50, default=5)
    in_hand = serializers.ListField(child=InHand(), max_length=200, default=list, help_text="Shown, or not saved yet.")
    hunt = Own(Hunt, default=None, allow_null=True, help_text="Take from this hunt's queue.")
    naming = serializers.BooleanField(default=False, help_text="Take the hunt's unnamed finds.")
    assignment = Own(Assignment, default=None, allow_null=True, help_text="Take only from this one of yours.")
    check = serializers.BooleanField(default=False, help_text="Lease the next check too.")


class SuggestionSerializer(Serializer):
    label = serializers.IntegerField(source="label.pk", required=False)  # type: ignore[assignment]
    confidence = serializers.FloatField(required=False)
    rating = serializers.FloatField(required=False, help_text="On a rating tier, in the place of the other two.")


class QuestionSerializer(Serializer):
    tier = serializers.IntegerField(source="tier.pk")
    suggestion = SuggestionSerializer(allow_null=True)
    someone_new = serializers.BooleanField(help_text="The voice matches no known speaker.")


class OfferSerializer(Serializer):
    recording = serializers.IntegerField(source="item.recording_id")
    name = serializers.CharField(source="item.recording.name")
    duration_ms = serializers.IntegerField(source="item.recording.duration_ms")
    start_ms = serializers.IntegerField(source="item.start_ms")
    end_ms = serializers.IntegerField(source="item.end_ms")
    channel = Channel(source="item.channel")
    window = serializers.SerializerMethodField(help_text="The segment with its context.")
    unit = serializers.CharField(help_text="That of the tiers: empty for a segment.")
    is_piece = serializers.BooleanField(help_text="What is left of a segment that a label cuts.")
    is_blind = serializers.BooleanField(help_text="To be shown as a check, and saved with `how: blind`.")
    reason = serializers.CharField()
    questions = QuestionSerializer(many=True)

    @extend_schema_field(SpanFields)
    def get_window(self, offer: Offer) -> dict[str, int]:
        start, end = with_context(offer.item.recording, offer.item.span)
        return {"start_ms": start, "end_ms": end}


class TierStanding(Serializer):
    tier = TierSerializer()
    annotations = serializers.IntegerField()
    advice = serializers.CharField()
    has_items = serializers.BooleanField(help_text="False if the last round found none of the tier's `unit`.")
    confidence = serializers.FloatField(source="fit.confidence", allow_null=True)
    accuracy = EstimateSerializer(allow_null=True, help_text="Of the suggestions, from the checks.")
    correlation = EstimateSerializer(allow_null=True, help_text="The same, on a rating tier.")


class StandingSerializer(Serializer):
    round = serializers.IntegerField()
    pending = serializers.IntegerField(help_text="Changes since a round was last asked for.")
    batch_size = serializers.IntegerField()
    adding = serializers.BooleanField()
    training = serializers.BooleanField()
    failure = serializers.CharField(help_text="Why the last round failed, if it did.")
    skipped = serializers.IntegerField(help_text="By you.")
    held = serializers.IntegerField(help_text="In other people's or tabs' hands.")
    is_assigned = serializers.BooleanField(help_text="Whether assignments have open segments on these tiers.")
    tiers = TierStanding(many=True)
    hunt = HuntSerializer(allow_null=True)


class Taken(Serializer):
    items = OfferSerializer(many=True)
    check = OfferSerializer(allow_null=True, help_text="To be labelled `blind`, after at least four other items.")
    standing = StandingSerializer()


class SkipSerializer(IntervalFields):
    id = serializers.UUIDField(default=uuid4)
    channel = Channel()


class Queue(InProject[Lease]):
    queryset = Lease.objects.none()
    serializer_class = Taken
    needs = Needs(annotator=["create", "destroy"])
    lookup_field, lookup_value_converter = "holder", "uuid"

    @extend_schema(request=Take)
    def create(self, request: Request, **url: Any) -> Response:
        """Lease the next segments to label, for three minutes. Asking again renews the leases."""
        asked = self.read(Take)
        tiers = list(dict.fromkeys(asked.pop("tiers")))
        asked["in_hand"] = [Place(each["recording"], each["span"], each.get("channel")) for each in asked["in_hand"]]
        items = queue.take(self.project, tiers, user=self.user, **asked)
        check = items.pop() if items and items[-1].is_check else None
        now = standing(self.project, tiers, self.user, asked["holder"], asked["hunt"])
        return self.reply({"items": items, "check": check, "standing": now})

    def destroy(self, request: Request, holder: UUID, **url: Any) -> Response:
        """Give back a holder's leases."""
        queue.release(self.project, user=self.user, holder=holder)
        return Response(status=204)


class Skips(InProject[Skip]):
    """Intervals that you do not want to be asked about."""

    queryset = Skip.objects.all()
    serializer_class = SkipSerializer
    needs = Needs(annotator=["create", "destroy", "clear"])
    to_project = "tier__project"
    lookup_value_converter = "uuid"

    def get_queryset(self) -> QuerySet[Skip]:
        return super().get_queryset().filter(user=self.user)

    def create(self, request: Request, **url: Any) -> Response:
        return self.reply(queue.skip(user=self.user, **self.read(SkipSerializer)), 201)

    def destroy(self, request: Request, pk: UUID, **url: Any) -> Response:
        """Safe to repeat."""
        self.get_queryset().filter(pk=pk).delete()
        return Response(status=204)

    @extend_schema(request=TierList, responses={204: None})
    @action(["POST"], detail=False)
    def clear(self, request: Request, **url: Any) -> Response:
        """Be asked again about all that you skipped on these tiers."""
        queue.unskip(self.project, self.get_queryset().filter(tier__in=self.read(TierList)["tiers"]))
        return Response(status=204)
