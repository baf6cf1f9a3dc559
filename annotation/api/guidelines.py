from typing import Any

from django.db.models import QuerySet
from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.api.base import Channel, InProject, IntervalFields, Needs, Own, Serializer
from annotation.limits import LONGEST_NOTE, LONGEST_TEXT
from annotation.models import Example, Label, Tier
from annotation.selectors.guidelines import guidelines_of
from annotation.services import guidelines


class ExampleSerializer(IntervalFields):
    id = serializers.IntegerField(read_only=True)
    channel = Channel()
    label = Own(Label, required=False, allow_null=True, help_text="None is an example for the tier.")  # type: ignore[assignment]
    note = serializers.CharField(max_length=LONGEST_NOTE, required=False, allow_blank=True)


class GuidelineText(Serializer):
    guideline = serializers.CharField(max_length=LONGEST_TEXT, allow_blank=True, help_text="Plain text.")


class LabelGuideline(GuidelineText):
    id = serializers.IntegerField()
    name = serializers.CharField()
    examples = ExampleSerializer(many=True)


class TierGuideline(LabelGuideline):
    examples = ExampleSerializer(many=True, source="own_examples")
    labels = LabelGuideline(many=True)


class Guidelines(mixins.ListModelMixin, mixins.RetrieveModelMixin, InProject[Tier]):
    """Each tier's and label's guideline and examples. `recordings/ID/clip/` has an example's sound."""

    queryset = Tier.objects.none()
    serializer_class = TierGuideline
    needs = Needs(viewer=["list", "retrieve"])

    def get_queryset(self) -> QuerySet[Tier]:
        return guidelines_of(self.project)


class Guided(InProject[Any]):
    serializer_class = GuidelineText
    needs = Needs(reviewer=["guideline"])

    @action(["PUT"], detail=True)
    def guideline(self, request: Request, **url: Any) -> Response:
        guidelines.write(subject := self.get_object(), self.read(GuidelineText)["guideline"], by=self.user)
        return self.reply(subject)


class GuidedTiers(Guided):
    queryset = Tier.objects.all()


class GuidedLabels(Guided):
    queryset = Label.objects.all()
    to_project = "tier__project"


class Examples(InProject[Example]):
    queryset = Example.objects.all()
    serializer_class = ExampleSerializer
    needs = Needs(reviewer=["create", "destroy"])
    to_project = "tier__project"

    @extend_schema(responses={201: ExampleSerializer})
    def create(self, request: Request, **url: Any) -> Response:
        """If the label has this example, that one is returned."""
        return self.reply(guidelines.add_example(by=self.user, **self.read(ExampleSerializer)), 201)

    def destroy(self, request: Request, **url: Any) -> Response:
        guidelines.remove_example(self.get_object(), by=self.user)
        return Response(status=204)
