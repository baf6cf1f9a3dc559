"""SIGKILL the server, its web processes and its workers at random moments, while people label and jobs run."""

import argparse
import random
import sys
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from threading import Event
from typing import Any
from uuid import uuid4

import psutil

from benchmarks.bench import fresh_earmark, share_with_this_process, table
from tests.faults.corpus import TURNS, Corpus, insist, talk
from tests.installation import Visitor, eventually, has_ended

CLIENTS = 4
#: Each client's pause between labels, and the longest between two kills.
THINKING_S, LONGEST_PEACE_S = 0.2, 1.5
#: What is killed, and how often.
VICTIMS = {"serve": 2, "web": 2, "ingest": 3, "train": 3}


def label(corpus: Any, over: Event) -> None:
    """As the label page does: take from the queue, and send each answer until it is acknowledged."""
    take = partial(corpus.call, "queue/", "POST", tiers=[corpus.speaker], holder=str(uuid4()), count=1)
    while not over.wait(THINKING_S):
        for item in insist(take)["items"]:
            place = {key: item[key] for key in ("recording", "start_ms", "end_ms")}
            insist(partial(corpus.save, corpus.label(item["start_ms"] // 2000) | place))


def upload(corpus: Any, over: Event) -> int:
    """Keep the ingest workers busy, and return how many recordings the project should have."""
    from annotation.models import Job

    count = 1
    while not over.wait(0.05):
        if Job.objects.filter(kind=Job.Kind.INGEST, state=Job.State.WAITING).count() < 2:
            insist(partial(corpus.upload, f"{(count := count + 1)}.wav", talk(), uuid4()))
    return count


def kill(earmark: Any, victim: str, chance: random.Random) -> bool:
    """Return whether a job was running there. Only the server is started again from here: it sees to the others."""
    from annotation.models import Job

    server = psutil.Process(earmark.server.pid)

    def candidates() -> list[psutil.Process]:
        with suppress(psutil.Error):
            return [child for child in server.children() if not has_ended(child) and victim in child.cmdline()]
        return []

    process = server if victim == "serve" else chance.choice(eventually(candidates))
    struck = [process, *process.children()]
    process.kill()
    running = Job.objects.filter(state=Job.State.RUNNING).values_list("worker", flat=True)
    was_working = any(worker.endswith(f" {each.pid}") for worker in running for each in struck)
    eventually(lambda: all(map(has_ended, struck)))
    if process is server:
        earmark.serve("--processes", 2, port=earmark.port)
    return was_working


def main(kills: int, seed: int) -> bool:
    chance, over, began = random.Random(seed), Event(), time.monotonic()
    victims, mid_job = chance.choices(list(VICTIMS), list(VICTIMS.values()), k=kills), 0
    with fresh_earmark() as earmark, ThreadPoolExecutor(CLIENTS + 1) as threads:
        visitor = Visitor(earmark.serve("--processes", 2))
        share_with_this_process(earmark)
        corpus = Corpus(earmark.address, visitor).begin()
        clients = [threads.submit(label, corpus, over) for _ in range(CLIENTS)]
        uploader = threads.submit(upload, corpus, over)
        try:
            for victim in victims:
                saved = len(corpus.acknowledged)
                eventually(lambda: len(corpus.acknowledged) > saved, 240)  # noqa: B023
                time.sleep(chance.uniform(0, LONGEST_PEACE_S))
                mid_job += kill(earmark, victim, chance)
        finally:
            over.set()
        for client in clients:
            client.result()
        recordings = uploader.result()
        corpus.settle()

        stored, acknowledged = Counter(row["id"] for row in corpus.every("annotations/")), Counter(corpus.acknowledged)
        lost, doubled = (acknowledged - stored).total(), (stored - acknowledged).total()
        added = sum(each["segments"] == TURNS for each in corpus.recordings())
        # Only a round that has taken in the last recording leaves no segment without a label or a suggestion.
        covered = len(corpus.said("speaker")) + len(corpus.said("speaker", "model"))
        rows = [
            ("Kills", f"{kills} ({', '.join(f'{victims.count(victim)} {victim}' for victim in VICTIMS)})"),
            ("Of them in the middle of a job", mid_job),
            ("Labels acknowledged", f"{acknowledged.total():,}"),
            ("Lost; doubled", f"{lost}; {doubled}"),
            ("Recordings added", f"{added} of {recordings}"),
            ("Segments labelled or suggested by the last round", f"{covered:,} of {TURNS * recordings:,}"),
            ("Tracebacks in the log", earmark.log.read_text().count("Traceback")),
            ("Time", f"{time.monotonic() - began:.0f} s"),
        ]
        table(["Measure", "PostgreSQL and Redis" if "DATABASE_URL" in earmark.env else "SQLite"], rows)
    return (lost, doubled, added, covered) == (0, 0, recordings, TURNS * recordings)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--seed", type=int, default=0)
    sys.exit(0 if main(**vars(parser.parse_args())) else 1)
