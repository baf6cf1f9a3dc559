"""Exports that are kept under a name, so that they can be had again byte for byte."""

import hashlib
import zipfile
from collections.abc import Iterator
from dataclasses import asdict
from functools import partial
from pathlib import Path
from uuid import uuid4

from django.contrib.auth.models import User
from django.db import IntegrityError, transaction

from annotation import paths
from annotation.formats.packing import CHUNK
from annotation.formats.rows import File
from annotation.formats.tracks import safe
from annotation.models import Project, Release
from annotation.selectors.exports import Options
from annotation.services.exports import Export
from annotation.services.jobs import lock
from annotation.services.names import clean_name
from ml.errors import ConflictError, EarmarkError
from ml.files import replacing


def named(project: Project, name: str) -> Release | None:
    """In any letter case, which SQLite would ignore only in ASCII."""
    name = clean_name(name, "release")
    same = [release for release in project.releases.all() if release.name.casefold() == name.casefold()]
    return max(same, key=lambda release: release.name == name, default=None)


def create(project: Project, *, name: str, author: User, format: str, options: Options) -> tuple[Release, Export]:
    name = clean_name(name, "release")
    taken = ConflictError(f'There is already a release "{name}", and a release never changes. Choose another name.')
    if named(project, name):
        raise taken
    export = Export(project, format, options, release=name)
    release = Release(project=project, name=name, author=author, format=format, options=asdict(export.options))
    # The file is named for the row, which is made only when the file is whole.
    draft, digest = paths.releases(project.pk) / uuid4().hex, hashlib.sha256()
    try:
        with replacing(draft, durable=True) as temporary, temporary.open("wb") as file:
            for chunk in export.zipped():
                file.write(chunk)
                digest.update(chunk)
        release.size, release.sha256 = draft.stat().st_size, digest.hexdigest()
        with transaction.atomic():
            lock(project)
            present = set(project.recordings.values_list("pk", flat=True))
            if (held := {entry.pk for entry in export.selection.entries}) - present:
                raise ConflictError("A recording was deleted while the release was being made. Make it again.")
            release.left_out = sorted(present - held)
            release.save()
            draft.replace(paths.release(project.pk, release.pk))
    except IntegrityError:
        raise taken from None
    finally:
        draft.unlink(missing_ok=True)
    return release, export


def delete(release: Release) -> None:
    path = paths.release(release.project_id, release.pk)
    release.delete()
    path.unlink(missing_ok=True)


def stored(release: Release) -> Path:
    path = paths.release(release.project_id, release.pk)
    if not path.is_file() or path.stat().st_size != release.size:
        raise EarmarkError(f'The release "{release}" is missing from the data folder, or damaged. Restore a backup.')
    return path


def stem(release: Release) -> str:
    """What its download is called."""
    return safe(f"{'corpus' if release.options.get('anonymise') else release.project.name}-{release.name}")


def content(release: Release) -> Iterator[bytes]:
    with stored(release).open("rb") as file:
        yield from iter(partial(file.read, CHUNK), b"")


def files(release: Release) -> Iterator[File]:
    with zipfile.ZipFile(stored(release)) as archive:
        for name in archive.namelist():
            with archive.open(name) as member:
                yield File(name, iter(partial(member.read, CHUNK), b""))
