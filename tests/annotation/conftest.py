from uuid import uuid4

import pytest
from django.contrib.auth.models import User
from django.core.management import call_command
from rest_framework.test import APIClient

from annotation.services import jobs, people, projects, queue
from tests.annotation.helpers import add
from tests.sounds import HIGH, LOW, PLAIN, turns, wav


@pytest.fixture(autouse=True)
def data_folder(transactional_db, settings, tmp_path):
    """Jobs run in the test's own process, when the test says so."""
    settings.DATA_FOLDER = tmp_path / "data"
    with jobs.without_workers():
        yield settings.DATA_FOLDER


@pytest.fixture
def owner():
    return people.owner()


@pytest.fixture
def project(owner):
    return projects.create(name="study", member=owner, **PLAIN)


@pytest.fixture
def talk(project, tmp_path):
    """A recording of 24 turns by a low and a high voice in alternation. `helpers.turn` says where each is."""
    add(project, wav(tmp_path / "talk.wav", turns([LOW, HIGH] * 12)))
    return project.recordings.get()


@pytest.fixture
def take(project, owner):
    tab = uuid4()

    def take(count=5, names=("speaker",), user=owner, holder=tab, **more):
        return queue.take(
            project, list(project.tiers.filter(name__in=names)), user=user, holder=holder, count=count, **more
        )

    return take


@pytest.fixture
def colleague(project):
    user = User.objects.create_user("colleague")
    project.memberships.create(user=user, role="reviewer")
    return user


@pytest.fixture
def api(owner):
    client = APIClient()
    client.default_format = "json"
    client.force_login(owner)
    return client


@pytest.fixture
def export(capfd):
    def run(*arguments):
        status = 0
        try:
            call_command("export", "study", *map(str, arguments))
        except SystemExit as stop:
            status = stop.code
        return status, *capfd.readouterr()

    return run


@pytest.fixture
def team(project):
    users = [User.objects.create_user(name) for name in ("first", "second", "third")]
    for user in users:
        project.memberships.create(user=user, role="annotator")
    return users
