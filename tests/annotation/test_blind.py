from collections import Counter, defaultdict

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from annotation.models import Annotation, BlindItem, Exclusion, Lease, QueueItem, Recording
from annotation.selectors.blind import is_chosen
from annotation.selectors.reasons import CHECK_REASON
from annotation.services import jobs, projects, tiers
from tests.annotation.helpers import add, name_speakers, turn, voice_at
from tests.annotation.tabs import API, Person, run_rounds, where
from tests.sounds import HIGH, LOW, turns, wav


@pytest.fixture
def pair(project, talk):
    projects.change(project, blind_share=100)
    return Person(project, "first"), Person(project, "second")


@pytest.fixture
def answered(pair):
    """An item that the first has answered, and the second has not."""
    [item] = pair[0].take(1)
    pair[0].answer(item)
    pair[0].leave()
    return item


def shown_to(person, item):
    """What each route says that the item is labelled."""
    tier, recording, start = person.speaker.pk, item["recording"], item["start_ms"]

    def in_lanes(lanes):
        [lane] = [each for each in lanes if each["tier"]["id"] == tier]
        return next((row[3] for row in lane["contents"]["annotations"] if row[1] == start), None)

    def in_cards(cards):
        [card] = [each for each in cards["results"] if each["start_ms"] == start]
        return card["label"] or card["annotation"]

    def on_the_map():
        points = person.call("get", "segments/map/", tier=tier)
        return points["label"][points["start_ms"].index(start)] or None

    def listed():
        found = person.call("get", "annotations/", recording=recording)["results"]
        return next((each["label"] for each in found if each["start_ms"] == start), None)

    page = f"/projects/study/recordings/{recording}/?at={start}-{start}"
    like = {"recording": recording, "start_ms": 0, "end_ms": 400, "labelled": True, "limit": 50}
    return {
        "lanes": lambda: in_lanes(person.call("get", f"recordings/{recording}/lanes/")),
        "timeline": lambda: in_lanes(person.client.get(page).context["setup"]["lanes"]),
        "picked": lambda: in_cards(person.call("post", "segments/picked/", tier=tier, segments=[item])),
        "similar": lambda: in_cards(person.call("get", "segments/similar/", tier=tier, **like)),
        "map": on_the_map,
        "list": listed,
    }


@pytest.mark.parametrize("share", [0, 5, 30, 100])
def test_the_draw_gives_the_share(share):
    recording = Recording(name="talk.wav")
    items = (QueueItem(recording=recording, start_ms=turn(n).start, end_ms=turn(n).end) for n in range(10_000))
    # Three standard deviations of the binomial distribution.
    assert abs(sum(is_chosen(item, share) for item in items) - 100 * share) <= 3 * (share * (100 - share)) ** 0.5


def test_the_share_goes_blind_to_that_many_different_people_and_the_rest_to_one(project, tmp_path):
    add(project, wav(tmp_path / "talk.wav", turns([LOW, HIGH] * 40)))
    name_speakers(project.recordings.get())
    projects.change(project, blind_share=30, blind_people=3, has_checks=False, batch_size=25)
    people, asked = [Person(project, name) for name in ("first", "second", "third", "fourth")], defaultdict(list)
    while (hands := [(person, item) for person in people for item in person.take(4)]) or run_rounds():
        for person, item in hands[::2] if len(hands) > 8 else hands:  # the others are leased again and again
            asked[where(item)].append((person.name, item["is_blind"], person.answer(item)["how"]))
            assert item["is_blind"] == (item["reason"] == CHECK_REASON)
        run_rounds()
    kinds = Counter((len(own), len({name for name, *_ in own}), *{each[1:] for each in own}) for own in asked.values())
    assert set(kinds) == {(3, 3, (True, "blind")), (1, 1, (False, "shown"))}
    assert (kinds.total(), kinds[3, 3, (True, "blind")]) == (76, pytest.approx(0.3 * 76, abs=8))
    assert not BlindItem.objects.filter(is_closed=False).exists()


def test_too_few_people_block_nobody_and_whoever_joins_is_asked(project, pair):
    first, second = pair
    projects.change(project, blind_people=3)
    every = [("talk.wav", n) for n in range(24)]
    assert sorted(map(where, first.work(24))) == sorted(map(where, second.work(24))) == every
    assert (first.take(), second.take()) == ([], [])
    assert sorted(map(where, Person(project, "third").work(24))) == every
    assert (fourth := Person(project, "fourth")).work() == []
    Exclusion.objects.create(project=project, user=first.user)
    jobs.train_now(project)
    assert len(fourth.take()) == 24


def test_a_backlog_takes_every_other_turn_even_in_an_assignment(project, pair):
    first, second = pair
    theirs = first.take(4)
    for item in theirs:
        first.answer(item)
    first.leave()
    asked = {"people": ["second"], "tiers": [first.speaker.pk], "order": "time"}
    [work] = Person(project, "reviewer", "reviewer").call("post", "assignments/", **asked)["results"]
    run_rounds()
    given = list(map(where, second.take(6, assignment=work["id"])))
    assert given[1::2] == list(map(where, theirs[:3]))
    assert given[::2] == [each for n in range(24) if (each := ("talk.wav", n)) not in map(where, theirs)][:3]


def test_a_repeat_is_in_one_hand_at_a_time_and_moves_on_when_its_lease_ends_or_it_is_skipped(project, pair, answered):
    second, third = pair[1], Person(project, "third")
    assert where(second.take(1)[0]) == where(answered) != where(third.take(1)[0])
    Lease.objects.update(expires=timezone.now())
    assert where(third.take(1)[0]) == where(answered)
    third.skip(answered)
    assert where(third.take(1)[0]) != where(answered) == where(second.take(1)[0])


def test_no_route_shows_an_annotator_an_answer_before_their_own(pair, answered):
    first, second = pair
    routes = shown_to(second, answered)
    assert {name: route() for name, route in routes.items()} == dict.fromkeys(routes)
    assert second.answer(second.take(1)[0])["how"] == "blind"
    label = Annotation.objects.get(author=first.user).label_id
    assert (routes["map"](), routes["picked"]()) == (label, label)
    lanes = second.call("get", f"recordings/{answered['recording']}/lanes/")
    assert {row[5] for lane in lanes for row in lane["contents"]["annotations"]} == {"first", "second"}
    assert second.answer(answered, how="blind")["how"] == "shown"


def test_a_reviewer_who_has_seen_an_answer_is_not_asked_or_counted_as_blind(project, answered):
    label = Annotation.objects.get().label_id
    for route in ("lanes", "timeline", "picked", "similar", "map", "list", "history", "export"):
        reviewer = Person(project, route, "reviewer")
        assert where(reviewer.take(1)[0]) == where(answered)
        if path := {"history": "history/", "export": "export/?format=csv"}.get(route):
            assert reviewer.client.get(API + path).status_code == 200
        else:
            assert shown_to(reviewer, answered)[route]() == label
        assert where(reviewer.take(1)[0]) != where(answered)
        reviewer.leave()
    edit = reviewer.place(answered) | {"label": label, "how": "blind"}
    reviewer.call("post", "edits/", add=[edit])
    assert Annotation.objects.get(author=reviewer.user).how == "shown"


def test_a_reviewer_who_is_shown_a_disagreement_is_not_its_third_answer(project, pair, answered):
    projects.change(project, blind_people=3)
    pair[1].answer(answered, "high" if voice_at(turn(where(answered)[1])) == "low" else "low")
    reviewer = Person(project, "reviewer", "reviewer")
    assert where(reviewer.take(1)[0]) == where(answered)
    assert reviewer.call("get", "disagreements/")["count"] == 1
    assert where(reviewer.take(1)[0]) != where(answered)


def test_the_trace_of_a_rating_tier_gives_no_answer_away(project, talk, pair):
    first, second = pair
    tier = tiers.add_tier(project, name="valence", kind="rating")
    jobs.train_now(project)
    for n, item in enumerate(first.take(12, ["valence"])):
        first.call("post", "annotations/", **first.place(item) | {"tier": tier.pk, "rating": n % 2})
    jobs.train_now(project)
    own, veiled = (each.call("get", f"recordings/{talk.pk}/lanes/")[-1]["contents"] for each in pair)
    assert (len(own["annotations"]), bool(own["trace"])) == (12, True)
    assert (veiled["annotations"], veiled.get("trace")) == ([], None)
    assert all(item["questions"][0]["suggestion"] is None for item in second.take(24, ["valence"]))


def test_with_no_share_nothing_is_hidden_or_repeated_or_looked_up(project, pair, answered):
    projects.change(project, blind_share=0)
    with CaptureQueriesContext(connection) as made:
        assert shown_to(pair[1], answered)["lanes"]()
        items = pair[1].take()
        assert where(answered) not in map(where, items)
        pair[1].answer(items[0])
    assert not [each for each in made if "blinditem" in each["sql"] or "assignment_people" in each["sql"]]
