"""Faults that pass: the database or the broker is away, or the disk is full. What met one is tried again."""

import errno
import logging
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum

from django.db import InterfaceError, OperationalError, close_old_connections, connection

logger = logging.getLogger(__name__)

#: PostgreSQL's classes of error for a lost connection, a deadlock, a lack of resources and a shutdown.
PASSING_CLASSES = ("08", "40", "53", "57")
POSTGRES_DISK_FULL = "53100"


class Outage(StrEnum):
    DATABASE = "The database does not answer."
    DISK = "The server's disk is full."


def outage_in(error: BaseException | None) -> Outage | None:
    """None for an error that would only come again."""
    if isinstance(error, OSError):
        return Outage.DISK if error.errno in (errno.ENOSPC, errno.EDQUOT) else None
    if not isinstance(error, OperationalError | InterfaceError):
        return None
    if isinstance(cause := error.__cause__, sqlite3.Error):
        code = getattr(cause, "sqlite_errorcode", 0)
        if code in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR_SHMSIZE):
            return Outage.DISK
        return Outage.DATABASE if code & 0xFF in (sqlite3.SQLITE_BUSY, sqlite3.SQLITE_IOERR) else None
    state = getattr(cause, "sqlstate", None)
    if state == POSTGRES_DISK_FULL:
        return Outage.DISK
    return Outage.DATABASE if state is None or state.startswith(PASSING_CLASSES) else None


def drop_dead_connections() -> None:
    """After a restart the pool is full of them, and would pause for longer after each that it came upon."""
    close_old_connections()
    if pool := getattr(connection, "pool", None):
        pool.check()


@contextmanager
def outlasting() -> Iterator[None]:
    """An outage ends the block with a line in the log, and the process goes on."""
    try:
        yield
    except Exception as error:
        if not outage_in(error):
            raise
        logger.warning("Work is held up", exc_info=error)
        drop_dead_connections()
