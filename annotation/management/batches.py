"""What `add` and `segment` share: their options, and working through a job for each recording."""

from argparse import ArgumentParser, BooleanOptionalAction
from collections.abc import Sequence
from contextlib import ExitStack
from typing import Any

from django.db.models import Count, Sum
from tqdm import tqdm

from annotation.models import Job, Project, Recording
from annotation.services import jobs
from annotation.templatetags.figures import count
from webapp.workers import INGEST_PROCESSES, Worker

BAR = "{desc} {percentage:3.0f}% {bar} {elapsed}{postfix}"


def add_segmenting_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--channels", choices=Recording.CHOSEN, default="", help="separate: a microphone for each person"
    )
    parser.add_argument("--detector", choices=Project.Detector.values, help="what finds voice (at first: network)")
    parser.add_argument(
        "--splits", action=BooleanOptionalAction, help="cut where the speaker changes or an event begins (at first: on)"
    )


def settings_in(options: dict[str, Any]) -> dict[str, Any]:
    """Those of the project's settings that the options change."""
    return {name: options[name] for name in ("detector", "splits") if options[name] is not None}


def work_through(project: Project, own: Sequence[Job], title: str) -> list[Job]:
    """In this process, and in one more for each further core that has a job to take. Returns them as they ended."""
    ids = {job.pk for job in own}
    # A range, because a list of ids can be too long for a query.
    first, last = min(ids), max(ids)
    batch = project.jobs.filter(kind=own[0].kind, pk__range=(first, last))
    bar = tqdm(total=batch.count(), desc=title, bar_format=BAR, disable=None, leave=False)

    def draw() -> None:
        ended = batch.exclude(state__in=Job.UNFINISHED).count()
        bar.set_postfix_str(f"{ended} of {bar.total} files", refresh=False)
        bar.update(batch.aggregate(sum=Sum("progress", default=0))["sum"] - bar.n)

    with bar, ExitStack() as running:
        for _ in range(min(batch.count(), INGEST_PROCESSES) - 1):
            running.callback(Worker("ingest", "--jobs", f"{first}:{last}").stop)
        if not bar.disable:
            running.enter_context(jobs.every(0.3, draw))
        jobs.work_through(batch, "ingest")
        jobs.load_training()  # while the others finish
        jobs.finish(batch, "ingest")
    return [job for job in batch if job.pk in ids]


def totals(project: Project) -> str:
    """A sentence to follow another, or nothing."""
    has = project.recordings.aggregate(recordings=Count("pk"), segments=Sum("segments", default=0))
    sentence = f' "{project}" has {count(has["segments"], "segment")} in {count(has["recordings"], "recording")}.'
    return sentence if has["recordings"] else ""
