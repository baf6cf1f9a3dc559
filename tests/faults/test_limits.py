"""Past a limit Earmark says why, soon and in little memory. What is slow just under one is in benchmarks/limits.py."""

import json
import os
from uuid import uuid4

import pytest

from annotation.formats import reading, tables
from annotation.formats.rows import TooManyRows
from tests.faults.capped import HOUR, capped, flac_of, gaps_of, hollow_wav, packed, wav_at
from tests.faults.corpus import Corpus, refusal
from tests.sounds import PLAIN_OPTIONS

GB = 1 << 30
TOO_LONG = "it is longer than 24 hours. Split it first"


@pytest.fixture
def earmark(earmark):
    """A day of audio takes minutes of processor time, and two million rows take 2 GB."""
    earmark.env["EARMARK_CORES"] = "1"
    earmark.command = capped(earmark.command, megabytes=1500, seconds=40)
    return earmark


def test_recordings_past_a_limit_are_refused_and_those_at_it_are_added(earmark, tmp_path):
    causes = {
        hollow_wav(tmp_path / "large.wav", size=64 * GB + 1): "it is larger than 64 GB",
        hollow_wav(tmp_path / "long.wav", 24 * HOUR + 1, rate=1000): TOO_LONG,
        flac_of(tmp_path / "claims.flac", 1, claiming=25 * HOUR): TOO_LONG,
        flac_of(tmp_path / "expands.flac", 25 * HOUR, claiming=1, rate=1000): TOO_LONG,
        gaps_of(tmp_path / "gaps.mkv", 25 * HOUR): TOO_LONG,
        hollow_wav(tmp_path / "nine.wav", channels=9): "it has 9 channels, and the limit is 8",
        hollow_wav(tmp_path / "many.wav", channels=64): "it has 64 channels, and the limit is 8",
        wav_at(tmp_path / "slow.wav", 999): "its rate of 999 Hz is too low for voice",
        wav_at(tmp_path / "slowest.wav", 1): "its rate of 1 Hz is too low for voice",
        wav_at(tmp_path / "fast.wav", 768_001): "its rate is 768,001 Hz, and the limit is 768,000",
        wav_at(tmp_path / "fastest.wav", 2**31 - 1): "its rate is 2,147,483,647 Hz, and the limit is 768,000",
    }
    allowed = [hollow_wav(tmp_path / f"{rate}.wav", rate=rate, channels=8) for rate in (1000, 767_999, 768_000)]
    assert max((tmp_path / name).stat().st_size for name in ("claims.flac", "expands.flac", "gaps.mkv")) < 300_000
    said = earmark("add", "study", *causes, *allowed, *PLAIN_OPTIONS, status=1).stderr.splitlines()
    assert said[: len(causes)] == [f"{file}: {cause}" for file, cause in causes.items()]
    assert said[-1].startswith(f"Added 3 recordings, could not add {len(causes)}.")


def test_label_files_past_a_limit_are_refused(earmark, tmp_path):
    earmark("add", "study", hollow_wav(tmp_path / "a.wav"), *PLAIN_OPTIONS)
    (rows := tmp_path / "rows.csv").write_bytes(b"file,label\n" + b"a,b\n" * 10_000_000)
    (empty := tmp_path / "large.csv").touch()
    os.truncate(empty, 256 * 2**20 + 1)
    causes = {
        rows: "takes the import past 2,000,000 rows",
        packed(tmp_path / "rows.zip", 4, files=10, line=b"a,b\n"): "takes the import past 2,000,000 rows",
        packed(tmp_path / "bomb.zip", 257): "would unpack to more than 256 MB",
        empty: "is larger than 256 MB",
    }
    for file, cause in causes.items():
        assert f"{file} {cause}" in earmark("import", "study", file, status=1).stderr
    rows.unlink()


@pytest.mark.parametrize(
    "files",
    [["file,label\n" + "a,b\n" * 7], ["file,x,y\n" + "a,b,c\n" * 4], ["file,label\n" + "a,b\n" * 4] * 2],
    ids=["long", "wide", "several"],
)
def test_rows_are_counted_over_columns_and_files(monkeypatch, files):
    def outcome(limit):
        for module in (reading, tables):
            monkeypatch.setattr(module, "MOST_ROWS", limit)
        try:
            return [table.errors for table in reading.read_files([("a.csv", f.encode(), False) for f in files], {})]
        except TooManyRows as error:
            return str(error)

    assert outcome(8) == [[]] * len(files)
    assert "takes the import past" in str(outcome(6))


def test_an_upload_past_a_limit_is_refused_before_it_is_sent(site):
    corpus = Corpus(site.address, site.visitor)
    path = f"{corpus.api}uploads/{uuid4()}/?name=a.wav&size="
    assert refusal(lambda: site.visitor.read(f"{path}{64 * GB + 1}", "PUT", b"RIFF")) == (
        400,
        "It is larger than 64 GB.",
    )
    piece = {"Content-Length": str(64 * 2**20 + 1)}
    assert refusal(lambda: site.visitor.read(f"{path}{GB}", "PUT", b"", **piece))[0] == 413
    assert not list(site.folder.glob(f"projects/{corpus.id}/uploads/*"))
    assert json.loads(site.visitor.read(f"{path}{GB}", "PUT", bytes(64 * 2**20)))["received"] == 64 * 2**20
