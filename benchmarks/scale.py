"""Every page, every API call that reads, the usual ones that write, rounds and commands, on projects of four sizes.

python -m benchmarks.scale [SEGMENTS…]
"""

import sys
from concurrent.futures import ProcessPoolExecutor

from benchmarks.bench import fresh_earmark, scratch, share_with_this_process, table
from benchmarks.tasks import encode, shared_task

SIZES = {167: "10 min", 10_000: "10 h", 100_000: "100 h", 1_000_000: "1,000 h"}


def measure(size: int) -> dict[str, dict[str, str]]:
    """Each table's cells, by row. It needs a process to itself, since Django is set up only once."""
    with fresh_earmark() as earmark, scratch() as folder:
        share_with_this_process(earmark)
        from annotation.services import jobs
        from benchmarks import waits
        from benchmarks.synthetic import Synthetic

        with jobs.without_workers():
            made = Synthetic.of(size, encode(earmark, shared_task("emotion")), folder)
            return {
                "Round": dict(waits.rounds(made)),
                "Request: ms (queries)": dict(waits.requests(made)),
                "Command": dict(waits.commands(earmark, folder)),
            }


def main() -> None:
    sizes = list(map(int, sys.argv[1:])) or list(SIZES)
    with ProcessPoolExecutor(1, max_tasks_per_child=1) as processes:
        found = list(processes.map(measure, sizes))
    for title, names in found[0].items():
        header = [title, *(SIZES.get(size, f"{size:,}") for size in sizes)]
        table(header, ([name, *(each[title][name] for each in found)] for name in names))


if __name__ == "__main__":
    main()
