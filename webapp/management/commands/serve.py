import os
import signal
import sys
import time
import webbrowser
from argparse import ArgumentParser
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from threading import Thread
from typing import Any

from django.db import close_old_connections

from annotation.management.base import EarmarkCommand
from annotation.models import Job, Project
from annotation.services import demo, ingest, people, projects
from ml.errors import EarmarkError
from webapp import heartbeats, server
from webapp.accounts.links import make_link
from webapp.workers import INGEST_PROCESSES, Steward, WebProcess, Worker

WATCH_EVERY_S = 1
MOST_IDLE = 4  # ingest workers, which hold their memory for as long as the server runs


class Command(EarmarkCommand):
    help = "Start the site and its workers, and print a one-time sign-in link. Ctrl-C stops all of it."
    runs_own_jobs = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("folder", nargs="?", type=Path, help="recordings to add, to a project of the same name")
        parser.add_argument("--demo", action="store_true", help="add the demo project")
        parser.add_argument("--host", default=server.HOST, help="the address to listen on (default: %(default)s)")
        parser.add_argument("--port", type=int, help=f"default: the first free one from {server.PORT} on")
        parser.add_argument(
            "--processes", type=int, default=server.PROCESSES, help="how many answer requests (default: %(default)s)"
        )
        parser.add_argument("--open", action="store_true", help="open the site in a browser")
        parser.add_argument("--no-workers", action="store_true", help="leave all jobs to `earmark worker`")

    def handle(self, *, folder: Path | None, host: str, port: int | None, **options: Any) -> None:
        listener = server.listen(host, port)
        project = self._first_project(folder and folder.expanduser(), options["demo"])
        page = project.get_absolute_url() if project else ""
        # Set for SIGINT too, which a shell has its background jobs ignore.
        for stop in (signal.SIGINT, signal.SIGTERM):
            signal.signal(stop, signal.default_int_handler)

        with suppress(KeyboardInterrupt), ExitStack() as running:
            running.enter_context(heartbeats.beating([] if options["no_workers"] else Job.SELDOM_QUEUES))
            address = server.start(listener, host)
            # Not before, or the site would share the cores with them as they all load.
            workers = [] if options["no_workers"] else _start_workers(running)
            self.say(f"Earmark is running at {address}. Sign in with this link; Ctrl-C stops it.")
            print(make_link(people.owner(), address, page), flush=True)
            if options["open"] and _has_screen():
                # A link of its own, so that the printed one still works.
                Thread(target=webbrowser.open, args=[make_link(people.owner(), address, page)], daemon=True).start()
            # These come last, so that the first page does not wait for them to load.
            others = [WebProcess(listener, host) for _ in range(options["processes"] - 1)]
            for process in others:
                running.callback(process.stop)
            self._watch(workers, others, running)

    def _first_project(self, folder: Path | None, with_demo: bool) -> Project | None:
        found = ingest.find_files([folder] if folder else [])
        if found.errors and not found.files:
            raise EarmarkError("\n".join(found.errors))
        for error in found.errors:
            self.say(error)
        project = demo.add_demo(people.owner()) if with_demo else None
        if folder:
            name = projects.name_like(folder.resolve().name)
            project = ingest.project_from(folder) or projects.get_or_create(name, people.owner())
            ingest.add_files(project, found.files)
            if not project.imports.exists():
                self.offer_labels(project.name, [folder], found.passed_over)
        return project

    def _watch(self, workers: list[Worker], others: list[WebProcess], running: ExitStack) -> None:
        steward = running.enter_context(closing(Steward(Job.SELDOM_QUEUES)))
        while True:
            time.sleep(WATCH_EVERY_S)
            for child in (*workers, *others):
                if child.revive():
                    self.say(f"The {child.title} stopped, and was started again.")
            if workers:  # otherwise those that were started by hand see to it
                steward.look()
            close_old_connections()


def _start_workers(running: ExitStack) -> list[Worker]:
    workers = [Worker(queue) for queue in ["train", *["ingest"] * min(INGEST_PROCESSES, MOST_IDLE)]]
    for worker in workers:
        running.callback(worker.stop)
        heartbeats.beat([worker.queue], worker.name)  # its own comes seconds later, when the first page is open
    return workers


def _has_screen() -> bool:
    """Without one, `webbrowser` would start a text browser in this terminal."""
    return sys.platform != "linux" or any(map(os.environ.get, ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY")))
