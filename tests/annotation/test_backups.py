"""Backups, made in this process from a database that the test can reach, and restored by the command."""

import json
import sqlite3
import stat
import sys
import zipfile
from contextlib import closing
from datetime import UTC, datetime
from threading import Thread
from uuid import uuid4

import pytest
from django.apps import apps
from django.contrib.auth.models import User
from django.core.management import call_command
from django.db import connection

from annotation import paths
from annotation.models import Annotation, Enrolment, Job, Recording
from annotation.services import jobs, projects, recordings, uploads
from ml.errors import EarmarkError
from tests.annotation.helpers import add, name_speakers, say, suggested, turn
from tests.installation import ROOT, Installation
from tests.sounds import LOW, turns, wav
from webapp import heartbeats
from webapp.backups import archive, folder, rows
from webapp.backups.making import back_up
from webapp.backups.restoring import restore

MOMENT = datetime(2020, 2, 29, 23, 59, 59, 999_999, UTC)
AWKWARD = 'tab\t, "quotes", \\N, a line\r\nbreak, \u2028 and 😀'


def everything():
    """Each row of each model as Django reads it, and each file."""
    tables = {
        model._meta.label: [
            {name: bytes(value) if isinstance(value, memoryview) else value for name, value in row.items()}
            for row in model._base_manager.order_by("pk").values()
        ]
        for model in apps.get_models(include_auto_created=True)
    }
    files = [path for path in paths.root().rglob("*") if path.is_file()]
    # Locks, and notes of how far an upload has come, are of use only where they were made.
    kept = [path for path in files if path.suffix != ".lock" and path.parent.name != "uploading"]
    return tables, {path.relative_to(paths.root()): path.read_bytes() for path in kept}


@pytest.fixture
def move_house(settings, tmp_path):
    """Empty the database, and go to a new folder."""

    def move():
        call_command("flush", interactive=False, verbosity=0)
        settings.DATA_FOLDER = tmp_path / uuid4().hex
        settings.DATA_FOLDER.mkdir()

    return move


@pytest.fixture
def other(tmp_path):
    with Installation(tmp_path / "other") as installation:
        yield installation


@pytest.fixture
def small(project, tmp_path):
    paths.root().mkdir(exist_ok=True)
    (paths.root() / "notes.txt").write_text("Some notes." * 20)
    back_up(tmp_path / "small.zip")
    return tmp_path / "small.zip"


def meanwhile(act):
    """On another connection, which would wait for ever if the backup held a lock."""
    thread = Thread(target=lambda: (act(), connection.close()), daemon=True)
    thread.start()
    thread.join(30)
    assert not thread.is_alive()


def test_every_table_is_in_a_backup_and_every_kind_of_field_is_known(small):
    with archive.reading(small) as reader:
        tables = reader.manifest.tables
    assert set(connection.introspection.table_names()) - set(tables) == {"django_migrations", "webapp_heartbeat"}
    with connection.cursor() as cursor:
        for name, table in tables.items():
            assert set(table.columns) == {c.name for c in connection.introspection.get_table_description(cursor, name)}
    assert {kind for model in apps.get_models() for kind in rows.columns_of(model).values()} <= rows.KINDS
    assert stat.S_IMODE(small.stat().st_mode) == 0o600


def test_a_life_goes_to_sqlite_and_comes_back_unaltered(talk, owner, other, move_house, tmp_path):
    """From PostgreSQL, when the tests run on that."""
    project = talk.project
    name_speakers(talk)
    retracted = say(talk, turn(9), "speaker", "high")
    Annotation.objects.filter(pk=retracted.pk).update(retracted=MOMENT, created=MOMENT.replace(microsecond=0))
    rating = project.tiers.create(name="valence", kind="rating", low=-1e-300, high=0.1 + 0.2, anchors=[None, AWKWARD])
    Annotation.objects.create(
        recording=talk, tier=rating, start_ms=0, end_ms=0, rating=1 / 3, author=owner, how="blind"
    )
    Enrolment.objects.create(speaker=retracted.label, name=AWKWARD, audio=bytes(range(256)), windows=[1], voice_ms=1)
    talk.speakers.add(retracted.label)
    User.objects.create_user("first", password="a password")
    data = wav(tmp_path / "b.wav", turns([LOW]))
    with data.open("rb") as piece:
        uploads.receive(project, uuid4(), piece, name="b.wav", size=data.stat().st_size, offset=0, clips=False)
    deleted = (last := projects.create(name="deleted", member=owner)).pk
    projects.delete(last)
    before, suggestions = everything(), suggested(project, "speaker")
    assert back_up(tmp_path / "there.zip") == []

    other.env.pop("DATABASE_URL", None)
    other("link")  # it has been used, and holds nothing
    assert "Restored 1 project, 1 recording and 5 annotations" in other("restore", "there.zip").stderr
    with closing(sqlite3.connect(other.folder / "earmark.sqlite3")) as database:
        found = database.execute("SELECT retracted FROM annotation_annotation WHERE id = ?", [retracted.pk.hex])
        assert found.fetchall() == [("2020-02-29 23:59:59.999999",)]
    other("backup", "back.zip")
    move_house()
    restore(tmp_path / "back.zip")
    (paths.root() / "secret-key").unlink()  # the tests' own is elsewhere
    assert everything() == before
    assert suggested(project, "speaker") == suggestions
    assert projects.create(name="next", member=owner).pk == deleted + 1
    jobs.finish(Job.objects.all(), "ingest")
    assert Recording.objects.get(name="b.wav").segments == 1


def test_what_people_do_during_a_backup_is_wholly_in_it_or_wholly_out(talk, move_house, tmp_path, monkeypatch):
    project, needs, dump = talk.project, folder.needs, rows.dump
    name_speakers(talk)
    steps = [lambda: add(project, wav(tmp_path / "brief.wav", turns([LOW])))]

    def snapshot_after_a_step(snapshot=rows.snapshot):
        if steps:
            steps.pop()()
        return snapshot()

    def needs_that_lose_a_file(apps):
        found = list(needs(apps))
        if brief := Recording.objects.filter(name="brief.wav").first():
            meanwhile(lambda: (recordings.remove(brief), jobs.train_now(project)))
        return found

    def dump_while_labelling(model):
        if model._meta.db_table == "annotation_annotation":
            expected.update(suggested(project, "speaker"))
            meanwhile(lambda: (say(talk, turn(7), "speaker", "late"), recordings.remove(Recording.objects.get())))
        return dump(model)

    expected = {}
    monkeypatch.setattr(rows, "snapshot", snapshot_after_a_step)
    monkeypatch.setattr(folder, "needs", needs_that_lose_a_file)
    monkeypatch.setattr(rows, "dump", dump_while_labelling)
    assert back_up(tmp_path / "busy.zip") == []
    assert not Recording.objects.exists()
    move_house()
    restore(tmp_path / "busy.zip")
    assert [path.stem for path in paths.root().glob("audio/*/*.flac")] == [Recording.objects.get().digest]
    assert Annotation.objects.count() == 4
    assert not project.tiers.filter(labels__name="late").exists()
    assert len(expected) == 20
    assert suggested(project, "speaker") == expected


def test_audio_that_was_lost_before_is_named_and_the_rest_is_saved(talk, tmp_path, capsys):
    paths.flac(talk.digest).unlink()
    with pytest.raises(SystemExit, match="1"):
        call_command("backup", tmp_path / "b.zip")
    assert 'has lost the audio of "talk.wav"' in capsys.readouterr().err
    assert zipfile.is_zipfile(tmp_path / "b.zip")


def test_a_backup_replaces_only_an_earlier_one_of_its_own(small, settings):
    back_up(small)
    with pytest.raises(EarmarkError, match="in the data folder"):
        back_up(paths.root() / "b.zip")
    settings.INSTALLATION = "another"
    with pytest.raises(EarmarkError, match="no earlier backup"):
        back_up(small)


def test_a_restore_never_overwrites_data(small, move_house, settings):
    used = settings.DATA_FOLDER

    def refused(reason):
        before = everything()
        with pytest.raises(EarmarkError, match=reason):
            restore(small)
        assert everything() == before

    refused('the project "study"')
    move_house()
    with heartbeats.beating([]):
        refused("is running")
    with connection.cursor() as cursor:
        cursor.execute("CREATE TABLE shop_orders (id integer)")
        try:
            refused("shop_orders")
        finally:
            cursor.execute("DROP TABLE shop_orders")
    settings.DATA_FOLDER = used
    refused("notes.txt")
    User.objects.create_user("first")
    refused('the account "first"')


def test_a_bad_archive_is_refused_and_changes_nothing(small, move_house, tmp_path):
    whole = small.read_bytes()
    with zipfile.ZipFile(small) as opened:
        members = {name: opened.read(name) for name in opened.namelist()}
    manifest = json.loads(members[archive.MANIFEST])

    def repacked(changed=(), **entries):
        with zipfile.ZipFile(tmp_path / "repacked.zip", "w") as packed:
            for name, data in (members | {archive.MANIFEST: json.dumps(manifest | entries)} | dict(changed)).items():
                packed.writestr(name, data)
        return (tmp_path / "repacked.zip").read_bytes()

    def holding(name):
        return repacked({f"files/{name}": members["files/notes.txt"]}, files={name: manifest["files"]["notes.txt"]})

    table = "tables/annotation_project.jsonl"
    cases = [
        (b"", "cut short"),
        (whole[:-30], "cut short"),
        (whole[: len(whole) // 2], "cut short"),
        (whole.replace(b"Some notes", b"Some votes", 1), "notes.txt is missing or damaged"),
        (repacked({table: members[table].replace(b"study", b"stody")}), "annotation_project.jsonl is missing or"),
        (repacked({archive.MANIFEST: "[]"}), "manifest"),
        (repacked(tables={}), "not Earmark's"),
        (repacked(format=archive.FORMAT + 1), "newer Earmark"),
        (repacked(migrations=[*manifest["migrations"], ["annotation", "9999_later"]]), "newer Earmark"),
        (holding("../outside"), "leads out"),
        (holding(str(tmp_path / "outside")), "leads out"),
    ]
    move_house()
    before = everything()
    for data, reason in cases:
        small.write_bytes(data)
        with pytest.raises(EarmarkError, match=reason):
            restore(small)
        assert everything() == before
    assert not (tmp_path / "outside").exists()
    small.write_bytes(holding("earmark.sqlite3"))
    restore(small)
    assert not list(paths.root().iterdir())


def test_a_killed_restore_stops_other_commands_and_can_be_run_again(talk, other, tmp_path):
    say(talk, turn(0), "speaker", "low")
    back_up(tmp_path / "b.zip")
    # It dies with the rows loaded and one file in place.
    dying = "import os, shutil, webapp.cli; move = shutil.move; shutil.move = lambda *a: (move(*a), os._exit(9))"
    command, other.command = other.command, [sys.executable, "-c", f"{dying}; webapp.cli.main()"]
    other("restore", "b.zip", status=9, PYTHONPATH=str(ROOT))
    other.command = command
    assert "was interrupted" in other("link", status=1).stderr
    other("restore", "b.zip")
    assert [row["label"] for row in other.export("study")] == ["low"]
    assert not list(other.folder.glob("*.unfinished"))
