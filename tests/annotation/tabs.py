"""People who use a project through its API, each in a tab of their own."""

from uuid import uuid4

from django.contrib.auth.models import User
from rest_framework.test import APIClient

from annotation.models import Job
from annotation.services import jobs
from ml.time import Span
from tests.annotation.helpers import voice_at

API = "/api/projects/study/"
PLACE = ("recording", "start_ms", "end_ms")


def where(item):
    """A recording's name, and which of its turns the item is."""
    return item["name"], item["start_ms"] // 2000


class Person:
    def __init__(self, project, name, role="annotator"):
        self.project, self.name, self.holder = project, name, uuid4()
        self.user = User.objects.create_user(name)
        self.membership = project.memberships.create(user=self.user, role=role)
        self.client = APIClient()
        self.client.default_format = "json"
        self.client.force_login(self.user)
        self.speaker = project.tiers.get(name="speaker")
        self.labels = {name: self.speaker.labels.get_or_create(name=name)[0].pk for name in ("low", "high")}

    def call(self, method, path, status=None, **data):
        response = getattr(self.client, method)(API + path, data)
        assert response.status_code == status if status else response.status_code < 300, response.content
        return response.json() if response.content else None

    def take(self, count=50, tiers=("speaker",), **more):
        """The items, and any check after them."""
        ids = [tier.pk for tier in self.project.tiers.filter(name__in=tiers)]
        taken = self.call("post", "queue/", tiers=ids, holder=self.holder, count=count, **more)
        return taken["items"] + ([taken["check"]] if taken["check"] else [])

    def leave(self):
        self.call("delete", f"queue/{self.holder}/")

    def answer(self, item, label=None, how=None):
        """As the label page does, and with the right speaker unless a label is given."""
        label = self.labels[label or voice_at(Span(item["start_ms"], item["end_ms"]))]
        how = how or ("shown" if item["questions"][0]["suggestion"] else "blind")
        return self.call("post", "annotations/", **self.place(item), label=label, how=how)

    def skip(self, item):
        self.call("post", "skips/", **self.place(item))

    def place(self, item):
        return {key: item[key] for key in PLACE} | {"tier": self.speaker.pk}

    def work(self, count=6, **more):
        """Answer until the queue is empty, and return the items."""
        asked = []
        while items := self.take(count, **more) or (run_rounds() and self.take(count, **more)):
            for item in items:
                self.answer(item)
            asked += items
        return asked


def run_rounds():
    """Those that have been asked for. Returns whether there were any."""
    return jobs.work_through(Job.objects.all(), "train")
