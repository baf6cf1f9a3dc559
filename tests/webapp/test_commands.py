"""The command line, as separate processes."""

import shutil
import socket

from tests.installation import rows_of
from tests.sounds import HIGH, LOW, PLAIN_OPTIONS, turns, wav


def test_the_whole_loop_without_a_server(earmark, tmp_path):
    wav(tmp_path / "day1/a.wav", turns([LOW, HIGH] * 8))
    (tmp_path / "day1/b.wav").write_text("no sound")
    added = earmark("add", "study", "day1", *PLAIN_OPTIONS, status=1)
    bad, summary = added.stderr.splitlines()
    assert bad.startswith(f"{tmp_path}/day1/b.wav: it is not audio")
    assert (summary, added.stdout) == (
        'Added 1 recording, could not add 1. "study" has 16 segments in 1 recording.',
        "",
    )

    def truth(row):
        return "low" if float(row["start"]) % 4 < 2 else "high"

    asked = rows_of(earmark("queue", "study", "--tier", "speaker", "-n", 6).stdout)
    assert list(asked[0]) == ["file", "start", "end", "reason"]
    lines = [f"{row['file']},{row['start']},{row['end']},{truth(row)}\n" for row in asked]
    (tmp_path / "labels.csv").write_text("file,start,end,label\n" + "".join(lines))
    assert (
        "Imported 6 annotations"
        in earmark("import", "study", "labels.csv", "--tier", "speaker", "--annotator", "R2").stderr
    )
    assert "speaker: 6 examples, 10 unlabelled" in earmark("train", "study").stderr

    again = rows_of(earmark("queue", "study", "--tier", "speaker", "-n", 99, "--strategy", "margin").stdout)
    assert len({row["start"] for row in asked + again}) == len(asked + again) == 16

    # The data folder can be moved.
    earmark.env["EARMARK_DATA"] = str(shutil.move(earmark.folder, tmp_path / "moved"))
    earmark("export", "study", "--format", "csv", "--suggestions", "-o", "out/corpus.csv")
    speakers = [row for row in rows_of((tmp_path / "out/corpus.csv").read_text()) if row["tier"] == "speaker"]
    assert [row["label"] for row in speakers] == ["low", "high"] * 8
    assert (
        sorted((row["source"], row["annotator"]) for row in speakers) == [("model", "")] * 10 + [("person", "R2")] * 6
    )


def test_failures_name_the_cause_and_leave_no_project(earmark, tmp_path):
    (tmp_path / "a.wav").write_text("no sound")
    assert "no such file" in earmark("add", "study", "gone.wav", status=1).stderr
    assert "not audio" in earmark("add", "study", "a.wav", *PLAIN_OPTIONS, status=1).stderr
    offline = earmark(
        "add", "study", "a.wav", status=1, HF_HUB_OFFLINE="1", HF_HUB_CACHE=str(tmp_path / "hub"), EARMARK_MODEL=""
    )
    assert all(remedy in offline.stderr for remedy in ("internet", "EARMARK_MODEL", "--features classic"))
    assert 'no project "study"' in earmark("export", "study", status=1).stderr
    assert "Set EARMARK_DATA" in earmark("link", status=1, EARMARK_DATA=str(tmp_path / "a.wav")).stderr
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in earmark("serve", "--port", taken.getsockname()[1], status=1).stderr


def test_a_folder_with_other_uses_keeps_its_permissions(earmark, tmp_path):
    (tmp_path / "thesis.txt").touch()
    tmp_path.chmod(0o755)
    earmark("link", EARMARK_DATA=str(tmp_path))
    assert tmp_path.stat().st_mode & 0o777 == 0o755


def test_commands_may_be_the_first_at_the_same_time(earmark):
    links = [earmark.start("link") for _ in range(3)]
    assert [link.wait() for link in links] == [0] * 3
    assert earmark.folder.stat().st_mode & 0o077 == 0
