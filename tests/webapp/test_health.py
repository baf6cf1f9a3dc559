"""`/health`, the notice on pages, and workers that are started by hand."""

import json
import socket
import subprocess
import sys
from datetime import timedelta
from threading import Event
from uuid import uuid4

import pytest
from django.utils import timezone

from annotation.models import Job
from annotation.services import people, projects
from annotation.services.claims import HOST
from annotation.services.processes import has_died, process_name
from tests.installation import Visitor, eventually
from tests.sounds import HIGH, LOW, PLAIN, turns, wav
from webapp import health, heartbeats
from webapp.models import Heartbeat

pytestmark = pytest.mark.django_db(transaction=True)
NOTICE = "No worker is alive"


@pytest.fixture
def dead_pid():
    with subprocess.Popen([sys.executable, "-c", ""]) as process:
        return process.pid


def test_workers_are_counted_by_queue_until_their_heartbeat_is_old_or_they_die(client, dead_pid):
    heartbeats.beat(list(Job.QUEUES), "elsewhere 1")
    heartbeats.beat(["ingest"], "yonder 1")
    heartbeats.beat(["train"], process_name(dead_pid))
    workers = {"ingest": 2, "train": 1, "simulate": 1, "voices": 1}
    assert client.get("/health").json() == {"status": "ok", "database": "ok", "broker": "ok", "workers": workers}

    Heartbeat.objects.filter(process="elsewhere 1").update(seen=timezone.now() - timedelta(seconds=31))
    response = client.get("/health")
    assert (response.status_code, response.json()["status"]) == (200, "no worker is alive for train")


def test_a_container_with_this_host_name_is_not_taken_for_dead(dead_pid):
    assert has_died(process_name(dead_pid))
    assert not has_died(f"{HOST} 00000000-1 {dead_pid}")


def test_a_seldom_queue_lacks_a_worker_only_once_a_job_waits(client):
    client.force_login(people.owner())
    project = projects.create(name="study", member=people.owner())
    assert f"{NOTICE} for new recordings or training." in client.get("/projects/study/").text
    heartbeats.beat(Job.CELERY_QUEUES)
    assert NOTICE not in client.get("/projects/study/").text
    project.jobs.create(kind=Job.Kind.VOICES)
    assert f"{NOTICE} for voice comparisons." in client.get("/workers/").text
    client.logout()
    assert NOTICE not in client.get("/workers/", follow=True).text


def test_a_broker_that_never_answers_is_down_and_its_address_is_not_told(client, settings, monkeypatch):
    monkeypatch.setattr(health, "_broker", health.Probe(health._ask_broker))
    with socket.create_server(("127.0.0.1", 0)) as mute:
        settings.CELERY_BROKER_URL = f"redis://:secret@127.0.0.1:{mute.getsockname()[1]}/0"
        response = client.get("/health")
    assert response.status_code == 200
    assert response.json() == {
        "status": "the broker does not answer",
        "database": "ok",
        "broker": "down",
        "workers": dict.fromkeys(Job.QUEUES, 0),
    }


def test_a_database_that_hangs_is_down_and_holds_one_thread(client, monkeypatch):
    asked, over = [], Event()
    monkeypatch.setattr(health, "PATIENCE_S", 0.1)
    monkeypatch.setattr(health, "_database", health.Probe(lambda: asked.append(1) or over.wait()))
    responses = [client.get("/health") for _ in range(3)]
    over.set()
    assert {(each.status_code, each.json()["database"]) for each in responses} == {(503, "down")}
    assert asked == [1]


def test_a_plain_worker_does_all_that_waited_beside_a_site_without_workers(earmark, tmp_path):
    data = wav(tmp_path / "a.wav", turns([LOW, HIGH] * 2)).read_bytes()
    visitor = Visitor(earmark.serve("--no-workers", "--processes", 1))
    visitor.call("/api/projects/", "POST", name="study", **PLAIN)
    visitor.read(f"/api/projects/study/uploads/{uuid4()}/?name=a.wav&size={len(data)}", "PUT", data)
    visitor.call("/api/projects/study/clusters/", "POST")
    assert NOTICE in visitor.landing
    for message in earmark.folder.glob("broker/*.msg"):
        message.unlink()

    def jobs():
        return {(job["kind"], job["state"]) for job in visitor.call("/api/projects/study/jobs/")["results"]}

    assert jobs() == {("ingest", "waiting"), ("voices", "waiting")}
    worker = earmark.start("worker")
    eventually(lambda: jobs() == {("ingest", "done"), ("round", "done")})
    assert json.loads(visitor.read("/health"))["status"] == "ok"
    assert NOTICE not in visitor.read("/").decode()
    worker.kill()
    eventually(lambda: NOTICE in visitor.read("/").decode(), 10)
