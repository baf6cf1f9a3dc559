"""A backup's file: a ZIP with `files/PATH`, `tables/NAME.jsonl`, and a manifest of their checksums."""

import hashlib
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import datetime
from functools import partial
from io import BufferedReader
from pathlib import Path, PurePath
from typing import IO
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile, ZipInfo

import msgspec

from ml.errors import EarmarkError

#: Raise it when an earlier version would misread a backup. Every earlier format must still be read.
FORMAT = 1
MANIFEST = "earmark-backup.json"
CHUNK = 1 << 20


class Content(msgspec.Struct):
    size: int
    sha256: str


class Table(msgspec.Struct):
    columns: list[str]
    content: Content
    #: The highest id that was ever given, which may be that of a deleted row.
    last_id: int


class Header(msgspec.Struct):
    format: int


class Manifest(Header):
    made: datetime
    installation: str
    #: Each as its app and name. The tables are as these leave them.
    migrations: list[tuple[str, str]]
    tables: dict[str, Table]
    #: By their paths in the data folder.
    files: dict[str, Content]


class NewerBackup(EarmarkError):
    def __init__(self, path: Path) -> None:
        super().__init__(f"{path} was made by a newer Earmark. Upgrade this one.")


def chunks_of(file: IO[bytes]) -> Iterator[bytes]:
    return iter(partial(file.read, CHUNK), b"")


class Writer:
    def __init__(self, file: IO[bytes]) -> None:
        self._zip = ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1)

    def add_file(self, name: str, file: IO[bytes]) -> Content:
        # A `ZipInfo` is stored as it is. FLAC and vectors would not shrink.
        return self._add(ZipInfo(f"files/{name}"), chunks_of(file))

    def add_table(self, name: str, lines: Iterable[bytes]) -> Content:
        return self._add(f"tables/{name}.jsonl", lines)

    def add_manifest(self, manifest: Manifest) -> None:
        self._add(MANIFEST, [msgspec.json.encode(manifest)])

    def close(self) -> None:
        self._zip.close()

    def _add(self, member: str | ZipInfo, chunks: Iterable[bytes]) -> Content:
        digest, size = hashlib.sha256(), 0
        with self._zip.open(member, "w", force_zip64=True) as file:
            for chunk in chunks:
                size += file.write(chunk)
                digest.update(chunk)
        return Content(size, digest.hexdigest())


class Reader:
    def __init__(self, path: Path, file: IO[bytes]) -> None:
        self.path = path
        with self._reading("it is cut short, or is another kind of file"):
            self._zip = ZipFile(file)
        with self._reading("its manifest is missing or damaged"):
            text = self._zip.read(MANIFEST)
            if msgspec.json.decode(text, type=Header).format > FORMAT:
                raise NewerBackup(path)
            self.manifest = msgspec.json.decode(text, type=Manifest)
        for name in (*self._zip.namelist(), *self.manifest.files):
            if (parsed := PurePath(name)).anchor or ".." in parsed.parts or not parsed.parts or "\0" in name:
                raise self.refusal(f"the path {name!r} leads out of the data folder")

    def file(self, name: str) -> Iterator[bytes]:
        """Its chunks. The checksum is compared after the last."""
        return self._checked(f"files/{name}", self.manifest.files[name])

    def check_table(self, name: str) -> None:
        for _ in self._checked(f"tables/{name}.jsonl", self.manifest.tables[name].content):
            pass

    def table(self, name: str) -> IO[bytes]:
        return BufferedReader(self._zip.open(f"tables/{name}.jsonl"))  # type: ignore[type-var]

    def refusal(self, reason: str) -> EarmarkError:
        return EarmarkError(f"{self.path} is not a whole Earmark backup: {reason}. Copy it again, or use another.")

    def _checked(self, member: str, content: Content) -> Iterator[bytes]:
        digest = hashlib.sha256()
        with self._reading(reason := f"{member} is missing or damaged"), self._zip.open(member) as file:
            if self._zip.getinfo(member).file_size != content.size:
                raise self.refusal(reason)
            for chunk in chunks_of(file):
                digest.update(chunk)
                yield chunk
        if digest.hexdigest() != content.sha256:
            raise self.refusal(reason)

    @contextmanager
    def _reading(self, reason: str) -> Iterator[None]:
        try:
            yield
        # One wrong byte can make a member seem encrypted, packed in another way, or placed before the file's start.
        except BadZipFile, zlib.error, EOFError, KeyError, OSError, RuntimeError, ValueError, msgspec.DecodeError:
            raise self.refusal(reason) from None


@contextmanager
def reading(path: Path) -> Iterator[Reader]:
    with path.open("rb") as file:
        yield Reader(path, file)
