from typing import Any
from uuid import uuid4

from django.http import HttpResponse
from drf_spectacular.utils import extend_schema, extend_schema_view
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.api.base import InProject, Needs, Own, Pages, Serializer, StretchFields
from annotation.models import Label, Recording
from annotation.selectors import audio
from annotation.selectors.recordings import done_on, in_order, matching
from annotation.services import recordings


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


class Removal(Serializer):
    with_releases = serializers.BooleanField(default=False, help_text="Delete the releases that hold it, or else 409.")


class Picture(StretchFields):
    columns = serializers.IntegerField(min_value=50, max_value=2000, default=1000, help_text="About its width.")


class Search(Serializer):
    search = serializers.CharField(default="", allow_blank=True, help_text="Words that the name must hold.")


class Sorted(Search):
    order = serializers.CharField(
        default="name", help_text="`name`, `length`, `segments`, `added` or a tier's id. A `-` in front reverses it."
    )


class DoneOnTier(Serializer):
    tier = serializers.IntegerField()
    annotations = serializers.IntegerField()
    share = serializers.FloatField(allow_null=True, help_text="Of its segments that are labelled or complete.")


class RecordingDone(Serializer):
    recording = serializers.IntegerField()
    tiers = DoneOnTier(many=True)


class Outline(Serializer):
    points = serializers.IntegerField(min_value=1, max_value=10_000, default=600)


@extend_schema_view(list=extend_schema(parameters=[Search]))
class Recordings(mixins.ListModelMixin, mixins.RetrieveModelMixin, InProject[Recording]):
    queryset = Recording.objects.all()
    serializer_class = RecordingSerializer
    needs = Needs(
        viewer=["list", "done", "retrieve", "clip", "spectrogram", "peaks", "excerpt"], reviewer=["partial_update"]
    )
    pagination_class = Pages

    def paginate_queryset(self, queryset: Any) -> Any:
        found = matching(self.project, **self.read(Search, self.request.query_params))
        return super().paginate_queryset(found.prefetch_related("speakers"))

    @extend_schema(parameters=[Sorted], responses=RecordingDone(many=True))
    @action(detail=False)
    def done(self, request: Request, **url: Any) -> Response:
        """How far each recording is on each tier."""
        asked, pages = self.read(Sorted, request.query_params), Pages()
        every: Any = in_order(self.project, matching(self.project, asked["search"]), asked["order"])
        ids: list[int] = pages.paginate_queryset(every, request) or []
        done = {tier.pk: done_on(tier, ids) for tier in self.project.tiers.all()}
        rows = [{"recording": pk, "tiers": [{"tier": tier, **vars(done[tier][pk])} for tier in done]} for pk in ids]
        return pages.get_paginated_response(RecordingDone(rows, many=True).data)

    @extend_schema(request=Speakers)
    def partial_update(self, request: Request, **url: Any) -> Response:
        """Set the only speakers to suggest in this recording. An empty list lifts the limit."""
        recordings.set_speakers(recording := self.get_object(), by=self.user, **self.read(Speakers))
        return self.reply(recording)

    @extend_schema(parameters=[Removal], responses={204: None, 409: None})
    def destroy(self, request: Request, **url: Any) -> Response:
        """Delete the recording with its audio, its annotations and all that was made from it. This cannot be undone."""
        recordings.remove(self.get_object(), by=self.user, **self.read(Removal, request.query_params.dict()))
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

    @extend_schema(parameters=[StretchFields], responses={(200, "multipart/form-data"): bytes})
    @action(detail=True)
    def excerpt(self, request: Request, **url: Any) -> HttpResponse:
        """`clip.wav`, `spectrogram.png` and `peaks.json` in one answer, for the label page."""
        files, boundary = (
            audio.excerpt(self.get_object(), **self.read(StretchFields, request.query_params)),
            uuid4().hex,
        )
        parts: list[str | bytes] = []
        for name, content in files.items():
            header = f'--{boundary}\r\nContent-Disposition: form-data; name="{name}"; filename="{name}"\r\n\r\n'
            parts += [header, content, "\r\n"]
        return HttpResponse([*parts, f"--{boundary}--\r\n"], f"multipart/form-data; boundary={boundary}")

    @extend_schema(parameters=[Outline], responses=list[float])
    @action(detail=True, pagination_class=None)
    def peaks(self, request: Request, **url: Any) -> Response:
        """The loudest sample, from 0 to 1, in each of so many equal stretches of the whole recording."""
        return Response(audio.outline(self.get_object(), **self.read(Outline, request.query_params)))
