"""Processes that die, and messages that come twice."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPException

import psutil
import pytest

from tests.faults.corpus import TURNS, insist, talk
from tests.faults.traps import MID_INGEST, MID_ROUND, Trapped
from tests.installation import eventually, has_ended
from tests.sounds import PLAIN_OPTIONS

#: What a worker asks first, when a message names a job.
MESSAGE_TAKEN = 'sql SELECT * FROM "annotation_job" WHERE "annotation_job"."id" = %s ORDER BY * LIMIT 1'


def state_of(corpus, job):
    return corpus.call(f"jobs/{job['id']}/")["state"]


@pytest.mark.parametrize(
    "moment",
    ["rename */audio/*.flac", MID_INGEST, 'sql INSERT INTO "annotation_recording"*'],
    ids=["storing the audio", "storing the vectors", "before the commit"],
)
def test_a_worker_is_killed_mid_ingest(site, corpus, moment):
    with site.holding(moment) as trap:
        job = corpus.upload("second.wav", talk())
        trap.caught()
        assert (state_of(corpus, job), len(corpus.recordings())) == ("running", 1)
        trap.kill()
    corpus.assert_whole(recordings=2)
    assert "The ingest worker stopped, and was started again." in site.news()


@pytest.mark.parametrize(
    "moment", [MID_ROUND, 'sql INSERT INTO "annotation_fit"*'], ids=["writing its files", "publishing"]
)
def test_a_worker_is_killed_mid_round(site, corpus, moment):
    corpus.save(corpus.label(4))
    with site.holding(moment) as trap:
        job = corpus.call("rounds/", "POST")
        trap.caught()
        assert state_of(corpus, job) == "running"
        trap.kill()
    assert corpus.call("queue/", "POST", tiers=[corpus.speaker])["items"]
    corpus.assert_whole(recordings=1)
    assert corpus.visitor.progress(corpus.name)["speaker"]["curve"][-1]["examples"] == 5


def test_a_killed_add_is_finished_by_the_next(tmp_path):
    with Trapped(tmp_path / "data") as earmark:
        (tmp_path / "in").mkdir()
        for name in "abcd":
            (tmp_path / f"in/{name}.wav").write_bytes(talk())
        with earmark.holding(MID_INGEST) as trap:
            add = earmark.start("add", "study", "in", *PLAIN_OPTIONS)
            [helper] = [psutil.Process(pid) for pid in trap.caught(2) if pid != add.pid]
            add.kill()
            eventually(lambda: has_ended(helper))
        assert [len(list(earmark.folder.glob(kind))) for kind in ("audio/*/*.flac", "vectors/*/*.npy")] == [2, 0]
        said = earmark("add", "study", "in", *PLAIN_OPTIONS).stderr
        assert said == f'Added 4 recordings. "study" has {4 * TURNS} segments in 4 recordings.\n'


def test_the_server_is_killed_between_a_label_and_its_reply(site, corpus):
    label, everyone = corpus.label(4), psutil.Process(site.server.pid).children(recursive=True)
    with ThreadPoolExecutor() as client, site.holding("reply 201") as trap:
        saving = client.submit(corpus.save, label)
        [answering] = trap.caught()
        for pid in {answering, site.server.pid}:
            os.kill(pid, signal.SIGKILL)
        assert isinstance(saving.exception(), OSError | HTTPException)
    eventually(lambda: all(map(has_ended, everyone)))

    site.serve(port=site.port)
    assert label["id"] in [row["id"] for row in corpus.every("annotations/")]
    insist(lambda: corpus.save(label))
    corpus.train()
    corpus.assert_whole(recordings=1)


def test_a_task_is_delivered_to_two_workers_at_once(site, corpus):
    with site.holding(MID_INGEST) as working:
        # The server sends the message again, since the first worker is slow to claim the job.
        with site.holding(MESSAGE_TAKEN) as woken:
            corpus.upload("second.wav", talk())
            both = woken.caught(2)
        [winner] = working.caught()
        # The loser is free to take the next job, so it has let this one go.
        other = corpus.upload("no.wav", b"no sound")
        eventually(lambda: state_of(corpus, other) == "failed")
        assert winner in both
        assert working.caught() == [winner]
    corpus.call("jobs/dismiss/", "POST")
    corpus.assert_whole(recordings=2)
