"""Names for processes, by which another can sometimes tell at once that one has died."""

import os
import socket
from contextlib import suppress
from pathlib import Path

import psutil


def _place() -> str:
    """Where a pid means one process. Containers can share a host name, and yet not see each other's processes."""
    with suppress(OSError):  # only Linux has these
        boot = Path("/proc/sys/kernel/random/boot_id").read_text()[:8]
        return f"{socket.gethostname()} {boot}-{Path('/proc/self/ns/pid').stat().st_ino}"
    return socket.gethostname()


_HERE = _place()


def process_name(pid: int) -> str:
    return f"{_HERE} {pid}"


THIS_PROCESS = process_name(os.getpid())


def has_died(process: str) -> bool:
    """Only a process that ran here can be seen to have died. For others, and a reused pid, the heartbeat tells."""
    place, _, pid = process.rpartition(" ")
    try:
        return place == _HERE and psutil.Process(int(pid)).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
