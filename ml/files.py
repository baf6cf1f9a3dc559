"""Writing files so that a reader sees all of one or none of it."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from uuid import uuid4

import numpy as np
from numpy.lib.recfunctions import require_fields
from numpy.typing import NDArray

UNFINISHED = ".unfinished"
MAP_ABOVE = 1 << 20  # bytes


@contextmanager
def replacing(path: Path, *, durable: bool = False) -> Iterator[Path]:
    """Yield a temporary path that becomes `path` if the block succeeds.

    `durable` waits for the disk, for files that cannot be rebuilt after a power cut.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    temporary = path.with_name(f"{path.name[:100]}.{uuid4().hex}{UNFINISHED}")
    try:
        yield temporary
        if durable:
            with temporary.open("rb+") as file:
                os.fsync(file.fileno())
        temporary.replace(path)
    finally:
        temporary.unlink(missing_ok=True)


def save_array(path: Path, array: NDArray[np.generic]) -> None:
    with replacing(path) as temporary, temporary.open("wb") as file:
        np.save(file, array, allow_pickle=False)


def load_array(path: Path, fields: np.dtype[np.void] | None = None) -> NDArray[Any] | None:
    """The array, mapped if it is large, or None if its file is missing or cut short.

    Any of `fields` that were added since the file was written are 0.
    """
    try:
        # A map holds a file descriptor, and a round may have thousands of small files in hand.
        array = np.asarray(np.load(path, "r" if path.stat().st_size > MAP_ABOVE else None))
    except (FileNotFoundError, ValueError, EOFError):
        return None
    return array if fields is None or array.dtype == fields else require_fields(array, fields)
