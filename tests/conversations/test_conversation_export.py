"""The export format, and the command that lists conversations."""

import zipfile
from io import BytesIO

import pytest
from django.core.management import CommandError, call_command

from annotation.models import Annotation
from annotation.services import jobs, tiers
from conversations.selectors.studies import study_of
from conversations.services import studies
from ml.time import Span
from tests.annotation.exporting import files_of, rows
from tests.annotation.helpers import name_speakers, say, turn
from tests.annotation.teams import each_says
from tests.conversations.turn_taking import mark, recording
from tests.installation import rows_of

BASICS = ("start", "end", "speaker", "turns", "talk_seconds")


def table(project, columns=BASICS, **options):
    return [tuple(row[name] for name in columns) for row in rows(project, format="conversations", **options)]


@pytest.fixture
def chat(project):
    """Two conversations, a minute apart."""
    made = recording(project)
    mark(project, "speaker", (0, 4, "Ann"), (5, 6, "Bob"), (20, 22, "Ann"), (82, 85, "Bob"))
    return made


@pytest.fixture
def listed(capfd):
    def run(*arguments):
        call_command("conversations", "study", *arguments)
        out, err = capfd.readouterr()
        return [tuple(row.values()) for row in rows_of(out)], err

    return run


def test_a_row_for_each_conversation_and_speaker_by_the_projects_gap_or_another(project, chat, export):
    assert table(project) == [
        ("0.000", "22.000", "Ann", "2", "6.000"),
        ("0.000", "22.000", "Bob", "1", "1.000"),
        ("82.000", "85.000", "Bob", "1", "3.000"),
    ]
    studies.change(project, gap_ms=60_001)
    assert table(project, ["end", "turns"]) == [("85.000", "2")] * 2
    assert b"Gap: 60.001 s" in files_of(project, "conversations")["README.md"]
    _, text, _ = export("--format", "conversations", "--gap", "10")
    assert [row["start"] for row in rows_of(text)] == ["0.000", "0.000", "20.000", "82.000"]


def test_a_gap_that_cannot_be_used_is_refused(project, chat, export, api):
    assert export("--format", "conversations", "--gap", "0")[::2] == (
        1,
        "The gap that ends a conversation must be from 1 second to 24 hours.\n",
    )
    assert "has no use for a gap" in export("--gap", "5")[2]
    with pytest.raises(CommandError, match='"nan" is not a number'):
        export("--format", "conversations", "--gap", "nan")
    assert api.get("/api/projects/study/export/?format=conversations&gap_ms=-1").status_code == 400


def test_a_project_without_speakers_gives_a_header_and_says_why(project, talk, export):
    status, text, said = export("--format", "conversations")
    assert (status, len(text.splitlines())) == (0, 1)
    assert "recordings in which nobody is known to speak: 1" in said


def test_suggestions_count_only_when_asked_for(project, talk):
    name_speakers(talk)
    studies.change(project, with_suggestions=True)
    assert table(project, ["speaker", "turns", "suggested_seconds"]) == [("low", "2", "0.000"), ("high", "2", "0.000")]
    for _, turns, talk_seconds, suggested in table(project, [*BASICS[2:], "suggested_seconds"], suggestions=True):
        assert (turns, float(talk_seconds) - float(suggested)) == ("12", pytest.approx(2))


@pytest.mark.parametrize("whose", [{}, {"everyone": True}, {"annotators": ["first", "second", "third"]}])
def test_several_peoples_labels_of_one_turn_count_once(project, talk, team, whose):
    each_says(talk, team, 0, "low", "low", "high")
    each_says(talk, team, 1, "high", "high", "high")
    each_says(talk, team, 2, "low", "high")  # a tie
    columns = ["end", "speaker", "turns", "talk_seconds", "overlaps"]
    assert table(project, columns, **whose) == [("3.500", who, "1", "1.000", "0") for who in ("low", "high")]
    assert table(project, ["speaker", "turns"], annotators=["third"]) == [("high", "1")]


def test_channels_are_heard_together_and_neither_points_nor_silenced_turns_are_talk(project, colleague):
    both = recording(project, channels=2)
    for channel, span, who in ((1, (0, 2000), "Ann"), (2, (500, 2500), "Ann"), (2, (2000, 3000), "Bob")):
        say(both, Span(*span), "speaker", who, channel=channel)
    say(both, Span(9000, 9000), "speaker", "Bob")
    say(both, Span(5000, 6000), "speaker", "Bob")
    decided = say(both, Span(5000, 6000), "voice", "not voice", colleague)
    Annotation.objects.filter(pk=decided.pk).update(how="decided")
    project.tiers.filter(name="speaker").update(name="who")
    assert table(project, [*BASICS[1:], "overlap_seconds"], tiers=["event"]) == [
        ("3.000", "Ann", "1", "2.500", "0.500"),
        ("3.000", "Bob", "1", "1.000", "0.500"),
    ]


def test_a_conversations_labels_and_affect_follow_its_figures(project, chat):
    studies.add_template(project)
    mark(project, "conversation type", (0, 22, "informal"))
    mark(project, "interruptibility", (0, 15, 4), (84, 85, 1))
    mark(project, "affect", (0, 4, "happy"), (5, 6, "sad"), (20, 22, "sad"))
    # The points are a trace.
    mark(project, "valence", (0, 3, 1), (5, 6, -1), (82, 82, 0), (83, 83, 0.5), (84, 84, 0.5))
    first, _, last = (list(row.items())[-4:] for row in rows(project, format="conversations"))
    names = ["conversation_type", "interruptibility", "main_affect", "mean_valence"]
    assert first == list(zip(names, ["informal", "4", "happy", "0.5"], strict=True))
    assert last == list(zip(names, ["", "", "", "0.375"], strict=True))


def test_names_are_replaced_withdrawn_and_never_formulas(project, chat):
    mark(project, "speaker", (83, 84, "=1+1"))
    tiers.add_tier(project, name="@turns", unit="conversation")
    mark(project, "'@turns", (0, 22, "+x"))
    assert table(project, ["speaker", "'@turns"])[::3] == [("Ann", "'+x"), ("'=1+1", "")]
    assert set(table(project, ["file", "speaker"], anonymise=True)) == {
        ("recording1.wav", f"speaker{n}") for n in (1, 2, 3)
    }
    files = files_of(project, "conversations", withdrawn=["Bob"])
    assert [row["speaker"] for row in rows_of(files["study.csv"].decode())] == ["Ann"]
    assert all(b"Bob" not in data for data in files.values())


def test_a_release_keeps_the_table_as_it_was(project, chat, api, export, tmp_path):
    made = api.post("/api/projects/study/releases/", {"name": "v1", "format": "conversations", "gap_ms": 10_000}).json()
    assert made["options"]["gap_ms"] == 10_000
    mark(project, "speaker", (900, 901, "Cy"))
    with zipfile.ZipFile(BytesIO(api.get(f"/api/projects/study/releases/{made['id']}/download/").getvalue())) as kept:
        assert len(rows_of(kept.read("study.csv").decode())) == 4
    again = ("--release", "v1", "--format", "conversations", "--gap", "10", "-o", tmp_path / "again.csv")
    assert export(*again)[0] == 0
    assert len(rows_of((tmp_path / "again.csv").read_text())) == 4


def test_the_command_lists_conversations_and_saves_only_when_told(project, talk, listed):
    assert listed() == (
        [],
        "No speaker is labelled, so there are no conversations. Label some, or import an RTTM file.\n",
    )
    for n, who in ((0, "low"), (1, "high"), (2, "low"), (9, "high")):
        say(talk, turn(n), "speaker", who)
    assert listed("--gap", "5")[0] == [
        ("talk.wav", "0.500", "5.500", "2", "3", "3.000", "2.000", "0.000"),
        ("talk.wav", "18.500", "19.500", "1", "1", "1.000", "0.000", "0.000"),
    ]
    assert listed("--speakers")[0] == [(who, "1", "2", "2.000", "0.5") for who in ("high", "low")]
    assert study_of(project).gap_ms == 60_000

    found, said = listed("--gap", "5", "--suggestions", "--save", "--template")
    assert ([row[4] for row in found], "Added the tiers conversation type" in said) == (["24"], True)
    assert (study_of(project).gap_ms, study_of(project).with_suggestions) == (5000, True)
    assert (len(listed()[0]), len(listed("--no-suggestions")[0])) == (1, 2)
    assert not project.jobs.exclude(state=jobs.Job.State.DONE).exists()
