"""The example script against a real server, over a connection that really drops."""

import hashlib
import os
import subprocess
import sys

from annotation.limits import MB
from tests.installation import ROOT, Visitor, eventually, rows_of
from tests.relay import Relay, padded
from tests.sounds import LOW, PLAIN, noise, vowel, wav, with_sounds


def test_the_example_uploads_through_drops_and_a_kill_then_labels_and_exports(earmark, tmp_path):
    Visitor(earmark.serve()).call("/api/projects/", "POST", name="my study", **PLAIN)
    sounds = {1: vowel(1, LOW), 4: vowel(2.5, LOW), 8: vowel(1, LOW)}
    file = padded(wav(tmp_path / "talk.wav", with_sounds(noise(10), sounds)), 20 * MB)
    env = os.environ | {"EARMARK_TOKEN": earmark("token").stdout.strip(), "NO_PROXY": "127.0.0.1"}

    # The first piece is cut in the middle and sent again. In the second, the line stays dead.
    with Relay(earmark.port, drop_after=[3 * MB, 10 * MB], then_refuse=True) as relay:
        command = [sys.executable, ROOT / "examples" / "upload_label_export.py", relay.address, "my study", file]
        with subprocess.Popen(command, env=env) as first:
            try:
                eventually(lambda: relay.drops == 2)
            finally:
                first.kill()
        relay.refuses = False
        second = subprocess.run(command, env=env, capture_output=True, text=True, timeout=300)
        assert second.stderr == "talk.wav: going on from byte 8,388,608\n"

    assert [(round(float(row["start"])), row["label"]) for row in rows_of(second.stdout)] == [
        (1, "short"),
        (4, "long"),
        (8, "short"),
    ]
    [stored] = earmark.folder.glob("audio/*/*.flac")
    assert stored.stem == hashlib.sha256(file.read_bytes()).hexdigest()
