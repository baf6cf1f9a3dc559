"""Writing the results of `earmark simulate`, which are by speaker. Those of all speakers together have the key ""."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from annotation.formats.charts import MEDIA_TYPES, as_csv
from annotation.formats.tracks import distinct, safe
from annotation.services.folders import write_file
from ml.charts import FIGURES
from ml.errors import EarmarkError
from ml.simulation.results import TABLES, Results


def targets(outputs: Sequence[Path], task: Path) -> list[tuple[str, Path]]:
    """Each table or figure to write, and where. Checked before the work, so that none is lost to a wrong path."""
    found = []
    for path in outputs:
        if _kind(path) in MEDIA_TYPES and not path.is_dir():
            found.append(("curves", path))
        elif path.is_dir() or not (path.exists() or _kind(path).isalpha()):
            found += [(name, path / f"{name}.csv") for name in TABLES]
            found += [("curves", path / f"curves.{kind}") for kind in FIGURES]
        else:
            raise EarmarkError(f"{path} is neither a folder nor a file ending in {', '.join(MEDIA_TYPES)}.")
    for _, path in found:
        folder = next(folder for folder in path.absolute().parents if folder.exists())
        if path.exists() and path.samefile(task):
            raise EarmarkError(f"{path} is the task itself. Name another output.")
        if not (folder.is_dir() and os.access(folder, os.W_OK)):
            raise EarmarkError(f"{path} cannot be written, as {folder} is no folder that you may write in.")
    return found


def save(by_speaker: Mapping[str, Results], name: str, path: Path) -> None:
    """One table holds all the speakers, but each has a figure."""
    if _kind(path) not in FIGURES:
        write_file(path, [as_csv(table(name, by_speaker)).encode()])
        return
    for ending, (speaker, results) in zip(distinct([safe(s) for s in by_speaker]), by_speaker.items(), strict=True):
        own = path.with_stem(f"{path.stem}-{ending}") if speaker else path
        write_file(own, [results.chart().figure(_kind(path))])


def table(name: str, by_speaker: Mapping[str, Results]) -> Iterator[list[str]]:
    """A header and rows."""
    for at, (speaker, results) in enumerate(by_speaker.items()):
        header, *rows = TABLES[name](results)
        if not at:
            yield ["speaker", *header] if speaker else header
        yield from ([speaker, *row] if speaker else row for row in rows)


def _kind(path: Path) -> str:
    return path.suffix[1:].lower()
