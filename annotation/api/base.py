"""What the API's views share: finding the project, reading input, and reporting errors."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar

import msgspec
from django.contrib.auth.models import User
from django.core.exceptions import PermissionDenied
from django.db.models import Model, Q, QuerySet
from django.http import Http404
from rest_framework import pagination, renderers, serializers, views, viewsets
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.models import Assignment, Hunt, Label, Project, Recording, Role, Tier
from annotation.selectors.access import require, role_in, visible_to
from annotation.services.veil import Veil
from ml.errors import ConflictError, EarmarkError
from ml.time import Span

Serializer = serializers.Serializer[Any]


def handle_exception(error: Exception, context: dict[str, Any]) -> Response | None:
    if isinstance(error, EarmarkError):
        views.set_rollback()
        return Response({"detail": str(error)}, status=409 if isinstance(error, ConflictError) else 400)
    if isinstance(error, PermissionDenied):  # unlike the 403 of someone who is signed out, waiting does not mend it
        views.set_rollback()
        return Response({"detail": str(error), "code": "role"}, status=403)
    return views.exception_handler(error, context)


class Numbers(renderers.JSONRenderer):
    """For answers that are mostly long lists of numbers, which this writes several times as fast."""

    def render(self, data: Any, accepted_media_type: str | None = None, renderer_context: Any = None) -> bytes:
        return msgspec.json.encode(data, enc_hook=str)


class Pages(pagination.LimitOffsetPagination):
    default_limit = 200
    max_limit = 5000


class PlainPages(Pages):
    """For lists that are documented as plain arrays. The total and the next page are in the headers."""

    default_limit = Pages.max_limit

    def get_paginated_response(self, data: Any) -> Response:
        following = {"Link": f'<{link}>; rel="next"'} if (link := self.get_next_link()) else {}
        return Response(data, headers={"X-Total-Count": str(self.count), **following})

    def get_paginated_response_schema(self, schema: dict[str, Any]) -> dict[str, Any]:
        return schema


class View[M: Model](viewsets.GenericViewSet[M]):
    request: Request
    lookup_value_converter = "int"

    @property
    def user(self) -> User:
        assert isinstance(self.request.user, User)
        return self.request.user

    def read(self, serializer: type[Serializer], data: Any = None, **options: Any) -> dict[str, Any]:
        """The request's body, or `data`, once it is valid."""
        reader = serializer(data=self.request.data if data is None else data, context={"view": self}, **options)
        reader.is_valid(raise_exception=True)
        return dict(reader.validated_data)

    def reply(self, instance: Any, status: int = 200) -> Response:
        return Response(self.get_serializer(instance).data, status)


@dataclass(frozen=True)
class Needs:
    """A view's actions, by the least role that may take them. One that is not named is the owner's alone."""

    viewer: Sequence[str] = ()
    annotator: Sequence[str] = ()
    reviewer: Sequence[str] = ()

    def role_for(self, action: str) -> Role:
        return next((Role(role) for role, actions in vars(self).items() if action in actions), Role.OWNER)


class InProject[M: Model](View[M]):
    """A view under `projects/NAME/`. To an outsider the project does not exist."""

    #: The lookup that leads from the view's model to its project.
    to_project = "project"
    needs: ClassVar[Needs] = Needs()

    @cached_property
    def project(self) -> Project:
        # `.ID` stands for the name, so that an open page outlives a rename. No name starts with a dot.
        by_id = re.fullmatch(r"\.([0-9]{1,18})", name := self.kwargs["project"])
        try:
            return visible_to(self.request.user).get(Q(pk=by_id[1]) if by_id else Q(name=name))
        except Project.DoesNotExist:
            # Someone who is removed reads this in their open page.
            raise Http404("There is no such project, or you are not a member of it.") from None

    @cached_property
    def role(self) -> Role:
        return role_in(self.project)

    @cached_property
    def veil(self) -> Veil:
        """Whatever shows other people's labels goes through this."""
        return Veil(self.project, self.user, self.role)

    def initial(self, request: Request, *args: Any, **kwargs: Any) -> None:
        super().initial(request, *args, **kwargs)
        require(self.role, self.needs.role_for(self.action))

    def get_queryset(self) -> QuerySet[M]:
        return super().get_queryset().filter(**{self.to_project: self.project})

    def perform_content_negotiation(self, request: Request, force: bool = False) -> Any:
        return super().perform_content_negotiation(request, force=True)  # players accept only audio


class Id(serializers.IntegerField):
    def __init__(self, **options: Any) -> None:
        super().__init__(min_value=1, max_value=(1 << 63) - 1, **options)


class Channel(serializers.IntegerField):
    def __init__(self, **options: Any) -> None:
        super().__init__(required=False, allow_null=True, help_text="Counted from 1. None is all of them.", **options)


def gone(model: type[Model], pk: object) -> str:
    return f"The project has no {model._meta.verbose_name} {pk}. It may have been merged or removed."


class Own(serializers.PrimaryKeyRelatedField[Any]):
    """The id of a recording, tier, label, hunt or assignment of the project in the URL."""

    TO_PROJECT = {
        Recording: "project",
        Tier: "project",
        Label: "tier__project",
        Hunt: "tier__project",
        Assignment: "project",
    }

    def __init__(self, model: type[Model], **options: Any) -> None:
        messages: dict[str, Any] = {"does_not_exist": gone(model, "{pk_value}")}
        super().__init__(queryset=model._default_manager.all(), pk_field=Id(), error_messages=messages, **options)

    def get_queryset(self) -> QuerySet[Any]:
        every = super().get_queryset()
        assert every is not None
        return every.filter(**{self.TO_PROJECT[every.model]: self.context["view"].project})

    def to_internal_value(self, data: Any) -> Any:
        found = super().to_internal_value(data)
        if not isinstance(found, Label | Hunt):
            found.project = self.context["view"].project  # so that all of a request sees the same round
        return found


class EstimateSerializer(Serializer):
    """A value with its 90% interval."""

    value = serializers.FloatField()
    low = serializers.FloatField()
    high = serializers.FloatField()

    def to_representation(self, instance: Sequence[float]) -> dict[str, float]:
        """From an `Estimate`, or from the list that a JSON field makes of one."""
        return dict(zip(self.fields, instance, strict=True))


class SoundSerializer(Serializer):
    """Of something that has a `recording`, a `span` and a `channel`."""

    recording = serializers.IntegerField(source="recording.pk")
    name = serializers.CharField(source="recording.name")
    duration_ms = serializers.IntegerField(source="recording.duration_ms")
    start_ms = serializers.IntegerField(source="span.start")
    end_ms = serializers.IntegerField(source="span.end")
    channel = Channel()


class WindowSerializer(Serializer):
    start_ms = serializers.IntegerField(source="start")
    end_ms = serializers.IntegerField(source="end")


class StagedSerializer(SoundSerializer):
    """Of a sound that a page plays, which also has a `window` and a `tier`."""

    window = WindowSerializer(help_text="The sound with its context, as far as the page plays it.")
    unit = serializers.CharField(source="tier.unit", help_text="That of the tier: empty for a segment.")


class SpanFields(Serializer):
    """Reads `start_ms` and `end_ms` as one `span`."""

    start_ms = serializers.IntegerField(min_value=0, max_value=(1 << 31) - 1)
    end_ms = serializers.IntegerField(min_value=0, max_value=(1 << 31) - 1)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        attrs["span"] = Span(attrs.pop("start_ms"), attrs.pop("end_ms"))
        return attrs


class StretchFields(SpanFields):
    channel = Channel()


class IntervalFields(SpanFields):
    recording = Own(Recording)
    tier = Own(Tier)
