from datetime import timedelta
from itertools import combinations
from uuid import uuid4

import pytest
from django.utils import timezone

from annotation.models import Denial, Hunt, Job, Label, QueueItem
from annotation.selectors.hunts import hunt_progress
from annotation.services import hunts, jobs, tiers
from ml.errors import EarmarkError
from ml.time import Span
from tests.annotation.helpers import add, fit_of, labelled, say, suggested, turn
from tests.sounds import HIGH, LOW, turns, wav

STUDY = "/api/projects/study/"
LAUGHS = [turn(n) for n in range(3, 40, 8)]


@pytest.fixture
def talk(project, tmp_path):
    """Forty turns, of which five are in the high voice: those are the laughs."""
    add(project, wav(tmp_path / "talk.wav", turns([HIGH if turn(n) in LAUGHS else LOW for n in range(40)])))
    return project.recordings.get()


@pytest.fixture
def start(project, talk):
    def start(*names, **more):
        event = project.tiers.get(name="event")
        hunt = hunts.start(event, event.labels.filter(name__in=names), **more)
        jobs.train_now(project)
        return hunt

    return start


@pytest.fixture
def served(take):
    return lambda hunt, count=40, **more: [offer.item.span for offer in take(count, ["event"], hunt=hunt, **more)]


@pytest.fixture
def deny(talk, owner):
    return lambda hunt, span: hunts.deny(id=uuid4(), hunt=hunt, recording=talk, span=span, user=owner)


def test_one_example_is_enough_to_serve_the_other_hits_first(talk, start, served):
    say(talk, LAUGHS[0], "event", "laugh")
    assert sorted(served(start("laugh"), 4)) == LAUGHS[1:]


def test_a_denial_leaves_the_hunt_but_not_the_tier_and_is_no_label(project, talk, start, served, deny):
    hunt = start("laugh")
    deny(hunt, turn(0))
    assert turn(0) not in served(hunt)
    jobs.train_now(project)
    assert (len(served(hunt)), len(served(None)), labelled(project)) == (39, 40, [])
    hunts.take_back(Denial.objects.all())
    jobs.train_now(project)
    assert turn(0) in served(hunt)


def test_a_label_that_was_ruled_out_is_not_suggested(project, talk, start, deny):
    say(talk, LAUGHS[0], "event", "laugh")
    say(talk, turn(0), "event", "speech")
    hunt = start("laugh")
    deny(hunt, LAUGHS[1])
    deny(hunt, turn(1))
    Hunt.objects.update(opened=timezone.now() - timedelta(days=1))
    jobs.train_now(project)
    assert [suggested(project, "event").get(span) for span in (*LAUGHS[1:3], turn(1))] == [None, "laugh", "speech"]


def test_the_unusual_are_found_first_and_named_afterwards(project, talk, start, served, deny):
    hunt = start("speech", is_inverted=True)
    say(talk, turn(0), "event", "speech")
    deny(hunt, LAUGHS[0])
    deny(hunt, LAUGHS[1])
    jobs.train_now(project)
    assert sorted(served(hunt, 3)) == LAUGHS[2:]
    assert served(hunt, naming=True) == LAUGHS[:2]
    say(talk, LAUGHS[0], "event", "laugh")
    assert served(hunt, naming=True) == [LAUGHS[1]]
    assert (hunt_progress(hunt).found, hunt_progress(hunt).unnamed) == (2, 1)


def test_a_hunt_s_checks_count_for_it_alone(project, talk, start, take, deny):
    say(talk, LAUGHS[0], "event", "laugh")
    say(talk, turn(0), "event", "speech")
    hunt = start("laugh")
    check = take(2, ["event"], hunt=hunt, check=True)[-1]
    assert (check.is_check, check.questions[0].suggestion) == (True, None)
    deny(hunt, check.item.span)
    say(talk, take(2, ["event"], hunt=hunt, check=True)[-1].item.span, "event", "speech")
    jobs.train_now(project)
    assert (Hunt.objects.get().checks, fit_of(project, "event").checks) == (2, 0)


def test_rounds_leave_an_idle_hunt_alone_until_it_is_opened_again(project, talk, start, served):
    start("laugh")
    Hunt.objects.update(opened=timezone.now() - timedelta(days=1))
    say(talk, turn(0), "event", "speech")
    jobs.train_now(project)
    assert not QueueItem.objects.exclude(hunt=None).exists()
    assert served(Hunt.objects.get()) == []
    jobs.finish(Job.objects.all(), "train")
    assert len(served(Hunt.objects.get())) == 39


def test_a_hunt_that_others_pushed_out_is_followed_again_at_once(project, start, served):
    first, *_ = [start(*names) for names in combinations(["laugh", "cough", "sigh", "breath"], 2)]
    assert served(Hunt.objects.get(pk=first.pk)) == []
    jobs.finish(Job.objects.all(), "train")
    assert len(served(first)) == 40


def test_an_idle_hunt_gives_no_figure_for_a_project_that_has_grown(project, start, tmp_path):
    start("laugh")
    Hunt.objects.update(opened=timezone.now() - timedelta(days=1), remaining=[0, 0, 3])
    assert hunt_progress(Hunt.objects.get()).outlook == "Probably no more (0 to 3)."
    add(project, wav(tmp_path / "more.wav", turns([HIGH])))
    assert hunt_progress(Hunt.objects.get()).remaining is None


def test_a_hit_that_two_people_marked_is_found_once(talk, start, colleague):
    say(talk, LAUGHS[0], "event", "laugh")
    for span in (Span(LAUGHS[0].start + 40, LAUGHS[0].end), LAUGHS[1]):
        say(talk, span, "event", "laugh", author=colleague)
    assert hunt_progress(start("laugh")).found == 2


def test_a_find_can_be_named_in_another_tab_at_once(start, served, deny):
    hunt = start("speech", is_inverted=True)
    deny(hunt, span := served(hunt, 1)[0])
    assert served(hunt, naming=True, holder=uuid4()) == [span]


def test_a_merge_keeps_a_hunt_and_only_the_denials_that_still_hold(project, talk, start, deny):
    hunt, both = start("laugh"), start("laugh", "sigh")
    assert start("laugh") == hunt != both
    deny(hunt, turn(0))
    deny(both, turn(1))
    tiers.merge_labels(Label.objects.get(name="laugh"), into=Label.objects.get(name="sigh"))
    assert str(Hunt.objects.get(pk=hunt.pk)) == "“sigh”"
    assert [denial.hunt for denial in Denial.objects.all()] == [both]


def test_a_hunt_needs_labels_of_its_own_tier(project, start, take):
    event = project.tiers.get(name="event")
    for labels in ([], Label.objects.filter(name="sad")):
        with pytest.raises(EarmarkError):
            hunts.start(event, labels)
    with pytest.raises(EarmarkError, match="its own tier"):
        take(hunt=start("laugh"))


def test_a_hunt_through_the_api(api, project, talk):
    laugh = Label.objects.get(name="laugh")
    hunt = api.post(f"{STUDY}hunts/", {"tier": laugh.tier_id, "labels": [laugh.pk]}).json()
    jobs.finish(Job.objects.all(), "train")
    assert "Hunting “laugh”" in api.get(hunt["page"]).text
    item = api.post(f"{STUDY}queue/", {"tiers": [laugh.tier_id], "hunt": hunt["id"]}).json()["items"][0]
    denial = {"id": str(uuid4()), "hunt": hunt["id"]} | {key: item[key] for key in ("recording", "start_ms", "end_ms")}
    assert [api.post(f"{STUDY}denials/", denial).status_code for _ in range(2)] == [201, 201]
    assert api.post(f"{STUDY}denials/", denial | {"start_ms": 0}).status_code == 400
    say(talk, LAUGHS[0], "event", "laugh")
    assert (Denial.objects.count(), [each["found"] for each in api.get(f"{STUDY}hunts/").json()]) == (1, [1])
    api.delete(f"{STUDY}hunts/{hunt['id']}/")
    assert (Denial.objects.count(), len(labelled(project)), api.get(hunt["page"]).status_code) == (0, 1, 404)
