from collections.abc import Sequence
from typing import Any

from django.contrib.auth.models import User
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.api.base import Id, InProject, Needs, Own, Pages, Serializer, gone
from annotation.limits import LONGEST_PATH, MOST_ASSIGNMENTS, MOST_NAMED_RECORDINGS, MOST_TIERS
from annotation.models import Assignment, Recording, Role, Tier
from annotation.selectors.assignments import assignments_of, chosen, labellers
from annotation.selectors.projects import everyday_tiers
from annotation.selectors.workload import Status, Work, by_recording, workload
from annotation.services import assignments
from ml.errors import EarmarkError


class People(serializers.ListField):
    """Names of people who can label in the project."""

    child = serializers.CharField()

    def __init__(self, **options: Any) -> None:
        messages: dict[str, Any] = {"empty": "Choose at least one person."}
        super().__init__(allow_empty=False, max_length=MOST_ASSIGNMENTS, error_messages=messages, **options)

    def to_internal_value(self, data: Any) -> list[User]:
        names = super().to_internal_value(data)
        known = {user.username: user for user in labellers(self.context["view"].project)}
        if unknown := [name for name in names if name not in known]:
            raise EarmarkError(f'"{unknown[0]}" cannot be given work. Choose an annotator who is not left out.')
        return [known[name] for name in names]


class Choice(Serializer):
    folder = serializers.CharField(default="", allow_blank=True, max_length=LONGEST_PATH, help_text="At any depth.")
    search = serializers.CharField(default="", allow_blank=True, help_text="Words that the name must hold.")
    unassigned = serializers.BooleanField(default=False, help_text="Only recordings that no assignment names.")


class Assign(Choice):
    """With no `recordings`, `folder`, `search` or `unassigned`, it is for all recordings, and any that are added."""

    people = People()
    tiers = serializers.ListField(
        child=Own(Tier),
        required=False,
        allow_empty=False,
        max_length=MOST_TIERS,
        error_messages={"empty": "Choose at least one tier."},
        help_text="If left out, every category and rating tier but `voice`.",
    )
    recordings = serializers.ListField(child=Id(), required=False, allow_empty=False, max_length=MOST_NAMED_RECORDINGS)
    order = serializers.ChoiceField(Assignment.Order.choices, default=Assignment.Order.QUEUE)
    share_out = serializers.BooleanField(default=False, help_text="Make one assignment for each person, of like size.")


class Reassign(Serializer):
    people = People(required=False)
    order = serializers.ChoiceField(Assignment.Order.choices, required=False)


class TallyFields(Serializer):
    status = serializers.ChoiceField(Status.choices, source="tally.status")
    segments = serializers.IntegerField(source="tally.segments")
    done = serializers.IntegerField(source="tally.done", help_text="Segments that are labelled on all its tiers.")
    skipped = serializers.IntegerField(source="tally.skipped", help_text="By its people, and so open to anyone.")


class AssignmentSerializer(TallyFields):
    id = serializers.IntegerField(source="assignment.pk")
    title = serializers.CharField()
    people = serializers.ListField(child=serializers.CharField(), source="assignment.people.all")
    hands = serializers.ListField(
        child=serializers.CharField(),
        source="assignment.hands",
        help_text="Those of them who can still label. With none, the plain queue has the work.",
    )
    tiers = serializers.SerializerMethodField()
    recordings = serializers.IntegerField(source="recordings.size", help_text="How many.")
    is_everywhere = serializers.BooleanField(source="assignment.is_everywhere")
    order = serializers.ChoiceField(Assignment.Order.choices, source="assignment.order")
    page = serializers.CharField(source="assignment.get_absolute_url")

    def get_tiers(self, work: Work) -> list[int]:
        return [tier.pk for tier in work.assignment.tiers.all()]


class AssignedRecording(TallyFields):
    id = serializers.IntegerField()
    name = serializers.CharField()


class Assignments(InProject[Assignment]):
    """Recordings and tiers that the queue keeps for some people. Below reviewer, you see only your own."""

    queryset = Assignment.objects.all()
    serializer_class = AssignmentSerializer
    needs = Needs(annotator=["list", "retrieve", "recordings"], reviewer=["create", "partial_update", "destroy"])
    pagination_class = Pages

    def get_queryset(self) -> QuerySet[Assignment]:
        every = assignments_of(self.project)
        return every if self.role.includes(Role.REVIEWER) else every.filter(people=self.user)

    def list(self, request: Request, **url: Any) -> Response:
        page = workload(self.project, self.paginate_queryset(self.get_queryset()) or ())
        return self.get_paginated_response(self.get_serializer(page, many=True).data)

    def retrieve(self, request: Request, **url: Any) -> Response:
        return self.reply(self._work())

    @extend_schema(request=Assign, responses={201: AssignmentSerializer(many=True)})
    def create(self, request: Request, **url: Any) -> Response:
        """People who are given work that is assigned already join that assignment."""
        asked = self.read(Assign)
        choice, ids = (
            {name: asked.pop(name) for name in ("folder", "search", "unassigned")},
            asked.pop("recordings", None),
        )
        if ids or any(choice.values()):
            asked["recordings"] = self._among(chosen(self.project, **choice), ids)
        asked.setdefault("tiers", everyday_tiers(self.project))
        made = self.get_queryset().filter(pk__in=[each.pk for each in assignments.assign(self.project, **asked)])
        page = self.paginate_queryset(made) or ()
        response = self.get_paginated_response(self.get_serializer(workload(self.project, page), many=True).data)
        response.status_code = 201
        return response

    @extend_schema(request=Reassign)
    def partial_update(self, request: Request, **url: Any) -> Response:
        """Hand it to other people, or change its order."""
        assignments.change(self.get_object(), **self.read(Reassign))
        return self.reply(self._work())

    def destroy(self, request: Request, **url: Any) -> Response:
        """What is left of it returns to the plain queue. The labels stay."""
        assignments.unassign(self.get_object())
        return Response(status=204)

    @extend_schema(responses=AssignedRecording(many=True))
    @action(detail=True)
    def recordings(self, request: Request, **url: Any) -> Response:
        """How far each of its recordings is."""
        page = self.paginate_queryset(by_recording(self._work()))
        return self.get_paginated_response(AssignedRecording(page, many=True).data)

    def _work(self) -> Work:
        return workload(self.project, [self.get_object()])[0]

    def _among(self, recordings: QuerySet[Recording], ids: Sequence[int] | None) -> QuerySet[Recording]:
        if ids and (unknown := set(ids) - set(self.project.recordings.values_list("pk", flat=True))):
            raise EarmarkError(gone(Recording, min(unknown)))
        return recordings.filter(pk__in=ids) if ids else recordings
