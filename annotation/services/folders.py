"""Writing an export where a user asks, without harm to what is there."""

import hashlib
import tempfile
from collections.abc import Iterable
from contextlib import nullcontext, suppress
from pathlib import Path

from annotation.formats.rows import File
from annotation.services.exports import CARD, seal
from ml.errors import EarmarkError
from ml.files import UNFINISHED, replacing

#: What file browsers leave in any folder that they show.
LITTER = (".DS_Store", "Thumbs.db")


def write_file(path: Path, content: Iterable[bytes]) -> None:
    # A file is replaced only by a whole export. A pipe or a device must not be replaced at all.
    writing = nullcontext(path) if path.exists() and not path.is_file() else replacing(path.resolve())
    with writing as target, target.open("wb") as file:
        file.writelines(content)


def write_among(folder: Path, files: Iterable[File]) -> list[Path]:
    """Write the first file, and each other one whose name is free. Returns the paths that were taken."""
    taken = []
    for at, (name, content) in enumerate(files):
        if at and (folder / name).exists():
            taken.append(folder / name)
        else:
            write_file(folder / name, content)
    return taken


def write_folder(folder: Path, files: Iterable[File], *, overwrite: bool = False, alone: bool = False) -> None:
    """Into a new or empty folder, or in place of an untouched export.

    `overwrite` writes among any other files, but with `alone` only if it replaces them all.
    """
    if folder.exists() and not folder.is_dir():
        raise EarmarkError(f"{folder} is a file, but this format writes a folder. Name a new one, or a .zip file.")
    earlier = _untouched_export(folder)
    if not earlier and not overwrite and any(path.name not in LITTER for path in folder.glob("*")):
        raise EarmarkError(
            f"{folder} holds files that Earmark did not write, or that were changed since. Name a new folder, or add "
            "--overwrite to replace the files of the same names and keep the rest."
        )
    present = folder.rglob("*") if alone and not earlier else ()
    others = {path for path in present if path.name not in LITTER and (path.is_symlink() or not path.is_dir())}
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(UNFINISHED, ".", folder) as temporary:
        names = []
        for name, content in files:
            (path := Path(temporary, name)).parent.mkdir(parents=True, exist_ok=True)
            with path.open("wb") as file:
                file.writelines(content)
            names.append(name)
        if rest := others - {folder / name for name in names}:
            raise EarmarkError(
                f"{folder} holds files that would remain, such as {min(rest).relative_to(folder)}, and they may give "
                "away what this export hides. Name a new folder."
            )
        for path in earlier:
            with suppress(FileNotFoundError):
                path.rmdir() if path.is_dir() else path.unlink()
        for name in names:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            Path(temporary, name).replace(folder / name)


def _untouched_export(folder: Path) -> list[Path]:
    """All that the folder holds, innermost first, if that is exactly what its card was sealed with."""
    if not (folder / CARD).is_file():
        return []
    card, mark, rest = (folder / CARD).read_bytes().rpartition(b"<!-- checksum")
    if not mark:
        return []
    found, digests = sorted(folder.rglob("*"), reverse=True), {}
    for path in found:
        if path.is_symlink() or not (path.is_dir() or path.is_file()):
            return []
        if path.is_file() and path != folder / CARD and path.name not in LITTER:
            with path.open("rb") as file:
                digests[path.relative_to(folder).as_posix()] = hashlib.file_digest(file, "sha256").digest()
    return found if seal(card, digests) == mark + rest else []
