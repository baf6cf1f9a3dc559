"""Deleting a recording or a project, judged by every file in the data folder and every byte of the database."""

from datetime import timedelta
from pathlib import Path
from uuid import uuid4

import numpy as np
import pytest
from django.apps import apps
from django.db import connection
from django.utils import timezone

from annotation import paths
from annotation.models import Enrolment, Erasure, Job, Project, Recording, Simulation
from annotation.selectors.exports import Options
from annotation.selectors.maps import segment_map
from annotation.services import (
    enrolments,
    erasures,
    ingest,
    jobs,
    mending,
    projects,
    recordings,
    releases,
    rounds,
    segmenting,
    tiers,
    voiceprints,
)
from ml.time import Span
from tests.annotation.helpers import add, load, name_speakers, say, turn
from tests.sounds import HIGH, LOW, PLAIN, turns, wav
from webapp.workers import Steward

API = "/api/projects/study/"
#: Written wherever something can be said of the recording.
SECRET = "zqxjk-secret"


def files():
    return {file for file in paths.root().rglob("*") if file.is_file()}


def in_database(needle):
    """SQLite's files as they lie on disk, log and all. On PostgreSQL, the rows."""
    if connection.vendor == "sqlite":
        main = Path(connection.settings_dict["NAME"])
        return any(needle in file.read_bytes() for file in main.parent.glob(f"{main.name}*"))
    values = (value for model in apps.get_models() for row in model._base_manager.values_list() for value in row)
    return any(
        needle in (bytes(each) if isinstance(each, bytes | memoryview) else str(each).encode()) for each in values
    )


def traces_of(recording):
    """The files that are named for it, or that hold a row of it."""

    def holds(file):
        fields = file.suffix == ".npy" and (array := np.load(file)).dtype.names
        return bool(fields) and "recording" in fields and recording.pk in array["recording"]

    intervals = paths.project(recording.project_id) / "intervals"
    named = {file for file in files() if recording.digest in file.name} | set(intervals.glob(f"{recording.pk}.*"))
    return named | set(filter(holds, files()))


def settle():
    """What the server and its workers would do next."""
    for queue in ("ingest", "train", "voices", "train"):
        jobs.finish(Job.objects.all(), queue)
    Erasure.objects.update(due=timezone.now())
    erasures.sweep()
    mending.mend_reported()


@pytest.fixture
def used(project, talk, owner, api, tmp_path):
    """The recording, with as much made from it as can be."""
    name_speakers(talk)
    say(talk, Span(1600, 2400), "event", "cough")  # no segment, so it gets a vector of its own
    enrolments.enrol(project, "low", [("sample.wav", wav(tmp_path / "sample.wav", turns([LOW] * 4, seed=3)))])
    notes = tiers.add_tier(project, name="notes", kind="text")
    place = {"recording": talk.pk, "tier": notes.pk, "start_ms": 0, "end_ms": 900}
    note = api.post(f"{API}annotations/", place | {"text": f"{SECRET} label"}).json()
    api.delete(f"{API}annotations/{note['id']}/")
    api.post(f"{API}examples/", place | {"note": f"{SECRET} example"})
    api.delete(f"{API}tiers/{notes.pk}/")  # so that the history has copies of both
    load(project, f"file,start,end,event,date\ntalk,4.5,5.5,laugh,{SECRET}\n")
    jobs.train_now(project)
    voiceprints.make_now(project)
    segment_map(project.tiers.get(name="speaker"))
    project.tunings.create(name="learnt", weights=SECRET.encode(), corrections=1, checked=timezone.now())
    job = project.jobs.create(kind=Job.Kind.SIMULATION, state=Job.State.DONE)
    Simulation.objects.create(job=job, tier=project.tiers.get(name="speaker"), plan={}, results={"name": SECRET})
    releases.create(project, name="one", author=owner, format="audiofolder", options=Options(False))
    failed = project.jobs.create(kind=Job.Kind.INGEST, state=Job.State.FAILED, name=talk.name, upload=uuid4())
    (upload := paths.upload(project.pk, failed.upload, talk.name)).parent.mkdir(exist_ok=True)
    upload.write_bytes((tmp_path / "talk.wav").read_bytes())
    return talk


def test_nothing_that_was_made_from_a_deleted_recording_is_left(api, project, used, tmp_path):
    before = files()
    assert {file.relative_to(paths.root()).parts[0] for file in before} == {"audio", "vectors", "projects", "releases"}
    assert {file.parent.name for file in traces_of(used)} >= {"intervals", "rounds", "voices", used.digest[:2]}
    add(project, wav(tmp_path / "other.wav", turns([LOW, HIGH] * 3, seed=1)))
    other = project.recordings.get(name="other.wav")
    fitted, kept = set(paths.rounds(project.pk).iterdir()), set(paths.made_from(other.digest))
    assert in_database(SECRET.encode())

    refusal = api.delete(f"{API}recordings/{used.pk}/")
    assert (refusal.status_code, "1 release (one)" in refusal.json()["detail"]) == (409, True)
    assert api.delete(f"{API}recordings/{used.pk}/?with_releases=true").status_code == 204
    assert not paths.made_from(used.digest)
    settle()

    assert not traces_of(used)
    assert not in_database(SECRET.encode())
    assert kept <= files()
    # Of all that was there before the other recording came, only the enrolled speaker's own voiceprints stay.
    assert [file.name.split(".")[-2] for file in (before | fitted) & files()] == [Enrolment.objects.get().digest]
    assert not project.jobs.filter(name=used.name).exists()
    last = api.get(f"{API}history/").json()["results"][0]
    assert last["summary"] == "Deleted the recording “talk.wav” and its 6 labels, with 1 release"
    assert "cannot be brought back" in api.post(f"{API}history/{last['id']}/revert/").json()["detail"]
    for page in ("", "recordings/", "progress/", "speakers/", "team/history/", "team/guidelines/"):
        assert api.get(f"/projects/study/{page}").status_code == 200


def test_the_last_recording_takes_every_array_with_it(project, used):
    enrolments.remove(project, list(Enrolment.objects.all()))
    recordings.remove(used, with_releases=True)
    settle()
    assert [file for file in files() if file.parent.name != "voices" or np.load(file).size] == []
    assert not project.jobs.filter(state=Job.State.FAILED).exists()


def test_a_deleted_project_leaves_no_file_and_no_sample_but_audio_that_another_has(api, project, used, owner, tmp_path):
    sample = bytes(Enrolment.objects.get().audio)[2000:2064]
    assert in_database(sample)
    add(other := projects.create(name="other", member=owner, **PLAIN), tmp_path / "talk.wav")
    api.delete(API)
    assert not in_database(sample)
    assert not in_database(SECRET.encode())
    assert paths.flac(used.digest).exists()
    projects.delete(other)
    assert files() == set()


def test_a_removed_sample_is_gone_from_the_database_and_its_log(project, tmp_path):
    [sample] = enrolments.enrol(project, "low", [("a.wav", wav(tmp_path / "a.wav", turns([LOW] * 4, seed=5)))])
    piece = sample.audio[2000:2064]
    assert in_database(piece)
    enrolments.remove(project, [sample])
    assert not in_database(piece)


@pytest.mark.parametrize("whole", [False, True])
def test_the_sweep_finishes_a_deletion_whose_process_died_after_the_commit(project, talk, monkeypatch, whole):
    with monkeypatch.context() as dying:
        dying.setattr(erasures, "_carry_out", lambda erasures: None)
        projects.delete(project) if whole else recordings.remove(talk)
    assert paths.flac(talk.digest).exists()
    Steward([]).look()
    assert not paths.made_from(talk.digest)
    Erasure.objects.update(created=timezone.now() - timedelta(days=2))
    settle()
    assert (files(), Erasure.objects.count()) == (set(), 0)


def test_the_sweep_leaves_alone_what_nobody_deleted(project, talk):
    """As when the server is started with an empty database."""
    before = files()
    Project.objects.all().delete()
    settle()
    assert files() == before


@pytest.mark.parametrize("whole", [False, True])
@pytest.mark.parametrize("kind", ["ingest", "segment", "round", "voices"])
def test_what_a_running_job_writes_after_a_deletion_goes_too(project, talk, monkeypatch, tmp_path, kind, whole):
    module, name = {
        "ingest": (ingest, "store"),
        "segment": (segmenting.storage, "save_array"),
        "round": (rounds, "_retrain"),
        "voices": (voiceprints, "save_array"),
    }[kind]
    usual, reached = getattr(module, name), []

    def deleting_first(*given, **named):
        if not reached:
            reached.append(projects.delete(project) if whole else recordings.remove(talk))
        return usual(*given, **named)

    name_speakers(talk)
    monkeypatch.setattr(module, name, deleting_first)
    if kind == "ingest":
        paths.flac(talk.digest).unlink()  # so that adding it again stores it again
        ingest.add_files(project, [(talk.name, tmp_path / "talk.wav")])
    elif kind == "segment":
        segmenting.segment_again(projects.change(project, detector="network"), [talk])
    elif kind == "round":
        say(talk, turn(9), "speaker", "high")
        jobs.request_round(project)
    else:
        jobs.request_voices(project, start=True)
    settle()
    assert reached
    assert not Recording.objects.exists()
    assert [file for file in files() if whole or file.parent.name != "voices" or np.load(file).size] == []


def test_segmenting_again_leaves_no_voiceprints_of_the_old_segments(project, talk):
    voiceprints.make_now(project)
    old = paths.cut_from(talk.digest, talk.segmentation)
    assert len(old) == 2
    segmenting.segment_again(projects.change(project, detector="network"), [talk])
    jobs.finish(project.jobs.all(), "ingest")
    assert not files() & set(old)


def test_a_release_without_the_recording_stays(project, talk, owner, tmp_path):
    releases.create(project, name="earlier", author=owner, format="csv", options=Options(False))
    add(project, wav(tmp_path / "later.wav", turns([LOW] * 2, seed=1)))
    later = project.recordings.get(name="later.wav")
    name_speakers(talk)
    for n in range(2):
        say(later, turn(n), "speaker", "guest")
    recordings.set_speakers(talk, list(project.tiers.get(name="speaker").labels.exclude(name="guest")))
    jobs.train_now(project)
    releases.create(project, name="without", author=owner, format="csv", options=Options(False, withdrawn=["guest"]))
    recordings.remove(later)
    assert [releases.stored(each).exists() for each in project.releases.all()] == [True, True]
