"""The data folders that released versions made, in tests/fixtures. `scripts.make_fixture` stores another."""

import io
import json
import shutil

import numpy as np
import pytest
import soundfile
from django.urls import reverse

from conversations.urls import PAGES
from tests.installation import ROOT, Visitor, eventually, rows_of
from tests.sounds import LOW

FOLDERS = sorted(path.parent for path in (ROOT / "tests/fixtures").glob("*/data"))
BACKUPS = sorted((ROOT / "tests/fixtures").glob("*/backup.zip"))
STUDY = "/api/projects/study"


def assert_exports(rows, stored):
    """A later version may add columns."""
    expected = rows_of(stored.read_bytes().decode())
    assert [{column: row[column] for column in expected[0]} for row in rows] == expected


@pytest.mark.parametrize("stored", FOLDERS, ids=lambda path: path.name)
def test_a_stored_folder_opens_whole(stored, earmark, tmp_path):
    """On PostgreSQL it is backed up as it is, and restored."""
    if earmark.env.get("DATABASE_URL"):
        old = shutil.copytree(stored / "data", tmp_path / "old")
        earmark("backup", "old.zip", EARMARK_DATA=str(old), DATABASE_URL="")
        assert (old / "earmark.sqlite3").read_bytes() == (stored / "data/earmark.sqlite3").read_bytes()
        earmark("restore", "old.zip")
    else:
        shutil.copytree(stored / "data", earmark.folder)
    visitor = Visitor(earmark.serve("--no-workers", "--processes", 1))

    def export(options=""):
        return rows_of(visitor.read(f"{STUDY}/export/?format=csv{options}").decode())

    assert_exports(export(), stored / "labels.csv")
    assert_exports(export("&suggestions=true"), stored / "suggestions.csv")
    for counts in stored.glob("counts.json"):  # of what teams make, which 0.2.0 did not have
        for path, count in json.loads(counts.read_text()).items():
            assert visitor.call(f"{STUDY}/{path}")["count"] == count, path
    for page in PAGES:
        arguments = {"timeline": [1], "conversation": [1, 500]}.get(page, [])
        assert b"study" in visitor.read(reverse(page, args=["study", *arguments]))
    assert visitor.read(f"{STUDY}/releases/1/download/") == (stored / "data/releases/1/1.zip").read_bytes()
    assert visitor.read(f"{STUDY}/enrolments/1/audio/")
    samples, rate = soundfile.read(io.BytesIO(visitor.read(f"{STUDY}/recordings/1/clip/?start_ms=500&end_ms=1500")))
    assert len(samples) == rate
    assert np.abs(np.fft.rfft(samples)).argmax() == pytest.approx(LOW, rel=0.06)

    # An upload was left waiting. The round that follows it suggests the low voice there.
    earmark.start("worker")
    eventually(lambda: ("waiting.wav", "low") in {(row["file"], row["label"]) for row in export("&suggestions=true")})
    assert_exports(export(), stored / "labels.csv")
    assert "Traceback" not in earmark.log.read_text()


@pytest.mark.parametrize("backup", BACKUPS, ids=lambda path: path.parent.name)
def test_a_stored_backup_is_restored(backup, earmark):
    earmark("restore", backup)
    assert_exports(earmark.export("study"), backup.with_name("labels.csv"))
