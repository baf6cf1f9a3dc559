import json
from argparse import ArgumentParser
from dataclasses import asdict
from pathlib import Path
from typing import Any

from django.core.management import call_command

from annotation.formats.reading import READABLE, to_sources
from annotation.formats.rows import Table
from annotation.formats.text import decode
from annotation.management.base import EarmarkCommand
from annotation.models import Project
from annotation.selectors.projects import project_named
from annotation.services import jobs, people
from annotation.services.imports import Options, import_tables, undo_import
from annotation.services.imports.files import AUDIOFOLDER, label_file, tables_in
from annotation.services.imports.options import KEEP, REPLACE
from annotation.services.mappings import Mapping, save_mapping
from annotation.templatetags.figures import count
from ml.errors import EarmarkError

SAVED = "saved"


class Command(EarmarkCommand):
    help = "Read label files, or folders of them, and retrain. If any line has an error, nothing is imported."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("project")
        add("file", nargs="*", type=Path)
        add("--format", choices=[*READABLE, AUDIOFOLDER], default="", help="default: by each file's extension")
        add("--annotator", default="", metavar="NAME", help="whose labels these are")
        add("--tier", default="", help="the tier of rows that name none")
        add("--recording", default="", metavar="NAME", help="the recording of a file that is not named after it")
        add("--skip-unmatched", action="store_true", help="pass over what matches no recording")
        earlier: dict[str, Any] = {"dest": "earlier", "action": "store_const", "default": ""}
        add("--replace", **earlier, const=REPLACE, help="take out what an earlier version had and this one lacks")
        add("--keep-both", **earlier, const=KEEP, help="replace nothing")
        add("--dry-run", action="store_true", help="say what would happen, and change nothing")
        add("--undo", action="store_true", help="take back the last import")
        add = parser.add_argument_group("mapping").add_argument
        add("--mapping", metavar="FILE", help=f'start from this JSON file, or with "{SAVED}" from the project\'s own')
        add("--rename-column", action="append", default=[], metavar="OLD=NEW", help="an empty NEW leaves it out")
        add("--rename-tier", action="append", default=[], metavar="OLD=NEW", help="an empty NEW leaves it out")
        add("--kind", action="append", default=[], metavar="TIER=KIND", help="of a new tier: category, rating or text")
        add("--fold", metavar="SIGN", help="with @, read the tier laugh@A as the tier laugh and the speaker A")
        add("--scope-speakers", action="store_true", help="speaker names hold within one recording only")
        add("--complete", action="store_true", help="these recordings have nothing more to mark on these tiers")
        add("--save-mapping", action="store_true", help="keep this mapping as the project's own")

    def handle(self, *, project: str, file: list[Path], format: str, dry_run: bool, **options: Any) -> None:
        if bool(file) == options["undo"] or (dry_run and options["undo"]):
            raise EarmarkError("Give the label files to import, or --undo alone.")
        if options["undo"]:
            return self._undo(project_named(project))
        known = Project.objects.filter(name=project).first() if format == AUDIOFOLDER else project_named(project)
        mapping = _mapping(saved := known.mapping if known else {}, options)
        if Mapping.of(saved) != Mapping() and not options["mapping"]:
            self.say(f"The project's saved mapping is not used. To use it, add --mapping {SAVED}.")
        tables = [table for path in file for table in tables_in(path, format, mapping.columns)]
        if known and (cut_from_it := _cut_from(known, tables)):
            tables = cut_from_it
        elif format == AUDIOFOLDER and dry_run:
            raise EarmarkError(
                "A dry run cannot add clips. Add them with `earmark add --clips`, and leave out --format."
            )
        elif format == AUDIOFOLDER:
            call_command("add", project, *file, clips=True)
        target = project_named(project)
        chosen = {name: options[name] for name in ("annotator", "tier", "recording", "skip_unmatched", "earlier")}
        report = import_tables(target, tables, Options(people.owner(), mapping=mapping, **chosen), dry_run=dry_run)
        for remark in report.remarks:
            self.say(remark)
        if dry_run:
            return self.say(f"Would import {count(report.added, 'annotation')}. Nothing was changed.")
        if options["save_mapping"]:
            save_mapping(target, mapping)
        self.say(f"Imported {count(report.added, 'annotation')}.")
        return jobs.train_now(target)

    def _undo(self, project: Project) -> None:
        if not (last := project.imports.filter(undone=None).first()):
            raise EarmarkError(f'"{project}" has no import to undo.')
        undo_import(last, by=people.owner())
        self.say(f"Took back the import of {last}.")
        jobs.train_now(project)


def _cut_from(project: Project, tables: list[Table]) -> list[Table]:
    """An audiofolder whose clips were cut from this project speaks of its recordings. Otherwise, nothing."""
    back = [table for table in map(to_sources, tables) if table]
    names = {row.file for table in back for row in table.rows}
    return back if len(back) == len(tables) and names <= set(project.recordings.values_list("name", flat=True)) else []


def _mapping(saved: Any, options: dict[str, Any]) -> Mapping:
    given = saved if options["mapping"] == SAVED else {}
    if options["mapping"] not in (None, SAVED):
        try:
            given = json.loads(decode(options["mapping"], label_file(Path(options["mapping"]))))
        except (ValueError, RecursionError) as error:
            raise EarmarkError(f"{options['mapping']} is not JSON: {error}.") from error
    mapping = asdict(Mapping.of(given))
    for key, option in {"columns": "rename_column", "tiers": "rename_tier", "kinds": "kind"}.items():
        if odd := [pair for pair in options[option] if "=" not in pair]:
            raise EarmarkError(f'--{option.replace("_", "-")} takes two names joined by "=", not "{odd[0]}".')
        mapping[key] |= dict(pair.rsplit("=", 1) for pair in options[option])
    return Mapping.of(mapping | {key: options[key] for key in ("fold", "scope_speakers", "complete") if options[key]})
