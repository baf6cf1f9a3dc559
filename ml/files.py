"""Writing files so that a reader sees all of one or none of it, and knows if it has been damaged since."""

import errno
import os
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from tokenize import TokenError
from types import SimpleNamespace
from typing import Any, NamedTuple
from uuid import uuid4

import numpy as np
from numpy.lib.format import open_memmap, read_array, write_array
from numpy.lib.recfunctions import require_fields
from numpy.typing import NDArray

UNFINISHED = ".unfinished"
#: In bytes. A larger array is mapped when it is read, and must leave the reserve alone when it is written.
LARGE = 1 << 20
#: What is kept free for labels: this many bytes, or this share of a small disk.
RESERVE, RESERVED_SHARE = 256 << 20, 0.05
#: A sealed file ends in this and the CRC-32 of all before it. The file stays valid: NumPy reads no further than
#: its array, and to ONNX these are the number and length of a field that it does not know.
SEAL = b"\xc2\x3e\x09CRC32"
SEAL_SIZE = len(SEAL) + 4


class Stamp(NamedTuple):
    """A file as it is now. What was learnt of it holds for as long as this stays the same."""

    path: Path
    size: int
    changed_ns: int

    @classmethod
    def of(cls, path: Path) -> Stamp:
        status = path.stat()
        return cls(path, status.st_size, status.st_ctime_ns)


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


def room_in(folder: Path) -> int:
    """The bytes that can be written there before the reserve is touched. Below 0 if it is already."""
    disk = shutil.disk_usage(next(each for each in (folder, *folder.parents) if each.exists()))
    return disk.free - min(RESERVE, int(RESERVED_SHARE * disk.total))


def leave_room(path: Path, size: int) -> None:
    """Fail as a full disk would, if `size` more bytes at `path` would take from the reserve."""
    if room_in(path.parent) < size:
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(path.parent))


def seal(path: Path) -> None:
    """Append a checksum to a file that is whole."""
    ending = _seal_of(path, path.stat().st_size)
    with path.open("ab") as file:
        file.write(ending)


def read_sealed(path: Path) -> bytes | None:
    """What was sealed, or None if it is missing or has changed since. A file with no seal is taken as it is."""
    try:
        size = _sealed_size(Stamp.of(path))
        return path.read_bytes()[:size]
    except FileNotFoundError, ValueError:
        return None


def save_array(path: Path, array: NDArray[np.generic]) -> None:
    with replacing(path) as temporary:
        if array.nbytes > LARGE:
            leave_room(temporary, array.nbytes)
        with temporary.open("wb") as file:
            # Given the file itself, NumPy would write past Python, and not say why that failed.
            write_array(SimpleNamespace(write=file.write), array, allow_pickle=False)
        seal(temporary)


def load_array(path: Path, fields: np.dtype[np.void] | None = None) -> NDArray[Any] | None:
    """The array, mapped if it is large, or None if its file is missing or damaged.

    Any of `fields` that were added since the file was written are 0.
    """
    try:
        size = _sealed_size(Stamp.of(path))
        # A map holds a file descriptor, and a round may have thousands of small files in hand.
        if size > LARGE:
            mapped = open_memmap(path, "r")
            array, end = np.asarray(mapped), mapped.offset + mapped.nbytes
        else:
            with path.open("rb") as file:
                array, end = read_array(file), file.tell()
    except FileNotFoundError, ValueError, EOFError, SyntaxError, TokenError:
        return None
    if end != size:  # the damage took in the seal
        return None
    return array if fields is None or array.dtype == fields else require_fields(array, fields)


@lru_cache(maxsize=4096)
def _sealed_size(stamp: Stamp) -> int:
    """Without its seal, if it has one: Earmark 0.2 made none. Raises ValueError if the seal does not fit."""
    size = max(0, stamp.size - SEAL_SIZE)
    with stamp.path.open("rb") as file:
        file.seek(size)
        ending = file.read()
    if not ending.startswith(SEAL):
        return stamp.size
    if ending != _seal_of(stamp.path, size):
        raise ValueError(f"{stamp.path} is damaged")
    return size


def _seal_of(path: Path, size: int) -> bytes:
    checksum = 0
    with path.open("rb") as file:
        for start in range(0, size, LARGE):
            checksum = zlib.crc32(file.read(min(LARGE, size - start)), checksum)
    return SEAL + checksum.to_bytes(4)
