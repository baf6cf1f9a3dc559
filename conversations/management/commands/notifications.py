from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation.limits import LARGEST_LABEL_FILE, MB
from annotation.management.bars import Bar
from annotation.management.base import EarmarkCommand
from annotation.models import Project
from annotation.selectors.projects import project_named
from conversations.notifications import table
from conversations.notifications.report import TABLES
from conversations.selectors.participants import AVERAGES, Report
from conversations.services import participants
from ml.errors import EarmarkError


class Command(EarmarkCommand):
    help = "Import a study of notification preferences, report how much conversational context helps, or delete it."

    def add_arguments(self, parser: ArgumentParser) -> None:
        actions = parser.add_subparsers(dest="action", required=True)
        load = actions.add_parser("import", help="read a study table, CSV or XLSX")
        report = actions.add_parser("report", help="print cross-validated F1 for each kind of context, as CSV")
        delete = actions.add_parser("delete", help="delete imported rows")
        for each in (load, report, delete):
            each.add_argument("project")
        load.add_argument("file", type=Path)
        load.add_argument("--dry-run", action="store_true", help="say what would change, and change nothing")
        report.add_argument("--average", choices=AVERAGES, default="weighted", help="of F1 over the answers")
        report.add_argument("--table", choices=TABLES, default="summary")
        whose = delete.add_mutually_exclusive_group(required=True)
        whose.add_argument("--participant", metavar="NAME")
        whose.add_argument("--all", action="store_true")

    def handle(self, *, action: str, project: str, **options: Any) -> None:
        found = project_named(project)
        if action == "import":
            self._import(found, options["file"], options["dry_run"])
        elif action == "report":
            self._report(found, options["average"], options["table"])
        else:
            self.say(f"Deleted {participants.delete(found, options['participant']):,} of the study’s rows.")

    def _import(self, project: Project, file: Path, dry_run: bool) -> None:
        if file.stat().st_size > LARGEST_LABEL_FILE:
            raise EarmarkError(f"{file} is larger than {LARGEST_LABEL_FILE // MB} MB. Import it in parts.")
        imported = participants.import_table(project, table.read(file.name, file.read_bytes()), dry_run=dry_run)
        self.say("\n".join([imported.summary, *imported.remarks]))

    def _report(self, project: Project, average: str, table: str) -> None:
        bar = Bar()
        for share in participants.scoring(project):
            bar.show("cross-validating", share)
        bar.close()
        report = Report(project, average)
        self.print_data(report.as_csv(table))
        for each in report.comparisons:
            self.say(f"{each.title}: {' '.join(each.remarks)}")
        self.say(report.method)
