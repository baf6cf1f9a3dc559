import os
import shutil

import numpy as np
import pytest

from annotation import paths
from annotation.selectors import audio
from annotation.services import ingest, projects, recordings, storage
from ml.errors import EarmarkError
from ml.time import Span
from tests.annotation.helpers import add, say, suggested, turn
from tests.sounds import HIGH, LOW, PLAIN, noise, turns, vowel, wav, with_sounds


def stored_files(data_folder):
    return [file for file in data_folder.rglob("*") if file.is_file()]


def test_a_recording_is_named_from_the_added_folder_on(tmp_path):
    for name in (
        "day1/a.wav",
        "day1/late/b.WAV",
        "day1/._a.wav",
        "day1/.git/c.wav",
        "day1/a.TextGrid",
        "day1/README",
        "d.wav",
    ):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).touch()
    (tmp_path / "day1/late/loop").symlink_to(tmp_path / "day1")
    found = ingest.find_files([tmp_path / "day1/late/..", tmp_path / "d.wav"])
    assert [name for name, _ in found.files] == ["day1/a.wav", "day1/late/b.WAV", "d.wav"]
    assert (len(found.passed_over), found.errors) == (2, [])


def test_what_cannot_be_a_recording_is_named(tmp_path):
    (tmp_path / "empty").mkdir()
    os.mkfifo(tmp_path / "pipe.wav")
    found = ingest.find_files([tmp_path / name for name in ("empty", "pipe.wav", "gone.wav")])
    causes = [error.partition(": ")[2] for error in found.errors]
    assert causes == [
        "there are no recordings in this folder",
        "it is not an ordinary file",
        "there is no such file or folder",
    ]


def test_segments_are_where_the_voice_is(project, talk):
    assert (talk.segments, talk.voice_ms, talk.duration_ms) == (24, 24_000, 48_000)
    assert suggested(project, "voice") == {turn(n): "voice" for n in range(24)}


def test_adding_twice_doubles_nothing_and_the_originals_are_not_needed(project, tmp_path):
    wav(tmp_path / "day1/a.wav", turns([LOW]))
    assert [job.state for _ in range(2) for job in add(project, tmp_path / "day1")] == ["done", "skipped"]
    shutil.rmtree(tmp_path / "day1")
    assert len(audio.clip_wav(project.recordings.get(), turn(0))) == 44 + 2 * 16_000


def test_a_folder_leads_back_to_its_project(project, tmp_path):
    add(project, wav(tmp_path / "day1/a.wav", turns([LOW])).parent)
    assert [ingest.project_from(tmp_path / name) for name in ("day1", "day", ".")] == [project, None, None]


def test_other_audio_under_a_taken_name_is_an_error_that_names_both(project, tmp_path, data_folder):
    files = [wav(tmp_path / "monday/a.wav", turns([LOW])), wav(tmp_path / "tuesday/a.wav", turns([HIGH]))]
    (failed,) = [job for job in add(project, *files) if job.state == "failed"]
    assert project.recordings.get().origin in failed.message
    assert {project.recordings.get().origin, failed.path} == set(map(str, files))
    assert len(list(data_folder.rglob("*.flac"))) == 1


def test_a_bad_file_fails_alone(project, tmp_path):
    wav(tmp_path / "in/good.wav", turns([LOW]))
    wav(tmp_path / "in/silent.wav", np.zeros(8000))
    (tmp_path / "in/text.wav").write_text("not a sound")
    good, silent, text = add(project, tmp_path / "in")
    assert (good.state, good.message) == ("done", "")
    assert (silent.state, silent.message) == ("done", "added, but no voice was found in it")
    assert text.state == "failed"
    assert "not audio" in text.message


def test_a_clip_is_one_segment_whose_vector_leaves_out_the_silence(project, tmp_path):
    word = with_sounds(noise(1.4, 0.0001), {0.2: vowel(1, LOW)})
    add(project, wav(tmp_path / "a.wav", word), wav(tmp_path / "b.wav", np.pad(word, 32_000)), clips=True)
    short, padded = (storage.segment_vectors(project, recording) for recording in project.recordings.all())
    assert padded[["start", "end"]].tolist() == [(0, 5400)]
    np.testing.assert_array_equal(short["vector"], padded["vector"])


def test_stored_audio_goes_when_its_last_recording_does(project, owner, talk, tmp_path, data_folder):
    other = projects.create(name="other", member=owner, **PLAIN)
    add(other, tmp_path / "talk.wav")
    say(talk, Span(500, 700), "event", "cough")
    add(project)
    projects.delete(other)
    assert paths.flac(talk.digest).exists()
    recordings.remove(talk)
    add(project)
    assert stored_files(data_folder) == []


def test_audio_lost_from_the_data_folder_comes_back_when_it_is_added_again(project, talk, tmp_path):
    paths.flac(talk.digest).unlink()
    with pytest.raises(EarmarkError, match="Add the file again"):
        audio.clip_wav(talk, turn(0))
    add(project, tmp_path / "talk.wav")
    assert audio.clip_wav(talk, turn(0)).startswith(b"RIFF")


def test_features_are_never_mixed(project, talk, tmp_path):
    with pytest.raises(EarmarkError, match="cannot be mixed"):
        projects.change(project, features="encoder")
    projects.change(project, extractor="classic0")
    with pytest.raises(EarmarkError, match="made by classic0"):
        storage.extractor_for(project)
