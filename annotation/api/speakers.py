"""Known speakers: enrolling them, and verifying audio against them."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from uuid import uuid4

from django.core.files.uploadedfile import UploadedFile
from django.http import HttpResponse
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.parsers import MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from annotation import paths
from annotation.api.base import InProject, Needs, Own, Pages, Serializer
from annotation.api.charts import DOWNLOADS, DownloadSerializer, download
from annotation.api.tiers import LabelSerializer
from annotation.limits import LONGEST_NAME, MOST_ENROLMENTS
from annotation.models import Enrolment, Label
from annotation.selectors.roster import det_curves, roster
from annotation.services import enrolments


class EnrolmentSerializer(serializers.ModelSerializer[Enrolment]):
    class Meta:
        model = Enrolment
        fields = read_only_fields = ("id", "speaker", "name", "voice_ms", "created")


class SpeakerSerializer(Serializer):
    id = serializers.IntegerField(source="label.pk", help_text="Their label's.")
    name = serializers.CharField(source="label.name")
    labelled = serializers.IntegerField()
    suggested = serializers.IntegerField()
    enrolled_ms = serializers.IntegerField()
    threshold = serializers.FloatField(allow_null=True)
    equal_error_rate = serializers.FloatField(allow_null=True, help_text="Against the other known speakers.")


class Enrol(Serializer):
    speaker = serializers.CharField(max_length=LONGEST_NAME, help_text="Their name. One who is new is made.")
    file = serializers.ListField(child=serializers.FileField(), min_length=1, max_length=MOST_ENROLMENTS)


class Verify(Serializer):
    file = serializers.FileField()
    speaker = Own(Label, required=False, allow_null=True, help_text="Without it, everyone who is known.")


class MatchSerializer(Serializer):
    speaker = serializers.IntegerField(source="speaker.pk")
    name = serializers.CharField(source="speaker.name")
    score = serializers.FloatField()
    threshold = serializers.FloatField()
    accepted = serializers.BooleanField()


@contextmanager
def on_disk(uploads: Sequence[UploadedFile[bytes]]) -> Iterator[list[tuple[str, Path]]]:
    """Each one's name, and a file that FFmpeg can seek in."""
    with TemporaryDirectory(prefix="earmark-") as folder:
        files = [(str(each.name), Path(folder, paths.upload(0, uuid4(), str(each.name)).name)) for each in uploads]
        for upload, (_, path) in zip(uploads, files, strict=True):
            with path.open("wb") as file:
                file.writelines(upload.chunks())
        yield files


class Speakers(InProject[Label]):
    queryset = Label.objects.none()
    needs = Needs(annotator=["list", "create", "det"], reviewer=["verify"])
    serializer_class = SpeakerSerializer
    to_project = "tier__project"

    def list(self, request: Request, **url: Any) -> Response:
        """Everyone who is labelled or enrolled."""
        return Response(SpeakerSerializer(roster(self.project), many=True).data)

    @extend_schema(request=None, responses={201: LabelSerializer})
    def create(self, request: Request, **url: Any) -> Response:
        """Add a speaker with a number for a name, for a voice that is new."""
        return Response(LabelSerializer(enrolments.add_new_speaker(self.project, self.user)).data, 201)

    @extend_schema(request=Verify, responses=MatchSerializer(many=True))
    @action(["POST"], detail=False, parser_classes=[MultiPartParser])
    def verify(self, request: Request, **url: Any) -> Response:
        """Score a file against the known speakers, the best match first. The file is not kept."""
        asked = self.read(Verify)
        with on_disk([asked["file"]]) as [file]:
            matches = enrolments.Verifier(self.project, asked.get("speaker"))(*file)
        return Response(MatchSerializer(matches, many=True).data)

    @extend_schema(parameters=[DownloadSerializer], responses=DOWNLOADS)
    @action(detail=False)
    def det(self, request: Request, **url: Any) -> HttpResponse:
        """Each speaker's detection error trade-off. A figure has those who are mistaken most often."""
        format = self.read(DownloadSerializer, request.query_params)["format"]
        return download(det_curves(roster(self.project), all_of_them=format == "csv"), f"{self.project} DET", format)


class Enrolments(mixins.ListModelMixin, InProject[Enrolment]):
    queryset = Enrolment.objects.defer("audio")
    needs = Needs(annotator=["list", "audio"], reviewer=["create", "destroy"])
    serializer_class = EnrolmentSerializer
    pagination_class = Pages
    parser_classes = [MultiPartParser]
    to_project = "speaker__tier__project"

    @extend_schema(request=Enrol, responses={201: EnrolmentSerializer(many=True)})
    def create(self, request: Request, **url: Any) -> Response:
        """Add samples of one speaker's voice, all or none. It lists those that were not there yet."""
        asked = self.read(Enrol)
        with on_disk(asked["file"]) as files:
            added = enrolments.enrol(self.project, asked["speaker"], files)
        return Response(EnrolmentSerializer(added, many=True).data, 201)

    def destroy(self, request: Request, **url: Any) -> Response:
        enrolments.remove(self.project, [self.get_object()])
        return Response(status=204)

    @extend_schema(responses={(200, "audio/flac"): OpenApiTypes.BINARY})
    @action(detail=True)
    def audio(self, request: Request, **url: Any) -> HttpResponse:
        """The voice that was kept of the sample."""
        return HttpResponse(bytes(self.get_object().audio), content_type="audio/flac")
