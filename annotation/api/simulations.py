"""Replaying active learning against a tier's labels."""

from typing import Any

from django.db.models import QuerySet
from django.http import HttpResponse
from drf_spectacular.utils import extend_schema, extend_schema_field
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.api.base import InProject, Needs, Own, PlainPages, Serializer
from annotation.api.charts import DOWNLOADS, DownloadSerializer, attachment, download
from annotation.formats.charts import as_csv
from annotation.models import Project, Simulation, Tier
from annotation.selectors.simulations import results_of, simulations_of
from annotation.services import simulations
from ml.errors import EarmarkError
from ml.simulation.plan import FOLDS, MODELS, SCORES, STRATEGIES, Plan
from ml.simulation.results import TABLES

#: A project has no fold column.
PROJECT_FOLDS = [kind for kind in FOLDS if kind != "given"]


def several(choices: list[Any], **options: Any) -> serializers.ListField:
    return serializers.ListField(child=serializers.ChoiceField(choices), max_length=len(choices), **options)


def number(noun: str, least: int, most: int, default: int) -> serializers.IntegerField:
    messages: dict[str, Any] = dict.fromkeys(
        ("invalid", "min_value", "max_value"), f"{noun} must be from {least} to {most:,}."
    )
    return serializers.IntegerField(min_value=least, max_value=most, default=default, error_messages=messages)


class PlanSerializer(Serializer):
    # Only names from the list: a request must never name code to import.
    strategies = several(list(STRATEGIES), default=Plan.strategies)
    features = several(Project.Features.choices, required=False, help_text="By default the project's own.")
    model = serializers.ChoiceField(list(MODELS), default=Plan.model, help_text="The classifier that is scored.")
    score = serializers.ChoiceField(list(SCORES), default=Plan.score)
    budget = number("The budget", 1, simulations.LARGEST_BUDGET, Plan.budget)
    batch = number("The batch", 1, simulations.LARGEST_BUDGET, Plan.batch)
    seeds = number("The number of seeds", 1, simulations.MOST_SEEDS, Plan.seeds)
    folds = serializers.ChoiceField(PROJECT_FOLDS, default=Plan.folds)
    fold_count = number("The number of folds", 2, simulations.MOST_FOLDS, Plan.fold_count)
    checks = serializers.BooleanField(default=Plan.checks, help_text="Spend one label in five on a check.")
    known_speakers = serializers.BooleanField(default=Plan.known_speakers, help_text="Tell the model who speaks.")


class NewSimulationSerializer(PlanSerializer):
    tier = Own(Tier)

    def validate(self, attrs: dict[str, Any]) -> dict[str, Any]:
        if unknown := sorted(set(self.initial_data) - set(self.fields)):
            raise EarmarkError(f'There is no option "{unknown[0]}". There are: {", ".join(self.fields)}.')
        tier = attrs.pop("tier")
        attrs.setdefault("features", [tier.project.features])
        return {"tier": tier, "plan": Plan(**attrs)}


class CurveSerializer(Serializer):
    features = serializers.CharField()
    strategy = serializers.CharField()
    mean = serializers.ListField(child=serializers.FloatField(), help_text="Over folds and seeds, at each of `labels`.")
    deviation = serializers.ListField(child=serializers.FloatField())
    all_labels = serializers.FloatField()
    labels_to_95 = serializers.IntegerField(allow_null=True, help_text="To reach 95% of `all_labels`.")
    labels_to_all = serializers.IntegerField(allow_null=True)


class ResultsSerializer(Serializer):
    items = serializers.IntegerField()
    classes = serializers.IntegerField()
    folds = serializers.CharField()
    fold_count = serializers.IntegerField()
    labels = serializers.ListField(child=serializers.IntegerField(), source="counts")
    curves = CurveSerializer(many=True, source="outcomes")
    remarks = serializers.ListField(child=serializers.CharField())


class SimulationSerializer(serializers.ModelSerializer[Simulation]):
    plan = PlanSerializer()
    state = serializers.CharField(help_text="`waiting`, `running`, `done`, `stopped` or `failed`.")
    progress = serializers.FloatField(source="job.progress", help_text="Of the step that `message` names.")
    message = serializers.CharField(source="job.message")
    created = serializers.DateTimeField(source="job.created")
    page = serializers.CharField(source="get_absolute_url")

    class Meta:
        model = Simulation
        fields = ["id", "tier", "plan", "state", "progress", "message", "created", "page"]


class WholeSimulationSerializer(SimulationSerializer):
    results = serializers.SerializerMethodField()

    class Meta(SimulationSerializer.Meta):
        fields = [*SimulationSerializer.Meta.fields, "results"]

    @extend_schema_field(ResultsSerializer(allow_null=True))
    def get_results(self, simulation: Simulation) -> Any:
        return ResultsSerializer(results).data if (results := results_of(simulation)) else None


class SimulationFileSerializer(DownloadSerializer):
    table = serializers.ChoiceField(list(TABLES), default="curves", help_text="For CSV.")


class Simulations(mixins.ListModelMixin, mixins.RetrieveModelMixin, mixins.DestroyModelMixin, InProject[Simulation]):
    queryset = Simulation.objects.none()
    pagination_class = PlainPages
    needs = Needs(reviewer=["list", "retrieve", "create", "destroy", "stop", "download"])

    def get_queryset(self) -> QuerySet[Simulation]:
        every = simulations_of(self.project)
        return every.defer("results") if self.action == "list" else every

    def get_serializer_class(self) -> type[SimulationSerializer]:
        return SimulationSerializer if self.action == "list" else WholeSimulationSerializer

    @extend_schema(request=NewSimulationSerializer, responses={202: WholeSimulationSerializer})
    def create(self, request: Request, **url: Any) -> Response:
        """Start one. Ask for it again until its `state` says that it has ended."""
        return self.reply(simulations.start(author=self.user, **self.read(NewSimulationSerializer)), 202)

    @extend_schema(request=None)
    @action(["POST"], detail=True)
    def stop(self, request: Request, **url: Any) -> Response:
        simulations.stop(simulation := self.get_object())
        return self.reply(simulation)

    @extend_schema(parameters=[SimulationFileSerializer], responses=DOWNLOADS)
    @action(detail=True)
    def download(self, request: Request, **url: Any) -> HttpResponse:
        """A table as CSV, or the curves as a figure."""
        asked, simulation = self.read(SimulationFileSerializer, request.query_params), self.get_object()
        if not (results := results_of(simulation)):
            raise EarmarkError(f"The simulation has no results. Its state is {simulation.state}.")
        name, table = f"{results.name}-simulation-{simulation.pk}", asked["table"]
        if asked["format"] == "csv":
            return attachment(as_csv(TABLES[table](results)).encode(), f"{name}-{table}", "csv")
        return download(results.chart(), name, asked["format"])

    def perform_destroy(self, instance: Simulation) -> None:
        simulations.delete(instance)
