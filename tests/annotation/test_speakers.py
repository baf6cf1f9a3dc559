"""Clusters, enrolment, verification, and voices that are someone new."""

from collections import Counter
from uuid import uuid4

import numpy as np
import pytest
from django.core.management import call_command

from annotation import paths
from annotation.models import Annotation, Enrolment, Job
from annotation.selectors import cards
from annotation.selectors.voices import voiceprints_of
from annotation.services import annotations, enrolments, jobs, projects, recordings, tiers
from annotation.services.voiceprints import make_now
from ml.audio.load import load
from ml.errors import EarmarkError
from tests.annotation.helpers import add, export_rows, labelled, name_speakers, say, suggested, turn
from tests.installation import rows_of
from tests.ml.test_speaker import model, over_time
from tests.sounds import HIGH, LOW, noise, turns, wav

STUDY = "/api/projects/study/"


@pytest.fixture
def sample(tmp_path):
    return lambda name, hz, seed=1: wav(tmp_path / "samples" / f"{name}.wav", turns([hz] * 4, seed=seed))


@pytest.fixture
def run(capfd):
    def run(command, *arguments):
        try:
            call_command(command, "study", *map(str, arguments))
        except SystemExit:
            raise EarmarkError(capfd.readouterr().err) from None
        return rows_of(capfd.readouterr().out)

    return run


def by_turn(said):
    return {span.start // 2000: name for span, name in said.items()}


def enrol(api, name, *files):
    return api.post(f"{STUDY}enrolments/", {"speaker": name, "file": [file.open("rb") for file in files]}, "multipart")


def test_naming_a_cluster_labels_one_voice_in_every_recording_and_is_undone(talk, project, api, tmp_path):
    add(project, wav(tmp_path / "later.wav", turns([LOW, HIGH] * 3, seed=1)))
    assert api.get(f"{STUDY}clusters/").json()["stem"] == ""
    api.post(f"{STUDY}clusters/")
    jobs.finish(project.jobs.all(), "voices")
    found = api.get(f"{STUDY}clusters/").json()
    assert [(each["segments"], each["recordings"]) for each in found["results"]] == [(15, 2), (15, 2)]
    [low] = [each for each in found["results"] if each["samples"][0]["start_ms"] // 2000 % 2 == 0]
    stray, corrected = low["samples"][:2]
    naming = {"id": uuid4(), "stem": found["stem"], "cluster": low["number"], "name": "Lo", "left_out": [stray["row"]]}

    assert api.post(f"{STUDY}namings/", naming | {"stem": "older"}).status_code == 409
    assert [api.post(f"{STUDY}namings/", naming).json()["segments"] for _ in range(2)] == [14, 14]
    everywhere = {("talk.wav", n) for n in range(0, 24, 2)} | {("later.wav", n) for n in (0, 2, 4)}
    named = {(file, start // 2000) for file, start, *_ in labelled(project)}
    assert named == everywhere - {(stray["name"], stray["start_ms"] // 2000)}
    assert set(Annotation.objects.values_list("how", "label__name")) == {("bulk", "Lo")}
    assert api.get(f"{STUDY}clusters/").json().items() >= {"count": 1, "strays": 1}.items()

    old = Annotation.objects.get(recording=corrected["recording"], start_ms=corrected["start_ms"])
    api.delete(f"{STUDY}annotations/{old.pk}/")
    kept = say(old.recording, old.span, "speaker", "Other")
    assert api.delete(f"{STUDY}namings/{naming['id']}/").status_code == 204
    assert api.post(f"{STUDY}namings/", naming).status_code == 409, "a late retry must not bring it back"
    assert list(Annotation.objects.all()) == [kept]


def test_an_enrolled_speaker_is_suggested_without_labels_and_a_stranger_is_not(talk, project, api, sample):
    speaker = enrol(api, "Lo", sample("lo", LOW)).json()[0]["speaker"]
    jobs.train_now(project)
    assert by_turn(suggested(project, "speaker")) == dict.fromkeys(range(0, 24, 2), "Lo")
    tier = project.tiers.get(name="speaker")
    assert cards.suggested_as(tier.labels.get(), slice(50)).count == 12

    def questions():
        items = api.post(f"{STUDY}queue/", {"tiers": [tier.pk], "count": 24, "holder": tab}).json()["items"]
        return [(item["start_ms"] // 2000, item["questions"][0]) for item in items]

    tab = uuid4()
    (first, _), *_ = asked = questions()
    assert first % 2 == 1, "the stranger is asked about first"
    for n, question in asked:
        assert (question["someone_new"], (question["suggestion"] or {}).get("label")) == [
            (False, speaker),
            (True, None),
        ][n % 2]

    assert api.post(f"{STUDY}speakers/").json()["name"] == "Speaker 2"
    say(talk, turn(first), "speaker", "Speaker 2")
    assert not any(question["someone_new"] for _, question in questions())
    assert project.jobs.filter(kind=Job.Kind.ROUND, state=Job.State.WAITING).exists()
    jobs.train_now(project)
    assert Counter(suggested(project, "speaker").values()) == {"Lo": 12, "Speaker 2": 11}


def test_a_third_voice_is_not_exported_as_one_of_two_that_are_labelled(project, tmp_path):
    add(project, wav(tmp_path / "talk.wav", turns([LOW, HIGH, 50] * 6)))
    for n in (0, 1, 3, 4):
        say(project.recordings.get(), turn(n), "speaker", ["low", "high"][n % 3])
    jobs.train_now(project)
    assert len(suggested(project, "speaker")) == 14
    make_now(project)
    jobs.train_now(project)
    assert by_turn(suggested(project, "speaker")) == {n: ["low", "high"][n % 3] for n in range(6, 18) if n % 3 < 2}


def test_a_recordings_list_of_speakers_limits_who_is_recognised(talk, project, api, sample):
    enrol(api, "Lo", sample("lo", LOW))
    high = enrol(api, "Hi", sample("hi", HIGH)).json()[0]["speaker"]
    talk.speakers.add(high)
    jobs.train_now(project)
    assert by_turn(suggested(project, "speaker")) == dict.fromkeys(range(1, 24, 2), "Hi")


def test_audio_is_verified_before_any_job_has_run(project, api, sample):
    def verify(file, **more):
        return api.post(f"{STUDY}speakers/verify/", {"file": file.open("rb"), **more}, "multipart").json()

    assert "No speaker is known" in verify(sample("a", LOW))["detail"]
    enrol(api, "Lo", sample("lo", LOW))
    high = enrol(api, "Hi", sample("hi", HIGH)).json()[0]["speaker"]
    again = sample("again", LOW, seed=2)
    assert [(each["name"], each["accepted"]) for each in verify(again)] == [("Lo", True), ("Hi", False)]
    assert [each["name"] for each in verify(again, speaker=high)] == ["Hi"]
    jobs.train_now(project)
    assert [each["equal_error_rate"] for each in api.get(f"{STUDY}speakers/").json()] == pytest.approx([0, 0], abs=0.1)
    curves = rows_of(api.get(f"{STUDY}speakers/det/").content.decode())
    assert {row["series"]: row["false rejects"] for row in curves} == {"Lo": "0", "Hi": "0"}, "each ends with none"


def test_bad_samples_enrol_nobody(project, api, sample, tmp_path):
    good, text = sample("good", LOW), tmp_path / "text.wav"
    text.write_text("words")
    for bad, complaint in [(text, "text.wav: it is not audio"), (wav(tmp_path / "0.wav", noise(1, 0)), "no voice")]:
        assert complaint in enrol(api, "Lo", good, bad).json()["detail"]
    assert not project.tiers.get(name="speaker").labels.exists()
    assert [len(enrol(api, "Lo", good, good).json()) for _ in range(2)] == [1, 0]
    assert 'sample of "Lo" already' in enrol(api, "Hi", good).json()["detail"]
    assert list(project.tiers.get(name="speaker").labels.values_list("name", flat=True)) == ["Lo"]


def test_samples_outlive_their_files_a_merge_and_the_back_end(talk, project, run, sample, tmp_path):
    run("enrol", "Lo", file := sample("lo", LOW))
    file.unlink()
    tier = project.tiers.get(name="speaker")
    with pytest.raises(EarmarkError, match="is enrolled"):
        tiers.delete_label(tier.labels.get())
    tiers.merge_labels(tier.labels.get(), into=tiers.add_label(tier, name="Low"))
    [row] = run("speakers", "--method", "gmm")
    assert (row["speaker"], round(float(row["enrolled"]))) == ("Low", 4)
    assert {file.name.partition(".")[0] for file in paths.voices(project.pk).iterdir()} == {"gmm1"}
    run("speakers", "--method", "network")
    assert len(suggested(project, "speaker")) == 12
    run("enrol", "Low", "--remove")
    assert (suggested(project, "speaker"), Enrolment.objects.count()) == ({}, 0)


def test_a_users_model_is_named_by_command_alone_and_its_loss_stops_no_round(talk, project, api, run, tmp_path):
    (folder := tmp_path / "model").mkdir()
    assert api.patch(STUDY, {"speaker_method": "onnx", "speaker_model": str(folder)}).status_code == 400
    with pytest.raises(EarmarkError, match="holds 0"):
        run("speakers", "--model", folder)
    run("speakers", "--model", model(folder, [1, "t", 80], over_time(1)))
    (folder / "m.onnx").unlink()
    for _ in range(2):
        jobs.train_now(project)
    assert "holds 0" in project.jobs.get(kind=Job.Kind.VOICES).message
    assert "holds 0" in api.get("/projects/study/speakers/").content.decode()
    api.patch(STUDY, {"speaker_method": ""})
    assert project.jobs.get(kind=Job.Kind.VOICES).state == Job.State.WAITING


def test_an_encoder_project_uses_voiceprints_once_a_speaker_is_labelled(project, encoder, tmp_path):
    projects.change(project, features="encoder")
    add(project, wav(tmp_path / "talk.wav", turns([LOW, HIGH] * 4)))
    assert voiceprints_of(project) is None
    name_speakers(project.recordings.get())
    assert voiceprints_of(project).stem.startswith("fused")
    assert by_turn(suggested(project, "speaker")) == {4: "low", 5: "high", 6: "low", 7: "high"}


def test_voiceprints_follow_the_recordings(talk, project, tmp_path):
    make_now(project)
    add(project, wav(tmp_path / "later.wav", turns([LOW] * 3)))
    assert len(make_now(project).segments) == 27
    recordings.remove(talk)
    assert np.unique(make_now(project).segments["recording"]).tolist() == [project.recordings.get().pk]


def test_real_readers_are_recognised_and_verified(project, run, shared_data, tmp_path):
    files = sorted(shared_data.glob("librispeech/ten-speakers/*.opus"))
    readers = {"Ann": files[10:20], "Bob": files[20:30], "stranger": files[60:70]}
    projects.change(project, detector="network")
    add(
        project,
        *(wav(tmp_path / f"{name}{n}.wav", load(own[n])[:64_000]) for name, own in readers.items() for n in range(5)),
        clips=True,
    )
    for name in ("Ann", "Bob"):
        run("enrol", name, *readers[name][8:])
    project.refresh_from_db()
    said = {row.file: row.value for row in export_rows(project, suggestions=True) if row.tier == "speaker"}
    assert said == {f"{name}{n}.wav": name for name in ("Ann", "Bob") for n in range(5)}
    rows = run("verify", *(own[6] for own in readers.values()))
    assert [row["speaker"] if row["accepted"] == "yes" else None for row in rows] == ["Ann", "Bob", None]


def test_a_new_speaker_whose_label_was_undone_serves_again(talk, project):
    first = enrolments.add_new_speaker(project)
    said = say(talk, turn(0), "speaker", first.name)
    assert enrolments.add_new_speaker(project) != first
    annotations.retract(said)
    assert enrolments.add_new_speaker(project) == first


def test_a_name_in_another_letter_case_is_the_same_speaker(project, api, sample, run):
    enrol(api, "Meg", sample("one", LOW))
    enrol(api, "meg", sample("two", LOW, seed=2))
    assert list(Enrolment.objects.values_list("speaker__name", flat=True)) == ["Meg", "Meg"]
    assert run("verify", sample("three", LOW, seed=3), "--speaker", "MEG")[0]["speaker"] == "Meg"
    run("enrol", "meg", "--remove")
    assert not Enrolment.objects.exists()
