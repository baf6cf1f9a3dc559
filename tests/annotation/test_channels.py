"""Recordings with a microphone for each person."""

from uuid import uuid4

import numpy as np
import pytest

from annotation.models import Annotation
from annotation.services import enrolments, jobs, queue, recordings, tiers
from ml.errors import EarmarkError
from ml.time import Span
from tests.annotation.helpers import add, export_rows, load, say, written
from tests.installation import rows_of
from tests.sounds import HIGH, LOW, interview, turns, vowel, wav

API = "/api/projects/study/"
#: The two take turns, and at 13 s both speak at once.
FIRST, SECOND = (1, 5, 9, 13), (3, 7, 11, 13)


@pytest.fixture
def file(tmp_path):
    sounds = ({at: vowel(1, hz) for at in starts} for starts, hz in ((FIRST, LOW), (SECOND, HIGH + 17)))
    return wav(tmp_path / "pair.wav", interview(*sounds, seconds=16))


@pytest.fixture
def pair(project, file):
    add(project, file, channels_are="separate")
    return project.recordings.get()


def machine(project, tier):
    """The second at which each of its suggestions starts, with its channel and label."""
    project.refresh_from_db()
    rows = (row for row in export_rows(project, suggestions=True) if (row.source, row.tier) == ("model", tier))
    return sorted((round(row.start / 1000), row.channel, row.value) for row in rows)


def both(first, second):
    return sorted([(at, 1, first) for at in FIRST] + [(at, 2, second) for at in SECOND])


def work(project):
    jobs.finish(project.jobs.all(), "ingest")
    jobs.train_now(project)


def test_each_channel_is_a_speaker_and_what_bleeds_in_is_dropped(pair, project):
    assert machine(project, "voice") == both("voice", "voice")
    assert machine(project, "speaker") == both("pair:1", "pair:2")
    assert not Annotation.objects.exists()


def test_one_answer_names_a_whole_channel(pair, project, take):
    offers = take()
    assert sorted(offer.item.channel for offer in offers) == [1, 2]
    assert "all of channel" in offers[0].reason
    say(pair, Span(3000, 4000), "speaker", "Ann", channel=2)
    jobs.train_now(project)
    assert machine(project, "speaker") == [row for row in both("pair:1", "Ann") if row[0] != 3]
    assert [offer.item.channel for offer in take()] == [1]


def test_merging_a_channels_speaker_names_it_too(pair, project):
    tier = project.tiers.get(name="speaker")
    tiers.merge_labels(tier.labels.get(name="pair:1"), into=tiers.add_label(tier, name="host"))
    jobs.train_now(project)
    assert machine(project, "speaker") == both("host", "pair:2")


def test_a_label_or_a_skip_on_one_channel_leaves_the_other_open(pair, project, take, owner):
    def overlapping():
        return sorted(offer.item.channel for offer in take(20, ["event"]) if offer.item.start_ms > 12_000)

    assert overlapping() == [1, 2]
    say(pair, Span(12_900, 14_100), "event", "laugh", channel=1)
    assert overlapping() == [2]
    jobs.train_now(project)
    assert overlapping() == [2]
    place = {"recording": pair, "span": Span(12_900, 14_100), "tier": project.tiers.get(name="event"), "user": owner}
    queue.skip(id=uuid4(), channel=1, **place)
    assert overlapping() == [2]
    say(pair, Span(12_900, 14_100), "event", "speech")
    assert overlapping() == []


def test_cards_and_clips_keep_to_their_channel(pair, project, api):
    label = project.tiers.get(name="speaker").labels.get(name="pair:2")
    cards = api.get(f"{API}segments/suggested/", {"label": label.pk}).json()["results"]
    assert [card["channel"] for card in cards] == [2] * 4
    picked = api.post(f"{API}segments/picked/", {"tier": label.tier_id, "segments": cards[-1:]}).json()["results"]
    assert picked == cards[-1:]

    def level(channel):
        clip = api.get(f"{API}recordings/{pair.pk}/clip/", {"start_ms": 3100, "end_ms": 3900, "channel": channel})
        return np.frombuffer(clip.content[44:], "<i2").std()

    assert level(2) / level(1) == pytest.approx(10, rel=0.05)


def test_suggestions_keep_their_channels_through_an_export_and_an_import(pair, project):
    header = "file,start,end,tier,label,channel,source\n"
    load(project, header + "pair.wav,13,14,affect,happy,2,model\n")
    assert machine(project, "affect") == [(13, 2, "happy")]
    index = written(project, "vectors")["index.csv"].decode().splitlines()
    assert [line.rsplit(",", 1)[1] for line in index[:4]] == ["channel", "1", "2", "1"]


def test_the_page_asks_when_channels_differ_and_a_yes_keeps_the_labels(project, file, api, tmp_path):
    add(project, file, wav(tmp_path / "twice.wav", np.column_stack([turns([LOW, HIGH])] * 2)))
    assert dict(project.recordings.values_list("name", "channels_are")) == {
        "pair.wav": "differing",
        "twice.wav": "mixed",
    }
    assert "microphone of their own" in api.get("/projects/study/").text
    said = say(project.recordings.get(name="pair.wav"), Span(1000, 2000), "event", "laugh")
    assert api.post(f"{API}segmenting/channels/", {"channels": "separate"}).json()["jobs"] == 1
    assert "microphone of their own" not in api.get("/projects/study/").text
    work(project)
    assert machine(project, "speaker") == both("pair:1", "pair:2")
    assert Annotation.objects.values_list("pk", "start_ms", "end_ms", "channel").get() == (said.pk, 1000, 2000, None)


def test_mixing_again_or_removing_takes_away_the_speakers_that_nobody_used(pair, project, api):
    say(pair, Span(3000, 4000), "speaker", "pair:2", channel=2)
    api.post(f"{API}segmenting/", {"recording": pair.pk, "channels": "mixed"})
    work(project)
    assert machine(project, "voice") == [(at, None, "voice") for at in range(1, 14, 2)]
    labels = project.tiers.get(name="speaker").labels
    assert [label.name for label in labels.all()] == ["pair:2"]
    api.post(f"{API}segmenting/", {"channels": "separate"})
    work(project)
    assert labels.count() == 2
    recordings.remove(project.recordings.get())
    assert "pair:1" not in [label.name for label in labels.all()]


def test_a_mono_file_is_added_with_a_remark_and_clips_are_refused(project, tmp_path):
    file = wav(tmp_path / "mono.wav", turns([LOW]))
    with pytest.raises(EarmarkError, match="A clip is one segment"):
        add(project, file, clips=True, channels_are="separate")
    [job] = add(project, file, channels_are="separate")
    assert job.message == "added, but it has only one channel"
    assert machine(project, "voice") == [(0, None, "voice")]


def test_an_enrolled_speaker_takes_their_channel_and_can_so_be_withdrawn(pair, project, tmp_path, export):
    enrolments.enrol(project, "Ann", [("ann.wav", wav(tmp_path / "ann.wav", turns([LOW] * 4)))])
    jobs.train_now(project)
    assert machine(project, "speaker") == both("Ann", "pair:2")
    rows = rows_of(export("--suggestions", "--withdraw", "Ann")[1])
    assert {row["channel"] for row in rows} == {"2"}


def test_an_export_says_that_an_unnamed_channel_may_be_someone_who_withdrew(pair, project, tmp_path, export):
    add(project, wav(tmp_path / "alone.wav", turns([HIGH])))
    say(project.recordings.get(name="alone.wav"), Span(500, 1500), "speaker", "Bo")
    assert "may have withdrawn, stays in 1 recording" in export("--suggestions", "--withdraw", "Bo")[2]


def test_a_channels_speaker_is_offered_for_merging_and_cannot_be_deleted(pair, project, api):
    page = api.get("/projects/study/settings/").text
    assert 'aria-label="Merge pair:1 into"' in page
    assert 'aria-label="Delete neutral"' in page
    with pytest.raises(EarmarkError, match=r"speaker on channel 1 of pair\.wav"):
        tiers.delete_label(project.tiers.get(name="speaker").labels.get(name="pair:1"))
