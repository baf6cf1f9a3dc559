from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotation.management.base import EarmarkCommand
from annotation.management.voices import compare_voices
from annotation.selectors.projects import project_named
from annotation.selectors.voices import enrolments_of, speaker_named, speaker_tier
from annotation.services import enrolments, ingest, jobs
from annotation.services.names import clean_name
from annotation.templatetags.figures import count, duration
from ml.errors import EarmarkError

ADVISED_MS = 20_000


class Command(EarmarkCommand):
    help = "Make a speaker known from samples of their voice alone. They are then suggested without any label."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("speaker", help="their name; one who is new is made")
        parser.add_argument("path", nargs="*", type=Path, help="audio files or folders")
        parser.add_argument("--remove", action="store_true", help="delete all their samples instead")

    def handle(self, *, project: str, speaker: str, path: list[Path], remove: bool, **options: Any) -> None:
        target, name = project_named(project), clean_name(speaker, "speaker")
        if known := speaker_named(speaker_tier(target), name):
            name = known.name
        theirs = enrolments_of(target).filter(speaker__name=name)
        if remove == bool(path):
            raise EarmarkError("Give either audio of the speaker, or --remove.")
        if remove:
            if not (samples := list(theirs)):
                raise EarmarkError(f'"{target}" has no samples of "{name}".')
            enrolments.remove(target, samples)
            self.say(f'Removed {count(len(samples), "sample")} of "{name}".')
        else:
            if (found := ingest.find_files(path)).errors:
                raise EarmarkError("\n".join(found.errors))
            added = enrolments.enrol(target, name, found.files)
            voice_ms = sum(each.voice_ms for each in theirs)
            advice = f" {duration(ADVISED_MS)} or more would do better." if voice_ms < ADVISED_MS else ""
            self.say(f'Added {count(len(added), "sample")}. "{name}" has {duration(voice_ms)} of voice.{advice}')
            compare_voices(target)
        jobs.train_now(target)
