"""PostgreSQL and Redis go away and come back. They are this module's own, whatever the environment names."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

import psutil
import pytest

from tests.faults.corpus import insist, refusal, talk
from tests.faults.services import Postgres, Redis
from tests.faults.traps import MID_INGEST, MID_ROUND, PATIENCE_S, Trapped
from tests.installation import Visitor, eventually, has_ended


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    with Postgres() as postgres, Redis() as redis, pytest.MonkeyPatch.context() as patch:
        patch.setenv("DATABASE_URL", postgres.url)
        patch.setenv("CELERY_BROKER_URL", redis.url)
        with Trapped(tmp_path_factory.mktemp("restarts") / "data") as earmark:
            earmark.visitor, earmark.postgres, earmark.redis = Visitor(earmark.serve()), postgres, redis
            yield earmark


@contextmanager
def mid_job(site, corpus):
    """One worker is held in a recording, and another in a round. Both are to outlive whatever comes."""
    corpus.save(corpus.label(4))
    with site.holding(MID_INGEST) as ingest, site.holding(MID_ROUND) as training:
        corpus.upload("second.wav", talk())
        corpus.call("rounds/", "POST")
        yield [psutil.Process(pid) for pid in ingest.caught() + training.caught()]


def test_postgresql_is_restarted_during_labelling_and_mid_job(site, corpus):
    unanswered, offered = corpus.label(5), corpus.label(6)
    with ThreadPoolExecutor() as client:
        with mid_job(site, corpus) as workers, site.holding('sql INSERT INTO "annotation_annotation"*') as saving:
            cut_off = client.submit(refusal, lambda: corpus.save(unanswered))
            saving.caught()
            site.postgres.stop()
        try:
            page = client.submit(refusal, lambda: corpus.visitor.read(f"/projects/{corpus.name}/"))
            assert refusal(lambda: corpus.save(offered)) == cut_off.result() == (503, "The database does not answer.")
            assert page.result()[0] == 503
            assert "The database does not answer. This page comes back by itself" in page.result()[1]
        finally:
            site.postgres.start()
    for label in (unanswered, offered):
        insist(lambda label=label: corpus.save(label))
    corpus.assert_whole(recordings=2)
    assert not any(map(has_ended, workers))
    lines = site.news().splitlines()
    assert {line.partition(" (")[0] for line in lines} == {"The database does not answer. Earmark goes on trying."}


def test_redis_is_restarted_during_labelling_and_mid_job(site, corpus):
    with mid_job(site, corpus) as workers:
        site.redis.stop()
    try:
        eventually(lambda: "The broker does not answer." in site.news(), PATIENCE_S)
        corpus.settle()
        for turn in range(5, 10):
            corpus.save(corpus.label(turn))
        unheard = [corpus.upload("third.wav", talk()), corpus.call("rounds/", "POST")]
        assert [corpus.call(f"jobs/{job['id']}/")["state"] for job in unheard] == ["waiting"] * 2
    finally:
        site.redis.start()
    corpus.assert_whole(recordings=3)
    assert not any(map(has_ended, workers))
    lines = site.news().splitlines()
    assert {line.partition(" (")[0] for line in lines} == {"The broker does not answer. Earmark goes on trying."}
