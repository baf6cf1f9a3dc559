import os
import time
import warnings
from argparse import SUPPRESS, ArgumentParser
from contextlib import ExitStack, closing
from typing import Any

from django.db import close_old_connections

from annotation.management.base import EarmarkCommand
from annotation.models import Job
from annotation.outages import outlasting
from annotation.services import jobs
from webapp import heartbeats
from webapp.workers import Steward, exit_with_parent

LOOK_EVERY_S = 1


class Command(EarmarkCommand):
    help = "Start one more worker, on this machine or on another with the same data folder, database and broker."
    runs_own_jobs = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--queue", choices=Job.QUEUES, help="default: all of them")
        # For `serve` and `add`: end with the parent, and take only a range of jobs with no broker.
        parser.add_argument("--supervised", action="store_true", help=SUPPRESS)
        parser.add_argument("--jobs", dest="only", help=SUPPRESS)

    def handle(self, *, queue: str | None, supervised: bool, only: str | None, **options: Any) -> None:
        if supervised:
            exit_with_parent()
        else:
            self.say(f"Waiting for {f'{queue} jobs' if queue else 'jobs'}. Ctrl-C stops.")
        if queue and only:
            with jobs.without_workers(), outlasting():
                jobs.work_through(Job.objects.filter(pk__range=only.split(":")), queue)
            return
        with ExitStack() as running:
            running.enter_context(heartbeats.beating([queue] if queue else list(Job.QUEUES)))
            if not supervised:  # there may be no `serve` with workers, which would see to it
                steward = running.enter_context(closing(Steward([] if queue else Job.SELDOM_QUEUES)))
                running.enter_context(jobs.every(LOOK_EVERY_S, steward.look))
            if queue in Job.SELDOM_QUEUES:
                _poll(queue, stay=not supervised)
            else:
                _consume(queue)


def _poll(queue: str, *, stay: bool) -> None:
    if hasattr(os, "nice"):
        os.nice(19)  # everything else comes first
    while True:
        with outlasting():
            jobs.work_through(Job.objects.all(), queue)
        if not stay:
            return
        close_old_connections()
        time.sleep(LOOK_EVERY_S)


def _consume(queue: str | None) -> None:
    from celery.exceptions import SecurityWarning

    from webapp.celery import app

    if hasattr(os, "nice"):
        os.nice(5 if queue == "train" else 15)  # a job can take every core, and people are labelling meanwhile
    if queue == "train":
        jobs.load_training()
    # Celery warns root about pickled messages. Earmark's are JSON, and hold one number.
    warnings.simplefilter("ignore", SecurityWarning)
    app.Worker(
        hostname=f"{queue or 'all'}-{os.getpid()}@earmark",
        queues=[queue] if queue else Job.CELERY_QUEUES,
        pool_cls="solo",  # scikit-learn's OpenMP hangs after a fork
        concurrency=1,
        quiet=True,
        redirect_stdouts=False,
        without_gossip=True,
        without_heartbeat=True,
        without_mingle=True,
    ).start()
