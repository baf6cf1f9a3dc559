"""Conversations and their figures, how they are found, and the template."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from django.http import Http404
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.api.base import InProject, Needs, Own, Pages, Serializer
from annotation.models import Label, Recording
from conversations.models import Study
from conversations.selectors.descriptions import Description, Reader
from conversations.selectors.studies import aspect_tiers, study_of
from conversations.selectors.surveys import by_name
from conversations.services import studies
from ml.arrays import Records

SUGGESTIONS = "Whether suggestions count too, where nobody has labelled."
GAP = "The silence that ends a conversation."


class ReadingSerializer(Serializer):
    gap_ms = serializers.IntegerField(required=False, help_text=f"{GAP} Default: the project's.")
    suggestions = serializers.BooleanField(required=False, help_text=f"{SUGGESTIONS} Default: the project's.")


class ListingSerializer(ReadingSerializer):
    recording = Own(Recording, required=False)
    search = serializers.CharField(default="", allow_blank=True, help_text="Words of the recording's name.")


class LengthsSerializer(Serializer):
    n = serializers.IntegerField()
    total_ms = serializers.IntegerField()
    mean_ms = serializers.IntegerField(allow_null=True)
    median_ms = serializers.IntegerField(allow_null=True)
    longest_ms = serializers.IntegerField(allow_null=True)


class PartSerializer(Serializer):
    speaker = serializers.CharField()
    talk_ms = serializers.IntegerField()
    talk_share = serializers.FloatField()
    turns = LengthsSerializer()
    pauses = LengthsSerializer(help_text="Silences with this speaker on both sides.")
    overlaps = LengthsSerializer()
    turns_begun_over = serializers.IntegerField(help_text="Turns that start while someone else is talking.")
    transfers = LengthsSerializer(help_text="The gap before this speaker takes the floor. An overlap is negative.")


class ConversationValueSerializer(Serializer):
    tier = serializers.CharField()
    labels = serializers.ListField(child=serializers.CharField())
    rating = serializers.FloatField(allow_null=True)
    suggested = serializers.BooleanField(help_text="Whether any suggestion went into it.")


class ConversationSerializer(Serializer):
    recording = serializers.IntegerField(source="recording.pk")
    name = serializers.CharField(source="recording.name")
    start_ms = serializers.IntegerField(source="span.start")
    end_ms = serializers.IntegerField(source="span.end")
    speakers = PartSerializer(source="parts", many=True)
    turns = LengthsSerializer()
    pauses = LengthsSerializer()
    overlaps = LengthsSerializer()
    transfers = LengthsSerializer()
    has_suggestions = serializers.BooleanField(help_text="Whether any of its speakers' intervals is a suggestion.")
    labels = ConversationValueSerializer(many=True, help_text="On the tiers that are labelled per conversation.")
    affect = ConversationValueSerializer(many=True, help_text="The label that lasts longest, and mean ratings.")


def rows(help_text: str) -> serializers.ListField:
    return serializers.ListField(child=serializers.ListField(), help_text=help_text)


class CourseSerializer(Serializer):
    """Rows are lists, since an hour has thousands."""

    intervals = rows("Start, end, speaker, and whether it is suggested.")
    turns = rows("Start, end and speaker.")
    pauses = rows("Start and end.")
    overlaps = rows("Start and end.")
    affect = serializers.DictField(child=rows("Start, end, label or rating, and whether it is suggested."))


class ConversationDetailSerializer(ConversationSerializer):
    course = CourseSerializer(source="*")


class SpeakerTotalSerializer(Serializer):
    speaker = serializers.CharField()
    conversations = serializers.IntegerField()
    turns = serializers.IntegerField()
    talk_ms = serializers.IntegerField()
    talk_share = serializers.FloatField()


class StudySerializer(Serializer):
    gap_ms = serializers.IntegerField(required=False, help_text=GAP)
    with_suggestions = serializers.BooleanField(required=False, help_text=SUGGESTIONS)
    tiers = serializers.SerializerMethodField(help_text="The ids of the template's tiers, by what each means.")

    def get_tiers(self, study: Study) -> dict[str, int]:
        return {aspect: tier.pk for aspect, tier in aspect_tiers(study.project).items()}


class ConversationPages(Pages):
    default_limit, max_limit = 50, 500


class Conversations(InProject[Recording]):
    queryset = Recording.objects.all()
    serializer_class = ConversationSerializer
    pagination_class = ConversationPages
    needs = Needs(viewer=["list", "at", "speakers", "study"])

    @extend_schema(parameters=[ListingSerializer])
    def list(self, request: Request, **url: Any) -> Response:
        """In order of the recording's name, and then of time."""
        asked = self.read(ListingSerializer, request.query_params.dict())
        reader = self._reader(asked)
        survey = reader.survey_in(asked["recording"]) if "recording" in asked else reader.survey
        page: Any = self.paginate_queryset(by_name(self.project, survey, asked["search"]).tolist())
        return self.get_paginated_response(ConversationSerializer(reader.described(survey, page), many=True).data)

    @extend_schema(parameters=[ReadingSerializer], responses=ConversationDetailSerializer)
    @action(detail=True, url_path="<int:ms>")
    def at(self, request: Request, ms: int, **url: Any) -> Response:
        """The conversation at a moment of a recording, such as its start, with its intervals."""
        recording, reader = self.get_object(), self._reader()
        survey = reader.survey_in(recording)
        there = [row for row, (_, start, end) in enumerate(survey.spans.tolist()) if start <= ms < end]
        for found in reader.described(survey, there):
            return Response(ConversationSerializer(found).data | {"course": _course(reader, found)})
        raise Http404(f'"{recording}" has no conversation at {ms} ms.')

    @extend_schema(parameters=[ReadingSerializer], responses=SpeakerTotalSerializer(many=True))
    @action(detail=False)
    def speakers(self, request: Request, **url: Any) -> Response:
        """Each speaker's totals over all conversations, with whoever talks most first."""
        page: Any = self.paginate_queryset(self._reader().totals or [])
        return self.get_paginated_response(SpeakerTotalSerializer(page, many=True).data)

    @action(detail=False, serializer_class=StudySerializer)
    def study(self, request: Request, **url: Any) -> Response:
        """How the project finds the conversations that are labelled."""
        return self.reply(study_of(self.project))

    @study.mapping.patch
    def change_study(self, request: Request, **url: Any) -> Response:
        return self.reply(studies.change(self.project, **self.read(StudySerializer, partial=True)))

    @extend_schema(request=None)
    @action(["POST"], detail=False, serializer_class=StudySerializer)
    def template(self, request: Request, **url: Any) -> Response:
        """Add those of the template's tiers that are missing. Safe to repeat."""
        studies.add_template(self.project, by=self.user)
        return self.reply(study_of(self.project))

    def _reader(self, asked: dict[str, Any] | None = None) -> Reader:
        asked, study = asked or self.read(ReadingSerializer, self.request.query_params.dict()), study_of(self.project)
        gap_ms = studies.checked_gap(asked.get("gap_ms", study.gap_ms))
        return Reader(self.veil, gap_ms, asked.get("suggestions", study.with_suggestions))


def _course(reader: Reader, found: Description) -> dict[str, Any]:
    def spelt(said: Records, labels: Mapping[int, Label]) -> list[tuple[Any, ...]]:
        columns = np.sort(said, order="start")[["start", "end", "label", "rating", "suggested"]].tolist()
        return [(*span, labels[pk].name if pk in labels else rating, guess) for *span, pk, rating, guess in columns]

    conversation = found.conversation
    return {
        "intervals": spelt(found.said, found.speakers),
        "turns": [(*span, speaker) for span, speaker in conversation.turns],
        "pauses": conversation.pauses,
        "overlaps": conversation.overlaps,
        "affect": {tier.name: spelt(said, tier.labels.in_bulk()) for tier, said in reader.affect_in(found).items()},
    }
