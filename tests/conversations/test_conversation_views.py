"""Conversations and the plots of interruptibility, in the API and on the pages."""

import re
from uuid import uuid4

import pytest

from annotation.models import BlindItem, Project
from annotation.selectors.voices import speaker_tier
from annotation.services import annotations, jobs, tiers
from conversations.selectors import surveys
from conversations.selectors.talk import Suggestions, published, talk_in
from conversations.services import studies
from ml.speaker.known import SOMEONE_NEW
from ml.time import Span
from tests.annotation.furnished import client_of
from tests.annotation.helpers import add, name_speakers, say, turn, voice_at
from tests.conversations.turn_taking import mark, recording
from tests.installation import rows_of
from tests.sounds import HIGH, LOW, turns, wav

API, PAGES = "/api/projects/study/", "/projects/study/"


def spans(client, query=""):
    return [(each["name"], each["start_ms"]) for each in client.get(f"{API}conversations/?{query}").json()["results"]]


def talk_of(client, query=""):
    totals = client.get(f"{API}conversations/speakers/?{query}").json()["results"]
    return {each["speaker"]: each["talk_ms"] for each in totals}


@pytest.fixture
def chat(project):
    made = recording(project, "b.wav")
    mark(project, "speaker", (0, 4, "Ann"), (3, 6, "Bob"), (20, 22, "Ann"), (100, 103, "Bob"), file="b.wav")
    return made


@pytest.fixture
def rated(project):
    """Five conversations of 10 s, one every 100 s."""
    recording(project)
    studies.add_template(project)

    def each(tier, *values):
        mark(project, tier, *((100 * n, 100 * n + 10, value) for n, value in enumerate(values) if value is not None))

    each("speaker", *"AAAAA")
    each("interruptibility", 5, 4, 1, 2)
    each("conversation type", "informal", "informal", "formal goal-directed", None, "informal")
    return each


def test_the_list_is_paged_in_order_of_name_and_can_be_narrowed(project, chat, api):
    recording(project, "a.wav")
    mark(project, "speaker", (7, 8, "Bob"))
    assert spans(api) == [("a.wav", 7000), ("b.wav", 0), ("b.wav", 100_000)]
    assert spans(api, "limit=1&offset=2") == [("b.wav", 100_000)]
    assert spans(api, "search=A.w") == [("a.wav", 7000)]
    assert spans(api, f"recording={chat.pk}&gap_ms=10000") == [("b.wav", ms) for ms in (0, 20_000, 100_000)]
    assert api.get(f"{API}conversations/speakers/").json()["results"][0] == {
        "speaker": "Bob", "conversations": 3, "turns": 3, "talk_ms": 7000, "talk_share": 7 / 13
    }  # fmt: skip
    for query in ("gap_ms=5", "gap_ms=soon", "suggestions=perhaps", "recording=999"):
        assert api.get(f"{API}conversations/?{query}").status_code == 400


def test_one_conversation_is_found_by_any_of_its_moments(project, chat, api):
    mark(project, "affect", (0, 4, "happy"), file="b.wav")
    mark(project, "valence", (0, 4, 0.5), (100, 103, -1), file="b.wav")
    found = api.get(f"{API}conversations/{chat.pk}/15000/").json()
    assert found["course"] == {
        "intervals": [[0, 4000, "Ann", False], [3000, 6000, "Bob", False], [20_000, 22_000, "Ann", False]],
        "turns": [[0, 4000, "Ann"], [3000, 6000, "Bob"], [20_000, 22_000, "Ann"]],
        "pauses": [[6000, 20_000]],
        "overlaps": [[3000, 4000]],
        "affect": {"affect": [[0, 4000, "happy", False]], "valence": [[0, 4000, 0.5, False]]},
    }
    assert [(each["labels"], each["rating"]) for each in found["affect"]] == [(["happy"], None), ([], 0.5)]
    assert found["speakers"][1]["transfers"]["median_ms"] == -1000
    assert api.get(f"{API}conversations/{chat.pk}/22000/").status_code == 404
    assert "1:40–1:43" in api.get(f"{PAGES}conversations/{chat.pk}/22000/").text


def test_the_speaker_tier_is_read_again_only_when_it_has_changed(project, talk, api, owner, colleague, monkeypatch):
    reads, read = [], surveys.said_on
    monkeypatch.setattr(surveys, "said_on", lambda *given: reads.append(1) or read(*given))
    first = say(talk, turn(0), "speaker", "low")
    assert talk_of(api) == {"low": 1000}
    say(talk, turn(0), "event", "laugh")
    assert (spans(api), api.get(f"{PAGES}conversations/").status_code, len(reads)) == ([("talk.wav", 500)], 200, 1)

    other = say(talk, turn(1), "speaker", "high", colleague)
    assert talk_of(api) == {"low": 1000, "high": 1000}
    api.patch(f"{API}labels/{other.label_id}/", {"name": "tall"})
    assert talk_of(api) == {"low": 1000, "tall": 1000}
    left_out = project.exclusions.create(user=colleague)
    assert talk_of(api) == {"low": 1000}
    left_out.delete()
    api.delete(f"{API}annotations/{first.pk}/")
    assert talk_of(api) == {"tall": 1000}
    api.delete(f"{API}recordings/{talk.pk}/")
    assert talk_of(api) == {}


def test_suggestions_follow_the_project_the_request_and_each_round(project, talk, api):
    assert talk_of(api, "suggestions=true") == {}
    name_speakers(talk)
    assert talk_of(api) == {"low": 2000, "high": 2000}
    assert api.patch(f"{API}conversations/study/", {"with_suggestions": True}).json()["gap_ms"] == 60_000
    assert min(talk_of(api).values()) > 11_000
    assert talk_of(api, "suggestions=false") == {"low": 2000, "high": 2000}
    project.tiers.filter(name="speaker").update(hide_suggestions=True)
    assert talk_of(api) == {"low": 2000, "high": 2000}
    assert "hides its suggestions" in api.get(f"{PAGES}conversations/").text


def test_a_voice_that_matches_nobody_is_no_talk(project, talk):
    name_speakers(talk)
    project.refresh_from_db()
    stored, pool = published(speaker_tier(project))
    assert len(talk_in(project, None, Suggestions(stored, pool))[talk.pk]) == 24
    unknown = stored.copy()
    unknown[-2:] = (0, 0.9, SOMEONE_NEW)
    assert len(talk_in(project, None, Suggestions(unknown, pool))[talk.pk]) == 22


def test_an_annotator_is_not_shown_an_answer_that_they_may_be_asked_for(project, talk, team, colleague):
    Project.objects.update(blind_share=100)
    secret = say(talk, turn(0), "speaker", "Secret", team[0])
    say(talk, turn(0), "affect", "angry", team[0])
    say(talk, turn(1), "speaker", "Open", team[0])
    for tier in project.tiers.filter(name__in=["speaker", "affect"]):
        BlindItem.objects.create(recording=talk, tier=tier, start_ms=secret.start_ms, end_ms=secret.end_ms)
    one = f"conversations/{talk.pk}/500/"
    for url in (PAGES + "conversations/", PAGES + one, API + "conversations/", API + one):
        text = client_of(team[1]).get(url).text
        assert [word in text for word in ("Open", "(hidden)", "Secret", "angry")] == [True, True, False, False], url
    assert talk_of(client_of(team[1])) == {}
    assert not BlindItem.objects.filter(seen_by__isnull=False).exists()
    assert "Secret" in client_of(colleague).get(PAGES + one).text
    assert BlindItem.objects.filter(seen_by=colleague).count() == 2


def test_the_template_is_added_once_or_with_a_new_project(project, api):
    assert f'href="{PAGES}conversations/"' not in api.get(PAGES).text
    added = api.post(f"{API}conversations/template/").json()["tiers"]
    assert (len(added), api.post(f"{API}conversations/template/").json()["tiers"]) == (6, added)
    assert f'href="{PAGES}conversations/"' in api.get(PAGES).text
    assert api.post("/api/projects/", {"name": "new", "template": "conversations"}).status_code == 201
    assert len(api.get("/api/projects/new/conversations/study/").json()["tiers"]) == 6
    assert api.post("/api/projects/", {"name": "odd", "template": "other"}).status_code == 400


def test_a_page_names_a_bad_gap_and_keeps_names_as_text(project, chat, api):
    mark(project, "speaker", (1, 2, "<b>x"), file="b.wav")
    for path in ("conversations/", f"conversations/{chat.pk}/0/"):
        text = api.get(f"{PAGES}{path}?gap=0.2").text
        assert ("from 1 second to 24 hours" in text, "&lt;b&gt;x" in text, "<b>x" in text) == (True, True, False)


def test_a_long_conversation_is_drawn_small_in_the_list_and_whole_on_its_page(project, api):
    made = recording(project)
    mark(project, "speaker", *((n, n + 0.5, "AB"[n // 1500]) for n in range(3000)))
    # Each speaks for half the time of their half.
    lanes = re.findall(r'<g [^>]*><path d="(.*?)"', api.get(f"{PAGES}conversations/").text)
    assert [re.findall(r"M(\d+) (\d+)", lane)[0] for lane in lanes] == [("0", "50"), ("50000", "50")]
    assert max(map(len, lanes)) < 1000
    lanes = re.findall(r'<g [^>]*><path d="(.*?)"', api.get(f"{PAGES}conversations/{made.pk}/0/").text)
    assert [lane.count("M") for lane in lanes] == [1500, 1500]


def test_interruptibility_by_type(project, rated, api):
    means = api.get(f"{API}interruptibility/means/").json()
    assert (means["conversations"], means["lacking"]) == (5, {"type": 1, "valence": 4, "activation": 4})
    assert {each["name"]: each["people"] for each in means["by_type"] if each["people"]["n"]} == {
        "informal": {"n": 2, "mean": 4.5},
        "formal goal-directed": {"n": 1, "mean": 1},
    }
    points = api.get(f"{API}interruptibility/").json()["results"]
    assert [(each["start_ms"], each["interruptibility"]) for each in points] == [(0, 5), (100_000, 4), (200_000, 1)]
    page = " ".join(api.get(f"{PAGES}conversations/interruptibility/").text.split())
    assert "1 rated conversation has no type" in page
    assert "4 rated conversations have no segment with a rating of activation" in page


def test_interruptibility_on_the_affect_plane(project, rated, api):
    tiers.add_tier(project, name="activation", low=1, high=5)
    rated("valence", 0.9, 0.31, -0.3, -1)
    rated("activation", 5, 4, 1)
    sectors = api.get(f"{API}interruptibility/means/").json()["on_plane"]
    assert {at: (each["name"], each["people"]["mean"]) for at, each in enumerate(sectors) if each["people"]["n"]} == {
        2: ("high activation, high valence", 4.5),
        7: ("low activation, middle valence", 1),
    }
    table = rows_of(api.get(f"{API}interruptibility/chart/?plot=on_plane").text)
    assert [(row["valence"], row["activation"]) for row in table] == [("0.9", "5"), ("0.31", "4"), ("-0.3", "1")]
    for plot in ("by_type", "on_plane"):
        assert "4.5 (n = 2)" in api.get(f"{API}interruptibility/chart/?plot={plot}&format=svg").text


@pytest.mark.parametrize("plot", ["by_type", "on_plane"])
def test_an_empty_plot_can_be_saved(project, api, plot):
    assert "<svg" in api.get(f"{API}interruptibility/chart/?plot={plot}&format=svg").text


def test_suggested_conversation_labels_are_told_apart(project, api, owner, tmp_path):
    pitches = [LOW, HIGH] * 5
    add(project, *(wav(tmp_path / f"{n}.wav", turns([hz] * 2, seed=n)) for n, hz in enumerate(pitches)))
    studies.add_template(project)
    tier, whole = project.tiers.get(name="interruptibility"), Span(500, 3500)
    for n, each in enumerate(project.recordings.all()):
        for at in (0, 1):
            say(each, turn(at), "speaker", voice_at(turn(n)))
        if n < 8:
            say(each, whole, "conversation type", ["informal", "superficial"][n % 2])
            rating = [1, 5][n % 2]
            annotations.annotate(
                id=uuid4(), recording=each, span=whole, tier=tier, author=owner, how="blind", rating=rating
            )
    jobs.train_now(project)

    def counts(query):
        groups = api.get(f"{API}interruptibility/means/?{query}").json()["by_type"][:2]
        return [(each["people"], each["with_suggestions"]["n"]) for each in groups]

    assert counts("") == [({"n": 4, "mean": 5}, 4), ({"n": 4, "mean": 1}, 4)]
    assert counts("suggestions=true") == [({"n": 4, "mean": 5}, 5), ({"n": 4, "mean": 1}, 5)]
    exported = rows_of(api.get(f"{API}export/?format=conversations&suggestions=true").getvalue().decode())
    assert [(row["conversation_type"], row["conversation_type_source"]) for row in exported[7:]] == [
        ("superficial", "person"),
        ("informal", "model"),
        ("superficial", "model"),
    ]
