import os
import shutil
import sqlite3
import sys
from argparse import ArgumentParser
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import django

FIXTURES = Path(__file__).resolve().parents[2] / "tests" / "fixtures"


def main() -> None:
    parser = ArgumentParser(description="Store a small data folder of this version's format.")
    parser.add_argument("version")
    target = FIXTURES / parser.parse_args().version
    if target.exists():
        sys.exit(f"{target} exists, and a stored folder never changes.")
    with TemporaryDirectory() as scratch:
        made = Path(scratch) / "fixture"
        os.environ |= {"DJANGO_SETTINGS_MODULE": "webapp.settings", "EARMARK_DATA": str(made / "data")}
        os.environ |= {"DATABASE_URL": "", "CELERY_BROKER_URL": "", "EARMARK_URL": ""}
        django.setup()
        from scripts.make_fixture import study

        study.make(made)
        _tidy(made / "data")
        shutil.copytree(made, target)


def _tidy(data: Path) -> None:
    """Leave what a stopped installation needs, in little room."""
    # With SQLite's own size of page, the empty tables and indexes alone would take a megabyte.
    with closing(sqlite3.connect(data / "earmark.sqlite3")) as database:
        database.executescript("PRAGMA journal_mode=DELETE; PRAGMA page_size=512; VACUUM; PRAGMA journal_mode=WAL")
    for lock in data.rglob("*.lock"):
        lock.unlink()


main()
