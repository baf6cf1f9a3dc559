from collections import Counter
from uuid import uuid4

import numpy as np
import pytest

from annotation.models import Check, Lease
from annotation.services import annotations, jobs, lessons, projects, queue
from annotation.services.checks import draw_checks
from annotation.services.pools import draft_round
from ml.time import Span
from tests.annotation.helpers import fit_of, name_speakers, say, turn, voice_at


@pytest.fixture
def check(talk, take):
    """Gives the next check on a trained speaker tier."""
    name_speakers(talk)

    def check(**more):
        *_, last = take(2, check=True, **more)
        assert last.is_check
        return last

    return check


def tally(project, tier="speaker"):
    jobs.train_now(project)
    fit = fit_of(project, tier)
    return fit.checks, fit.skipped_checks, fit.void_checks


def test_checks_wait_for_a_model_and_are_only_given_when_asked_for(project, talk, take):
    assert not any(offer.is_check for offer in take(check=True))
    name_speakers(talk)
    assert [offer.is_check for offer in take(3, check=True)] == [False, False, False, True]
    assert not any(offer.is_check for offer in take())
    assert len(lessons.next_to_label(project.tiers.get(name="speaker"), 24)) == 20
    projects.change(project, has_checks=False)
    assert not any(offer.is_check for offer in take(check=True))


def test_a_check_has_no_suggestion_and_is_no_ones_item_as_well(check, take, colleague):
    offer = check()
    assert offer.questions[0].suggestion is None
    assert "“" not in offer.reason
    assert [each.item.span for each in take(24, check=True)].count(offer.item.span) == 1
    assert take(24, check=True, user=colleague, holder=uuid4()) == []


def test_a_served_check_stays_first_through_rounds_until_it_is_answered(project, talk, check, take):
    span = check().item.span
    other = take(1, check=True)[0].item.span
    say(talk, other, "speaker", voice_at(other))
    assert (tally(project), check().item.span) == ((0, 0, 0), span)
    say(talk, span, "speaker", voice_at(span))
    assert check().item.span != span
    assert (tally(project), fit_of(project, "speaker").examples) == ((1, 0, 0), 6)


def test_a_check_that_was_not_answered_blind_does_not_count(project, talk, check):
    span = check().item.span
    say(talk, span, "speaker", voice_at(span), how="bulk")
    assert tally(project) == (0, 0, 0)


def test_a_drawn_segment_that_was_never_served_as_a_check_does_not_count(project, talk, check):
    span = Check.objects.first().span
    say(talk, span, "speaker", voice_at(span))
    assert tally(project) == (0, 0, 0)


def test_an_undone_answer_stops_counting_and_a_corrected_one_counts_on(project, talk, check):
    span = check().item.span
    annotations.retract(say(talk, span, "speaker", "low"))
    assert (tally(project), check().item.span) == ((0, 0, 0), span)
    say(talk, span, "speaker", "high", how="shown")
    assert tally(project) == (1, 0, 0)


def test_skipped_split_and_voiceless_checks_are_reported(project, owner, talk, check):
    speaker = project.tiers.get(name="speaker")
    queue.skip(id=uuid4(), recording=talk, span=check().item.span, tier=speaker, user=owner)
    say(talk, check().item.span, "voice", "not voice")
    start, end = check().item.span
    for piece in (Span(start, start + 700), Span(start + 700, end)):
        say(talk, piece, "speaker", "low", is_piece=True)
    assert tally(project) == (0, 1, 2)


def test_checks_that_fall_on_skipped_segments_are_reported_and_left_to_others(project, owner, talk, check, colleague):
    spans = [each.span for each in Check.objects.order_by("pk")[:3]]
    for span in spans[:2]:
        queue.skip(id=uuid4(), recording=talk, span=span, tier=project.tiers.get(name="speaker"), user=owner)
    assert check().item.span == spans[2]
    assert tally(project) == (0, 2, 0)
    Lease.objects.all().delete()
    assert check(user=colleague, holder=uuid4()).item.span == spans[0]


def test_one_listening_answers_a_check_for_each_tier_that_is_asked(project, talk, take):
    for n in range(4):
        say(talk, turn(n), "event", ["speech", "laugh"][n // 2])
    name_speakers(talk)
    offer = take(2, names=["speaker", "event"], check=True)[-1]
    assert [question.suggestion for question in offer.questions] == [None, None]
    say(talk, offer.item.span, "speaker", "low")
    say(talk, offer.item.span, "event", "speech")
    assert tally(project) == tally(project, "event") == (1, 0, 0)


def test_the_last_segment_is_not_held_back_as_a_check(project, talk, take):
    name_speakers(talk, 23)
    assert [(offer.item.span, offer.is_check) for offer in take(check=True)] == [(turn(23), False)]


def test_the_stored_chance_is_how_often_a_segment_comes_first_on_its_tier(project, talk):
    draft, (speaker, event) = draft_round(project), project.tiers.filter(name__in=["speaker", "event"])
    chances = {speaker: np.pad([0.7, 0.3], (0, 22)), event: np.pad([0, 0.5, 0.5], (0, 21))}
    drawn = []
    for number in range(1000):
        draft.round.number = number
        drawn += [check for check in draw_checks(draft, chances, 4) if check.tier == speaker]
    # The shared draw gives the first two 0.35 and 0.4, and the speaker tier has no other.
    assert {check.span: check.chance for check in drawn} == pytest.approx({turn(0): 7 / 15, turn(1): 8 / 15})
    assert Counter(check.span for check in drawn)[turn(0)] / len(drawn) == pytest.approx(7 / 15, abs=0.07)
