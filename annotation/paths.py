"""Where things lie in the data folder. No path is made from a name that a user chose."""

import re
from collections.abc import Collection
from pathlib import Path
from uuid import UUID

from django.conf import settings


def root() -> Path:
    return Path(settings.DATA_FOLDER)


def _in(*parts: str) -> Path:
    return root().joinpath(*parts)


def flac(digest: str) -> Path:
    return _in("audio", digest[:2], f"{digest}.flac")


def peaks(digest: str) -> Path:
    return _in("audio", digest[:2], f"{digest}.peaks.npy")


def vectors(digest: str, segmentation: str, extractor: str) -> Path:
    return _in("vectors", digest[:2], f"{digest}.{segmentation}.{extractor}.npy")


def task_vectors(digest: str, key: str, extractor: str) -> Path:
    """Of a file that `earmark simulate` read. They belong to no project."""
    return _in("simulate", digest[:2], f"{digest}.{key}.{extractor}.npy")


def made_from(digest: str) -> list[Path]:
    return [file for kind in ("audio", "vectors") for file in _in(kind, digest[:2]).glob(f"{digest}.*")]


def cut_from(digest: str, segmentation: str) -> list[Path]:
    """The vectors and voiceprints of one segmentation."""
    return [file for file in made_from(digest) if file.name.startswith(f"{digest}.{segmentation}.")]


def stored_among(digests: Collection[str]) -> set[str]:
    """Those that anything is still made from. Each folder is read once."""
    folders = {_in(kind, digest[:2]) for digest in digests for kind in ("audio", "vectors")}
    return {file.name.partition(".")[0] for folder in folders for file in folder.glob("*")} & set(digests)


def project(project_id: int) -> Path:
    return _in("projects", str(project_id))


def interval_vectors(project_id: int, recording_id: int, extractor: str) -> Path:
    return project(project_id) / "intervals" / f"{recording_id}.{extractor}.npy"


def every_interval_vectors(project_id: int, recording_ids: Collection[int]) -> list[Path]:
    """Of any extractor, and those that are half written."""
    stems = set(map(str, recording_ids))
    return [file for file in (project(project_id) / "intervals").glob("*") if file.name.partition(".")[0] in stems]


def rounds(project_id: int) -> Path:
    return project(project_id) / "rounds"


def voices(project_id: int) -> Path:
    return project(project_id) / "voices"


def releases(project_id: int) -> Path:
    """Apart from the project's folder, because nothing can make a release again."""
    return _in("releases", str(project_id))


def release(project_id: int, release_id: int) -> Path:
    return releases(project_id) / f"{release_id}.zip"


def damage_report(project_id: int) -> Path:
    """An empty file, which says that one of the project's derived files could not be read."""
    return _in("damaged", str(project_id))


def damage_reports() -> list[Path]:
    return [file for file in _in("damaged").glob("*") if file.name.isdecimal()]


def graphs() -> Path:
    return _in("models")


def uploads(project_id: int) -> Path:
    return project(project_id) / "uploads"


def is_upload(file: Path) -> bool:
    return file.match("projects/*/upload*/*")


def upload_notes(project_id: int) -> Path:
    return project(project_id) / "uploading"


def upload_note(project_id: int, upload_id: UUID) -> Path:
    return upload_notes(project_id) / f"{upload_id.hex}.json"


def upload(project_id: int, upload_id: UUID, name: str) -> Path:
    """It keeps a plain extension, because FFmpeg knows some headerless formats by that alone."""
    extension = re.search(r"\.[A-Za-z0-9]{1,8}\Z", name)
    return uploads(project_id) / f"{upload_id.hex}{extension[0] if extension else ''}"
