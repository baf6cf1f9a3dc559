"""Every page, every API call that reads, the usual ones that write, rounds and commands, on projects of four sizes.

python -m benchmarks.scale [SEGMENTS…]
"""

import sys
from collections import defaultdict

from benchmarks.bench import fresh_earmark, scratch, share_with_this_process, table
from benchmarks.tasks import encode, shared_task

SIZES = {167: "10 min", 10_000: "10 h", 100_000: "100 h", 1_000_000: "1,000 h"}


def main() -> None:
    sizes = list(map(int, sys.argv[1:])) or list(SIZES)
    found: dict[str, dict[str, list[str]]] = defaultdict(lambda: defaultdict(list))
    with fresh_earmark() as earmark:
        share_with_this_process(earmark)
        from annotation.services import jobs, projects
        from benchmarks import waits
        from benchmarks.synthetic import Synthetic

        real = encode(earmark, shared_task("emotion"))
        for size in sizes:
            with scratch() as folder, jobs.without_workers():
                made = Synthetic.of(size, real, folder)
                for title, rows in {
                    "Round": waits.rounds(made),
                    "Request: ms (queries)": waits.requests(made),
                    "Command": waits.commands(earmark, folder),
                }.items():
                    for name, cell in rows:
                        found[title][name].append(cell)
                projects.delete(made.project)
    for title, cells in found.items():
        table([title, *(SIZES.get(size, f"{size:,}") for size in sizes)], ([name, *own] for name, own in cells.items()))


if __name__ == "__main__":
    main()
