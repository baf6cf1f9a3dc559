from typing import Any

from django.conf import settings
from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.api.base import PlainPages, Serializer, View
from annotation.limits import LONGEST_NAME, LONGEST_TEXT, MOST_BLIND_PEOPLE
from annotation.models import Project, Role
from annotation.selectors.access import require, require_server_owner, role_in, visible_to
from annotation.selectors.projects import with_totals
from annotation.services import demo, projects
from ml.speaker.methods import METHODS


class ProjectSerializer(Serializer):
    id = serializers.IntegerField(read_only=True)
    name = serializers.CharField(max_length=LONGEST_NAME)
    description = serializers.CharField(max_length=LONGEST_TEXT, required=False, allow_blank=True)
    features = serializers.ChoiceField(Project.Features.choices, required=False)
    detector = serializers.ChoiceField(Project.Detector.choices, required=False, help_text="What finds voice.")
    splits = serializers.BooleanField(required=False, help_text="Cut where the speaker changes or an event begins.")
    speaker_method = serializers.ChoiceField(
        list(METHODS), required=False, allow_blank=True, help_text="Blank is the default."
    )
    batch_size = serializers.IntegerField(min_value=1, max_value=200, required=False)
    has_checks = serializers.BooleanField(required=False, help_text="Whether the queue gives out checks.")
    blind_share = serializers.IntegerField(
        min_value=0, max_value=100, required=False, help_text="The percentage of items that go to several people."
    )
    blind_people = serializers.IntegerField(min_value=2, max_value=MOST_BLIND_PEOPLE, required=False)
    recordings = serializers.IntegerField(source="recording_count", read_only=True)
    segments = serializers.IntegerField(source="segment_count", read_only=True)
    duration_ms = serializers.IntegerField(read_only=True)
    voice_ms = serializers.IntegerField(read_only=True)
    role = serializers.CharField(read_only=True, help_text="Yours.")
    page = serializers.CharField(source="get_absolute_url", read_only=True)


class NewProjectSerializer(ProjectSerializer):
    template = serializers.ChoiceField(
        list(settings.PROJECT_TEMPLATES), required=False, allow_blank=True, help_text="More tiers to start with."
    )


class Projects(mixins.ListModelMixin, mixins.RetrieveModelMixin, View[Project]):
    queryset = Project.objects.none()
    pagination_class = PlainPages
    serializer_class = ProjectSerializer
    lookup_field, lookup_url_kwarg, lookup_value_converter = "name", "project", "str"

    def get_queryset(self) -> QuerySet[Project]:
        return with_totals(visible_to(self.request.user))

    @extend_schema(request=NewProjectSerializer)
    def create(self, request: Request) -> Response:
        """For the server's owner: names are unique, so a refusal would tell others which ones are taken."""
        require_server_owner(self.user)
        return self.reply(projects.create(member=self.user, **self.read(NewProjectSerializer)), 201)

    def partial_update(self, request: Request, **url: Any) -> Response:
        """Only the server's owner can change the name."""
        project, changes = self._owned(), self.read(ProjectSerializer, partial=True)
        if changes.get("name", project.name) != project.name:
            require_server_owner(self.user)
        return self.reply(projects.change(project, by=self.user, **changes))

    def destroy(self, request: Request, **url: Any) -> Response:
        """Delete the project with its audio and labels. This cannot be undone."""
        projects.delete(self._owned())
        return Response(status=204)

    def _owned(self) -> Project:
        require(role_in(project := self.get_object()), Role.OWNER)
        return project


class Demo(View[Project]):
    serializer_class = ProjectSerializer

    @extend_schema(request=None)
    def create(self, request: Request) -> Response:
        """Add the demo project, unless it is there."""
        require_server_owner(self.user)
        return self.reply(demo.add_demo(self.user), 201)
