"""Which files of the data folder belong in a backup."""

import os
from collections.abc import Iterator
from fnmatch import fnmatch
from pathlib import Path
from typing import Any, NamedTuple

from django.apps.registry import Apps

from annotation import paths
from annotation.models import Job, Tier
from ml.files import UNFINISHED

#: At the top of the folder: the database, which is copied by its rows, and what only a running server has use for.
PASSING = ("earmark.sqlite3*", "broker", "address", "lost+found")
#: Anywhere in it.
PASSING_ENDINGS = (UNFINISHED, ".lock")


class Need(NamedTuple):
    file: Path
    #: What is lost without it, or nothing if it can be made again.
    loss: str = ""


def name_of(file: Path) -> str:
    return file.relative_to(paths.root()).as_posix()


def is_kept(name: str) -> bool:
    parts = Path(name).parts
    if any(fnmatch(parts[0], pattern) for pattern in PASSING):
        return False
    return not any(part.endswith(PASSING_ENDINGS) for part in parts)


def files() -> Iterator[Path]:
    """Links are followed, since `audio/` may lead to a larger disk."""

    def complain(error: OSError) -> None:
        if not isinstance(error, FileNotFoundError):  # it was deleted meanwhile
            raise error

    seen = set()
    for top, folders, names in os.walk(paths.root(), onerror=complain, followlinks=True):
        folder = Path(top)
        if (real := folder.resolve()) in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if is_kept(name_of(folder / name)))
        yield from (file for name in sorted(names) if is_kept(name_of(file := folder / name)) and file.is_file())


def needs(apps: Apps) -> Iterator[Need]:
    """The files that the rows name, the shortest-lived first. `apps` has the models as the database knows them."""

    def rows(model: str, *fields: str, **where: object) -> Iterator[tuple[Any, ...]]:
        if model.lower() in apps.all_models["annotation"]:  # the database may be older than the model
            yield from apps.get_model("annotation", model)._base_manager.filter(**where).values_list(*fields).iterator()

    for project, round_id, space, parts in rows("Project", "pk", "round", "round__space", "round__parts"):
        if round_id:
            fits = rows("Fit", "round", "tier", "suggestions", "tier__kind", tier__project=project)
            folder = paths.rounds(project)
            for stem, kind in {tier: rest for _, tier, *rest in sorted(fits)}.values():  # each tier's last
                endings = ["npy"] if kind == Tier.Kind.RATING else ["npy", "verdicts.npy", "checked.npy"]
                yield from (Need(folder / f"{stem}.{ending}") for ending in endings if stem)
            yield Need(folder / f"{space}.npz")
            yield from (Need(folder / f"{part}.{kind}.npy") for part in parts for kind in ("codes", "segments"))
    for project, stem in rows("Voices", "project", "stem", stem__gt=""):
        yield from (Need(paths.voices(project) / f"{stem}.{kind}.npy") for kind in ("segments", "prints"))
    unadded = [*Job.UNFINISHED, Job.State.FAILED]
    for project, upload, name in rows("Job", "project", "upload", "name", upload__isnull=False, state__in=unadded):
        yield Need(paths.upload(project, upload, name), f'the upload "{name}"')
    for name, digest, segmentation, extractor in rows(
        "Recording", "name", "digest", "segmentation", "project__extractor"
    ):
        yield Need(paths.flac(digest), f'the audio of "{name}"')
        yield Need(paths.peaks(digest))
        yield Need(paths.vectors(digest, segmentation, extractor))
    for project, pk, name in rows("Release", "project", "pk", "name"):
        yield Need(paths.release(project, pk), f'the release "{name}"')
