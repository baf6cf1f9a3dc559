from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation.formats.charts import as_csv
from annotation.management.base import EarmarkCommand
from annotation.management.voices import compare_voices
from annotation.selectors.projects import project_named
from annotation.selectors.voices import speaker_named, speaker_tier
from annotation.services import ingest
from annotation.services.enrolments import Verifier
from annotation.services.names import clean_name
from ml.errors import EarmarkError


class Command(EarmarkCommand):
    help = "Print each file's best match among the known speakers, as CSV: file,speaker,score,threshold,accepted."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("path", nargs="+", type=Path, help="audio files or folders, each file of one voice")
        parser.add_argument("--speaker", help="test against this speaker alone")
        parser.add_argument("--all", action="store_true", dest="everyone", help="a row for every speaker")

    def handle(self, *, project: str, path: list[Path], speaker: str | None, everyone: bool, **options: Any) -> None:
        target, label = project_named(project), None
        if speaker and not (label := speaker_named(speaker_tier(target), clean_name(speaker, "speaker"))):
            raise EarmarkError(f'"{target}" has no speaker "{speaker}". `earmark speakers` lists them.')
        if not (found := ingest.find_files(path)).files:
            raise EarmarkError("\n".join(found.errors))
        compare_voices(target)
        verify, rows = Verifier(target, label), [["file", "speaker", "score", "threshold", "accepted"]]
        for name, file in found.files:
            try:
                matches = verify(name, file)[: None if everyone else 1]
            except (EarmarkError, OSError) as error:
                found.errors.append(str(error))
                continue
            rows += [
                [
                    name,
                    each.speaker.name,
                    f"{each.score:.4f}",
                    f"{each.threshold:.4f}",
                    "yes" if each.accepted else "no",
                ]
                for each in matches
            ]
        self.print_data([as_csv(rows)])
        if found.errors:
            raise EarmarkError("\n".join(found.errors))
