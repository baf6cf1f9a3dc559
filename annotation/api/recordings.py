from io import BytesIO
from typing import Any
from uuid import UUID

from django.http import HttpResponse
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.api.base import InProject, Needs, Own, Pages, Serializer, StretchFields
from annotation.api.jobs import JobSerializer
from annotation.api.segmenting import ChannelsAre
from annotation.models import Job, Label, Recording
from annotation.selectors import audio
from annotation.selectors.recordings import matching
from annotation.services import recordings, uploads


class RecordingSerializer(serializers.ModelSerializer[Recording]):
    class Meta:
        model = Recording
        fields = read_only_fields = (
            "id",
            "name",
            "duration_ms",
            "rate",
            "channels",
            "channels_are",
            "segments",
            "voice_ms",
            "speakers",
        )


class Speakers(Serializer):
    speakers = serializers.ListField(child=Own(Label), max_length=2000)


class Picture(StretchFields):
    columns = serializers.IntegerField(min_value=50, max_value=2000, default=1000, help_text="About its width.")


class Search(Serializer):
    search = serializers.CharField(default="", allow_blank=True, help_text="Words that the name must hold.")


class Outline(Serializer):
    points = serializers.IntegerField(min_value=1, max_value=10_000, default=600)


class Piece(Serializer):
    name = serializers.CharField(help_text="The recording's name, with any folders.")
    size = serializers.IntegerField(min_value=0, help_text="Of the whole file, in bytes.")
    offset = serializers.IntegerField(min_value=0, default=0)
    clips = serializers.BooleanField(default=False, help_text="The file is one segment.")
    channels = ChannelsAre(default="")


@extend_schema_view(list=extend_schema(parameters=[Search]))
class Recordings(mixins.ListModelMixin, mixins.RetrieveModelMixin, InProject[Recording]):
    queryset = Recording.objects.all()
    serializer_class = RecordingSerializer
    needs = Needs(viewer=["list", "retrieve", "clip", "spectrogram", "peaks"], reviewer=["partial_update"])
    pagination_class = Pages

    def paginate_queryset(self, queryset: Any) -> Any:
        found = matching(self.project, **self.read(Search, self.request.query_params))
        return super().paginate_queryset(found.prefetch_related("speakers"))

    @extend_schema(request=Speakers)
    def partial_update(self, request: Request, **url: Any) -> Response:
        """Set the only speakers to suggest in this recording. An empty list lifts the limit."""
        recordings.set_speakers(recording := self.get_object(), **self.read(Speakers))
        return self.reply(recording)

    def destroy(self, request: Request, **url: Any) -> Response:
        """Remove the recording with its annotations. This cannot be undone."""
        recordings.remove(self.get_object())
        return Response(status=204)

    @extend_schema(parameters=[StretchFields], responses={(200, "audio/wav"): bytes})
    @action(detail=True)
    def clip(self, request: Request, **url: Any) -> HttpResponse:
        """An interval as mono WAV at the recording's own rate."""
        wav = audio.clip_wav(self.get_object(), **self.read(StretchFields, request.query_params))
        return HttpResponse(wav, "audio/wav")

    @extend_schema(parameters=[Picture], responses={(200, "image/png"): bytes})
    @action(detail=True)
    def spectrogram(self, request: Request, **url: Any) -> HttpResponse:
        """An interval's spectrogram, from 0 to 8 kHz."""
        png = audio.clip_spectrogram(self.get_object(), **self.read(Picture, request.query_params))
        return HttpResponse(png, "image/png")

    @extend_schema(parameters=[Outline], responses=list[float])
    @action(detail=True, pagination_class=None)
    def peaks(self, request: Request, **url: Any) -> Response:
        """The loudest sample, from 0 to 1, in each of so many equal stretches of the whole recording."""
        return Response(audio.outline(self.get_object(), **self.read(Outline, request.query_params)))


class Uploads(InProject[Job]):
    queryset = Job.objects.all()
    serializer_class = JobSerializer
    lookup_field, lookup_value_converter = "upload", "uuid"

    @extend_schema(
        parameters=[Piece], request={"application/octet-stream": bytes}, responses={201: JobSerializer, 202: None}
    )
    def update(self, request: Request, upload: UUID, **url: Any) -> Response:
        """Send a file in order, in pieces of up to 64 MB, under an id of your choice. The last starts its job."""
        job = uploads.receive(
            self.project, upload, request.stream or BytesIO(), **self.read(Piece, request.query_params)
        )
        return self.reply(job, 201) if job else Response(status=202)
