"""How long Earmark takes to start."""

from statistics import median
from typing import Any

from benchmarks.bench import fresh_earmark, table, timed
from tests.installation import Visitor

RUNS = 7


def to_first_page(earmark: Any) -> float:
    """From the command to the page that its sign-in link leads to."""
    seconds = timed(lambda: Visitor(earmark.serve()))
    earmark.stop()
    return seconds


def main() -> None:
    runs = []
    for _ in range(RUNS):
        with fresh_earmark() as earmark:
            runs.append(
                [timed(earmark, "--help"), to_first_page(earmark), to_first_page(earmark), timed(earmark, "link")]
            )
    names = ["`earmark --help`", "`serve` to its first page, in a new data folder", "The same again", "`earmark link`"]
    table(["", "Median"], ([name, f"{median(own):.2f} s"] for name, *own in zip(names, *runs, strict=True)))


if __name__ == "__main__":
    main()
