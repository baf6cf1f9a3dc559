from io import BytesIO
from typing import Any
from uuid import UUID

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.exceptions import NotFound
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.api.base import InProject, Serializer
from annotation.api.jobs import JobSerializer
from annotation.api.segmenting import ChannelsAre
from annotation.models import Job
from annotation.services import uploads


class Piece(Serializer):
    name = serializers.CharField(help_text="The recording's name, with any folders.")
    size = serializers.IntegerField(min_value=0, help_text="Of the whole file, in bytes.")
    offset = serializers.IntegerField(min_value=0, default=0)
    clips = serializers.BooleanField(default=False, help_text="The file is one segment.")
    channels = ChannelsAre(default="")
    crc32 = serializers.IntegerField(
        min_value=0,
        max_value=(1 << 32) - 1,
        required=False,
        help_text="Of the file from its start to the end of this piece, as zlib computes it.",
    )


class ArrivalOfFile(Serializer):
    size = serializers.IntegerField()
    received = serializers.IntegerField(help_text="The offset of the next piece.")
    crc32 = serializers.IntegerField(help_text="Of the bytes received. Compare it with your file's before going on.")


class UploadSerializer(ArrivalOfFile):
    job = JobSerializer(allow_null=True, help_text="Once all has arrived.")


class Uploads(InProject[Job]):
    queryset = Job.objects.all()
    serializer_class = JobSerializer
    lookup_field, lookup_value_converter = "upload", "uuid"

    @extend_schema(
        parameters=[Piece],
        request={"application/octet-stream": bytes},
        responses={201: JobSerializer, 202: ArrivalOfFile},
    )
    def update(self, request: Request, upload: UUID, **url: Any) -> Response:
        """Send a file in order, in pieces of up to 64 MB, under an id of your choice. The last starts its job."""
        terms = self.read(Piece, request.query_params)
        outcome = uploads.receive(self.project, upload, request.stream or BytesIO(), **terms)
        return self.reply(outcome, 201) if isinstance(outcome, Job) else Response(ArrivalOfFile(outcome).data, 202)

    @extend_schema(responses=UploadSerializer)
    def retrieve(self, request: Request, upload: UUID, **url: Any) -> Response:
        """How much has arrived, for going on after a dropped connection."""
        arrival, job = uploads.standing(self.project, upload)
        if not arrival:
            raise NotFound("Nothing of that upload is here. Start at offset 0.")
        return Response(ArrivalOfFile(arrival).data | {"job": job and JobSerializer(job).data})

    def destroy(self, request: Request, upload: UUID, **url: Any) -> Response:
        """Give up an unfinished upload. Safe to repeat."""
        uploads.abandon(self.project, upload)
        return Response(status=204)
