"""Label files into a project."""

import json
from collections.abc import Iterable
from dataclasses import asdict
from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.parsers import JSONParser, MultiPartParser
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.api.base import InProject, Pages, Serializer
from annotation.formats.reading import READABLE, by_folder, read_files
from annotation.formats.rows import Table
from annotation.models import Import
from annotation.services import imports
from annotation.services.imports.options import KEEP, REPLACE
from annotation.services.mappings import Mapping, save_mapping
from ml.errors import EarmarkError


def text(help_text: str) -> serializers.CharField:
    return serializers.CharField(default="", allow_blank=True, help_text=help_text)


class ImportSerializer(Serializer):
    file = serializers.ListField(child=serializers.FileField(allow_empty_file=True), default=list)
    paths = serializers.JSONField(binary=True, required=False, help_text="A list with each file's path in its folder.")
    by_folder = serializers.BooleanField(default=False, help_text="Label each recording by its folder, with no file.")
    format = serializers.ChoiceField(READABLE, default="", allow_blank=True, help_text="Default: by the extension.")
    annotator = text("Whose labels these are.")
    tier = text("The tier of rows that name none.")
    recording = text("The recording of a file that is not named after it.")
    skip_unmatched = serializers.BooleanField(default=False)
    earlier = serializers.ChoiceField(
        [REPLACE, KEEP], default="", allow_blank=True, help_text="Earlier files of the same name. Default: by likeness."
    )
    mapping = text("As JSON, or `saved` for the project's own.")
    complete = serializers.BooleanField(default=False)
    scope_speakers = serializers.BooleanField(default=False)
    dry_run = serializers.BooleanField(default=False)


class ArrivalSerializer(Serializer):
    name = serializers.CharField(help_text="In the files.")
    rows = serializers.IntegerField()
    tier = serializers.CharField(help_text="In the project. Empty if it is left out.")
    kind = serializers.CharField()
    is_new = serializers.BooleanField()


class ReportSerializer(Serializer):
    id = serializers.IntegerField(allow_null=True, help_text="Of the import, unless it changed nothing.")
    added = serializers.IntegerField()
    replaced = serializers.IntegerField()
    remarks = serializers.ListField(child=serializers.CharField())
    problems = serializers.ListField(child=serializers.CharField(), source="errors")
    unmatched = serializers.ListField(child=serializers.CharField(), help_text="Names that match no recording.")
    columns = serializers.ListField(child=serializers.CharField())
    tiers = ArrivalSerializer(many=True)


class DoneSerializer(serializers.ModelSerializer[Import]):
    author = serializers.CharField()

    class Meta:
        model = Import
        fields = ("id", "title", "author", "added", "replaced", "created", "undone")


class Imports(mixins.ListModelMixin, InProject[Import]):
    queryset = Import.objects.select_related("author")
    serializer_class = DoneSerializer
    pagination_class = Pages
    parser_classes = [MultiPartParser, JSONParser]

    @extend_schema(request=ImportSerializer, responses=ReportSerializer)
    def create(self, request: Request, **url: Any) -> Response:
        """Read label files, or ZIP files of them. If any line has an error, nothing is imported."""
        tables, options, dry_run = self._asked()
        return Response(ReportSerializer(imports.import_tables(self.project, tables, options, dry_run=dry_run)).data)

    @extend_schema(request=ImportSerializer, responses=ReportSerializer)
    @action(["POST"], detail=False)
    def preview(self, request: Request, **url: Any) -> Response:
        """What an import would do, with every problem. Nothing is changed."""
        tables, options, _ = self._asked()
        return Response(ReportSerializer(imports.preview(self.project, tables, options)).data)

    def destroy(self, request: Request, **url: Any) -> Response:
        """Undo an import. Safe to repeat."""
        imports.undo_import(self.get_object(), by=self.user)
        return Response(status=204)

    @extend_schema(request=dict, responses=dict)
    @action(["GET", "PUT"], detail=False, pagination_class=None)
    def mapping(self, request: Request, **url: Any) -> Response:
        """The project's saved mapping."""
        if request.method == "PUT":
            save_mapping(self.project, Mapping.of(request.data))
        return Response(asdict(Mapping.of(self.project.mapping)))

    def _asked(self) -> tuple[Iterable[Table], imports.Options, bool]:
        asked = self.read(ImportSerializer)
        try:
            given = self.project.mapping if asked["mapping"] == "saved" else json.loads(asked["mapping"] or "{}")
        except (ValueError, RecursionError) as error:
            raise EarmarkError(f"The mapping is not JSON: {error}.") from error
        ticked = {key: True for key in ("complete", "scope_speakers") if asked[key]}
        mapping = Mapping.of(asdict(Mapping.of(given)) | ticked)
        chosen = {key: asked[key] for key in ("annotator", "tier", "recording", "skip_unmatched", "earlier")}
        return self._tables(asked, mapping), imports.Options(self.user, mapping=mapping, **chosen), asked["dry_run"]

    def _tables(self, asked: dict[str, Any], mapping: Mapping) -> list[Table]:
        if asked["by_folder"]:
            return [by_folder("the folders' names", self.project.recordings.values_list("name", flat=True))]
        # Django keeps only the last part of a file's name.
        paths = asked.get("paths") or [file.name for file in asked["file"]]
        if not isinstance(paths, list) or [type(path) for path in paths] != [str] * len(asked["file"]):
            raise EarmarkError("`paths` must be a list with a text for each file.")
        files = ((path, file.read(), "/" in path) for path, file in zip(paths, asked["file"], strict=True))
        return list(read_files(files, mapping.columns, asked["format"]))
