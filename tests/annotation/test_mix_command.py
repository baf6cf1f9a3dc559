"""`earmark mix` and `earmark sweep`."""

from pathlib import Path

import numpy as np
import pytest
import soundfile
from django.core.management import call_command
from scipy import signal

from annotation.models import Annotation
from tests.annotation.helpers import add
from tests.installation import rows_of
from tests.sounds import HIGH, LOW, RATE, noise, tone, turns, wav, with_sounds

APART = ("--overlap-chance", 0, "--pause", 0.5, 1)


@pytest.fixture
def run(capfd, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, hz in (("ann", LOW), ("bob", HIGH)):
        for take in range(3):
            wav(tmp_path / "clean" / name / f"{name}_{take}.wav", turns([hz, hz], seed=take))

    def run(*arguments, status=0):
        ended = 0
        try:
            call_command(*map(str, arguments))
        except SystemExit as stop:
            ended = stop.code
        err = capfd.readouterr().err
        assert ended == status, err
        return err

    return run


def table(path):
    return rows_of(Path(path).read_text())


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


def heard(row):
    samples = soundfile.read(f"out/{row['file']}")[0]
    return samples[round(float(row["start"]) * RATE) : round(float(row["end"]) * RATE)]


def pitch(samples):
    return np.abs(np.fft.rfft(samples)).argmax() * RATE / len(samples)


def test_each_label_lies_on_its_speakers_voice_and_the_corpus_imports(run, project):
    wav(Path("noise/hiss/a.wav"), noise(3, 0.1))
    wav(Path("room.wav"), np.append(np.zeros(4000), [1, 0, 0.3]))
    run("mix", "clean", "--noise", "noise", "--rooms", "room.wav", "--speakers", "folder", "-o", "out", *APART)
    said = [row for row in table("out/labels.csv") if row["tier"] == "speaker"]
    assert sorted(row["label"] for row in said) == ["ann"] * 6 + ["bob"] * 6
    for row in said:
        assert pitch(heard(row)) == pytest.approx({"ann": LOW, "bob": HIGH}[row["label"]], rel=0.06)
        assert len(heard(row)) / RATE == pytest.approx(1, abs=0.03)
    assert len({row["speech"] for row in table("out/snippets.csv")}) == 6
    add(project, Path("out"))
    run("import", "study", "out")
    assert sorted(set(Annotation.objects.values_list("tier__name", "label__name"))) == [
        ("speaker", "ann"),
        ("speaker", "bob"),
        ("voice", "voice"),
    ]
    assert Annotation.objects.count() == 24


def test_a_seed_gives_the_same_bytes_in_any_order_and_another_seed_others(run):
    run("mix", "clean/ann", "clean/bob", "-o", "one")
    run("mix", "clean/bob", "clean/ann", "-o", "two")
    assert contents("one") == contents("two")
    run("mix", "clean/bob", "clean/ann", "-o", "two", "--seed", 1, "--repeat", 2)
    assert len(table("two/snippets.csv")) == 12
    assert contents("one")["scene-0001.flac"] != contents("two")["scene-0001.flac"]


def test_labels_of_the_clean_speech_move_with_it(run):
    wav(Path("clean/beep.wav"), with_sounds(turns([LOW] * 3), {2.7: tone(0.4, 2000)}))
    Path("said.csv").write_text(
        "File;Start;End;Tier;Label\n"
        "beep;2,7;3,1;event;=beep\n"
        "beep.wav;;;Speaker;Cy\n"
        "ann_1;;;affect;calm\n"
        "elsewhere.wav;;;affect;sad\n"
    )
    err = run("mix", "clean", "--labels", "said.csv", "--speakers", "prefix", "-o", "out", *APART)
    assert "labels of other files: 1" in err
    rows = {row["label"]: row for row in table("out/labels.csv")}
    assert rows.keys() == {"'=beep", "Cy", "calm", "ann", "bob", "voice"}
    beep = np.abs(np.fft.rfft(heard(rows["'=beep"]))) ** 2
    assert beep[800] / beep.sum() > 0.7  # 2 kHz, and all through it
    assert len(heard(rows["calm"])) / RATE == pytest.approx(3, abs=0.03)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("--snr", 9, 3), "SNR runs from 9 down to 3"),
        (("--noise-chance", "nan"), "between 0 and 1"),
        (("--noise", "text.wav"), "text.wav: "),
        (("--rooms", "silent.wav"), "it is silent"),
        (("--rooms", "nowhere"), "no such file"),
        (("--labels", "other.csv"), "No label is about any of the speech"),
        (("--repeat", 10**7), "Mix it in parts"),
        (("-o", "clean/out"), "among its own sources"),
        (("-o", "mine"), "holds files that Earmark did not write"),
    ],
)
def test_bad_input_names_its_cause_and_writes_nothing(run, tmp_path, arguments, cause):
    Path("text.wav").write_text("no sound")
    Path("other.csv").write_text("file,affect\nelse.wav,sad\n")
    wav(Path("silent.wav"), np.zeros(100))
    wav(Path("mine/scene-0001.flac"), tone(1))

    def files():
        return {path for path in Path().rglob("*") if path.is_file() and path.parts[0] != "data"}

    before = files()
    assert cause in run("mix", "clean", "-o", "out", *arguments, status=1)
    assert files() == before


def test_a_recorded_sweep_becomes_a_room(run):
    run("sweep", "-o", "sweep.wav")
    played, rate = soundfile.read("sweep.wav")
    echoed = np.append(played, np.zeros(4800)) + 0.5 * np.append(np.zeros(4800), played)
    phone = signal.resample_poly(with_sounds(noise(5, rate=rate), {1: 0.2 * echoed}, rate), 147, 160)
    run("sweep", wav(Path("phone.wav"), phone, 44_100), "-o", "room.wav")
    response = soundfile.read("room.wav")[0]
    assert response[response.argmax() + 4800] == pytest.approx(0.5, abs=0.03)
    assert "Name a new one" in run("sweep", "phone.wav", "-o", "phone.wav", status=1)
