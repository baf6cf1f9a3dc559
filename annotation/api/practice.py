from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.api.base import (
    Channel,
    InProject,
    IntervalFields,
    Needs,
    Own,
    Pages,
    Serializer,
    StagedSerializer,
)
from annotation.models import Label, PracticeAnswer, Role, Tier
from annotation.selectors.practice import LATELY, exercises, scores
from annotation.services.practice import practise
from ml.errors import EarmarkError


class Wanted(Serializer):
    tier = Own(Tier)
    count = serializers.IntegerField(min_value=1, max_value=50, default=10)


class Attempt(IntervalFields):
    channel = Channel()
    label = Own(Label, required=False)  # type: ignore[assignment]
    rating = serializers.FloatField(required=False)


class FeedbackSerializer(Serializer):
    label = serializers.IntegerField(source="answer.label_id", allow_null=True, help_text="Your first answer.")  # type: ignore[assignment]
    rating = serializers.FloatField(source="answer.rating", allow_null=True)
    settled_label = serializers.IntegerField(source="answer.settled_label_id", allow_null=True)
    settled_rating = serializers.FloatField(source="answer.settled_rating", allow_null=True)
    is_right = serializers.BooleanField(source="answer.is_right")
    basis = serializers.CharField(help_text="How it was settled.")


class ScoreSerializer(Serializer):
    user = serializers.CharField()
    tier = serializers.IntegerField(source="tier.pk")
    answered = serializers.IntegerField()
    right = serializers.IntegerField()
    lately = serializers.FloatField(help_text=f"The share of the last {LATELY} answers that are right.")
    last = serializers.DateTimeField()


class Practice(InProject[PracticeAnswer]):
    """Practice on settled items. The answers are no annotations."""

    queryset = PracticeAnswer.objects.none()
    serializer_class = ScoreSerializer
    needs = Needs(annotator=["list", "create", "items"])
    to_project = "tier__project"
    pagination_class = Pages

    def list(self, request: Request, **url: Any) -> Response:
        """Scores by person and tier. Below reviewer, you see only your own."""
        found: Any = scores(self.project, None if self.role.includes(Role.REVIEWER) else self.user)
        return self.get_paginated_response(self.get_serializer(self.paginate_queryset(found), many=True).data)

    @extend_schema(request=Attempt, responses=FeedbackSerializer)
    def create(self, request: Request, **url: Any) -> Response:
        """Answer an item, and be told what was settled. Only your first answer to it counts."""
        return Response(FeedbackSerializer(practise(user=self.user, **self.read(Attempt))).data)

    @extend_schema(parameters=[Wanted], responses=StagedSerializer(many=True))
    @action(detail=False, pagination_class=None)
    def items(self, request: Request, **url: Any) -> Response:
        """Your next items, without their answers."""
        asked = self.read(Wanted, request.query_params.dict())
        if asked["tier"].kind == Tier.Kind.TEXT:
            raise EarmarkError("Only category and rating tiers can be practised.")
        return Response(StagedSerializer(exercises(user=self.user, **asked), many=True).data)
