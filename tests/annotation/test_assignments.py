from uuid import uuid4

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from annotation.models import Annotation, Assignment, Completion, Exclusion, Lease
from annotation.selectors import demand
from annotation.services import annotations, ingest, jobs, projects, tiers
from ml.time import Span
from tests.annotation.helpers import add, say, turn
from tests.annotation.tabs import API, Person, run_rounds, where
from tests.annotation.test_jobs import at_once
from tests.sounds import HIGH, LOW, turns, wav

#: How many turns each has. They are added in this order, which is not that of their names.
SIZES = {"days/two/c.wav": 8, "days/one/b.wav": 4, "days/one/a.wav": 6}
A, B, C = sorted(SIZES)


def turns_of(*names):
    return [(name, n) for name in names for n in range(SIZES[name])]


@pytest.fixture
def recordings(project, tmp_path):
    for name, size in SIZES.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        wav(tmp_path / name, turns([LOW, HIGH] * (size // 2)))
        ingest.add_files(project, ingest.find_files([tmp_path / "days"]).files)
        jobs.finish(project.jobs.all(), "ingest")
    jobs.train_now(project)
    return {each.name: each for each in project.recordings.all()}


@pytest.fixture
def team(project, recordings):
    return Person(project, "reviewer", "reviewer"), Person(project, "first"), Person(project, "second")


@pytest.fixture
def assign(team):
    def assign(*people, **more):
        asked = {"people": [each.name for each in people], "tiers": [team[0].speaker.pk]} | more
        made = team[0].call("post", "assignments/", **asked)["results"]
        run_rounds()
        return made

    return assign


@pytest.fixture
def short_queues(project, monkeypatch):
    monkeypatch.setattr(demand, "QUEUE_LENGTH", 1)
    monkeypatch.setattr(demand, "PORTION", 1)
    projects.change(project, batch_size=2)


def tally(person, assignment):
    found = person.call("get", f"assignments/{assignment['id']}/")
    return found["status"], found["done"], found["segments"]


def test_time_order_asks_every_open_segment_in_turn_until_it_is_done(short_queues, team, assign, recordings):
    _, first, _ = team
    say(recordings[A], turn(2), "speaker", "low")
    [work] = assign(first, folder="days/one", order="time")
    assert (work["title"], tally(first, work)) == ("2 recordings in days/one", ("not started", 1, 10))
    first.answer(first.take(1, assignment=work["id"])[0])
    assert tally(first, work) == ("in progress", 2, 10)
    rest = first.work(3, assignment=work["id"], check=True)
    assert list(map(where, rest)) == [each for each in turns_of(A, B) if each not in [(A, 0), (A, 2)]]
    assert tally(first, work) == ("done", 10, 10)
    assert not Completion.objects.exists()
    annotations.retract(Annotation.objects.get(recording=recordings[B], start_ms=turn(1).start))
    listed = first.call("get", f"assignments/{work['id']}/recordings/")["results"]
    assert [(each["name"], each["status"], each["done"]) for each in listed] == [(A, "done", 6), (B, "in progress", 3)]


def test_an_assignment_has_the_queue_that_its_recordings_would_have_alone(short_queues, project, team, assign):
    _, first, second = team
    plain = list(map(where, second.take()))
    second.leave()
    [everything] = assign(first, search="wav")
    assert list(map(where, first.take(assignment=everything["id"]))) == plain
    assert plain != sorted(plain)


def test_the_queue_keeps_assigned_work_from_others_and_serves_both_in_full(short_queues, team, assign):
    _, first, second = team
    [work] = assign(first, search="b.wav")
    assert sorted(map(where, second.work(check=True))) == turns_of(A, C)
    assert sorted(map(where, first.work(assignment=work["id"], check=True))) == turns_of(B)


def test_work_is_kept_back_before_the_next_round_and_only_on_its_tiers(team):
    reviewer, first, second = team
    reviewer.call("post", "assignments/", people=["first"], tiers=[first.speaker.pk], folder="days/two/")
    asked = {where(item): len(item["questions"]) for item in second.take(tiers=["speaker", "event"])}
    assert asked == dict.fromkeys(turns_of(A, B), 2) | dict.fromkeys(turns_of(C), 1)


def test_a_person_who_names_no_assignment_gets_their_work_first(team, assign):
    _, first, _ = team
    [work] = assign(first, search="b.wav", order="time")
    given = list(map(where, first.take()))
    assert (given[:4], sorted(given[4:])) == (turns_of(B), turns_of(A, C))

    def served(query=""):
        return first.client.get(f"/projects/study/label/{query}").context["setup"]["assignment"]

    assert (served()["id"], served("?tier=")) == (work["id"], None)
    assert work["page"] in first.client.get("/projects/study/").text
    first.work(assignment=work["id"])
    assert served() is None


def test_sharing_out_gives_each_recording_to_one_person_in_like_amounts(team, assign):
    _, first, second = team
    made = assign(first, second, share_out=True)
    assert [(each["people"], each["segments"]) for each in made] == [(["first"], 8), (["second"], 10)]
    assert [each["id"] for each in assign(first, second, share_out=True)] == [each["id"] for each in made]
    assert sorted(map(where, second.take())) == turns_of(A, B)
    assert [each["people"] for each in first.call("get", "assignments/")["results"]] == [["first"]]
    first.call("get", f"assignments/{made[1]['id']}/", 404)
    refused = first.call("post", "queue/", 400, tiers=[first.speaker.pk], assignment=made[1]["id"])
    assert "not assigned to you" in refused["detail"]


def test_a_whole_tier_takes_in_recordings_that_are_added(project, team, assign, tmp_path):
    _, first, second = team
    [work] = assign(first)
    add(project, wav(tmp_path / "later.wav", turns([LOW, HIGH])))
    assert (tally(first, work), second.take(), len(first.take())) == (("not started", 0, 20), [], 20)
    assert len(second.take(tiers=["event"])) == 20


@pytest.mark.parametrize("order", ["queue", "time"])
def test_people_who_share_an_assignment_never_collide_and_leases_expire(project, team, assign, take, order):
    people = [*team[1:], Person(project, "third")]
    for person in people:
        [work] = assign(person, folder="days", order=order)
    assignment = Assignment.objects.get()
    given = at_once(lambda n: take(3, user=people[n % 3].user, holder=uuid4(), assignment=assignment), 6)
    assert sorted((o.item.recording.name, o.item.start_ms // 2000) for own in given for o in own) == turns_of(A, B, C)
    assert people[0].take(assignment=work["id"]) == []
    Lease.objects.update(expires=timezone.now())
    assert len(people[0].take(assignment=work["id"])) == 18


@pytest.mark.parametrize("change", ["removed", "demoted", "deactivated", "left out", "unassigned", "handed over"])
def test_nothing_is_stranded_when_a_person_goes(project, team, assign, change):
    reviewer, first, second = team
    [work] = assign(first, order="time")
    assert second.work() == []
    if change == "removed":
        first.membership.delete()
    elif change == "demoted":
        project.memberships.filter(user=first.user).update(role="viewer")
    elif change == "deactivated":
        first.user.is_active = False
        first.user.save()
    elif change == "left out":
        Exclusion.objects.create(project=project, user=first.user)
    elif change == "unassigned":
        reviewer.call("delete", f"assignments/{work['id']}/")
    else:
        reviewer.call("patch", f"assignments/{work['id']}/", people=["second"])
    assert sorted(map(where, second.work())) == turns_of(A, B, C)


def test_what_a_person_skips_of_their_work_goes_to_others(team, assign):
    _, first, second = team
    [work] = assign(first, order="time")
    first.skip(first.take(1)[0])
    assert len(first.work()) == 17
    assert first.call("get", f"assignments/{work['id']}/")["skipped"] == 1
    assert list(map(where, second.work())) == [(A, 0)]
    assert tally(first, work) == ("done", 18, 18)


def test_a_complete_stretch_counts_as_done_and_all_its_tiers_must_be(project, owner, team, assign, recordings):
    _, first, _ = team
    event = project.tiers.get(name="event")
    [work] = assign(first, recordings=[recordings[B].pk], tiers=[first.speaker.pk, event.pk])
    annotations.mark_complete(recording=recordings[B], span=Span(0, 6000), tier=event, author=owner)
    say(recordings[B], turn(0), "speaker", "low", first.user)
    say(recordings[B], turn(3), "speaker", "high", first.user)
    assert tally(first, work) == ("in progress", 1, 4)


def test_labels_of_someone_left_out_settle_nothing_but_they_are_not_asked_twice(short_queues, project, team):
    _, first, second = team
    Exclusion.objects.create(project=project, user=first.user)
    jobs.train_now(project)
    assert sorted(map(where, first.work(2))) == turns_of(A, B, C)
    assert sorted(map(where, second.work())) == turns_of(A, B, C)


def test_an_assignment_outlives_its_recordings_and_tiers(project, api, team, assign, recordings):
    _, first, _ = team
    projects.change(project, blind_share=100)
    event = project.tiers.get(name="event")
    [work] = assign(first, folder="days/one", tiers=[first.speaker.pk, event.pk])
    first.take(tiers=["speaker", "event"], assignment=work["id"])
    for path in (f"recordings/{recordings[A].pk}/", f"tiers/{event.pk}/"):
        assert api.delete(API + path).status_code == 204
    assert tally(first, work) == ("not started", 0, 4)
    assert sorted(map(where, first.work(assignment=work["id"]))) == turns_of(B)


def test_a_bad_request_names_its_cause_and_assigns_nothing(project, team):
    reviewer, first, _ = team
    Person(project, "viewer", "viewer")
    words = tiers.add_tier(project, name="words", kind="text")
    for asked, cause in [
        ({"people": []}, "at least one person"),
        ({"people": ["viewer"]}, "cannot be given work"),
        ({"tiers": [words.pk]}, "text tier"),
        ({"folder": "DAYS"}, "No recording matches"),
        ({"folder": "days/on"}, "No recording matches"),
        ({"recordings": [1 << 40]}, "has no recording"),
        ({"people": ["first", "second"], "search": "c.wav", "share_out": True}, "more people (2) than recordings (1)"),
    ]:
        assert cause in str(reviewer.call("post", "assignments/", 400, **{"people": ["first"]} | asked))
    first.call("post", "assignments/", 403, people=["first"])
    assert not Assignment.objects.exists()


def test_the_tab_makes_no_more_queries_for_more_assignments(team, assign):
    reviewer, first, second = team

    def queries():
        with CaptureQueriesContext(connection) as made:
            assert reviewer.client.get("/projects/study/team/assignments/").status_code == 200
        return len(made)

    assign(first, search="a.wav")
    one = queries()
    assert [each["title"] for each in assign(first, second, unassigned=True, share_out=True)] == [C, B]
    assert queries() == one
