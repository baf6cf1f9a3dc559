from typing import Any
from uuid import uuid4

from django.db.models import Model, QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.api.annotations import SaidFields
from annotation.api.base import Id, InProject, Needs, Serializer, SpanFields, gone
from annotation.limits import LARGEST_EDIT
from annotation.models import Annotation, Completion, Edit, Interval, Label
from annotation.services.edits import apply_edit
from ml.errors import EarmarkError


class Stretch(SpanFields):
    """With plain ids, which the view looks up together: `Own` would cost a query for each."""

    recording = Id()
    tier = Id()


class Addition(SaidFields, Stretch):
    label = Id(required=False, allow_null=True)  # type: ignore[assignment]


def many(child: Any, help_text: str) -> serializers.ListField:
    return serializers.ListField(child=child, default=list, max_length=LARGEST_EDIT, help_text=help_text)


class EditSerializer(Serializer):
    id = serializers.UUIDField(default=uuid4, help_text="Choose it yourself, and a repeated request is done once.")
    add = many(Addition(), "The id of a retracted annotation brings that one back.")
    remove = many(serializers.UUIDField(), "Annotations to retract.")
    complete = many(Stretch(), "Stretches to mark as complete.")
    incomplete = many(Stretch(), "Stretches that are no longer complete.")
    if_unlabelled = serializers.BooleanField(default=False, help_text="Refuse to add where there is an annotation.")
    force = serializers.BooleanField(default=False, help_text="Do what can still be done, in spite of a conflict.")

    def to_internal_value(self, data: Any) -> Any:
        # DRF would read every item of a list before it counted them.
        if isinstance(data, dict) and any(
            isinstance(each, list) and len(each) > LARGEST_EDIT for each in data.values()
        ):
            raise EarmarkError(f"One edit can change {LARGEST_EDIT:,} annotations at most.")
        return super().to_internal_value(data)


class Edits(InProject[Edit]):
    queryset = Edit.objects.all()
    serializer_class = EditSerializer
    needs = Needs(annotator=["create"])

    @extend_schema(responses={200: None, 201: None, 409: None})
    def create(self, request: Request, **url: Any) -> Response:
        """Add and retract annotations, all or none. It answers 409 if someone else changed one of them first."""
        edit = self.read(EditSerializer)
        # One that is brought back keeps its own label. The one sent with it may have been merged away since.
        returning = Annotation.with_retracted.only("pk").in_bulk([row["id"] for row in edit["add"]])
        edit["add"] = [row | {"label": None} if row["id"] in returning else row for row in edit["add"]]
        edit["add"] = self._intervals(Annotation, edit["add"])
        for field in ("complete", "incomplete"):
            edit[field] = self._intervals(Completion, edit[field])
        return Response(status=201 if apply_edit(self.project, author=self.user, **edit) else 200)

    def _intervals[I: Interval](self, model: type[I], rows: list[dict[str, Any]]) -> list[I]:
        owned: dict[str, QuerySet[Any]] = {
            "recording": self.project.recordings.all(),
            "tier": self.project.tiers.all(),
            "label": Label.objects.filter(tier__project=self.project),
        }
        for field, choices in owned.items():
            naming = [row for row in rows if row.get(field)]
            found: dict[int, Model] = choices.in_bulk({row[field] for row in naming})
            for row in naming:
                if row[field] not in found:
                    raise EarmarkError(gone(choices.model, row[field]))
                row[field] = found[row[field]]
        for row in rows:
            row["start_ms"], row["end_ms"] = row.pop("span")
        return [model(**row) for row in rows]
