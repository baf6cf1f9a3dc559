"""Restoring a backup where there is no data.

Everything is unpacked and checked before anything is changed. The rows are committed last, so a restore that is
killed leaves a database with no data, and files that a note in the folder owns up to.
"""

import json
import os
import shutil
from pathlib import Path

from django.apps import apps as installed
from django.core.management import call_command
from django.db import DataError, IntegrityError, connection, transaction

from annotation import paths
from annotation.limits import MB
from ml.errors import EarmarkError
from ml.files import UNFINISHED, replacing
from webapp import heartbeats
from webapp.backups import archive, folder, rows, schema
from webapp.backups.archive import Content, Manifest, Reader
from webapp.backups.making import Progress
from webapp.data_folder import KEY
from webapp.models import Heartbeat

#: In the data folder: where files are unpacked, and the list of those that may have been moved out of there.
STAGE, NOTE = f"restore{UNFINISHED}", f"restored-files{UNFINISHED}"
ELSEWHERE = "Nothing was changed. Set EARMARK_DATA to a new folder, and any DATABASE_URL to an empty database."


def restore(path: Path, progress: Progress = lambda doing, share: None) -> Manifest:
    stage, note = paths.root() / STAGE, paths.root() / NOTE
    with archive.reading(path) as reader:
        models = _models_for(reader)
        # Never the database's own file, say, whatever an archive holds.
        files = {name: content for name, content in reader.manifest.files.items() if folder.is_kept(name)}
        left = json.loads(note.read_text()) if note.exists() else []
        _check_is_empty(spared={*left, KEY}, backup=path)
        shutil.rmtree(stage, ignore_errors=True)
        try:
            _unpack(reader, files, stage, progress)
            for name in filter(KEY.__ne__, left):
                (paths.root() / name).unlink(missing_ok=True)
            with replacing(note, durable=True) as temporary:
                temporary.write_text(json.dumps(list(files)))
            schema.start_anew(reader.manifest.migrations)
            with transaction.atomic():
                _load(reader, models, progress)
                for name in files:
                    (target := paths.root() / name).parent.mkdir(parents=True, exist_ok=True)
                    shutil.move(stage / name, target)  # `audio/` may be on another disk
        except (DataError, IntegrityError) as error:
            note.unlink()
            raise EarmarkError(f"The database refused a row, so nothing was restored: {str(error).strip()}") from None
        finally:
            shutil.rmtree(stage, ignore_errors=True)
    note.unlink()
    call_command("migrate", verbosity=0, skip_checks=True)
    _keep_ids(reader.manifest, schema.tables_of(installed))  # SQLite forgets them when a migration remakes a table
    return reader.manifest


def check_is_finished() -> None:
    """Refuse to work on half a restore."""
    if (note := paths.root() / NOTE).exists():
        if not schema.what_it_holds():
            raise EarmarkError(f"A restore into {paths.root()} was interrupted. Run `earmark restore FILE` again.")
        note.unlink()  # it was killed just after its commit


def _models_for(reader: Reader) -> dict[str, rows.Model]:
    manifest = reader.manifest
    if not schema.are_known(manifest.migrations):
        raise archive.NewerBackup(reader.path)
    models = schema.tables_of(schema.models_after(manifest.migrations))
    expected = {name: set(rows.columns_of(model)) for name, model in models.items()}
    if not models or expected != {name: set(table.columns) for name, table in manifest.tables.items()}:
        raise reader.refusal("its tables are not Earmark's")
    return models


def _check_is_empty(spared: set[str], backup: Path) -> None:
    if held := schema.what_it_holds():
        raise EarmarkError(f"The database already holds data, such as {held}. {ELSEWHERE}")
    for file in folder.files():
        name = folder.name_of(file)
        if name not in spared and not file.is_relative_to(paths.graphs()) and not file.samefile(backup):
            raise EarmarkError(f"{paths.root()} already holds data, such as {name}. {ELSEWHERE}")
    if Heartbeat._meta.db_table in connection.introspection.table_names() and heartbeats.alive():
        raise EarmarkError(
            "Earmark is running on this database. Stop the server and its workers. One that was killed elsewhere "
            "counts for half a minute."
        )


def _unpack(reader: Reader, files: dict[str, Content], stage: Path, progress: Progress) -> None:
    total, done = sum(content.size for content in files.values()), 0
    if total > (free := shutil.disk_usage(paths.root()).free):
        raise EarmarkError(
            f"The backup's files need {total // MB:,} MB, but {paths.root()} has {free // MB:,} MB free."
        )
    for name in reader.manifest.tables:
        reader.check_table(name)
    for name in files:
        (target := stage / name).parent.mkdir(parents=True, exist_ok=True)
        target.touch(0o600 if name == KEY else 0o666)
        with target.open("wb") as file:
            for chunk in reader.file(name):
                progress("Unpacking files", (done := done + file.write(chunk)) / total)
            file.flush()
            os.fsync(file.fileno())


def _load(reader: Reader, models: dict[str, rows.Model], progress: Progress) -> None:
    with rows.loading(), connection.cursor() as cursor:
        for name in models:
            cursor.execute(f"DELETE FROM {rows.quote(name)}")  # what a migration put there
        for done, (name, model) in enumerate(models.items()):
            progress("Filling the database", done / len(models))
            with reader.table(name) as lines:
                rows.load(model, reader.manifest.tables[name].columns, lines)
    _keep_ids(reader.manifest, models)


@transaction.atomic
def _keep_ids(manifest: Manifest, models: dict[str, rows.Model]) -> None:
    for name in models.keys() & manifest.tables.keys():
        rows.give_ids_after(models[name], manifest.tables[name].last_id)
