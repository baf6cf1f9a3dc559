"""Label files that lie on this machine, singly or in a folder."""

from collections.abc import Iterator, Mapping
from pathlib import Path

from annotation.formats.reading import by_folder, is_label_file, read_files
from annotation.formats.rows import Table
from annotation.limits import LARGEST_LABEL_FILE, MB, MOST_LABEL_FILES
from annotation.services import ingest
from ml.errors import EarmarkError

AUDIOFOLDER = "audiofolder"


def tables_in(path: Path, format: str, renames: Mapping[str, str]) -> Iterator[Table]:
    if not path.is_dir():
        return read_files([(path.as_posix(), label_file(path), False)], renames, format.replace(AUDIOFOLDER, "csv"))
    found = ingest.find_files([path])
    files = [each for each in found.passed_over if is_label_file(each.name)]
    if format == AUDIOFOLDER and not (files := [each for each in files if each.stem.lower() == "metadata"]):
        return iter([by_folder(path.resolve().name, (name for name, _ in found.files))])
    if len(files) > MOST_LABEL_FILES:
        raise EarmarkError(f"{path} holds more than {MOST_LABEL_FILES:,} label files. Import it in parts.")
    wanted = ((each.as_posix(), label_file(each), True) for each in files if is_label_file(each.name, format))
    return read_files(wanted, renames)


def label_file(path: Path) -> bytes:
    with path.open("rb") as file:
        data = file.read(LARGEST_LABEL_FILE + 1)
    if len(data) > LARGEST_LABEL_FILE:
        raise EarmarkError(f"{path} is larger than {LARGEST_LABEL_FILE // MB} MB. Split it.")
    return data
