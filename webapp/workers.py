"""The worker processes that `serve` and `add` start, and that end when they do."""

import os
import subprocess
import sys
from pathlib import Path
from threading import Thread

from django.conf import settings

import webapp
from ml.cores import CORES

#: Decoding and short clips hold the GIL, so each core needs a process. Any one of them can encode on all cores.
INGEST_PROCESSES = min(CORES, 8)


class Worker:
    def __init__(self, queue: str, *options: str) -> None:
        self.queue, self._options = queue, options
        self._process = self._start()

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
            [sys.executable, "-m", "webapp", "worker", "--queue", self.queue, "--supervised", *self._options],
            # `-m` looks in the working folder first, and the user's may hold a package called `ml`.
            cwd=Path(webapp.__file__).parent.parent,
            env=os.environ | _absolute_paths(),
            stdin=subprocess.PIPE,
            stdout=sys.stderr,
            start_new_session=True,  # Ctrl-C goes to the parent alone, which then stops its workers
        )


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
