from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import mixins, serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.api.base import InProject, Needs, Pages
from annotation.models import Job
from annotation.services import jobs, uploads


class JobSerializer(serializers.ModelSerializer[Job]):
    class Meta:
        model = Job
        fields = read_only_fields = ("id", "kind", "name", "state", "progress", "message")


class Jobs(mixins.ListModelMixin, mixins.RetrieveModelMixin, InProject[Job]):
    queryset = Job.objects.all()
    serializer_class = JobSerializer
    needs = Needs(viewer=["list", "retrieve"])
    pagination_class = Pages

    @extend_schema(request=None, responses={204: None})
    @action(["POST"], detail=False)
    def retry(self, request: Request, **url: Any) -> Response:
        """Run every failed job again."""
        jobs.retry_failed(self.project)
        return Response(status=204)

    @extend_schema(request=None, responses={204: None})
    @action(["POST"], detail=False)
    def stop(self, request: Request, **url: Any) -> Response:
        """Give up the files that are not added yet."""
        jobs.stop_adding(self.project)
        return Response(status=204)

    @extend_schema(request=None, responses={204: None})
    @action(["POST"], detail=False)
    def dismiss(self, request: Request, **url: Any) -> Response:
        """Forget the jobs that have ended."""
        uploads.dismiss_finished(self.project)
        return Response(status=204)


class Rounds(InProject[Job]):
    serializer_class = JobSerializer
    needs = Needs(annotator=["create"])

    @extend_schema(request=None, responses={202: JobSerializer})
    def create(self, request: Request, **url: Any) -> Response:
        """Ask for a round now. Its job is forgotten once a later round is done."""
        return self.reply(jobs.request_round(self.project), 202)
