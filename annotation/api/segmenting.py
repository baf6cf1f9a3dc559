from typing import Any

from drf_spectacular.utils import extend_schema
from rest_framework import serializers
from rest_framework.decorators import action
from rest_framework.request import Request
from rest_framework.response import Response

from annotation.api.base import InProject, Own, Serializer
from annotation.models import Job, Recording
from annotation.services import segmenting


class ChannelsAre(serializers.ChoiceField):
    def __init__(self, **options: Any) -> None:
        super().__init__(Recording.CHOSEN, help_text="`separate` is a microphone for each person.", **options)


class Again(Serializer):
    recording = Own(Recording, required=False, help_text="Without it, all of them.")
    channels = ChannelsAre(default="")


class ChannelsAnswer(Serializer):
    channels = ChannelsAre()


class Started(Serializer):
    jobs = serializers.IntegerField(help_text="How many recordings are being segmented.")
    page = serializers.CharField(help_text="Where their progress shows.")


class Segmenting(InProject[Job]):
    queryset = Job.objects.none()
    serializer_class = Started

    @extend_schema(request=Again, responses={202: Started})
    def create(self, request: Request, **url: Any) -> Response:
        """Segment recordings again, as the project's settings now say. Annotations stay as they are."""
        asked = self.read(Again)
        recordings = [asked["recording"]] if "recording" in asked else list(self.project.recordings.all())
        return self._started(segmenting.segment_again(self.project, recordings, asked["channels"]))

    @extend_schema(request=ChannelsAnswer, responses={202: Started})
    @action(["POST"], detail=False)
    def channels(self, request: Request, **url: Any) -> Response:
        """Say what the channels are in all the recordings whose `channels_are` is `differing`."""
        separate = self.read(ChannelsAnswer)["channels"] == Recording.Channels.SEPARATE
        return self._started(segmenting.settle_channels(self.project, separate=separate))

    def _started(self, jobs: list[Job]) -> Response:
        return self.reply({"jobs": len(jobs), "page": self.project.get_absolute_url()}, 202)
