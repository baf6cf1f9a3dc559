import sys
from argparse import ArgumentParser
from contextlib import closing
from pathlib import Path
from typing import Any

from annotation.limits import MB
from annotation.management.bars import Bar
from annotation.management.base import EarmarkCommand
from webapp.backups.making import back_up
from webapp.backups.restoring import check_is_finished


class Command(EarmarkCommand):
    help = "Write the whole data folder and database to one file. People can go on working."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, help="a new file, or an earlier backup of this installation to replace")

    def prepare(self) -> None:
        """No migration, so that a new version can save the data as the old one left it."""
        check_is_finished()

    def handle(self, *, file: Path, **options: Any) -> None:
        with closing(Bar()) as bar:
            lost = back_up(file := file.expanduser(), bar.show)
        for each in lost:
            self.say(f"The data folder has lost {each}, so the backup lacks it too. An earlier one may have it.")
        self.say(f"Wrote {file} ({file.stat().st_size / MB:,.1f} MB).")
        if lost:
            sys.exit(1)
