from uuid import uuid4

import numpy as np
import pytest
from django.db import OperationalError, connection, transaction
from django.utils import timezone

from annotation.models import Job, Lease
from annotation.selectors import demand
from annotation.services import jobs, projects, queue, tiers
from annotation.services.leases import Place
from ml.time import Span
from tests.annotation.helpers import add, name_speakers, say, turn
from tests.annotation.test_jobs import at_once
from tests.sounds import LOW, turns, wav


def spans(offers):
    return [offer.item.span for offer in offers]


def test_the_queue_serves_before_any_label_and_says_why(talk, take):
    offers = take()
    assert len(set(spans(offers))) == 5
    assert all(offer.reason.endswith(".") and offer.questions[0].suggestion is None for offer in offers)


def test_tabs_that_ask_at_once_get_different_segments(talk, take):
    given = [span for offers in at_once(lambda _: take(3, holder=uuid4()), 8) for span in spans(offers)]
    assert sorted(given) == [turn(n) for n in range(24)]


def test_a_round_in_mid_batch_gives_nobody_a_segment_twice(project, talk, take, colleague):
    mine = spans(take(10))
    for span in mine[:4]:
        say(talk, span, "speaker", "low" if span.start % 4000 == 500 else "high")
    jobs.train_now(project)
    say(talk, mine[4], "speaker", "low")
    theirs = spans(take(24, user=colleague, holder=uuid4()))
    assert sorted(mine + theirs) == [turn(n) for n in range(24)]
    assert sorted(spans(take(24, in_hand=[Place(talk.pk, mine[5], None)]))) == sorted(mine[6:])


def test_identical_segments_are_each_asked_once(project, take, tmp_path):
    add(project, wav(tmp_path / "a.wav", np.tile(turns([LOW]), 25)))
    asked = []
    while offers := take(4):
        for offer in offers:
            say(offer.item.recording, offer.item.span, "speaker", "AB"[len(asked) % 2])
            asked.append(offer.item.span)
        jobs.train_now(project)
    assert sorted(asked) == [turn(n) for n in range(25)]


def test_leases_end_when_they_expire_or_are_released(project, owner, talk, take):
    first = spans(take(24))
    other = uuid4()
    assert take(holder=other) == []
    Lease.objects.update(expires=timezone.now())
    assert spans(take(24, holder=other)) == first
    queue.release(project, user=owner, holder=other)
    assert spans(take(24)) == first


def test_a_skip_is_for_one_person_and_one_tier(project, owner, talk, take, colleague):
    (span,) = spans(take(1))
    queue.skip(id=uuid4(), recording=talk, span=span, tier=project.tiers.get(name="speaker"), user=owner)
    jobs.train_now(project)
    assert span in spans(take(24, user=colleague))
    assert span in spans(take(24, names=["event"]))
    assert span not in spans(take(24))


def test_skipping_the_whole_queue_brings_a_fresh_one(project, owner, talk, take, monkeypatch):
    monkeypatch.setattr(demand, "QUEUE_LENGTH", 1)  # two batches, then
    say(talk, turn(0), "speaker", "low")
    jobs.train_now(project)
    for span in spans(take(24)):
        queue.skip(id=uuid4(), recording=talk, span=span, tier=project.tiers.get(name="speaker"), user=owner)
    assert take() == []
    jobs.finish(Job.objects.all(), "train")
    assert len(take()) == 3


def test_the_queue_grows_when_all_of_it_is_in_other_hands(project, talk, take, monkeypatch):
    monkeypatch.setattr(demand, "QUEUE_LENGTH", 4)
    projects.change(project, batch_size=2)
    say(talk, turn(0), "speaker", "low")
    jobs.train_now(project)
    assert [len(take(2, holder=uuid4())) for _ in range(3)] == [2, 2, 0]
    jobs.finish(Job.objects.all(), "train")
    assert len(take(24)) == 4


def test_what_a_tab_no_longer_gets_is_held_until_it_asks_again(talk, take):
    take(24)
    assert take(0) == take(holder=uuid4()) == []
    take(0)
    assert len(take(24, holder=uuid4())) == 24


def test_all_tiers_asks_only_what_is_open(talk, take):
    say(talk, turn(0), "event", "laugh")
    say(talk, turn(1), "voice", "not voice")
    say(talk, Span(4700, 4700), "event", "cough")
    offers = take(50, names=["speaker", "affect", "event"])
    asked = {offer.item.span: [question.tier.name for question in offer.questions] for offer in offers}
    assert (len(offers), len(asked), turn(1) in asked) == (23, 23, False)
    assert (asked[turn(0)], asked[turn(2)]) == (["speaker", "affect"], ["speaker", "affect", "event"])


def test_a_tier_that_hides_suggestions_gives_nothing_away(project, talk, take):
    name_speakers(talk)
    shown = take(20)
    assert all(
        o.questions[0].suggestion.label.name == ("low" if o.item.start_ms % 4000 == 500 else "high") for o in shown
    )
    tiers.change_tier(project.tiers.get(name="speaker"), hide_suggestions=True)
    assert all(offer.questions[0].suggestion is None and "“" not in offer.reason for offer in take(20))


@pytest.mark.skipif(connection.vendor == "sqlite", reason="SQLite has one lock for all who write")
def test_a_label_is_saved_while_the_queue_is_locked_but_not_while_labels_are_held(project, talk):
    def save(_):
        with transaction.atomic(), connection.cursor() as cursor:
            cursor.execute("SET LOCAL lock_timeout = '200ms'")
            return say(talk, turn(0), "event", "laugh")

    with transaction.atomic():
        jobs.lock(project)
        assert at_once(save, 1)[0].label.name == "laugh"
        jobs.hold_labels(project)
        with pytest.raises(OperationalError, match="lock timeout"):
            at_once(save, 1)
