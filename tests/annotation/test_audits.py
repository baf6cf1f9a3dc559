from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from annotation.models import Completion, Recording, Stretch
from annotation.selectors.audits import Audit
from annotation.services import annotations, audits, jobs, recordings
from ml.time import Span
from tests.annotation.helpers import add, fit_of, name_speakers, say, turn
from tests.sounds import HIGH, LOW, turns, wav

STUDY = "/api/projects/study/"


@pytest.fixture
def event(project):
    return project.tiers.get(name="event")


@pytest.fixture
def hour(project, talk):
    """Two half hours, as far as the draws know. They borrow the audio of `talk`, whose segments end after 48 s."""
    Recording.objects.filter(pk=talk.pk).update(duration_ms=1_800_000)
    return copy_of(talk, "second.wav")


def copy_of(recording, name):
    copy = Recording.objects.get(pk=recording.pk)
    copy.pk, copy.name = None, name
    copy.save()
    return copy


def draw_all(tier, author):
    """Each is skipped, to be finished later."""
    tier.project.refresh_from_db()
    while stretch := audits.draw(tier, author)[0]:
        audits.skip(stretch)
    return list(tier.stretch_set.order_by("start_ms"))


def finish_all(tier, author):
    for stretch in tier.stretch_set.all():
        audits.finish(stretch, author)
    return Audit(tier)


def audit_some(tier, author, n, *, laughs=0):
    for _ in range(n):
        stretch = audits.draw(tier, author)[0]
        for at in range(stretch.start_ms, stretch.start_ms + 1000 * laughs, 1000):
            say(stretch.recording, Span(at + 100, at + 300), tier.name, "laugh")
        audits.finish(stretch, author)
    return Audit(tier)


def test_all_the_audio_is_drawn_once_with_its_silence_and_short_clips(project, talk, event, owner, tmp_path):
    add(project, wav(tmp_path / "clip.wav", turns([LOW])))
    drawn = [(each.recording.name, *each.span) for each in draw_all(event, owner)]
    thirds = [("talk.wav", start, start + 16_000) for start in (0, 16_000, 32_000)]
    assert sorted(drawn) == [("clip.wav", 0, 2000), *thirds]


def test_people_who_ask_at_once_get_a_stretch_each(talk, event, owner, colleague):
    def ask(user):
        try:
            return audits.draw(event, user)[0].pk
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as threads:
        mine, theirs, mine_again, theirs_again = threads.map(ask, [owner, colleague] * 2)
    assert mine == mine_again != theirs == theirs_again
    assert Stretch.objects.count() == 2


def test_each_event_is_told_by_what_the_project_had_at_the_draw(project, talk, owner):
    speaker = project.tiers.get(name="speaker")
    name_speakers(talk)
    draw_all(speaker, owner)
    say(talk, turn(6), "speaker", "low")
    say(talk, turn(7), "speaker", "low")
    say(talk, Span(19_700, 20_200), "speaker", "high")  # in a pause
    jobs.train_now(project)
    audit = finish_all(speaker, owner)
    told = {find.annotation.start_ms: find.before for find in audit.finds}
    earlier = {turn(n).start: "marked" for n in range(4)}
    assert told == earlier | {12_500: "suggested", 14_500: "overlooked", 19_700: "undetected"}
    assert (audit.overall.total, audit.overall.per_hour, audit.overall.unmarked) == ((7,) * 3, (525,) * 3, (0,) * 3)
    assert {each.label.name: each.events for each in audit.labels} == {"low": 4, "high": 3}
    assert "exact" in audit.advice


def test_a_recording_that_no_round_has_seen_still_has_its_segments(project, talk, event, owner):
    fresh = copy_of(talk, "fresh.wav")
    draw_all(event, owner)
    say(fresh, turn(2), "event", "laugh")
    assert [find.before for find in finish_all(event, owner).finds] == ["overlooked"]


def test_an_event_counts_once_where_its_middle_lies(talk, event, owner, colleague):
    _, second, third = draw_all(event, owner)
    say(talk, Span(15_800, 16_900), "event", "laugh")
    say(talk, Span(15_900, 16_800), "event", "laugh", colleague)
    say(talk, Span(48_000, 48_000), "event", "cough")
    say(talk, turn(1), "event", "speech")
    annotations.retract(say(talk, turn(2), "event", "cough"))
    assert sorted(find.stretch.span for find in finish_all(event, owner).finds) == [second.span, third.span]


def test_redrawing_an_earlier_label_leaves_it_marked_but_relabelling_does_not(talk, event, owner):
    earlier = [say(talk, turn(n), "event", "laugh") for n in (0, 1)]
    draw_all(event, owner)
    for annotation in earlier:
        annotations.retract(annotation)
    say(talk, Span(600, 1400), "event", "laugh")
    say(talk, turn(1), "event", "cough")
    assert [find.before for find in finish_all(event, owner).finds] == ["marked", "overlooked"]


def test_a_finished_stretch_trains_its_labels_and_its_background(project, talk, event, owner):
    first = draw_all(event, owner)[0]
    say(talk, turn(3), "event", "laugh")
    audits.finish(first, owner)
    jobs.train_now(project)
    fit = fit_of(project, "event")
    assert (fit.examples, fit.classes, fit.unlabelled) == (8, 2, 16)


def test_the_sample_is_scaled_to_the_project_once_there_are_ten_stretches(hour, event, owner):
    early = audit_some(event, owner, 9, laughs=2)
    assert early.overall.total is None
    assert "1 to go" in early.advice
    overall = audit_some(event, owner, 1, laughs=2).overall
    assert (overall.total.value, overall.per_hour.value, overall.unmarked.value) == pytest.approx((360, 360, 340))
    assert 200 < overall.total.low < 360 < overall.total.high < 600


def test_what_people_mark_after_the_audit_is_no_longer_unmarked(hour, event, owner, colleague):
    audit_some(event, owner, 10, laughs=1)
    taken = set(hour.stretch_set.values_list("start_ms", flat=True))
    free = [start for start in range(0, 1_800_000, 20_000) if start not in taken]
    made = [say(hour, Span(start + 100, start + 300), "event", "laugh") for start in free[:31]]
    annotations.retract(made[0])
    say(hour, made[1].span, "event", "laugh", colleague)
    assert Audit(event).overall.unmarked.value == pytest.approx(170 - 30)


def test_the_total_is_never_below_what_people_have_marked(hour, event, owner):
    audit_some(event, owner, 10)
    taken = set(hour.stretch_set.values_list("start_ms", flat=True))
    for start in sorted(set(range(0, 1_800_000, 20_000)) - taken)[:3]:
        say(hour, Span(start + 100, start + 300), "event", "laugh")
    assert Audit(event).overall.total[:2] == (3, 3)


def test_no_finds_give_a_bound_and_how_to_tighten_it(hour, event, owner):
    audit = audit_some(event, owner, 20)
    assert audit.overall.unmarked[:2] == (0, 0)
    assert 24 <= audit.overall.unmarked.high <= 60
    assert "found nothing" in audit.advice
    assert "another 5 min 20 s" in audit.advice  # 36 stretches leave 4 unheard for each that is heard, not 8


def test_later_recordings_are_left_out_until_they_are_drawn_and_removed_ones_go(hour, event, owner):
    audit_some(event, owner, 40, laughs=1)
    later = copy_of(hour, "later.wav")
    audit = Audit(event)
    assert (audit.uncovered_ms, audit.overall.total.value) == (1_800_000, pytest.approx(180))
    audit = audit_some(event, owner, 2, laughs=3)
    assert {each.recording for each in audit.done[-2:]} == {later}
    assert (audit.uncovered_ms, audit.overall.total.value) == (0, pytest.approx(180 + 270))
    recordings.remove(later)
    assert Audit(event).overall.total.value == pytest.approx(180)


def test_the_api_draws_skips_and_finishes_and_every_step_can_be_repeated(api, talk, event):
    def draw():
        return api.post(f"{STUDY}stretches/", {"tier": event.pk})

    def twice(stretch, action):
        return [api.post(f"{STUDY}stretches/{stretch['id']}/{action}/").json()["state"] for _ in range(2)]

    first, again = draw(), draw()
    assert (first.status_code, again.status_code, again.json()) == (201, 200, first.json())
    first = first.json()
    say(talk, Span(first["start_ms"] + 1600, first["start_ms"] + 1900), "event", "cough")
    assert twice(first, "done") == twice(first, "skip") == ["done", "done"]
    assert [each.span for each in Completion.objects.all()] == [(first["start_ms"], first["end_ms"])]
    for _ in range(2):
        assert twice(draw().json(), "skip") == ["skipped", "skipped"]
    assert draw().status_code == 204

    audit = api.get(f"{STUDY}audits/{event.pk}/").json()
    assert audit["stretches"] == {"done": 1, "open": 0, "skipped": 2}
    assert (audit["overall"]["found"]["undetected"], audit["overall"]["total"]) == (1, None)
    assert [(find["label"], find["before"]) for find in audit["finds"]] == [("cough", "undetected")]
    for stretch in api.get(f"{STUDY}stretches/?tier={event.pk}").json()["results"]:
        twice(stretch, "done")
    assert api.get(f"{STUDY}audits/{event.pk}/").json()["overall"]["total"] == {"value": 1, "low": 1, "high": 1}


def test_only_a_category_tier_with_audio_can_be_audited(api, project, event):
    assert "no recordings" in api.post(f"{STUDY}stretches/", {"tier": event.pk}).json()["detail"]
    assert b"nothing to audit" in api.get("/projects/study/audit/").content
    for tier in (project.tiers.get(name="voice"), project.tiers.create(name="words", kind="text")):
        assert "cannot be audited" in api.post(f"{STUDY}stretches/", {"tier": tier.pk}).json()["detail"]
        assert api.get(f"{STUDY}audits/{tier.pk}/").status_code == 400
        assert api.get(f"/projects/study/audit/?tier={tier.name}").status_code == 404


def test_an_audit_is_sent_peoples_labels_and_nothing_of_the_machines(api, project, talk, owner):
    name_speakers(talk)
    speaker = project.tiers.get(name="speaker")
    page = api.get(audits.draw(speaker, owner)[0].get_absolute_url() + "&view=0-48000")
    for lanes in (
        page.context["setup"]["lanes"],
        api.get(f"{STUDY}recordings/{talk.pk}/lanes/?blind={speaker.pk}").data,
    ):
        [lane] = lanes
        assert (len(lane["contents"]["annotations"]), lane["contents"]["suggestions"]) == (4, [])
    assert api.get(f"{talk.get_absolute_url()}?audit=x").status_code == 404


def test_the_page_keeps_text_as_text(api, project, event, owner, tmp_path):
    add(project, wav(tmp_path / "a&b.wav", turns([LOW, HIGH])))
    draw_all(event, owner)
    say(project.recordings.get(), Span(1700, 2200), "event", "<script>x")
    finish_all(event, owner)
    html = api.get("/projects/study/audit/").content.decode()
    assert "a&amp;b.wav at 0:01" in html
    assert "&lt;script&gt;x" in html
    assert "<script>x" not in html
