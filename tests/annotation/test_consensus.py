"""The rule, as training and export apply it."""

import gzip
from uuid import uuid4

import pytest
from django.utils import timezone

from annotation.models import Annotation, Role
from annotation.selectors.corrections import corrections
from annotation.selectors.finds import marked
from annotation.selectors.marks import TierMarks
from annotation.selectors.ratings import RatingMarks
from annotation.services import annotations, jobs, people, projects
from annotation.services.edits import apply_edit
from annotation.services.exclusions import set_left_out
from annotation.services.reverts import revert
from ml.time import Span
from tests.annotation.exporting import audible, files_of, rows, write
from tests.annotation.helpers import add, fit_of, load, name_speakers, say, suggested, turn
from tests.annotation.teams import each_rates, each_says, exported
from tests.sounds import PLAIN


def examples(project, tier="speaker"):
    jobs.train_now(project)
    names = dict(project.tiers.get(name=tier).labels.values_list("pk", "name"))
    return {names[int(pk)]: n for pk, n in fit_of(project, tier).labelled.items()}


def test_training_and_export_take_the_decision_else_the_majority_and_ties_wait(project, talk, team, take):
    each_says(talk, team, 0, "high", "low", "low")
    each_says(talk, team, 1, "low", "low")
    say(talk, turn(1), "speaker", "high", how="decided")
    each_says(talk, team, 2, "low", "high")
    assert examples(project) == {"low": 1, "high": 1}
    assert exported(project) == [(0, "low"), (1, "high")]
    assert "labels in a tie, which wait for a reviewer: 2" in files_of(project)["README.md"].decode()
    assert sorted(span.start // 2000 for span in suggested(project, "speaker")) == list(range(3, 24))
    assert min(offer.item.start_ms for offer in take(50)) > turn(2).end
    assert len(exported(project, everyone=True)) == 8
    assert exported(project, annotators=["first"]) == [(0, "high"), (1, "low"), (2, "low")]


def test_a_reviewers_correction_decides_where_others_have_labelled_too(project, talk, team, owner):
    each_says(talk, team, 0, "low", "low", "low")
    each_says(talk, team, 1, "low", "high")
    say(talk, turn(1), "speaker", "low", how="decided")
    each_says(talk, team, 2, "low")
    say(talk, Span(turn(2).start, turn(2).start + 200), "speaker", "low", team[1])  # another sound
    speaker = project.tiers.get(name="speaker")
    high = speaker.labels.get(name="high")
    old = [
        speaker.annotation_set.get(start_ms=turn(n).start, author=by) for n, by in enumerate((team[0], owner, team[0]))
    ]
    new = [
        Annotation(recording=talk, tier=speaker, label=high, start_ms=each.start_ms, end_ms=each.end_ms, how="shown")
        for each in old
    ]
    apply_edit(project, id=uuid4(), author=owner, add=new, remove=[each.pk for each in old])
    assert [Annotation.objects.get(pk=each.pk).how for each in new] == ["decided", "decided", "shown"]
    assert exported(project)[:2] == [(0, "high"), (1, "high")]


def test_a_decision_outweighs_a_much_longer_label_on_its_segment(project, talk, team):
    say(talk, Span(0, 6000), "speaker", "low", team[0])
    say(talk, turn(1), "speaker", "high", how="decided")
    assert examples(project) == {"low": 2, "high": 1}


def test_an_audit_counts_as_marked_only_the_events_that_stand(project, talk, team):
    each_says(talk, team, 0, "cough", "laugh", "laugh", tier="event")
    each_says(talk, team, 1, "cough", "sigh", tier="event")
    event = project.tiers.get(name="event")
    assert marked(event, timezone.now()) == {event.labels.get(name="laugh").pk: 1}


def test_a_tie_in_a_complete_stretch_is_not_background_and_a_lone_label_stands(project, talk, team):
    each_says(talk, team, 0, "laugh", "cough", tier="event")
    each_says(talk, team, 1, "laugh", tier="event")
    annotations.mark_complete(recording=talk, span=Span(0, 8000), tier=project.tiers.get(name="event"), author=team[2])
    assert examples(project, "event") == {"laugh": 1, "speech": 2}


def test_not_voice_follows_the_rule_and_as_a_decision_holds_on_every_tier(project, talk, team, take):
    each_says(talk, team, 0, "not voice", "voice", "voice", tier="voice")
    each_says(talk, team, 1, "low", "low")
    say(talk, turn(1), "voice", "not voice", how="decided")
    assert examples(project) == {}
    assert exported(project) == [(0, "voice"), (1, "not voice")]
    assert exported(project, tiers=["speaker"]) == []
    assert [each.not_voice for each in corrections(project, 10)] == [(turn(1),), ()]
    assert sorted(offer.item.start_ms // 2000 for offer in take(50)) == [0, *range(2, 24)]


def test_texts_must_be_the_same_to_agree(project, talk, team, api):
    for n, texts in enumerate([("yes", "yes", "yeah"), ("no", "No")]):
        for user, text in zip(team, texts, strict=False):
            write(talk, turn(n), text, user)
    assert exported(project) == [(0, "yes")]
    listed = api.get("/api/projects/study/disagreements/").json()["results"]
    assert [(each["kind"], each["start_ms"]) for each in listed] == [("tie", 2500), ("split", 500)]


def test_ratings_train_and_export_as_their_mean_with_count_and_deviation(project, talk, team):
    each_rates(talk, team, 1, 4)
    assert "count" not in rows(project)[0]
    tier = each_rates(talk, team, 0, 1, 2, 5)
    assert RatingMarks(tier).rated["rating"].tolist() == pytest.approx([8 / 3, 4])
    found = [(row["annotator"], row["label"], *list(row.items())[-2:]) for row in rows(project)]
    assert found == [
        ("", "2.666666667", ("count", "3"), ("deviation", "2.081666")),
        ("first", "4.0", ("count", "1"), ("deviation", "")),
    ]
    assert b'"valence [deviation]": 2.081666' in gzip.decompress(files_of(project, "lhotse")["supervisions.jsonl.gz"])
    assert b"counts and deviations of mean ratings: 1" in files_of(project, "textgrid")["README.md"]


@pytest.mark.parametrize(
    ("format", "file"), [("csv", "study.csv"), ("jsonl", "study.jsonl"), ("audiofolder", "metadata.csv")]
)
def test_a_mean_between_two_steps_imports_back(project, talk, team, format, file):
    tier = each_rates(talk, team, 0, 1, 2)
    data = files_of(project, format)[file]
    assert b"0.707107" in data
    Annotation.objects.all().delete()
    if format == "audiofolder":
        data = data.replace(data.splitlines()[1].split(b",")[0], b"talk.wav")
    load(project, data, file)
    assert list(Annotation.objects.values_list("tier", "rating")) == [(tier.pk, 1.5)]


def test_everyones_labels_and_the_decisions_make_a_round_trip(project, talk, team, owner, tmp_path):
    each_says(talk, team, 0, "high", "low")
    each_says(talk, team, 1, "high", "low")
    say(talk, turn(1), "speaker", "high", how="decided")
    each_rates(talk, team, 2, 1, 2)
    add(copy := projects.create(name="copy", member=owner, **PLAIN), tmp_path / "talk.wav")
    load(copy, files_of(project, "jsonl", everyone=True)["study.jsonl"], "study.jsonl")
    assert sorted(map(str, rows(copy, everyone=True))) == sorted(map(str, rows(project, everyone=True)))
    assert rows(copy) == rows(project)


def test_one_action_leaves_a_person_out_and_one_brings_them_back(project, talk, team, api, take):
    name_speakers(talk)
    each_says(talk, team, 4, "high")
    say(talk, turn(0), "speaker", "high", team[0])
    say(talk, turn(5), "voice", "not voice", team[0])
    event = project.tiers.get(name="event")
    annotations.mark_complete(recording=talk, span=Span(0, 8000), tier=event, author=team[0])
    project.memberships.filter(user=team[0]).delete()
    before = examples(project), exported(project)
    assert before[0] == {"low": 1, "high": 3}

    def put(left_out):
        assert api.put(f"/api/projects/study/annotators/{team[0].pk}/", {"is_left_out": left_out}).status_code == 204

    put(True)
    put(True)
    assert examples(project) == {"low": 2, "high": 2}
    assert exported(project) == exported(project, everyone=True) == [(0, "low"), (1, "high"), (2, "low"), (3, "high")]
    assert len(exported(project, annotators=["first"])) == 3
    assert "labels of people who are left out: 3" in files_of(project)["README.md"].decode()
    assert not len(TierMarks(event).complete)
    assert b'"complete"' not in files_of(project, "jsonl")["study.jsonl"]
    assert {4, 5} < {offer.item.start_ms // 2000 for offer in take(50)}
    put(False)
    assert (examples(project), exported(project)) == before
    back, out = project.changes.all()[:2]
    assert (out.summary, back.summary) == ("Left out the labels of first", "Brought back the labels of first")
    revert(back, by=people.owner(), role=Role.OWNER)
    assert examples(project) == {"low": 2, "high": 2}


def test_a_suggestion_does_not_overlap_the_labels_asked_for_of_someone_left_out(project, talk, team):
    name_speakers(talk)
    each_says(talk, team, 4, "high")
    set_left_out(project, team[0], left_out=True, by=people.owner())
    jobs.train_now(project)
    found = exported(project, annotators=["first"], suggestions=True, tiers=["speaker"])
    assert [each for each in found if each[0] in (4, 5)] == [(4, "high"), (5, "high")]


def test_anyones_word_is_enough_to_silence(project, talk, team):
    for n in range(24):
        say(talk, turn(n), "speaker", "stays")
    each_says(talk, team, 0, "withdraws", "stays", "stays")
    each_says(talk, team, 1, "private", "laugh", "laugh", tier="event")
    set_left_out(project, team[0], left_out=True, by=people.owner())
    jobs.train_now(project)
    assert audible(project, withdrawn=["withdraws"], silence_private=True) == [2, 3]


def test_a_person_is_told_that_they_are_left_out_or_no_longer_a_member(project, owner, team, client):
    client.force_login(team[0])
    for left_out in (True, False):
        set_left_out(project, team[0], left_out=left_out, by=owner)
        page = client.get(f"{project.get_absolute_url()}label/")
        assert (b"Your labels are left out" in page.content) == left_out
    project.memberships.filter(user=team[0]).delete()
    assert "not a member" in client.get(f"/api/projects/{project.name}/tiers/").json()["detail"]
