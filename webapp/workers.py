"""The processes that `serve`, `add` and `worker` start, and that end when they do."""

import logging
import os
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from socket import socket
from threading import Thread

from django.conf import settings

import webapp
from annotation.services import erasures, jobs, mending, storage, uploads
from annotation.services.processes import process_name
from conversations.services import retention
from ml.cores import CORES

logger = logging.getLogger(__name__)

#: Decoding and short clips hold the GIL, so each core needs a process. Any one of them can encode on all cores.
INGEST_PROCESSES = min(CORES, 8)
TIDY_EVERY_S = 3600


class Child:
    def __init__(self, title: str, command: Sequence[str], descriptors: Sequence[int] = ()) -> None:
        self.title, self._command, self._descriptors = title, command, descriptors
        self._process = self._start()

    @property
    def name(self) -> str:
        return process_name(self._process.pid)

    @property
    def has_ended(self) -> bool:
        return self._process.poll() is not None

    def revive(self) -> bool:
        """Start it again if it has died, and say whether it had."""
        if dead := self.has_ended:
            self._process = self._start()
        return dead

    def stop(self) -> None:
        # Nothing is lost by a kill: a job's row outlives the process that ran it.
        self._process.kill()
        self._process.wait()

    def _start(self) -> subprocess.Popen[bytes]:
        return subprocess.Popen(
            [sys.executable, "-m", "webapp", *self._command],
            pass_fds=self._descriptors,
            # `-m` looks in the working folder first, and the user's may hold a package called `ml`.
            cwd=Path(webapp.__file__).parent.parent,
            env=os.environ | _absolute_paths(),
            stdin=subprocess.PIPE,
            stdout=sys.stderr,
            # Ctrl-C goes to the parent alone, which then stops its workers. Not a new session: Linux may share out the
            # processor between sessions first, and a worker's `nice` would then count for nothing.
            process_group=0,
        )


class Worker(Child):
    def __init__(self, queue: str, *options: str) -> None:
        self.queue = queue
        super().__init__(f"{queue} worker", ["worker", "--queue", queue, "--supervised", *options])


class WebProcess(Child):
    def __init__(self, listener: socket, host: str) -> None:
        super().__init__("web process", ["web", str(listener.fileno()), host], [listener.fileno()])


class Steward:
    """Sees that no job, damaged file or leftover is left lying. Any number of processes can each have one."""

    def __init__(self, seldom: Sequence[str]) -> None:
        """For the queues in `seldom`, it starts a worker whenever a job waits."""
        self._seldom = seldom
        self._workers: dict[str, Worker] = {}
        self._next_tidying = time.monotonic()

    def look(self) -> None:
        try:
            mending.mend_reported()
            for queue in self._seldom:
                if (queue not in self._workers or self._workers[queue].has_ended) and jobs.has_work(queue):
                    self._workers[queue] = Worker(queue)
            erasures.sweep()
            jobs.resend_stranded()
            if time.monotonic() >= self._next_tidying:
                self._next_tidying += TIDY_EVERY_S
                uploads.discard_abandoned()
                storage.discard_unfinished()
                retention.discard_expired()
        except Exception as error:  # the database or the broker may be restarting
            logger.warning("Could not look for stranded jobs: %s", error)

    def close(self) -> None:
        for worker in self._workers.values():
            worker.stop()


def exit_with_parent() -> None:
    """End this process when its parent does, even if that is killed: its end of our standard input then closes."""

    def wait() -> None:
        os.read(sys.stdin.fileno(), 1)
        os._exit(0)

    Thread(target=wait, daemon=True).start()


def _absolute_paths() -> dict[str, str]:
    model = os.environ.get("EARMARK_MODEL")
    return {
        "EARMARK_DATA": str(settings.DATA_FOLDER),
        "EARMARK_MODEL": str(Path(model).expanduser().resolve()) if model else "",
    }
