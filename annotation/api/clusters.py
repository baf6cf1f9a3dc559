"""Clusters of voices, and naming them."""

from typing import Any
from uuid import uuid4

from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.api.base import Channel, Id, InProject, Needs, Pages, Serializer
from annotation.api.review import Paged
from annotation.limits import LARGEST_EDIT, LONGEST_NAME
from annotation.models import Naming, Voices
from annotation.selectors.clusters import Clustering
from annotation.selectors.voices import voiceprints_of
from annotation.services import jobs, namings


class MemberSerializer(Serializer):
    row = serializers.IntegerField(help_text="What to give in a naming's `left_out`.")
    recording = serializers.IntegerField()
    name = serializers.CharField()
    start_ms = serializers.IntegerField()
    end_ms = serializers.IntegerField()
    channel = Channel()


class ClusterSerializer(Serializer):
    number = serializers.IntegerField()
    segments = serializers.IntegerField()
    voice_ms = serializers.IntegerField()
    recordings = serializers.IntegerField()
    samples = MemberSerializer(many=True, help_text="From the most typical to the least.")
    like = serializers.CharField(help_text="The speaker that most of it is labelled or suggested as, if any.")


class ClusteringSerializer(Serializer):
    stem = serializers.CharField(default="", help_text="Names this clustering. Empty until there is one.")
    count = serializers.IntegerField(default=0)
    strays = serializers.IntegerField(default=0, help_text="Unlabelled segments that are in no cluster.")
    results = ClusterSerializer(many=True)


class OfClustering(Serializer):
    stem = serializers.CharField(max_length=100, help_text="Of the clustering that was listened to.")


class Members(Paged, OfClustering):
    pass


class Name(OfClustering):
    id = serializers.UUIDField(default=uuid4, help_text="Choose it yourself, and a repeated request is done once.")
    cluster = Id()
    name = serializers.CharField(max_length=LONGEST_NAME, help_text="A speaker's. One who is new is made.")
    left_out = serializers.ListField(
        child=serializers.IntegerField(min_value=0, max_value=1 << 31), default=list, max_length=LARGEST_EDIT
    )


class NamingSerializer(serializers.ModelSerializer[Naming]):
    class Meta:
        model = Naming
        fields = read_only_fields = ("id", "name", "segments", "created")


class Clusters(InProject[Voices]):
    queryset = Voices.objects.none()
    serializer_class = ClusteringSerializer
    needs = Needs(annotator=["list", "create", "members"])

    @extend_schema(parameters=[Paged])
    def list(self, request: Request, **url: Any) -> Response:
        """Those that are still to be named, the largest first."""
        page = self.read(Paged, request.query_params.dict())["page"]
        if not (made := voiceprints_of(self.project)):
            return self.reply({"results": []})
        clustering = Clustering(self.project, made)
        results = list(map(clustering.cluster, clustering.numbers[page]))
        return self.reply(
            {"stem": made.stem, "count": len(clustering.numbers), "strays": clustering.strays, "results": results}
        )

    @extend_schema(request=None, responses={202: None})
    def create(self, request: Request, **url: Any) -> Response:
        """Have the voices clustered, now and whenever the recordings change."""
        jobs.request_voices(self.project, start=True)
        return Response(status=202)

    @extend_schema(parameters=[Members], responses=MemberSerializer(many=True))
    @action(detail=True)
    def members(self, request: Request, pk: int, **url: Any) -> Response:
        """The least typical first, since those are the likeliest strays."""
        asked = self.read(Members, request.query_params.dict())
        clustering = Clustering.named(self.project, asked["stem"])
        rows = clustering.rows_of(pk)[::-1][asked["page"]]
        return Response(MemberSerializer(clustering.members(rows), many=True).data)


class Namings(mixins.ListModelMixin, InProject[Naming]):
    queryset = Naming.objects.all()
    serializer_class = NamingSerializer
    needs = Needs(annotator=["list", "create", "destroy"])
    pagination_class = Pages
    lookup_value_converter = "uuid"

    @extend_schema(request=Name, responses={201: NamingSerializer, 409: None})
    def create(self, request: Request, **url: Any) -> Response:
        """Label the members of a cluster as one speaker, in bulk."""
        return self.reply(namings.name_cluster(self.project, author=self.user, **self.read(Name)), 201)

    def destroy(self, request: Request, **url: Any) -> Response:
        """Undo it."""
        namings.undo(self.get_object(), author=self.user)
        return Response(status=204)
