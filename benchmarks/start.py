"""How long Earmark takes to start, beside Label Studio."""

import time
import urllib.request
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks import label_studio
from benchmarks.bench import fresh_earmark, scratch, table, timed
from tests.installation import Visitor

RUNS = 5


def to_first_page(earmark: Any) -> float:
    """From the command to the page that its sign-in link leads to."""
    seconds = timed(lambda: Visitor(earmark.serve()))
    earmark.stop()
    return seconds


def to_peers_first_page(folder: Path) -> float:
    began = time.perf_counter()
    with label_studio.serve(folder) as server:
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{server.address}/user/login/").read()
        return time.perf_counter() - began


def main() -> None:
    helps, ours, theirs = [], [], []
    for _ in range(RUNS):
        with fresh_earmark() as earmark, scratch() as folder:
            helps.append(timed(earmark, "--help"))
            ours.append([to_first_page(earmark) for _ in range(2)])
            theirs.append([to_peers_first_page(folder) for _ in range(2)])
    rows = [["`earmark --help`", f"{median(helps):.2f} s", "", ""]]
    for n, name in enumerate(["To the first page, with no data yet", "The same again"]):
        a, b = (median(run[n] for run in runs) for runs in (ours, theirs))
        rows.append([name, f"{a:.1f} s", f"{b:.1f} s", f"{b / a:.1f}×"])
    table(["", "Earmark", "Label Studio", "Faster by"], rows)


if __name__ == "__main__":
    main()
