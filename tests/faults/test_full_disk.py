"""The data folder is on a small tmpfs, which really fills. It is mounted in a namespace, so any user can do that."""

import os
import resource
import subprocess
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path
from uuid import uuid4

import pytest

from ml.audio.store import store
from tests.conftest import missing
from tests.faults.corpus import refusal, talk
from tests.faults.traps import PATIENCE_S, Trapped
from tests.installation import Visitor, eventually

MB = 1 << 20
SIZE, RESERVE = 100 * MB, 5 * MB
FULL = "The server's disk is full."


class Disk:
    def __init__(self, folder):
        self._folder = folder

    def __enter__(self):
        script = f'mount -t tmpfs -o size={SIZE} earmark "$0" && echo mounted && exec cat'
        command = ["unshare", "--user", "--map-root-user", "--mount", "sh", "-c", script, self._folder]
        try:
            self._keeper = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        except FileNotFoundError:
            missing("util-linux's unshare is not installed")
        if not self._keeper.stdout.readline():
            missing("this system lets no user namespace mount a tmpfs")
        #: To put before a command that is to see the disk.
        self.entry = ["nsenter", f"--target={self._keeper.pid}", "--user", "--mount", "--preserve-credentials"]
        self.inside = Path(f"/proc/{self._keeper.pid}/root{self._folder}")
        return self

    def __exit__(self, *error):
        self._keeper.communicate()

    def fill(self, leaving=0):
        """Also what has been freed since it was last filled."""
        with (self.inside / "filler").open("ab", buffering=0) as filler, suppress(OSError):
            while (free := os.statvfs(self.inside)).f_bavail * free.f_frsize > leaving:
                filler.write(bytes(min(MB, free.f_bavail * free.f_frsize - leaving)))

    def free(self):
        (self.inside / "filler").unlink(missing_ok=True)

    def names(self, pattern):
        return {file.name for file in self.inside.glob(pattern)}


@pytest.fixture(scope="module")
def shared(tmp_path_factory):
    (folder := tmp_path_factory.mktemp("full") / "data").mkdir()
    with Disk(folder) as disk, Trapped(folder) as earmark:
        earmark.command[:0], earmark.disk = disk.entry, disk
        earmark.visitor = Visitor(earmark.serve())
        yield earmark


@pytest.fixture
def disk(site):
    yield site.disk
    site.disk.free()


def overview(corpus):
    return corpus.visitor.read(f"/projects/{corpus.name}/").decode()


def fill_under(site, files, start):
    """Fill the disk as a job begins to write one of `files`, and wait until it has given that file up."""
    with site.holding(f"remove */{files}.*.unfinished") as ended:
        with site.holding(f"write */{files}.*.unfinished") as begun:
            job = start()
            begun.caught()
            before = site.disk.names(files)
            site.disk.fill()
        ended.caught()
        assert site.disk.names(files) == before
    eventually(lambda: f"{FULL} Earmark goes on trying." in site.log.read_text(), PATIENCE_S)
    return job


@pytest.mark.parametrize("files", ["audio/*/*.flac", "vectors/*/*.npy"], ids=["audio", "vectors"])
def test_the_disk_fills_during_ingest(site, corpus, disk, files):
    fill_under(site, files, lambda: corpus.upload("second.wav", talk()))
    assert "The server’s disk is full." in overview(corpus)
    assert len(corpus.recordings()) == 1
    disk.free()
    corpus.assert_whole(recordings=2)
    assert not disk.names("**/*.unfinished")
    assert "disk is full" not in overview(corpus)


def test_the_disk_fills_during_a_round(site, corpus, disk):
    before = corpus.said("speaker", "model")
    corpus.save(corpus.label(4))
    fill_under(site, f"projects/{corpus.id}/rounds/*.verdicts.npy", lambda: corpus.call("rounds/", "POST"))
    assert "The server’s disk is full." in overview(corpus)
    assert corpus.said("speaker", "model") == before[1:]
    disk.free()
    corpus.assert_whole(recordings=1)
    assert corpus.visitor.progress(corpus.name)["speaker"]["curve"][-1]["examples"] == 5


def test_the_disk_fills_during_an_upload(site, corpus, disk):
    data, upload = talk(), uuid4()
    with ThreadPoolExecutor() as client, site.holding("write */uploads/*.wav") as trap:
        sending = client.submit(refusal, lambda: corpus.upload("second.wav", data, upload))
        trap.caught()
        disk.fill(leaving=len(data) // 2)
    assert sending.result() == (507, FULL)
    [part] = disk.inside.glob(f"projects/{corpus.id}/uploads/*.wav")
    assert 0 < part.stat().st_size < len(data)
    assert "second.wav" not in [job["name"] for job in corpus.every("jobs/")]
    disk.free()
    corpus.upload("second.wav", data, upload)
    corpus.assert_whole(recordings=2)


def test_the_disk_fills_while_labels_are_saved(corpus, disk):
    # SQLite's log has room of its own for a while. PostgreSQL is on another disk, and goes on saving.
    elsewhere = bool(os.environ.get("DATABASE_URL"))
    for label in map(corpus.label, [4] * (30 if elsewhere else 1000)):
        disk.fill()
        if refused := refusal(partial(corpus.save, label)):
            break
    assert refused == (None if elsewhere else (507, FULL))
    assert len(corpus.every("annotations/")) == len(corpus.acknowledged)
    disk.free()
    if refused:
        corpus.save(label)
    corpus.assert_whole(recordings=1)


def test_recordings_leave_the_last_room_to_labels(site, corpus, disk, tmp_path):
    (file := tmp_path / "second.wav").write_bytes(data := talk())
    disk.fill(leaving=RESERVE + len(data) // 2)
    assert refusal(lambda: corpus.upload("second.wav", data)) == (507, FULL)
    assert "The disk is full. Free some space" in site("add", corpus.name, file, status=1).stderr
    corpus.save(corpus.label(4))
    assert len(corpus.recordings()) == 1
    disk.free()
    corpus.assert_whole(recordings=2)  # the server finishes what the command could not


@pytest.mark.parametrize("short_by", [1, 100_000])
def test_audio_whose_last_bytes_cannot_be_written_is_not_kept(tmp_path, short_by):
    """Under a limit on the size of files, of which the free space gives no warning."""
    (original := tmp_path / "a.wav").write_bytes(talk())
    store(original, whole := tmp_path / "whole.flac")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (whole.stat().st_size - short_by, limits[1]))
    try:
        with pytest.raises(OSError, match="File too large"):
            store(original, tmp_path / "kept/a.flac")
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert not list((tmp_path / "kept").iterdir())
