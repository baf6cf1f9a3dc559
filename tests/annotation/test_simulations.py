"""Simulations of a project's tier, through the API and the page."""

import numpy as np
import pytest
from django.contrib.auth.models import User

from annotation.models import Job
from annotation.selectors.activity import activity
from annotation.selectors.marks import TierMarks
from annotation.selectors.speakers import Speakers
from annotation.services import jobs, projects, simulations
from annotation.services.lessons import Lesson
from annotation.services.pools import draft_round
from annotation.services.simulations import running
from annotation.services.simulations.from_tiers import task_of
from ml.time import Span
from tests.annotation.helpers import HEADER, add, load, say, turn
from tests.installation import rows_of
from tests.sounds import PLAIN

API, PAGE = "/api/projects/study/", "/projects/study/simulate/"
URL = f"{API}simulations/"


@pytest.fixture
def pitch(project, talk):
    """21 of the 24 turns are labelled, and three speakers have eight turns each."""
    lines = [f"talk.wav,{2 * n + 0.5},{2 * n + 1.5},<pitch>,{['low', 'high'][n % 2]}\n" for n in range(21)]
    lines += [f"talk.wav,{16 * n},{16 * n + 16},speaker,s{n}\n" for n in range(3)]
    load(project, HEADER + "".join(lines))
    jobs.train_now(project)
    return project.tiers.get(name="<pitch>")


@pytest.fixture
def start(api, pitch):
    def post(**options):
        return api.post(
            URL, {"tier": pitch.pk, "strategies": ["default"], "budget": 8, "batch": 4, "seeds": 1} | options
        )

    return post


def work():
    jobs.finish(Job.objects.all(), "simulate")


def quiet(message, share):
    pass


def test_a_simulation_runs_as_a_job_and_can_be_downloaded_and_deleted(api, start):
    started = start()
    assert (started.status_code, started.data["state"], started.data["results"]) == (202, "waiting", None)
    url = f"{URL}{started.data['id']}/"
    assert "no results" in api.get(f"{url}download/").data["detail"]
    work()
    results = api.get(url).data["results"]
    assert [results[key] for key in ("items", "folds", "fold_count", "labels")] == [21, "speaker", 3, [4, 8]]
    assert (results["curves"][0]["mean"][-1], results["curves"][0]["all_labels"]) == (1, 1)
    assert "not the 3 unlabelled" in results["remarks"][0]
    assert [row["labels"] for row in rows_of(api.get(f"{url}download/").content.decode())] == ["4", "8"]
    assert b"&lt;pitch&gt;: 3 folds by speaker" in api.get(f"{url}download/?format=svg").content
    page = api.get(started.data["page"]).content.decode()
    assert "no fair sample" in page
    assert "<pitch>" not in page
    assert api.delete(url).status_code == 204
    assert (api.get(URL).data, Job.objects.filter(kind="simulation").count()) == ([], 0)


def test_its_examples_are_those_that_a_round_trains_on(project, talk, pitch):
    say(talk, Span(turn(22).start, turn(22).start + 300), "<pitch>", "low")  # covers no segment
    say(talk, Span(100, 400), "<pitch>", "high")
    task, draft = task_of(pitch, ["classic"], quiet), draft_round(project)
    belief = Lesson(pitch, TierMarks(pitch), draft, Speakers(project, {}, draft.pool.segments)).belief
    order = [21, *range(21), 22]  # a round puts the segments first
    assert task.items["label"].tolist() == belief.targets[order].tolist()
    assert np.allclose(draft.space.project(task.vectors["classic"]).segments["place"], belief.known[order], atol=1e-4)
    assert np.unique(task.items["speaker"], return_counts=True)[1].tolist() == [9, 8, 6]


def test_other_features_are_those_of_a_project_that_has_them(encoder, owner, project, pitch, tmp_path):
    task = task_of(pitch, ["encoder"], quiet)
    add(other := projects.create(name="other", member=owner, **PLAIN | {"features": "encoder"}), tmp_path / "talk.wav")
    for n in range(21):
        say(other.recordings.get(), turn(n), "event", "ab"[n % 2])
    assert (
        task.vectors["encoder"] == task_of(other.tiers.get(name="event"), ["encoder"], quiet).vectors["encoder"]
    ).all()
    project.refresh_from_db()
    assert (project.features, project.extractor[:7]) == ("classic", "classic")


def test_it_is_neither_adding_nor_training_and_outlives_their_buttons(api, project, start):
    failing = start(folds="recording").data["id"]
    assert not activity(project).busy
    assert jobs.work_through(Job.objects.all(), "train") + jobs.work_through(Job.objects.all(), "ingest") == 0
    work()
    assert activity(project).remarks == []
    api.post(f"{API}jobs/retry/")
    api.post(f"{API}jobs/dismiss/")
    assert api.get(f"{URL}{failing}/").data["state"] == "failed"
    assert "The simulation failed. Folds by recording need two recordings" in api.get(PAGE).content.decode()


@pytest.mark.parametrize(("how", "left"), [("stop", ["stopped"]), ("delete", []), ("delete the tier", [])])
def test_a_running_one_ends_within_a_round(api, pitch, start, monkeypatch, how, left):
    url, rounds, simulate = f"{URL}{start().data['id']}/", [], running.simulate
    end = {"stop": lambda: api.post(f"{url}stop/"), "delete": lambda: api.delete(url), "delete the tier": pitch.delete}

    def interrupted(task, plan, processes, progress):
        return simulate(task, plan, progress=lambda share: (rounds.append(end[how]()), progress(share)))

    monkeypatch.setattr(running, "LOOK_EVERY_S", 0)
    monkeypatch.setattr(running, "simulate", interrupted)
    work()
    assert len(rounds) == 1
    assert [each["state"] for each in api.get(URL).data] == left
    assert Job.objects.filter(kind="simulation").count() == len(left)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"strategies": ["modAL.uncertainty.margin_sampling"]}, "is not a valid choice"),
        ({"strategies": []}, "at least one strategy"),
        ({"budget": 2001}, "The budget must be from 1 to 2,000"),
        ({"budget": 2000, "batch": 1, "seeds": 2}, "20,000 rounds"),
        ({"strategy": "margin"}, "There is no option"),
    ],
)
def test_a_bad_plan_is_refused(api, start, options, message):
    refused = start(**options)
    assert (refused.status_code, api.get(URL).data) == (400, [])
    assert message in refused.content.decode()


def test_only_a_few_wait_at_once(start):
    assert [start().status_code for _ in range(simulations.MOST_UNFINISHED + 1)][-2:] == [202, 400]


def test_too_few_labels_are_explained(api, project, talk):
    tier = say(talk, turn(0), "event", "laugh").tier
    assert "has 1 of the 20 labelled segments" in api.post(URL, {"tier": tier.pk}).data["detail"]
    assert "too few labels" in api.get(PAGE).content.decode()


def test_an_outsider_sees_none_of_it(api, start):
    pk = start().data["id"]
    api.force_login(outsider := User.objects.create_user("outsider"))
    projects.create(name="theirs", member=outsider)
    for url in (f"{URL}{pk}/", f"/api/projects/theirs/simulations/{pk}/"):
        answers = [api.get(url), api.get(f"{url}download/"), api.post(f"{url}stop/"), api.delete(url)]
        assert {answer.status_code for answer in answers} == {404}
