"""`earmark serve`, with its real workers."""

import json
import subprocess
import sys
import zipfile
from uuid import uuid4

import psutil
import pytest

from annotation.services import demo
from ml.audio.load import load
from tests.installation import ROOT, Visitor, eventually
from tests.sounds import HIGH, LOW, PLAIN_OPTIONS, RATE, turns, wav


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_the_demo_from_a_wheel_has_suggestions_and_a_curve(earmark, encoder, tmp_path):
    # By way of the source archive, as from a git URL. The checkout's packages come later on the path, and lose.
    subprocess.run(
        [sys.executable, "-m", "build", "--no-isolation", "--outdir", tmp_path, ROOT], check=True, capture_output=True
    )
    (wheel,) = tmp_path.glob("*-py3-none-any.whl")
    zipfile.ZipFile(wheel).extractall(tmp_path / "installed")
    earmark.command, earmark.env["PYTHONPATH"] = [sys.executable, "-m", "webapp"], str(tmp_path / "installed")
    assert str(tmp_path / "installed") in earmark("diffsettings").stdout.partition("STATICFILES_DIRS")[2]

    visitor = Visitor(earmark.serve("--demo"))
    assert "synthetic" in visitor.landing
    assert visitor.read("/static/vendor/wavesurfer/wavesurfer.esm.js")
    eventually(
        lambda: all(job["state"] == "done" for job in json.loads(visitor.read("/api/projects/demo/jobs/"))["results"])
    )
    for name in ("speaker", "affect", "event"):
        tier = visitor.progress("demo")[name]
        assert len(tier["curve"]) >= 4
        assert sum(each["suggested"] for each in tier["classes"]) > 2 * tier["annotations"]


def test_a_folder_is_added_and_ctrl_c_stops_everything(earmark, encoder, tmp_path):
    wav(tmp_path / "field work/a.wav", load(demo.AUDIO)[: 10 * RATE])
    visitor = Visitor(earmark.serve("field work"))
    assert "No worker" not in visitor.landing
    eventually(lambda: visitor.progress("field%20work")["event"]["unlabelled"])
    assert "field work" in Visitor(earmark("link").stdout.strip()).landing
    workers = psutil.Process(earmark.server.pid).children()
    assert len(workers) >= 2
    assert earmark.stop() == 0
    assert all(map(has_ended, workers))
    assert earmark.log.read_text().count("\n") == 1


def test_dead_workers_are_replaced_and_none_outlives_the_server(earmark, tmp_path):
    data = wav(tmp_path / "a.wav", turns([LOW, HIGH] * 200)).read_bytes()
    earmark("add", "study", wav(tmp_path / "first.wav", turns([LOW])), *PLAIN_OPTIONS)
    visitor = Visitor(earmark.serve())
    server = psutil.Process(earmark.server.pid)
    job = json.loads(visitor.read(f"/api/projects/study/uploads/{uuid4()}/?name=a.wav&size={len(data)}", "PUT", data))
    eventually(lambda: json.loads(visitor.read(f"/api/projects/study/jobs/{job['id']}/"))["state"] == "running")
    for worker in server.children():
        worker.kill()
    eventually(lambda: visitor.progress("study")["event"]["unlabelled"] == 401)

    workers = server.children()
    server.kill()
    eventually(lambda: all(map(has_ended, workers)), 10)
    with pytest.raises(OSError, match="refused"):
        visitor.read("/health")
