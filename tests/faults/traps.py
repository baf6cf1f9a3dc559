"""Holding Earmark's real processes at a chosen moment, so that a fault strikes there however slow the machine is.

A moment is a pattern for one of: `write PATH`, `rename PATH` and `remove PATH`, just before that is done to a file;
`sql STATEMENT`, after it has run; and `reply STATUS`, before the first byte of an answer leaves.
"""

import os
import signal
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from tests.installation import Installation, eventually

#: A busy machine is slow to start a worker, which runs at the lowest priority.
PATIENCE_S = 240
MID_INGEST = "rename */vectors/*.npy"  # the audio is stored, and the vectors are not
MID_ROUND = "rename */rounds/*.verdicts.npy"  # a tier's suggestions are written, and nothing is published


class Trap:
    def __init__(self, folder):
        self._folder = folder

    def caught(self, count=1):
        """Wait until so many processes are held, and return their ids."""
        eventually(lambda: len(self._held()) >= count, PATIENCE_S)
        return self._held()

    def kill(self):
        for pid in self.caught():
            os.kill(pid, signal.SIGKILL)

    def _held(self):
        return [int(file.name) for file in self._folder.glob("[0-9]*")]


class Trapped(Installation):
    def __init__(self, folder):
        super().__init__(folder)
        self._traps = folder.with_suffix(".traps")
        self._traps.mkdir()
        path = [str(Path(__file__).with_name("hook")), *filter(None, [os.environ.get("PYTHONPATH")])]
        self.env |= {
            "PYTHONPATH": os.pathsep.join(path),
            "EARMARK_TEST_TRAPS": str(self._traps),
            "EARMARK_CORES": "2",
        }

    @contextmanager
    def holding(self, moment):
        """Every process that comes to the moment waits there until the block ends."""
        (folder := self._traps / uuid4().hex).mkdir()
        (folder / "moment").symlink_to(moment)  # which, unlike a file, is never seen half written
        try:
            yield Trap(folder)
        finally:
            (folder / "moment").unlink()
