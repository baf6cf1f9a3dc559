"""kombu's filesystem transport, with no file that can stop a worker by being half written or damaged.

kombu creates a message's file before it writes to it, and a worker that reads the file in between crashes.
"""

import time
from contextlib import suppress
from pathlib import Path
from queue import Empty
from typing import Any
from uuid import uuid4

from kombu.transport import filesystem, virtual
from kombu.utils.json import dumps, loads

from ml.files import read_sealed, replacing, seal


class Channel(filesystem.Channel):
    # Only broadcasts need kombu's files of bindings, which it rewrites in place.
    supports_fanout = False
    get_table = virtual.Channel.get_table

    def _put(self, queue: str, payload: Any, **options: Any) -> None:  # type: ignore[override]
        with replacing(Path(self.data_folder_out) / f"{time.time_ns()}_{uuid4().hex}.{queue}.msg") as temporary:
            temporary.write_text(dumps(payload), "utf-8")
            seal(temporary)

    def _get(self, queue: str) -> Any:  # type: ignore[override]
        """The oldest message. A damaged one is dropped: the server sends another if its job still waits."""
        for file in sorted(Path(self.data_folder_in).glob(f"*.{queue}.msg")):
            with suppress(FileNotFoundError, ValueError):
                message = read_sealed(file)
                file.unlink()  # of several workers, one succeeds
                return loads(message or b"")
        raise Empty


class Transport(filesystem.Transport):
    Channel = Channel
