"""Making a backup while people work.

A file is written before the row that names it, and deleted after. So the folder is copied first, at leisure. Then
comes a snapshot of the database, and the few files that it names and that are new. If one of those has been deleted
since, the snapshot is given up for a later one.
"""

from collections.abc import Callable
from contextlib import closing
from pathlib import Path

from django.apps.registry import Apps
from django.conf import settings
from django.utils import timezone

from annotation import paths
from ml.errors import EarmarkError
from ml.files import replacing
from webapp.backups import archive, folder, rows, schema
from webapp.backups.archive import Content, Manifest, Table
from webapp.backups.folder import Need

MOST_SNAPSHOTS = 20

#: Is told what is being done, and what share of it is.
type Progress = Callable[[str, float], None]


def back_up(path: Path, progress: Progress = lambda doing, share: None) -> list[str]:
    """Returns, in words, what the data folder had lost already. The database is not migrated, or written to at all."""
    migrations = schema.applied()
    if not any(app == "annotation" for app, _ in migrations):
        raise EarmarkError(f"{paths.root()} has never been used. Check EARMARK_DATA and DATABASE_URL.")
    if not schema.are_known(migrations):
        raise EarmarkError(f"The data in {paths.root()} was written by a newer Earmark. Back it up with that one.")
    _check_target(path)
    with replacing(path, durable=True) as temporary:
        temporary.touch(0o600, exist_ok=False)
        with temporary.open("wb") as file, closing(archive.Writer(file)) as writer:
            backup = _Backup(writer, schema.models_after(migrations), progress)
            tables, missing = backup.copy_everything()
            made = timezone.now()
            writer.add_manifest(Manifest(archive.FORMAT, made, settings.INSTALLATION, migrations, tables, backup.files))
    return sorted(need.loss for need in missing if need.loss)


def _check_target(path: Path) -> None:
    if path.parent.resolve().is_relative_to(paths.root()):
        raise EarmarkError(f"{path} is in the data folder, and would be lost with it. Choose another place.")
    if not path.exists():
        return
    try:
        if path.is_file():
            with archive.reading(path) as earlier:
                if earlier.manifest.installation == settings.INSTALLATION:
                    return
    except EarmarkError:
        pass
    raise EarmarkError(f"{path} exists, and is no earlier backup of this installation. Choose another file name.")


class _Backup:
    def __init__(self, writer: archive.Writer, apps: Apps, progress: Progress) -> None:
        self._writer, self._apps, self._progress = writer, apps, progress
        self._copied: dict[str, Content] = {}
        self.files: dict[str, Content] = {}

    def copy_everything(self) -> tuple[dict[str, Table], set[Need]]:
        """Returns the tables, and the files that they name but that are not there."""
        self._copy_folder()
        before: set[Need] = set()
        for _ in range(MOST_SNAPSHOTS):
            self._copy_folder()  # what came meanwhile
            with rows.snapshot():
                needs = {need: self._copy(need.file) for need in folder.needs(self._apps)}
                missing = {need for need, is_copied in needs.items() if not is_copied}
                # One that two snapshots name was not deleted between them for being out of use: it is lost.
                if missing <= before:
                    self._choose_files({folder.name_of(need.file) for need in needs})
                    return self._copy_tables(), missing
            before = missing
        raise EarmarkError("Files were deleted faster than they could be copied. Try again.")

    def _copy_folder(self) -> None:
        # An upload may be half written. One that is whole has a job, and is copied for that.
        new = [
            file for file in folder.files() if folder.name_of(file) not in self._copied and not paths.is_upload(file)
        ]
        for done, file in enumerate(new):
            self._progress("Copying files", done / len(new))
            self._copy(file)

    def _copy(self, file: Path) -> bool:
        """Once is enough: a file that is written again under its name says the same, or is a cache."""
        if (name := folder.name_of(file)) not in self._copied:
            try:
                with file.open("rb") as opened:
                    self._copied[name] = self._writer.add_file(name, opened)
            except FileNotFoundError:
                return False
        return True

    def _choose_files(self, needed: set[str]) -> None:
        """What was deleted after it was copied must not come back."""
        self.files = {
            name: each for name, each in self._copied.items() if name in needed or (paths.root() / name).exists()
        }

    def _copy_tables(self) -> dict[str, Table]:
        models, tables = schema.tables_of(self._apps), {}
        for done, (name, model) in enumerate(models.items()):
            self._progress("Copying the database", done / len(models))
            content = self._writer.add_table(name, rows.dump(model))
            tables[name] = Table(list(rows.columns_of(model)), content, rows.last_id(model))
        return tables
