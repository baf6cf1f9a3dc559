import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connections
from django.utils import timezone

from annotation import paths
from annotation.models import Annotation, Job
from annotation.services import ingest, jobs
from annotation.services.claims import Superseded, claim_next
from annotation.services.processes import process_name
from tests.annotation.helpers import say, turn
from tests.sounds import LOW, turns, wav


@pytest.fixture
def job(project, tmp_path):
    return ingest.add_files(project, [("a.wav", wav(tmp_path / "a.wav", turns([LOW])))])[0]


def at_once(work, count):
    def then_disconnect(n):
        try:
            return work(n)
        finally:
            connections.close_all()

    with ThreadPoolExecutor(8) as pool:
        return list(pool.map(then_disconnect, range(count)))


def test_of_many_who_claim_one_job_one_gets_it(job):
    assert sum(map(bool, at_once(lambda _: claim_next(Job.objects.all()), 8))) == 1


def test_a_stale_job_is_taken_over_and_the_first_attempt_cannot_commit(project, job):
    first = claim_next(Job.objects.all())
    assert claim_next(Job.objects.all()) is None
    Job.objects.update(heartbeat=timezone.now() - timedelta(minutes=1))
    second = claim_next(Job.objects.all())
    with pytest.raises(Superseded):
        ingest.run(first)
    assert not project.recordings.exists()
    ingest.run(second)
    assert project.recordings.get().segments == 1


def test_a_superseded_attempt_leaves_the_audio_of_the_next_alone(job, tmp_path):
    first = claim_next(Job.objects.all())
    Job.objects.update(heartbeat=timezone.now() - timedelta(minutes=1))
    recording, _ = ingest.prepare(claim_next(Job.objects.all()), tmp_path / "a.wav")  # stored, not yet committed
    with pytest.raises(Superseded):
        ingest.run(first)
    assert paths.flac(recording.digest).exists()


def test_the_job_of_a_dead_local_process_is_taken_over_at_once(job):
    dead = subprocess.Popen([sys.executable, "-c", ""])
    dead.wait()
    claim_next(Job.objects.all())
    Job.objects.update(worker=f"elsewhere {dead.pid}")
    assert claim_next(Job.objects.all()) is None
    Job.objects.update(worker=process_name(dead.pid))
    assert claim_next(Job.objects.all()).job.attempt == 2


def test_a_path_is_only_read_on_the_machine_that_named_it(job):
    Job.objects.update(host="elsewhere")
    assert claim_next(Job.objects.all()) is None


def test_a_job_that_keeps_killing_its_worker_is_given_up_until_asked_again(project, job):
    Job.objects.update(
        state="running", attempt=jobs.MOST_ATTEMPTS, worker="gone 1", heartbeat=timezone.now() - timedelta(hours=1)
    )
    jobs.finish(Job.objects.all(), "ingest")
    assert "never finished" in Job.objects.get(state="failed").message
    jobs.retry_failed(project)
    jobs.finish(Job.objects.all(), "ingest")
    assert project.recordings.exists()


def test_a_stopped_job_adds_nothing_until_it_is_tried_again(project, job, data_folder):
    claim = claim_next(Job.objects.all())
    jobs.stop_adding(project)
    with pytest.raises(Superseded):
        ingest.run(claim)
    assert not list(data_folder.rglob("*.flac"))
    jobs.retry_failed(project)
    jobs.finish(Job.objects.all(), "ingest")
    assert project.recordings.exists()


def test_a_round_waits_for_the_one_that_is_running(project):
    jobs.request_round(project)
    running = claim_next(Job.objects.all())
    waiting = jobs.request_round(project)
    assert claim_next(Job.objects.all()) is None
    running.end()
    assert claim_next(Job.objects.all()).job == waiting


def test_an_interrupted_add_reuses_its_jobs(project, job, tmp_path):
    assert ingest.add_files(project, [("a.wav", tmp_path / "a.wav")]) == [job]


def test_many_people_can_label_at_once(talk):
    at_once(lambda n: say(talk, turn(n % 24), "event", "speech"), 100)
    assert Annotation.objects.count() == 100
    assert Job.objects.filter(kind="round", state="waiting").count() == 1
