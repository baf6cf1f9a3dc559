"""Python runs this as it starts, in each process of an installation that has traps. See `tests/faults/traps.py`."""

import os
import socket
import sys
import time
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from django.db.backends.signals import connection_created

TRAPS = Path(os.environ["EARMARK_TEST_TRAPS"])


def reach(moment):
    """Wait here for as long as a trap is set for this moment."""
    for trap in TRAPS.iterdir():
        with suppress(FileNotFoundError):
            if fnmatchcase(moment, str((trap / "moment").readlink())):
                (trap / str(os.getpid())).touch()
                while (trap / "moment").is_symlink():
                    time.sleep(0.01)


def on_audit(event, arguments):
    if event == "os.rename":
        reach(f"rename {arguments[1]}")
    elif event == "os.remove":
        reach(f"remove {arguments[0]}")
    elif event == "open" and arguments[2] & os.O_CREAT and not str(arguments[0]).startswith(str(TRAPS)):
        reach(f"write {arguments[0]}")


def on_query(execute, sql, *rest):
    result = execute(sql, *rest)
    reach(f"sql {sql}")
    return result


def on_connection(connection, **signal):
    connection.execute_wrappers[:] = [on_query]


def send(self, data, *flags):
    if (start := bytes(data[:12])).startswith(b"HTTP/"):
        reach(f"reply {start[-3:].decode()}")
    return super(socket.socket, self).send(data, *flags)


sys.addaudithook(on_audit)
connection_created.connect(on_connection)
socket.socket.send = send
