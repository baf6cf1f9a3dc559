"""The template's tiers, which are labelled per conversation and learnt by the usual rounds."""

from datetime import timedelta
from uuid import uuid4

import pytest
from django.core.management import call_command

from annotation import paths
from annotation.models import Annotation
from annotation.selectors.effort import time_spent
from annotation.selectors.rounds import is_whole
from annotation.selectors.workload import work_of
from annotation.services import annotations, assignments, jobs, projects, recordings, tiers
from conversations.selectors.studies import aspect_tiers
from conversations.services import studies
from conversations.taxonomy import Aspect
from ml.errors import EarmarkError
from ml.time import Span
from tests.annotation.helpers import add, export_rows, fit_of, load, say, suggested, written
from tests.conversations.talks import GAP_MS, LECTURE, ORDERS, PITCHES, sound, span_of, speakers
from tests.installation import rows_of
from tests.sounds import LOW, PLAIN, wav

TYPE, EVENT, API = Aspect.TYPE.value, Aspect.SPEECH_EVENT.value, "/api/projects/study/"
EVERY = [span_of(n) for n in range(12)]


@pytest.fixture
def unnamed(project, tmp_path):
    studies.change(project, gap_ms=GAP_MS)
    studies.add_template(project)
    add(project, wav(tmp_path / "talks.wav", sound(PITCHES)))
    return project.recordings.get()


@pytest.fixture
def talks(project, unnamed):
    load(project, speakers(ORDERS))
    jobs.train_now(project)
    return unnamed


def asked(take, names=(TYPE,)):
    return sorted(offer.item.span for offer in take(50, names))


def test_the_template_has_the_taxonomy_and_is_added_once(project):
    assert len(studies.add_template(project)) == 6
    assert studies.add_template(project) == []
    found = aspect_tiers(project)
    assert [found[each].labels.count() for each in (Aspect.TYPE, Aspect.SPEECH_EVENT)] == [6, 29]
    assert [stop.rating for stop in found[Aspect.INTERRUPTIBILITY].scale.stops] == [1, 2, 3, 4, 5]
    tiers.change_tier(found[Aspect.DEPTH], name="Tiefe")
    assert studies.add_template(project) == []
    assert aspect_tiers(project)[Aspect.DEPTH].name == "Tiefe"


def test_a_tier_of_segments_is_not_taken_over_by_the_template(project):
    tiers.add_tier(project, name="Depth")
    with pytest.raises(EarmarkError, match='Rename the tier "Depth"'):
        studies.add_template(project)
    assert not project.tiers.exclude(unit="").exists()


def test_the_queue_asks_about_whole_conversations(talks, take):
    assert asked(take, [each.value for each in Aspect]) == EVERY


def test_without_speakers_the_queue_says_where_conversations_come_from(project, unnamed, api):
    answer = api.post(API + "queue/", {"tiers": [project.tiers.get(name=TYPE).pk]}).json()
    [standing] = answer["standing"]["tiers"]
    assert (answer["items"], standing["has_items"]) == ([], False)
    assert "speaker tier" in standing["advice"]
    with pytest.raises(SystemExit):
        call_command("queue", "study", "--tier", TYPE, "-n", "3")


def test_suggested_speakers_count_only_if_asked(project, unnamed, take):
    load(project, speakers(["aaaaaa", "bbbbbb"]))
    jobs.train_now(project)
    assert asked(take) == EVERY[:2]
    studies.change(project, with_suggestions=True)
    jobs.train_now(project)
    assert [span.overlap(true) / true.length for span, true in zip(asked(take), EVERY, strict=True)] == pytest.approx(
        [1] * 12, abs=0.02
    )


def test_one_tier_learns_from_the_sound_and_another_from_the_turns(project, talks):
    by_sound = {span: "informal" if hz == LOW else "superficial" for span, hz in zip(EVERY, PITCHES, strict=True)}
    by_turns = {span: "lecture" if order == LECTURE else "gossip" for span, order in zip(EVERY, ORDERS, strict=True)}
    for span in EVERY[:4]:
        say(talks, span, TYPE, by_sound[span])
        say(talks, span, EVENT, by_turns[span])
    jobs.train_now(project)
    assert suggested(project, TYPE) == {span: by_sound[span] for span in EVERY[4:]}
    assert suggested(project, EVENT) == {span: by_turns[span] for span in EVERY[4:]}
    assert (fit_of(project, TYPE).examples, fit_of(project, TYPE).unlabelled) == (4, 8)


def test_interruptibility_is_learnt(project, talks, owner):
    tier, true = project.tiers.get(name="interruptibility"), [1 if order == LECTURE else 5 for order in ORDERS]
    for span, rating in zip(EVERY[:8], true, strict=False):
        annotations.annotate(
            id=uuid4(), recording=talks, span=span, tier=tier, rating=rating, author=owner, how="blind"
        )
    jobs.train_now(project)
    ratings = suggested(project, "interruptibility")
    assert [float(ratings[span]) > 3 for span in EVERY[8:]] == [rating > 3 for rating in true[8:]]


def test_labels_outlive_a_change_of_the_gap(project, talks, take):
    say(talks, EVERY[0], TYPE, "informal")
    say(talks, EVERY[1], TYPE, "superficial")
    studies.change(project, gap_ms=60_000)
    jobs.train_now(project)
    assert fit_of(project, TYPE).examples == 2
    assert asked(take) == [Span(EVERY[1].end, EVERY[-1].end)]


def test_a_noise_inside_a_conversation_does_not_cut_it(project, talks, take):
    say(talks, Span(1600, 2400), "voice", "not voice")
    assert asked(take) == EVERY
    jobs.train_now(project)
    assert asked(take) == EVERY


def test_labels_on_other_tiers_do_not_retrain_conversations(project, talks):
    before = fit_of(project, TYPE)
    say(talks, Span(500, 1500), "event", "laugh")
    jobs.train_now(project)
    assert fit_of(project, TYPE) == before
    assert is_whole(project)


@pytest.mark.parametrize(("tier", "seconds"), [(TYPE, 125), ("event", 0)])
def test_hearing_a_conversation_is_no_break(project, talks, tier, seconds):
    first, second = say(talks, EVERY[0], tier, "one"), say(talks, EVERY[1], tier, "other")
    Annotation.objects.filter(pk=first.pk).update(created=second.created - timedelta(seconds=125))
    assert time_spent(first.tier, None)[0].total_seconds() == seconds


def test_a_lost_pool_is_made_again(project, talks, take):
    project.refresh_from_db()
    for file in paths.rounds(project.pk).glob(f"{project.round.parts_of('conversation')[0]}.*"):
        file.unlink()
    assert not is_whole(project)
    jobs.train_now(project)
    project.refresh_from_db()
    assert is_whole(project)
    assert asked(take) == EVERY


def test_a_removed_recording_takes_its_conversations_with_it(project, talks, take, tmp_path, owner):
    add(project, wav(tmp_path / "other.wav", sound([LOW])))
    project.refresh_from_db()
    [stem] = project.round.parts_of("conversation")
    recordings.remove(talks, by=owner)
    jobs.train_now(project)
    assert asked(take) == []
    assert not list(paths.rounds(project.pk).glob(f"{stem}.*"))


def test_the_command_line_queue_lists_conversations(talks, capfd):
    call_command("queue", "study", "--tier", TYPE, "-n", "3")
    rows = rows_of(capfd.readouterr().out)
    assert len({(row["start"], row["end"]) for row in rows}) == 3
    assert {float(row["end"]) - float(row["start"]) for row in rows} == {11}


def test_conversations_can_be_assigned_and_are_counted_as_such(project, talks, owner):
    assignments.assign(project, people=[owner], tiers=[project.tiers.get(name=TYPE)])
    assignments.assign(project, people=[owner], tiers=[project.tiers.get(name="event")])
    say(talks, EVERY[0], TYPE, "informal")
    jobs.train_now(project)
    project.refresh_from_db()
    assert [(work.tally.done, work.tally.segments) for work in work_of(project, owner)] == [(1, 12), (0, 72)]


def test_what_needs_segments_refuses_a_tier_of_conversations(project, talks, api):
    tier, event = project.tiers.get(name=TYPE), project.tiers.get(name="event")
    answers = [
        api.post(API + "queue/", {"tiers": [tier.pk, event.pk]}),
        api.post(API + "hunts/", {"tier": tier.pk, "labels": [tier.labels.first().pk]}),
        api.post(API + "stretches/", {"tier": tier.pk}),
        api.post(API + "simulations/", {"tier": tier.pk}),
        api.get(API + "segments/map/", {"tier": tier.pk}),
    ]
    assert [(each.status_code, "per conversation" in each.text) for each in answers] == [(400, True)] * 5
    assert "cannot be labelled per" in api.post(API + "tiers/", {"name": "mood", "unit": "day"}).text


def test_those_who_label_segments_are_not_asked_about_conversations(project, talks, api):
    asked = api.get("/projects/study/label/").context["setup"]["tiers"]
    assert {tier.name for tier in project.tiers.filter(pk__in=asked)} == {"speaker", "affect", "event"}


def test_every_page_opens_with_conversations_learnt(project, talks, api):
    for n, label in enumerate(["informal", "superficial"] * 2):
        say(talks, EVERY[n], TYPE, label)
    jobs.train_now(project)
    pages = ["", "review/", "map/", "recordings/", f"recordings/{talks.pk}/", "progress/", "audit/", "simulate/"]
    pages += ["team/assignments/", "team/agreement/", "team/pace/", "team/guidelines/", "export/", "settings/"]
    assert {page: api.get(f"/projects/study/{page}").status_code for page in pages} == dict.fromkeys(pages, 200)
    lanes = {lane["tier"]["name"]: lane["contents"] for lane in api.get(f"{API}recordings/{talks.pk}/lanes/").json()}
    assert [Span(*row[:2]) for row in lanes[TYPE]["suggestions"]] == EVERY[4:]


@pytest.mark.parametrize("span", [Span(0, 192_000), Span(500, 11_500), Span(600, 630), Span(191_990, 192_000)])
def test_a_sketch_shows_the_sound_and_the_speakers_of_any_stretch(talks, api, span):
    sketch = api.get(f"{API}recordings/{talks.pk}/sketch/", {"start_ms": span.start, "end_ms": span.end}).json()
    turns = [Span(*row[1:3]) for row in sketch["speakers"]["contents"]["annotations"]]
    above = sketch["envelope"][0]
    loud = sum(height > 0.05 for height in above) / len(above)
    assert loud == pytest.approx(sum(map(span.overlap, turns)) / span.length, abs=0.05)


def test_clips_get_the_labels_of_their_conversation(project, talks, export, tmp_path):
    say(talks, EVERY[1], TYPE, "informal")

    def types(folder, *options):
        assert export("--format", "audiofolder", "-o", tmp_path / folder, *options)[0] == 0
        return [row[TYPE] for row in rows_of((tmp_path / folder / "metadata.csv").read_text())]

    assert types("turns") == [""] * 6 + ["informal"] * 6 + [""] * 60
    assert types("whole", "--tier", TYPE) == ["informal"]


def test_jsonl_carries_the_unit_to_another_project(project, talks, owner, tmp_path):
    say(talks, EVERY[0], TYPE, "informal")
    other = projects.create(name="other", member=owner, **PLAIN)
    add(other, tmp_path / "talks.wav")
    load(other, written(project, "jsonl"))
    assert studies.add_template(other) == []
    assert list(aspect_tiers(other)) == list(Aspect)
    assert [row.value for row in export_rows(other, suggestions=False, tiers=[TYPE])] == ["informal"]
