from collections import Counter

import pytest

from annotation.models import Annotation, PracticeAnswer
from annotation.selectors.rounds import pending_in
from annotation.services import projects, tiers
from tests.annotation.helpers import labelled, say, turn, voice_at
from tests.annotation.tabs import Person


@pytest.fixture
def newcomer(project, talk):
    return Person(project, "newcomer")


def items(person, count=50, tier=None):
    return person.call("get", "practice/items/", tier=(tier or person.speaker).pk, count=count)


def numbers(found):
    return [item["start_ms"] // 2000 for item in found]


def attempt(person, item, label, status=None):
    return person.call("post", "practice/", status, **person.place(item), label=person.labels[label])


def test_decided_and_agreed_items_come_first_and_ties_never(talk, newcomer, colleague):
    for n in range(6):
        say(talk, turn(n), "speaker", "low")
    say(talk, turn(2), "speaker", "low", colleague)
    say(talk, turn(3), "speaker", "high", colleague, "decided")
    say(talk, turn(4), "speaker", "high", colleague)
    say(talk, turn(5), "speaker", "low", newcomer.user)
    found = items(newcomer)
    assert (sorted(numbers(found[:2])), sorted(numbers(found[2:]))) == ([2, 3], [0, 1])
    assert not {"label", "rating", "questions"} & found[0].keys()
    told = {n: attempt(newcomer, item, "low") for n, item in zip(numbers(found), found, strict=True)}
    assert [(told[n]["is_right"], told[n]["basis"]) for n in (0, 2, 3)] == [
        (True, "One person has labelled it."),
        (True, "2 of 2 people chose it."),
        (False, "A reviewer decided it."),
    ]
    assert told[3]["settled_label"] == newcomer.labels["high"]
    tie = found[0] | {"start_ms": turn(4).start, "end_ms": turn(4).end}
    assert "not settled" in attempt(newcomer, tie, "low", 400)["detail"]


def test_a_rare_class_has_its_turn(talk, newcomer):
    for n in range(24):
        say(talk, turn(n), "speaker", "high" if n in (5, 17) else "low")
    met = []
    for _ in range(4):
        [item] = items(newcomer, 1)
        met.append(attempt(newcomer, item, "low")["is_right"])
    assert Counter(met) == {True: 2, False: 2}


def test_answers_are_kept_apart_count_once_and_are_scored_for_the_person_and_reviewers(project, talk, newcomer):
    for n in range(4):
        say(talk, turn(n), "speaker", voice_at(turn(n)))
    project.refresh_from_db()
    before = labelled(project), pending_in(project), Annotation.with_retracted.count()
    for item in items(newcomer):
        assert attempt(newcomer, item, "low") == attempt(newcomer, item, "high")
    project.refresh_from_db()
    assert (labelled(project), pending_in(project), Annotation.with_retracted.count()) == before
    assert items(newcomer) == []
    for person in (newcomer, Person(project, "reviewer", "reviewer")):
        [score] = person.call("get", "practice/")["results"]
        assert (score["user"], score["answered"], score["right"], score["lately"]) == ("newcomer", 4, 2, 0.5)
        assert "50%" in person.client.get("/projects/study/team/practice/").text
    assert Person(project, "other").call("get", "practice/")["results"] == []
    tiers.merge_labels(newcomer.speaker.labels.get(name="low"), into=newcomer.speaker.labels.get(name="high"))
    assert PracticeAnswer.objects.count() == 4


@pytest.mark.parametrize(("steps", "right"), [(0, [0.25, 0.5, 0.75]), (3, [0, 1]), (5, [0.5])])
def test_a_rating_is_right_near_the_mean(project, talk, newcomer, owner, colleague, steps, right):
    tier = tiers.add_tier(project, name="valence", kind="rating", steps=steps)
    ratings = [stop.rating for stop in tier.scale.stops]
    for n in range(len(ratings)):
        for author, rating in ((owner, 0), (colleague, 1)):
            place = {"start_ms": turn(n).start, "end_ms": turn(n).end}
            Annotation.objects.create(recording=talk, tier=tier, author=author, rating=rating, how="blind", **place)
    told = [
        newcomer.call("post", "practice/", **newcomer.place(item) | {"tier": tier.pk, "rating": rating})
        for item, rating in zip(items(newcomer, tier=tier), ratings, strict=True)
    ]
    assert {each["settled_rating"] for each in told} == {0.5}
    assert [each["rating"] for each in told if each["is_right"]] == right


def test_practice_does_not_give_away_an_item_that_waits_for_blind_answers(project, newcomer):
    projects.change(project, blind_share=100)
    first = Person(project, "first")
    first.answer(item := first.take(1)[0])
    assert items(newcomer) == []
    attempt(newcomer, item, "low", 400)
    Person(project, "second").answer(item)
    assert numbers(items(newcomer)) == numbers([item])
