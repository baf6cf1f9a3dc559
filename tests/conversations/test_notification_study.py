"""A study's table and report. Every participant here is simulated."""

import io
from collections import Counter
from datetime import time

import numpy as np
import openpyxl
import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.core.management import call_command

from benchmarks.notifications import simulated_user
from conversations.api import participants as views
from conversations.ml import comparison, preferences
from conversations.ml.preferences import Case
from conversations.models import Observation, Participant
from conversations.notifications import table
from conversations.notifications.report import Trial
from conversations.services import participants
from ml.errors import EarmarkError
from tests.installation import rows_of

URL = "/api/projects/study/notification-study/"
CLEAN = "participant,local_time,place,noise_level,talking,type,answer\np1,14:30,3,41.5,yes,informal,chime\n"


@pytest.fixture
def few_trees(monkeypatch):
    monkeypatch.setattr(preferences, "TREES", 5)


@pytest.fixture
def load(api, project):
    def load(text, name="study.csv", **options):
        file = SimpleUploadedFile(name, text.encode())
        return api.post(f"{URL}table/", {"file": file, **options}, format="multipart").json()

    return load


def entries(text):
    return table.read("study.csv", text.encode()).entries


def simulated(*answers):
    return "".join(table.write(each for n, many in enumerate(answers) for each in simulated_user(n, many, size=16)))


def test_a_table_reads_alike_however_it_was_saved():
    untidy = (
        "\ufeffOur study\r\n\r\nParticipant;Time;Location;Noise level;Is talking;Conversation type;Answer;Mood\r\n"
        ";;;;;;;\r\n p1 ;2:30 PM;3.0;41,5;TRUE;informal;Chime;fine\r\np1;NA;;;;;;\r\nTotal;;3;41,5;;;;"
    )
    read = table.read("study.csv", untidy.encode())
    assert read.remarks == [
        "Passed over the columns Mood.",
        'Passed over line 7, "Total".',
        "Left out 1 row with no answer.",
    ]
    book = openpyxl.Workbook()
    book.active.append(CLEAN.split()[0].split(","))
    book.active.append(["p1", time(14, 30), 3, 41.5, True, "informal", "chime"])
    book.save(file := io.BytesIO())
    assert read.entries == table.read("study.xlsx", file.getvalue()).entries == entries(CLEAN)
    assert read.entries[0].situation.known == {
        "hour": 14.5,
        "place": "3",
        "noise_level": 41.5,
        "talking": "yes",
        "type": "informal",
    }


def test_the_highest_score_is_the_answer_and_a_tie_goes_to_the_quieter():
    read = table.read("a.csv", b"participant,ring,chime,vibration,optical\na,90,10,9,0\na,0,70,70,5\n")
    assert [each.answer for each in read.entries] == ["ring", "vibrate"]
    assert "In 1 row the highest scores tie" in read.remarks[0]


@pytest.mark.parametrize(
    "text",
    [
        "participant,answer,vector\na,ring,-1 2.5 3",
        'participant,answer,vector\na,ring,"[-1, 2.5, 3]"',
        "participant;answer;vector\na;ring;-1 2,5 3",
        "participant,answer,v10,v1,v2\na,ring,3,-1,2.5",
    ],
)
def test_a_vector_is_one_cell_or_numbered_columns(text):
    assert entries(text)[0].vector.tolist() == [-1, 2.5, 3]


def test_errors_name_their_lines_and_nothing_changes(load):
    lines = [
        "p1,25:00,,,,,ring",
        'p1,,"48.137,11.575",,,,ring',
        "p1,,,,no,informal,ring",
        ",,,,,,ring",
        "p1,,,,,,shout",
    ]
    errors = load(CLEAN + "\n".join(lines))["detail"].splitlines()
    assert [each.partition(":")[0] for each in errors] == [f"study.csv, line {n}" for n in range(3, 8)]
    assert ("on the device" in errors[1], "48" in errors[1]) == (True, False)
    for text, message in [
        ("participant,Latitude,answer\na,48.1,ring", "line 1: Earmark takes no coordinates"),
        ("participant,ring,chime\na,1,2", '"vibrate" is missing'),
        ("participant,id,answer\na,1,ring\na,1,light", "on line 2 too"),
        ("participant,answer,vector\na,ring,1 2\na,ring,1 2 3", "those above have 2"),
        ("participant,answer,vector\na,ring,1 nan", "no number"),
        ("participant;messages_from_sender;answer\na;1.200;ring", "not a whole number"),
        ("who,what\na,ring", "No header"),
    ]:
        assert message in load(text)["detail"]
    assert not Participant.objects.exists()


def test_a_dry_run_changes_nothing_and_a_second_import_doubles_nothing(load, api):
    twice = CLEAN + CLEAN.split()[1] + "\np2,,,,,,ring\n"
    assert load(twice, dry_run=True)["summary"] == "2 participants: 3 rows would be added."
    assert not Participant.objects.exists()
    assert load(twice)["added"] == 3
    assert load(twice, "copy.csv")["summary"] == "2 participants: 0 rows added, 3 there already."
    assert load(CLEAN.replace("chime", "light"))["summary"] == "1 participant: 1 row added, 2 removed."
    assert load(CLEAN.replace("14:30", "15:00"), "week 2.csv")["removed"] == 0
    assert (
        load("participant,id,answer\np3,1,ring")["added"] == load("participant,id,answer\np3,1.0,later")["changed"] == 1
    )
    listed = api.get(URL).json()["results"]
    assert [(each["name"], each["answers"], each["in_conversations"]) for each in listed] == [
        ("p1", 2, 2),
        ("p2", 1, 0),
        ("p3", 1, 0),
    ]
    api.delete(f"{URL}{listed[0]['id']}/")
    assert Observation.objects.count() == 2
    api.delete(f"{URL}table/")
    assert not Participant.objects.exists()


def test_folds_are_stratified_even_if_no_answer_was_given_ten_times():
    answers = np.array(["ring"] * 20 + ["chime"] * 7 + ["light"] * 3)
    folds = comparison.folds_of(answers)
    assert np.bincount(folds).tolist() == [3] * 10
    assert np.bincount(folds[:20]).tolist() == [2] * 10
    assert max(Counter(zip(answers[20:], folds[20:], strict=True)).values()) == 1


def test_f1_is_that_of_a_hand_calculation(few_trees):
    # With nothing to go by, all 40 are foreseen as ring: its F1 is 2 × 30 / (40 + 30), and light's is 0.
    f1 = comparison.cross_validated([Case({})] * 40, ["ring"] * 30 + ["light"] * 10)
    assert f1 == pytest.approx((6 / 7 * 0.75, 6 / 7 / 2))


def test_the_vector_is_reduced_on_each_folds_training_rows_alone(few_trees, monkeypatch):
    principal, seen = preferences._principal, []
    monkeypatch.setattr(preferences, "_principal", lambda vectors: seen.append(len(vectors)) or principal(vectors))
    rng = np.random.default_rng(0)
    f1 = comparison.cross_validated([Case({}, each) for each in rng.normal(size=(100, 2304))], ["ring", "light"] * 50)
    assert (seen, f1.weighted < 0.65) == ([90] * 10, True)


def test_a_gain_is_paired():
    over = np.array([0.1, 0.9, 0.3, 0.7, 0.5, 0.2])
    gain = comparison.gain(over + np.arange(1, 7) / 100, over)
    # t(5) is 2.571, and the deviation of 1…6 is 1.871. Six rises out of six happen by chance once in 32 times.
    assert gain == pytest.approx((0.035, 0.035 - 0.01963, 0.035 + 0.01963, 1 / 32, 6), abs=1e-4)
    assert comparison.gain(over, over) == (0, 0, 0, 1, 0)


@pytest.mark.parametrize("is_control", [False, True])
def test_conversational_context_helps_only_those_whose_wishes_depend_on_it(is_control, monkeypatch):
    monkeypatch.setattr(preferences, "TREES", 15)
    users = [simulated_user(n, 150, is_control=is_control) for n in range(3)]
    none, *rich = (
        np.mean([Trial("conversations", context).score(user).weighted for user in users])
        for context in ("none", "affect_and_type", "vector")
    )
    assert all(each - none < 0.02 if is_control else each - none > 0.1 for each in rich), (none, rich)


def test_the_report_is_made_in_short_requests_and_says_who_is_left_out(api, load, few_trees, monkeypatch):
    monkeypatch.setattr(views, "WORK_S", 0)
    load(text := simulated(90, 30, 29))
    assert api.get(f"{URL}report/download/").status_code == 400
    steps = [api.post(f"{URL}report/").json() for _ in range(11)]
    assert [each["progress"] for each in steps] == pytest.approx(np.arange(1, 12) / 11)
    assert (steps[-2]["comparisons"], steps[-1]["is_done"]) == ([], True)
    during, every = steps[-1]["comparisons"]
    assert (during["left_out"], every["left_out"]) == (["simulated-01", "simulated-02"], ["simulated-02"])
    assert [each["context"] for each in during["figures"]] == ["none", "affect_and_type", "vector"]
    none, flag, described, _ = every["figures"]
    assert (every["notifications"], flag["context"]) == (120, "talking")
    assert none["f1"] == pytest.approx(np.mean(list(none["each"].values())))
    assert described["over_flag"]["mean"] == pytest.approx(described["f1"] - flag["f1"])
    assert api.get(f"{URL}report/?average=macro").json()["comparisons"][1]["figures"][0]["f1"] != none["f1"]

    load(text)
    assert api.get(f"{URL}report/").json()["is_done"]
    load("participant,answer\nsimulated-01,ring")
    assert api.get(f"{URL}report/").json()["progress"] == pytest.approx(7 / 11)


def test_a_score_of_rows_that_have_changed_since_is_not_saved(project, load, few_trees):
    load(simulated(30))
    next(scoring := participants.scoring(project))
    load("participant,answer\nsimulated-00,ring")
    assert (list(scoring), Participant.objects.get().scores) == ([], {})


def test_vectors_of_two_sizes_are_not_mixed(project, load):
    load("participant,answer,vector\na,ring,1 2")
    with pytest.raises(EarmarkError, match="both 2 and 3 values"):
        participants.import_table(project, table.read("b.csv", b"participant,answer,vector\nb,ring,1 2 3"))
    assert Participant.objects.count() == 1


def test_the_command_imports_reports_and_deletes(project, tmp_path, capfd, few_trees):
    def run(action, *arguments):
        call_command("notifications", action, "study", *map(str, arguments))
        return capfd.readouterr()

    (file := tmp_path / "a.csv").write_text("participant,talking,answer\n" + "=a,yes,light\n=a,no,ring\n" * 20)
    assert "40 rows would be added" in run("import", file, "--dry-run").err
    with pytest.raises(SystemExit):
        run("report")
    run("import", file)
    out, said = run("report")
    none, flag = rows_of(out)
    assert (flag["context"], flag["weighted_f1"], float(none["weighted_f1"]) < 0.65) == ("talking", "1", True)
    assert "Left out 1 participant with under 30" in said
    assert "Raw pooled vector is not compared" in said
    assert rows_of(run("report", "--table", "participants").out)[0]["participant"] == "'=a"
    assert "Deleted 40" in run("delete", "--participant", "=a").err
