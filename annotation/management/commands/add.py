import shlex
import sys
from argparse import ArgumentParser
from collections import Counter
from collections.abc import Sequence
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import Any

from annotation import paths
from annotation.management import batches
from annotation.management.bars import Bar
from annotation.management.base import EarmarkCommand
from annotation.models import Job, Project
from annotation.selectors.recordings import differing_channels
from annotation.services import ingest, jobs, people, projects, segmenting
from annotation.templatetags.figures import count
from ml.errors import EarmarkError
from ml.features.load import load_extractor


class Command(EarmarkCommand):
    help = "Add audio or video files and folders to a project, which is created if it is new."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("path", nargs="+", type=Path)
        parser.add_argument("--clips", action="store_true", help="each file is one segment")
        parser.add_argument("--features", choices=Project.Features.values, help="for a new project (default: encoder)")
        batches.add_segmenting_options(parser)

    def handle(
        self, *, project: str, path: list[Path], clips: bool, channels: str, features: str | None, **options: Any
    ) -> None:
        segmenting.check_channels(clips=clips, channels_are=channels)
        found = ingest.find_files(path)
        if not found.files:
            raise EarmarkError("\n".join(found.errors))
        for error in found.errors:
            self.say(error)
        labels = self.offer_labels(project, path, found.passed_over)
        if others := sorted(set(found.passed_over) - set(labels)):
            self.say(f"Passed over {count(len(others), 'file')} of other kinds, such as {others[0].name}.")

        existing = Project.objects.filter(name=project).first()
        features = features or (existing.features if existing else Project.Features.ENCODER)
        self._fetch_model(features)
        target = projects.change(
            projects.get_or_create(project, people.owner()),
            by=people.owner(),
            features=features,
            **batches.settings_in(options),
        )
        own = ingest.add_files(target, found.files, clips=clips, channels_are=channels)
        failed = self._report(target, batches.work_through(target, own, "Adding"))
        if not existing and not target.recordings.exists():
            projects.delete(target)
        else:
            jobs.train_now(target)
        if failed or found.errors:
            sys.exit(1)

    def _fetch_model(self, features: str) -> None:
        """Before anything is changed, so that a machine that is offline gets one message and not one per file."""
        announce = cache(lambda: self.say("Downloading the encoder (150 MB). This happens once."))

        def show(share: float) -> None:
            announce()
            bar.show("Downloading", share)

        with closing(Bar()) as bar:
            load_extractor(features, paths.graphs(), show)

    def _report(self, project: Project, ended: Sequence[Job]) -> int:
        states = Counter(job.state for job in ended)
        for job in ended:
            if job.message:
                self.say(f"{job.path}: {job.message}")
        summary = [f"Added {count(states[Job.State.DONE], 'recording')}"]
        summary += [f"skipped {n:,} already there" for n in [states[Job.State.SKIPPED]] if n]
        summary += [f"could not add {n:,}" for n in [states[Job.State.FAILED]] if n]
        self.say(f"{', '.join(summary)}.{batches.totals(project)}")
        if differing := set(differing_channels(project)) & {job.name for job in ended}:
            self.say(
                f"The channels differ in {count(len(differing), 'recording')}, such as {min(differing)}. They "
                "were mixed. If each is one person's microphone, say so on the project's page, or run: "
                f"earmark segment {shlex.quote(project.name)} [RECORDING…] --channels separate"
            )
        return states[Job.State.FAILED]
