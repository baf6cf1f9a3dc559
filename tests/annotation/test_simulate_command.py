import sys

import numpy as np
import pytest
from django.core.management import call_command

from annotation.models import Project
from annotation.services.simulations import from_files
from annotation.services.simulations.tables import read_task
from annotation.services.storage import interval_vectors, segment_vectors
from ml.simulation import encoding
from tests.annotation.helpers import add, written
from tests.annotation.helpers import load as import_labels
from tests.installation import rows_of
from tests.sounds import HIGH, LOW, turns, wav

QUICK = ("--features", "classic", "--budget", 8, "--batch", 4, "--seeds", 1, "--fold-count", 3, "--processes", 1)


@pytest.fixture
def simulate(capfd, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", sys.path.copy())

    def run(*arguments, status=0):
        ended = 0
        try:
            call_command("simulate", *map(str, arguments))
        except SystemExit as stop:
            ended = stop.code
        out, err = capfd.readouterr()
        assert ended == status, err
        return rows_of(out), err

    return run


@pytest.fixture
def clips(tmp_path):
    """Twelve clips by three speakers, and their table in a folder beside them."""
    lines = ["file,label,speaker"]
    for n in range(12):
        wav(tmp_path / f"clips/{n:02}.wav", turns([[LOW, HIGH][n % 2]], seed=n))
        lines.append(f"clips/{n:02}.wav,{['low', '=high'][n % 2]},s{n // 4}")
    return table(tmp_path / "tasks/pitch.csv", lines)


@pytest.fixture
def stretches(tmp_path):
    """Twelve stretches of one recording. The speaker and the fold change within it."""
    wav(tmp_path / "long.wav", turns([LOW, HIGH] * 6))
    lines = [f"long.wav,{2 * n + 0.5},{2 * n + 1.5},{['low', 'high'][n % 2]},s{n // 6},{n // 3}" for n in range(12)]
    return table(tmp_path / "long.csv", ["file,start,end,label,speaker,fold", *lines])


def table(path, lines):
    path.parent.mkdir(exist_ok=True)
    path.write_text("\n".join(lines) + "\n")
    return path


def task_in(path, window=None, **options):
    source = read_task(path, **options)
    return from_files.with_vectors(from_files.task_of(source)[0], source, ["classic"], window=window)


def test_it_prints_a_summary_writes_its_files_and_leaves_no_project(simulate, clips, tmp_path, data_folder):
    rows, said = simulate(clips, *QUICK, "-o", "out", "-o", "figure.pdf")
    assert [(row["strategy"], row["uar"], row["all_labels"]) for row in rows] == [
        (strategy, "1.000", "1.000") for strategy in ("default", "random", "margin")
    ]
    assert said.startswith("pitch: 12 items in 2 classes; 3 folds by speaker, 1 seed, batches of 4")
    assert rows_of((tmp_path / "out/summary.csv").read_text()) == rows
    assert [row["labels"] for row in rows_of((tmp_path / "out/curves.csv").read_text())] == ["4", "8"] * 3
    assert len(rows_of((tmp_path / "out/runs.csv").read_text())) == 3 * 3 * 2
    assert "all labels" in (tmp_path / "out/curves.svg").read_text()
    assert (tmp_path / "figure.pdf").read_bytes().startswith(b"%PDF")
    assert not Project.objects.exists()
    assert [folder.name for folder in data_folder.iterdir() if folder.is_dir()] == ["simulate"]


def test_vectors_are_those_that_a_project_gets(project, clips, stretches, tmp_path):
    add(project, tmp_path / "clips", clips=True)
    own = [segment_vectors(project, recording)["vector"] for recording in project.recordings.all()]
    assert (task_in(clips).vectors["classic"] == np.vstack(own)).all()

    add(project, tmp_path / "long.wav")
    intervals = [(2000 * n + 500, 2000 * n + 1500, 0) for n in range(12)]
    own = interval_vectors(project, project.recordings.get(name="long.wav"), intervals)
    # A round encodes with several threads, which round differently.
    assert task_in(stretches).vectors["classic"] == pytest.approx(own, rel=2e-3, abs=2e-3)


def test_a_second_run_decodes_only_what_has_changed(clips, tmp_path, monkeypatch):
    task_in(clips)
    wav(tmp_path / "clips/03.wav", turns([LOW], seed=99))
    decoded, store = [], encoding.store
    monkeypatch.setattr(encoding, "store", lambda audio, *rest: decoded.append(audio.name) or store(audio, *rest))
    task_in(clips)
    assert decoded == ["03.wav"]


def test_a_table_from_a_spreadsheet_in_another_folder_gives_the_same_task(clips, tmp_path):
    lines = [line.replace(",", ";").replace("clips/", "").replace(".wav", "") for line in clips.read_text().split()[1:]]
    lines[0] = lines[0].replace("low", "LOW")
    other = tmp_path / "tasks/other.csv"
    other.write_text("\r\n".join(["My task", "", "Filename;Label;SPEAKER", *reversed(lines)]), "utf-16")
    assert (task_in(other, audio=tmp_path / "clips").items == task_in(clips).items).all()


def test_an_export_is_a_task(simulate, project, clips, tmp_path):
    add(project, tmp_path / "clips", clips=True)
    import_labels(project, clips.read_text(), tier="pitch")
    (tmp_path / "export.csv").write_bytes(written(project, suggestions=True)["study.csv"])
    assert "Choose with --tier from: " in simulate("export.csv", *QUICK, status=1)[1]
    assert simulate("export.csv", "--tier", "Pitch", *QUICK)[0] == simulate(clips, *QUICK)[0]


def test_folds_can_change_within_a_recording(simulate, stretches):
    assert "4 folds as given" in simulate(stretches, *QUICK, "--strategy", "entropy")[1]


def test_windows_are_cut_every_65_ms_and_keep_their_intervals_label(stretches):
    items = task_in(stretches, window=215).items
    assert len(items) == 12 * 13
    assert items[["start", "end"]][[0, 1, 12, 13]].tolist() == [(500, 715), (565, 780), (1280, 1495), (2500, 2715)]
    assert items["label"][11:15].tolist() == [2, 2, 1, 1]


def test_the_papers_recipe_models_each_speaker_alone(simulate, stretches, tmp_path):
    rows, said = simulate(stretches, "--paper", "--strategy", "paper-gmm", "--fold-count", 3, "-o", "paper.svg")
    assert [(row["speaker"], row["features"], row["pool"], row["labels"]) for row in rows] == [
        (speaker, "classic", "56", "28") for speaker in ("s0", "s1")
    ]
    assert "gmean" in rows[0]
    assert "3 folds blocked in time, 1 seed, batches of 50, classic features, RBF SVM" in said
    assert sorted(path.name for path in tmp_path.glob("*.svg")) == ["paper-s0.svg", "paper-s1.svg"]


def test_the_papers_recipe_says_what_it_cannot_do_with_clips(simulate, clips, tmp_path):
    wav(tmp_path / "clips/00.wav", turns([LOW])[8000:9600])
    rows, said = simulate(clips, "--paper", "--strategy", "paper-svdd", "--budget", 50, "--against", "LOW")
    assert [(row.get("speaker"), row["labels"]) for row in rows] == [(None, "50")]
    for part in ("no speaker here has enough", "no order in time", "3 folds by speaker", "shorter than a window: 1."):
        assert part in said


def test_a_strategy_in_the_working_folder_serves_both_commands(simulate, talk, clips, tmp_path, capfd):
    (tmp_path / "my_strategies.py").write_text("def first(learner, X):\n    print('chatter')\n    return 0\n")
    rows, _ = simulate(clips, *QUICK, "--strategy", "my_strategies.first,random")
    assert [row["strategy"] for row in rows] == ["my_strategies.first", "random"]
    call_command("queue", "study", "--tier", "speaker", "-n", "3", "--strategy", "my_strategies:first")
    assert [row["file"] for row in rows_of(capfd.readouterr().out)] == ["talk.wav"] * 3


@pytest.mark.parametrize(
    ("line", "options", "message"),
    [
        ("gone.wav,0,1,low,s0,0", [], 'long.csv, line 14: "gone.wav" is not in'),
        ("long.wav,0.5,1.5,high,s0,0", [], 'line 14: It says "high", but line 2 says "low"'),
        ("long.wav,3,2,low,s0,0", [], "line 14: It ends before it starts"),
        ("long.wav,0,1,low,s0,", [], "line 14: It has no fold"),
        ("long.wav,0,one,low,s0,0", [], 'line 14: "one" is not a number'),
        ("long.wav,20,30,low,s0,0", [], "it is 24.000 s long, but the row ends at 30.000 s"),
        ("long.wav,20,30,low,s0,0", [], "long.csv, line 14: "),
        ("long.csv,0,1,low,s0,0", [], "long.csv: it is not audio"),
        ("", ["--batch", "0"], "The batch is 0"),
        ("", ["--strategy", "best"], 'There is no strategy "best"'),
        ("", ["--against", "mid"], 'has no label "mid"'),
        ("", ["-o", "long.csv"], "is the task itself"),
        ("", ["-o", "figure.docx"], "neither a folder nor"),
        ("", ["-o", "long.wav/out"], "cannot be written"),
    ],
)
def test_bad_input_is_named_and_nothing_is_written(simulate, stretches, tmp_path, line, options, message):
    stretches.write_text(before := stretches.read_text() + line)
    rows, said = simulate(stretches, *QUICK, "-o", "out", *options, status=1)
    assert message in said
    assert (rows, (tmp_path / "out").exists(), stretches.read_text()) == ([], False, before)
