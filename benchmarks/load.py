"""Many annotators at once, while recordings are added and rounds run, on whichever database the environment names.

`python -m benchmarks.load 20 50` tries those numbers. `--no-audio` leaves out the clips and spectrograms.
"""

import os
import random
import time
from argparse import ArgumentParser
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.bench import fresh_earmark, long_recording, scratch, share_with_this_process, table
from benchmarks.crowd import Annotator, Tally
from tests.installation import Visitor, eventually

SECONDS = 60
#: People start one by one over most of this time, and the measurement after it.
ARRIVING_S = 20
#: An hour has about 600 segments.
COPIES_FOR_EACH = 0.25


def crowd_of(earmark: Any, count: int, *, with_audio: bool, tally: Tally) -> list[Annotator]:
    from django.contrib.auth.models import User

    from annotation.models import Project
    from webapp.accounts.links import make_link

    project, crowd = Project.objects.get(name="bench"), []
    for _ in range(count):
        user = User.objects.create_user(f"annotator {User.objects.count()}")
        project.memberships.create(user=user, role="annotator")
        visitor = Visitor(make_link(user, earmark.address))
        tier = next(tier for tier in visitor.call("/api/projects/bench/tiers/") if tier["name"] == "affect")
        crowd.append(Annotator(earmark.port, visitor.cookies, tier, tally, with_audio=with_audio))
    return crowd


def measure(earmark: Any, count: int, folder: Path, *, with_audio: bool) -> list[str]:
    from annotation.models import Annotation, Job, Lease, Project
    from annotation.services import ingest, jobs

    project, tally = Project.objects.get(name="bench"), Tally()
    crowd = crowd_of(earmark, count, with_audio=with_audio, tally=tally)
    # Each differs in its last sample, so none is known already. There are more than the workers can finish.
    ingest.add_files(project, ingest.find_files([_arrivals(folder, count)]).files)
    start, rng = time.monotonic() + ARRIVING_S, random.Random(0)
    with ThreadPoolExecutor(3 * count) as threads:
        running = []
        for annotator in crowd:
            label = partial(annotator.label, rng=random.Random(rng.random()))
            running += [threads.submit(work, start + SECONDS) for work in (label, annotator.feed, annotator.fetch)]
            time.sleep(0.7 * ARRIVING_S / count)
        time.sleep(max(0, start - time.monotonic()))
        rounds, recordings = project.rounds.count(), project.recordings.count()
        tally.waits.clear()
    for each in running:
        each.result()
    rounds, recordings = project.rounds.count() - rounds, project.recordings.count() - recordings
    assert project.jobs.filter(kind=Job.Kind.INGEST, state__in=Job.UNFINISHED).exists(), "ingest ran out of work"
    tally.errors += project.jobs.filter(state=Job.State.FAILED).values_list("message", flat=True)
    jobs.stop_adding(project)
    project.jobs.filter(state=Job.State.FAILED).delete()
    Lease.objects.all().delete()

    saved = Annotation.objects.filter(pk__in=tally.acknowledged)
    twice = saved.count() - saved.values("recording", "start_ms").distinct().count()
    for error in sorted(set(tally.errors))[:5]:
        print(error)
    save, queue = (np.percentile(tally.waits[kind], [50, 95]) * 1000 for kind in ("save", "queue"))
    return [
        str(count),
        f"{len(tally.waits['save']) / count / SECONDS:.2f}",
        f"{save[0]:.0f} / {save[1]:.0f} ms",
        f"{queue[0]:.0f} / {queue[1]:.0f} ms",
        f"{len(tally.errors)} / {len(tally.acknowledged) - saved.count()} / {twice}",
        f"{rounds} / {recordings}",
    ]


def _arrivals(folder: Path, count: int) -> Path:
    (arrivals := folder / f"arrivals-{count}").mkdir()
    sound = long_recording(folder / "ten.wav", 10, seed=count).read_bytes()
    for n in range(150):
        (arrivals / f"{n}.wav").write_bytes(sound[:-2] + n.to_bytes(2))
    return arrivals


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("counts", type=int, nargs="*", default=[20, 50])
    parser.add_argument("--no-audio", action="store_true")
    asked = parser.parse_args()
    with scratch() as folder, fresh_earmark() as earmark:
        (pool := folder / "pool").mkdir()
        hour = long_recording(folder / "hour.wav", 60)
        for n in range(round(COPIES_FOR_EACH * sum(asked.counts))):
            os.link(hour, pool / f"{n}.wav")
        earmark("add", "bench", pool)
        share_with_this_process(earmark)
        visitor = Visitor(earmark.serve())
        eventually(lambda: all(visitor.call("/health")["workers"].values()))
        table(
            [
                "Annotators",
                "Labels a second each",
                "Save, median / 95th",
                "Queue",
                "Errors / lost / asked twice",
                "Rounds / recordings added",
            ],
            (measure(earmark, count, folder, with_audio=not asked.no_audio) for count in asked.counts),
        )


if __name__ == "__main__":
    main()
