from base64 import b64decode
from typing import Any

from django.utils import timezone
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.api.base import InProject, Needs, Pages, Serializer
from annotation.api.uploads import Uploads
from annotation.models import Project
from conversations.ml.probing import SCHEDULES, State
from conversations.ml.windows import SIZE
from conversations.models import Listener, Window
from conversations.selectors.context import context_in
from conversations.selectors.learnt import learnt_in
from conversations.selectors.listening import KEPT_HOURS, listener_of, on_clock, probing_of, voice_of, windows_of
from conversations.services import listening

MOST_SENT, MOST_ENROLLED = 24, 48
METHOD = "Voices are compared by Earmark’s own speaker network, whatever the project uses for its recordings."
CLASSIC = " This project has classic features, which need the audio itself, so there is no affect or type here."


@extend_schema_field(OpenApiTypes.BYTE)
class Features(serializers.Field[bytes, Any, str, Any]):
    def to_internal_value(self, data: Any) -> bytes:
        try:
            if len(features := b64decode(data, validate=True)) == SIZE:
                return features
        except TypeError, ValueError:
            pass
        raise serializers.ValidationError(f"A window's features are {SIZE:,} bytes in base64: 256 frames of 80 bands.")


class Few(serializers.ListField):
    """Counts its items before it reads them."""

    def to_internal_value(self, data: Any) -> list[Any]:
        if isinstance(data, list) and len(data) > (self.max_length or 0):
            raise serializers.ValidationError(f"Send at most {self.max_length} windows in one request.")
        return super().to_internal_value(data)


class SentWindow(Serializer):
    id = serializers.UUIDField(help_text="Made by the device, so that a retry saves once.")
    age_ms = serializers.IntegerField(min_value=0, help_text="How long before this request the window ended.")
    features = Features()


class SentWindows(Serializer):
    windows = Few(child=SentWindow(), min_length=1, max_length=MOST_SENT)


class VoiceSample(Serializer):
    features = Few(child=Features(), min_length=1, max_length=MOST_ENROLLED)


class VerdictSerializer(Serializer):
    id = serializers.UUIDField(source="key")
    ended = serializers.DateTimeField()
    has_speech = serializers.BooleanField()
    is_user = serializers.BooleanField()
    score = serializers.FloatField(allow_null=True, help_text="From 0 up, the speech is taken for the user's.")


class ProbingSerializer(Serializer):
    state = serializers.ChoiceField([each.value for each in State])
    rest_ms = serializers.IntegerField(help_text="Close the microphone for this long. At 0, keep listening.")
    windows = serializers.IntegerField(help_text="While offline, record this many in each cycle.")
    cycle_ms = serializers.IntegerField()


class LiveContextSerializer(Serializer):
    heard = serializers.DateTimeField(allow_null=True, help_text="None if no window is recent.")
    has_speech = serializers.BooleanField()
    in_conversation = serializers.BooleanField()
    since = serializers.DateTimeField(allow_null=True)
    affect = serializers.CharField()
    type = serializers.CharField()
    speech_event = serializers.CharField()
    ratings = serializers.DictField(child=serializers.FloatField())
    unlearnt = serializers.ListField(child=serializers.CharField(), help_text="What the project has no model for.")


class ListeningStatus(Serializer):
    probing = ProbingSerializer()
    context = LiveContextSerializer()  # type: ignore[assignment]
    enrolled = serializers.BooleanField()


class HeardWindows(ListeningStatus):
    windows = VerdictSerializer(many=True)


class ListeningOverview(ListeningStatus):
    may_record = serializers.BooleanField(help_text="Whether the user may add recordings to the project.")
    voice_ms = serializers.IntegerField()
    needed_ms = serializers.IntegerField(help_text="The least speech for an enrolment.")
    kept_hours = serializers.IntegerField()
    windows_kept = serializers.IntegerField()
    method = serializers.CharField()


class Listening(InProject[Window]):
    """All of it is the caller's own."""

    queryset = Window.objects.none()
    serializer_class = VerdictSerializer
    pagination_class = Pages
    needs = Needs(viewer=["overview", "forget", "start", "stop", "list", "hear", "enrol", "forget_voice", "context"])

    @extend_schema(responses=ListeningOverview)
    def overview(self, request: Request, **url: Any) -> Response:
        return self._overview(listener_of(self.project, self.user))

    @extend_schema(responses=LiveContextSerializer)
    def context(self, request: Request, **url: Any) -> Response:
        """The user's conversational context, as far as their device has heard it in the last 90 s."""
        return Response(_context(listener_of(self.project, self.user)))

    def forget(self, request: Request, **url: Any) -> Response:
        """Delete the user's voice, windows and conversation."""
        listening.forget(self.project, self.user)
        return Response(status=204)

    @extend_schema(request=None, responses=ListeningStatus)
    def start(self, request: Request, **url: Any) -> Response:
        return Response(_status(listening.start(self.project, self.user)))

    @extend_schema(request=None, responses=ListeningStatus)
    def stop(self, request: Request, **url: Any) -> Response:
        return Response(_status(listening.stop(self.project, self.user)))

    def list(self, request: Request, **url: Any) -> Response:
        """The verdicts on the user's windows, newest first."""
        page = self.paginate_queryset(windows_of(self.project, self.user))
        return self.get_paginated_response(VerdictSerializer(page, many=True).data)

    @extend_schema(request=SentWindows, responses=HeardWindows)
    def hear(self, request: Request, **url: Any) -> Response:
        """Send windows of features, and learn what to do next. Safe to repeat."""
        sent = [listening.Sent(**each) for each in self.read(SentWindows)["windows"]]
        listener, windows = listening.hear(self.project, self.user, sent)
        return Response(_status(listener) | {"windows": VerdictSerializer(windows, many=True).data})

    @extend_schema(request=VoiceSample, responses=ListeningOverview)
    def enrol(self, request: Request, **url: Any) -> Response:
        """Enrol the user's voice from windows in which they talk alone. With too few, a 400 gives `missing_ms`."""
        try:
            return self._overview(listening.enrol(self.project, self.user, self.read(VoiceSample)["features"]))
        except listening.TooLittleVoice as error:
            return Response({"detail": str(error), "missing_ms": error.missing_ms}, 400)

    def forget_voice(self, request: Request, **url: Any) -> Response:
        listening.forget_voice(self.project, self.user)
        return Response(status=204)

    def _overview(self, listener: Listener) -> Response:
        status = _status(listener)
        facts = {
            "may_record": self.role.includes(Uploads.needs.role_for("update")),
            "voice_ms": listener.voice_ms if status["enrolled"] else 0,
            "needed_ms": listening.LEAST_VOICE_MS,
            "kept_hours": KEPT_HOURS,
            "windows_kept": windows_of(self.project, self.user).count(),
            "method": METHOD + CLASSIC * (self.project.features == Project.Features.CLASSIC),
        }
        return Response(status | facts)


def _context(listener: Listener) -> dict[str, Any]:
    told = {name: value for name, value in vars(context_in(listener)).items() if name != "vector"}
    return told | {"unlearnt": learnt_in(listener.project).missing}


def _status(listener: Listener) -> dict[str, Any]:
    """A `ListeningStatus`, made by hand: building the serializers would take as long as finding the speech."""
    probing = probing_of(listener, now := timezone.now())
    orders = {"state": probing.state, "rest_ms": probing.rest_ms(on_clock(now)), **SCHEDULES[probing.state]._asdict()}
    return {"probing": orders, "context": _context(listener), "enrolled": voice_of(listener) is not None}
