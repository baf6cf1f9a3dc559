"""The corpus as files, as it is now or as it was released."""

from dataclasses import fields
from typing import Any

from django.http import FileResponse, StreamingHttpResponse
from django.utils.http import content_disposition_header
from drf_spectacular.types import OpenApiTypes
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.api.base import InProject, Needs, PlainPages, Serializer
from annotation.formats import export_names
from annotation.formats.rows import MODEL, PERSON
from annotation.limits import LONGEST_NAME, MOST_LABELS
from annotation.models import Annotation, Release
from annotation.selectors.exports import Options
from annotation.selectors.exports.options import annotators_of, speakers_of
from annotation.services import exports, releases
from ml.errors import EarmarkError

ZIP = "application/zip"


def names(source: str, help_text: str) -> serializers.ListField:
    child = serializers.CharField()
    return serializers.ListField(
        child=child, source=source, required=False, max_length=MOST_LABELS, help_text=help_text
    )


class OptionsSerializer(Serializer):
    format = serializers.ChoiceField(export_names(), default="csv")
    suggestions = serializers.BooleanField(default=False, help_text="Add the published round's suggestions.")
    tier = names("tiers", "Only these tiers.")
    annotator = names("annotators", "Of people's labels, only theirs, as they gave them.")
    everyone = serializers.BooleanField(default=False, help_text="Each person's own labels, side by side.")
    source = serializers.CharField(required=False, allow_blank=True, help_text=f"Only `{PERSON}`, or only `{MODEL}`.")  # type: ignore[assignment]
    min_confidence = serializers.FloatField(required=False, allow_null=True, help_text="For suggestions, from 0 to 1.")
    split = serializers.CharField(required=False, allow_blank=True, help_text="Train, dev and test, as in `80/10/10`.")
    anonymise = serializers.BooleanField(default=False, help_text="Replace names of annotators, speakers and files.")
    withdraw = names("withdrawn", "Speakers to leave out.")
    silence_private = serializers.BooleanField(default=False, help_text="Silence what is marked `private`.")
    gap_ms = serializers.IntegerField(required=False, allow_null=True, help_text="Silence that ends a conversation.")

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        # To pass over a misspelt option would hand out what it was meant to hide.
        if unknown := sorted(set(self.initial_data) - set(self.fields)):
            raise EarmarkError(f'There is no option "{unknown[0]}". There are: {", ".join(self.fields)}.')
        options = Options(**{field.name: attrs.pop(field.name) for field in fields(Options) if field.name in attrs})
        return attrs | {"options": options}


class ExportSerializer(OptionsSerializer):
    zip = serializers.BooleanField(default=False, help_text="Pack a format of one file too, with its data card.")


class PreviewSerializer(Serializer):
    summary = serializers.CharField(source="selection.tally.summary")
    left_out = serializers.ListField(child=serializers.CharField())
    remarks = serializers.ListField(child=serializers.CharField())
    card = serializers.CharField(source="corpus.card", help_text="The data card, in Markdown.")


class ExportChoices(Serializer):
    annotators = serializers.ListField(child=serializers.CharField())
    speakers = serializers.ListField(child=serializers.CharField())


class NewReleaseSerializer(OptionsSerializer):
    name = serializers.CharField(max_length=LONGEST_NAME)


class ReleaseSerializer(serializers.ModelSerializer[Release]):
    author = serializers.CharField(source="author.username")
    options = serializers.SerializerMethodField()

    class Meta:
        model = Release
        fields = ["id", "name", "author", "format", "options", "size", "sha256", "created"]

    def get_options(self, release: Release) -> dict[str, Any]:
        """Under the names that they are given by."""
        given = OptionsSerializer().fields.items()
        return {name: release.options[field.source] for name, field in given if field.source in release.options}


class Export(InProject[Annotation]):
    serializer_class = PreviewSerializer
    needs = Needs(reviewer=["list", "preview", "choices"])

    @extend_schema(parameters=[ExportSerializer], responses={(200, "*/*"): OpenApiTypes.BINARY})
    def list(self, request: Request, **url: Any) -> StreamingHttpResponse:
        """One file, or a ZIP file if the format writes a folder."""
        asked = self.read(ExportSerializer, request.query_params)
        export = exports.Export(self.project, asked["format"], asked["options"])
        self.veil.lift()
        if export.format.media_type and not asked["zip"]:
            content, media_type, ending = export.file(), export.format.media_type, export.format.extensions[0]
        else:
            content, media_type, ending = export.zipped(), ZIP, f"-{asked['format']}.zip"
        download = content_disposition_header(True, export.corpus.name + ending)
        return StreamingHttpResponse(content, content_type=media_type, headers={"Content-Disposition": download})

    @extend_schema(parameters=[OptionsSerializer])
    @action(detail=False)
    def preview(self, request: Request, **url: Any) -> Response:
        """What that export would hold and leave out."""
        export = exports.Export(self.project, **self.read(OptionsSerializer, request.query_params))
        export.rehearse()
        return self.reply(export)

    @extend_schema(responses=ExportChoices)
    @action(detail=False)
    def choices(self, request: Request, **url: Any) -> Response:
        """The names that an export can be narrowed to."""
        return Response({"annotators": annotators_of(self.project), "speakers": speakers_of(self.project)})


class Releases(mixins.ListModelMixin, mixins.RetrieveModelMixin, mixins.DestroyModelMixin, InProject[Release]):
    queryset = Release.objects.select_related("author", "project")
    serializer_class = ReleaseSerializer
    pagination_class = PlainPages
    needs = Needs(reviewer=["list", "retrieve", "create", "download"])

    @extend_schema(request=NewReleaseSerializer, responses={201: ReleaseSerializer})
    def create(self, request: Request, **url: Any) -> Response:
        """Answers when the release has been written."""
        if request.query_params:
            raise EarmarkError("A release takes its options in the body of the request, not in the address.")
        release, _ = releases.create(self.project, author=self.user, **self.read(NewReleaseSerializer))
        return self.reply(release, 201)

    @extend_schema(responses={(200, ZIP): OpenApiTypes.BINARY})
    @action(detail=True)
    def download(self, request: Request, **url: Any) -> FileResponse:
        release = self.get_object()
        self.veil.lift()
        file, name = releases.stored(release).open("rb"), f"{releases.stem(release)}.zip"
        return FileResponse(file, as_attachment=True, filename=name, content_type=ZIP)

    def perform_destroy(self, instance: Release) -> None:
        releases.delete(instance)
