from argparse import ArgumentParser
from contextlib import closing
from pathlib import Path
from typing import Any

from django.conf import settings
from filelock import FileLock

from annotation.management.bars import Bar
from annotation.management.base import EarmarkCommand
from annotation.models import Annotation, Job, Project, Recording
from annotation.services.claims import HOST
from annotation.templatetags.figures import count
from webapp.backups.restoring import restore
from webapp.data_folder import LOCK


class Command(EarmarkCommand):
    help = "Fill an empty data folder and database, of either kind, from a backup. It never overwrites data."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def prepare(self) -> None:
        """The backup says which tables to make."""

    def handle(self, *, file: Path, **options: Any) -> None:
        with FileLock(settings.DATA_FOLDER / LOCK), closing(Bar()) as bar:
            made = restore(file.expanduser(), bar.show).made
        self.say(
            f"Restored {count(Project.objects.count(), 'project')}, {count(Recording.objects.count(), 'recording')} "
            f"and {count(Annotation.objects.count(), 'annotation')}, as of {made:%Y-%m-%d %H:%M} UTC."
        )
        if job := Job.objects.filter(state__in=Job.UNFINISHED).exclude(host__in=["", HOST]).first():
            self.say(
                f'Files such as {job.path} were being added to "{job.project}", and only {job.host} can read them. '
                "Press Stop on the project's page, and add them again."
            )
