"""What every command shares: a data folder that is ready, and errors in plain words."""

import os
import shlex
import sys
from argparse import ArgumentTypeError
from collections.abc import Iterable
from contextlib import nullcontext
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.management import BaseCommand
from django.db import OperationalError
from filelock import FileLock

from annotation.formats.reading import is_label_file
from annotation.formats.text import time
from annotation.outages import Outage, outage_in
from annotation.services.jobs import without_workers
from annotation.templatetags.figures import count
from ml.errors import EarmarkError
from webapp.backups.restoring import check_is_finished
from webapp.data_folder import LOCK
from webapp.tables import migrate

NO_ROOM = "The disk is full. Free some space and run the command again: what it had finished is kept."


class EarmarkCommand(BaseCommand):
    requires_system_checks = ()  # they load every view, and the tests run them
    suppressed_base_arguments = {
        "--version",
        "--verbosity",
        "--settings",
        "--pythonpath",
        "--traceback",
        "--no-color",
        "--force-color",
    }
    #: Whether jobs made by this command are left to it, or sent to workers.
    runs_own_jobs = True

    def execute(self, *args: Any, **options: Any) -> Any:
        try:
            with FileLock(settings.DATA_FOLDER / LOCK):
                self.prepare()
            with without_workers() if self.runs_own_jobs else nullcontext():
                return super().execute(*args, **options)
        except EarmarkError as error:
            self.say(str(error))
        except OperationalError as error:
            remedy = NO_ROOM if outage_in(error) == Outage.DISK else "Check the disk, or DATABASE_URL and its server."
            self.say(f"The database cannot be used: {str(error).strip()}\n{remedy}")
        except BrokenPipeError:
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())  # the reader, such as `head`, had enough
        except OSError as error:
            self.say(f"{error.filename}: {error.strerror}" if error.filename else str(error))
            if outage_in(error):
                self.say(NO_ROOM)
        sys.exit(1)

    def prepare(self) -> None:
        check_is_finished()
        migrate()

    def say(self, message: str) -> None:
        """Messages go to standard error, and data alone to standard output."""
        self.stderr.write(message, style_func=str)

    def offer_labels(self, project: str, given: Iterable[Path], files: Iterable[Path]) -> list[Path]:
        """Say how to import the label files among `files`, which were found in `given`, and return them."""
        labels = [file for file in files if is_label_file(file.name) and file.suffix.lower() != ".txt"]
        if labels:
            command = shlex.join(["earmark", "import", project, *(str(each) for each in given if each.is_dir())])
            self.say(f"Found {count(len(labels), 'label file')}, such as {labels[0].name}. To read them: {command}")
        return labels

    def print_data(self, text: Iterable[str]) -> None:
        """The same bytes as in a file, whatever the terminal's encoding and line ending."""
        sys.stdout.buffer.writelines(chunk.encode() for chunk in text)
        sys.stdout.flush()


def seconds(text: str) -> int:
    """An argument's type, which gives milliseconds."""
    try:
        return time(text)
    except EarmarkError as error:
        raise ArgumentTypeError(error) from None
