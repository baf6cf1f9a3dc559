import sys
from argparse import ArgumentParser
from collections.abc import Iterable
from dataclasses import fields
from pathlib import Path
from typing import Any

from annotation.formats import export_names, format_named
from annotation.formats.rows import MODEL, PERSON, File
from annotation.management.base import EarmarkCommand, seconds
from annotation.models import Project, Release
from annotation.selectors.exports import Options
from annotation.selectors.projects import project_named
from annotation.services import jobs, people, releases
from annotation.services.exports import Export, table
from annotation.services.folders import write_among, write_file, write_folder
from ml.errors import EarmarkError

STANDARD_OUTPUT = (None, "-", "/dev/stdout")
BY_EXTENSION = {f".{name}": name for name in ("jsonl", "rttm", "textgrid", "eaf", "vtt", "srt")} | {
    ".json": "label-studio"
}


class Command(EarmarkCommand):
    help = "Write a project's annotations."

    def add_arguments(self, parser: ArgumentParser) -> None:
        add = parser.add_argument
        add("project")
        add("--format", choices=export_names(), help="default: what the extension of -o says, or else csv")
        add(
            "--suggestions",
            action="store_true",
            help="add each segment as a voice row, and each trained tier's suggestion where no person has labelled",
        )
        add("-o", "--output", metavar="PATH", help="a file, a folder or a .zip file; default: standard output")
        add("--overwrite", action="store_true", help="write into a folder that holds other files")
        many: dict[str, Any] = {"action": "append", "default": [], "metavar": "NAME"}

        add = parser.add_argument_group("what to keep").add_argument
        add("--tier", dest="tiers", **many, help="only this tier; may be repeated")
        add("--annotator", dest="annotators", **many, help="of people's labels, only this one's own; may be repeated")
        add("--everyone", action="store_true", help="each person's own labels side by side, not one for each sound")
        add("--source", choices=(PERSON, MODEL), default="", help="only people's labels, or only suggestions")
        add("--min-confidence", type=float, metavar="P", help="of suggestions, only those this sure, from 0 to 1")
        add("--split", default="", metavar="80/10/10", help="add train, dev and test splits that share no speaker")
        add("--gap", dest="gap_ms", type=seconds, metavar="SECONDS", help="the silence that ends a conversation")

        add = parser.add_argument_group("for publication").add_argument
        add("--anonymise", "--anonymize", action="store_true", help="replace names of annotators, speakers and files")
        add("--key", type=Path, metavar="FILE", help="with --anonymise: write which name became which, as CSV")
        add("--withdraw", dest="withdrawn", **many, help="leave out this speaker; may be repeated")
        add("--silence-private", action="store_true", help='silence what has a label, text or tier called "private"')
        add("--release", metavar="NAME", help="keep the export under this name, or write the one that is kept")
        add("--releases", dest="listing", action="store_true", help="list the releases, as CSV")

    def handle(self, *, project: str, format: str | None, output: str | None, **given: Any) -> None:
        source, name, key = project_named(project), given["release"], given["key"]
        asked = {field.name: given[field.name] for field in fields(Options) if field.name in given}
        options = Options(**asked).checked(source)
        self.output, self.overwrite = output, given["overwrite"]
        if given["listing"]:
            return self._list(source)
        if key:
            _check_key(key, output, options)
        if name is not None and (kept := releases.named(source, name)):
            same = options in (Options().checked(source), Options(**kept.options)) and format in (None, kept.format)
            if output and same and not key:
                self.say(f'The release "{kept}" is as it was made on {kept.created:%Y-%m-%d}.')
                return self._deliver_release(kept)
        elif name is not None and not format:
            there = ", ".join(release.name for release in source.releases.all()) or "none"
            raise EarmarkError(f'The project has no release "{name}". It has: {there}. To make one, give its --format.')
        format = format or BY_EXTENSION.get(Path(output or "").suffix.lower(), "csv")
        if output in STANDARD_OUTPUT and (output or name is None):
            _check_one_file(format)
        if options.needs_round:
            jobs.train_now(source)
        if name is None:
            export = Export(source, format, options)
            self._deliver(format, options, export.file(), export.files(), export.zipped())
        else:
            release, export = releases.create(source, name=name, author=people.owner(), format=format, options=options)
            self.say(f'Kept the release "{release}". Its SHA-256 is {release.sha256}.')
            if output:
                self._deliver_release(release)
        if key and (aliases := export.selection.aliases):
            write_file(key, table(("kind", "name", "alias"), aliases.key()))
        for line in [*(f"Left out {each}." for each in export.left_out), *export.remarks]:
            self.say(line)
        return None

    def _list(self, project: Project) -> None:
        rows = [
            (each.name, each.format, f"{each.created:%Y-%m-%dT%H:%M:%SZ}", str(each.size), each.sha256)
            for each in project.releases.all()
        ]
        self.print_data(map(bytes.decode, table(("name", "format", "created", "bytes", "sha256"), rows)))

    def _deliver_release(self, release: Release) -> None:
        first = (chunk for at, file in enumerate(releases.files(release)) if at == 0 for chunk in file.content)
        options = Options(**release.options)
        self._deliver(release.format, options, first, releases.files(release), releases.content(release))

    def _deliver(
        self, format: str, options: Options, file: Iterable[bytes], files: Iterable[File], zipped: Iterable[bytes]
    ) -> None:
        """Write whichever of the three shapes the output asks for."""
        if not self.output or self.output in STANDARD_OUTPUT:
            _check_one_file(format)
            sys.stdout.buffer.writelines(file)
            sys.stdout.flush()
            return
        path, is_one_file = Path(self.output), bool(format_named(format).media_type)
        is_folder = path.is_dir() or self.output.endswith("/")
        if path.suffix.lower() == ".zip" and not is_folder:
            write_file(path, zipped)
        elif is_one_file and not is_folder:
            write_file(path, file)
        elif is_one_file and not options.for_publication:
            for taken in write_among(path, files):
                self.say(f"{taken} was there already. It is unchanged, and is not about this export.")
        else:
            write_folder(path, files, overwrite=self.overwrite, alone=options.for_publication)
        self.say(f"Wrote {path}.")


def _check_key(key: Path, output: str | None, options: Options) -> None:
    if not options.anonymise:
        raise EarmarkError("There is a key only to names that are replaced. Add --anonymise.")
    if output and key.resolve().is_relative_to(Path(output).resolve()):
        raise EarmarkError(f"The key undoes --anonymise, so it must not go with the export. Keep it outside {output}.")


def _check_one_file(format: str) -> None:
    if not format_named(format).media_type:
        raise EarmarkError(f"The format {format} writes a folder. Name one with -o, or a .zip file.")
