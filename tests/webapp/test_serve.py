"""`earmark serve`, with its real workers."""

import http.client
import json
import subprocess
import sys
import zipfile
from contextlib import closing

import psutil

from annotation.services import demo
from ml.audio.load import load
from tests.installation import ROOT, Visitor, eventually, has_ended
from tests.sounds import RATE, wav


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


def test_a_second_process_answers_on_the_same_port(earmark):
    earmark.serve("--processes", 2, "--no-workers")
    (child,) = eventually(psutil.Process(earmark.server.pid).children)

    def answer_of_the_child():
        with closing(http.client.HTTPConnection("127.0.0.1", earmark.port, timeout=30)) as connection:
            connection.request("GET", "/sign-in/")
            page = connection.getresponse().read()
            return any(each.raddr == connection.sock.getsockname() for each in child.net_connections()) and page

    assert b"Sign in" in eventually(answer_of_the_child)
