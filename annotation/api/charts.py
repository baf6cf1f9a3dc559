"""Answering with a chart as a file."""

from django.http import HttpResponse
from django.utils.http import content_disposition_header
from drf_spectacular.types import OpenApiTypes
from rest_framework import serializers

from annotation.api.base import Serializer
from annotation.formats.charts import MEDIA_TYPES, write
from ml.charts import Drawable

#: For `extend_schema(responses=...)`.
DOWNLOADS = {(200, media_type.partition(";")[0]): OpenApiTypes.BINARY for media_type in MEDIA_TYPES.values()}


class DownloadSerializer(Serializer):
    format = serializers.ChoiceField(list(MEDIA_TYPES), default="csv")


def download(chart: Drawable, name: str, format: str) -> HttpResponse:
    """`name` has no extension, and may hold users' text. `format` is as `DownloadSerializer` reads it."""
    return attachment(write(chart, format), name, format)


def attachment(content: bytes, name: str, format: str) -> HttpResponse:
    stem = "".join(c if c.isalnum() or c in " -_" else "-" for c in name).strip()[:150] or "chart"
    headers = {"Content-Disposition": content_disposition_header(True, f"{stem}.{format}")}
    return HttpResponse(content, content_type=MEDIA_TYPES[format], headers=headers)
