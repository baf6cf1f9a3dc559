"""What the timeline asks for about one recording: its lanes, its tiles, and its sound."""

import re
from typing import Any

from django.http import HttpResponse, StreamingHttpResponse
from django.http.response import HttpResponseBase
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.api.base import Channel, InProject, Needs, Own, Serializer, SpanFields, StretchFields
from annotation.api.tiers import TierSerializer
from annotation.models import Recording, Tier
from annotation.selectors import audio
from annotation.selectors.timeline import ANNOTATION_ROW, lanes, speakers_lane
from ml.audio.stream import PIECE, WavStream
from ml.audio.tiles import LAST_ZOOM, Tile


class Known(Serializer):
    known = serializers.CharField(default="", allow_blank=True, help_text="Lanes' versions that you have, with commas.")
    blind = Own(Tier, required=False, help_text="Only this tier, with no segments or suggestions, as in an audit.")


class LaneSerializer(Serializer):
    tier = TierSerializer()
    version = serializers.CharField()
    contents = serializers.JSONField(
        allow_null=True,
        help_text=f"Null for a known version. Otherwise rows: `annotations` ({', '.join(ANNOTATION_ROW)}), "
        "`suggestions` (start_ms, end_ms, label or 0 or else a rating or null, confidence, is_piece, channel or 0), "
        "`complete` (start_ms, end_ms) and, on a trained rating tier, the smoothed `trace` (ms, rating, channel or 0).",
    )


class SketchSerializer(Serializer):
    envelope = serializers.JSONField(help_text="How far the waveform reaches above 0 in each column, and then below.")
    outline = serializers.JSONField(help_text="The peaks of the whole recording.")
    speakers = LaneSerializer()


class TileFields(Serializer):
    zoom = serializers.IntegerField(min_value=0, max_value=LAST_ZOOM, help_text="A column lasts 2^zoom / 64 ms.")
    number = serializers.IntegerField(min_value=0, max_value=1 << 28, help_text="Each tile has 512 columns.")
    channel = Channel()

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        attrs["tile"] = Tile(attrs.pop("zoom"), attrs.pop("number"))
        return attrs


class SpectrogramFields(TileFields):
    window_ms = serializers.IntegerField(min_value=4, max_value=32, default=32)
    gain_db = serializers.IntegerField(min_value=0, max_value=40, default=0)


class StreamFields(StretchFields):
    pause_ms = serializers.IntegerField(min_value=0, max_value=5000, default=0, help_text="Silence to follow it.")


class Timelines(InProject[Recording]):
    queryset = Recording.objects.all()
    needs = Needs(viewer=["lanes", "sketch", "waveform_tile", "spectrogram_tile", "pitch", "audio"])
    serializer_class = LaneSerializer

    def get_object(self) -> Recording:
        recording = super().get_object()
        recording.project = self.project
        return recording

    @extend_schema(parameters=[Known], responses=LaneSerializer(many=True))
    @action(detail=True)
    def lanes(self, request: Request, **url: Any) -> Response:
        """Every tier, with what people and the machine have said on it in this recording."""
        asked = self.read(Known, request.query_params)
        found = lanes(recording := self.get_object(), known=asked["known"].split(","), blind=asked.get("blind"))
        return Response(LaneSerializer(self.veil.over_lanes(recording, found), many=True).data)

    @extend_schema(parameters=[SpanFields], responses=SketchSerializer)
    @action(detail=True)
    def sketch(self, request: Request, **url: Any) -> Response:
        """What the label page shows of a stretch that is too long for an excerpt, such as a conversation."""
        recording, span = self.get_object(), self.read(SpanFields, request.query_params)["span"]
        envelope = audio.envelope(recording, span).round(4).tolist()
        [speakers] = self.veil.over_lanes(recording, [speakers_lane(recording, span)])
        outline = audio.outline(recording, audio.SMALL_OUTLINE_POINTS)
        return Response(SketchSerializer({"envelope": envelope, "outline": outline, "speakers": speakers}).data)

    @extend_schema(parameters=[TileFields], responses={(200, "application/octet-stream"): bytes})
    @action(detail=True, url_path="tiles/waveform")
    def waveform_tile(self, request: Request, **url: Any) -> HttpResponse:
        """Each column's lowest and highest sample, as little-endian 16-bit integers."""
        columns = audio.waveform_tile(self.get_object(), **self.read(TileFields, request.query_params))
        return HttpResponse(columns.astype("<i2").tobytes(), "application/octet-stream")

    @extend_schema(parameters=[SpectrogramFields], responses={(200, "image/png"): bytes})
    @action(detail=True, url_path="tiles/spectrogram")
    def spectrogram_tile(self, request: Request, **url: Any) -> HttpResponse:
        """From 0 to 8 kHz, or to half the recording's rate if that is less."""
        png = audio.spectrogram_tile(self.get_object(), **self.read(SpectrogramFields, request.query_params))
        return HttpResponse(png, "image/png")

    @extend_schema(parameters=[StretchFields], responses=list[float])
    @action(detail=True)
    def pitch(self, request: Request, **url: Any) -> Response:
        """The fundamental in Hz at `start_ms` and every 10 ms after, and 0 where there is none."""
        return Response(audio.pitch(self.get_object(), **self.read(StretchFields, request.query_params)))

    @extend_schema(parameters=[StreamFields], responses={(200, "audio/wav"): bytes, (206, "audio/wav"): bytes})
    @action(detail=True)
    def audio(self, request: Request, **url: Any) -> HttpResponseBase:
        """Up to an hour as WAV. A `Range` request is answered with at most 1 MB."""
        wav = audio.stream(self.get_object(), **self.read(StreamFields, request.query_params))
        response = _range_of(wav, request.headers.get("Range", "")) or StreamingHttpResponse(
            wav, "audio/wav", headers={"Content-Length": wav.size}
        )
        response["Accept-Ranges"] = "bytes"
        return response


def _range_of(wav: WavStream, header: str) -> HttpResponseBase | None:
    """None unless the header asks for one range. A short answer frees the thread, whatever the player does next."""
    if not (asked := re.fullmatch(r"bytes=(?:([0-9]{1,18})-([0-9]{0,18})|-([0-9]{1,18}))", header)):
        return None
    first, last, tail = asked.groups()
    start = int(first) if first else max(0, wav.size - int(tail))
    end = min(int(last) + 1 if last else wav.size, wav.size, start + PIECE)
    if start >= end:
        return HttpResponse(status=416, headers={"Content-Range": f"bytes */{wav.size}"})
    place = {"Content-Range": f"bytes {start}-{end - 1}/{wav.size}"}
    return HttpResponse(wav.read(start, end), "audio/wav", 206, headers=place)
