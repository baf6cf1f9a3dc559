import sys
from argparse import ArgumentParser
from typing import Any

from annotation.management import batches
from annotation.management.base import EarmarkCommand
from annotation.models import Job, Project
from annotation.selectors.matching import Matcher
from annotation.selectors.projects import project_named
from annotation.services import jobs, people, projects, segmenting
from annotation.templatetags.figures import count
from ml.errors import EarmarkError


class Command(EarmarkCommand):
    help = "Segment a project's recordings again, with what the detector has learnt from corrections. Labels stay."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("recording", nargs="*", help="named as in a label file (default: all)")
        batches.add_segmenting_options(parser)

    def handle(self, *, project: str, recording: list[str], channels: str, **options: Any) -> None:
        target = project_named(project)
        matcher = Matcher(target.recordings.all())
        chosen = list(dict.fromkeys(map(matcher, recording))) or list(target.recordings.all())
        projects.change(target, by=people.owner(), **batches.settings_in(options))
        if not (own := segmenting.segment_again(target, chosen, channels)):
            raise EarmarkError(
                "There is nothing to segment: a recording that was added with --clips stays one segment."
            )
        ended = batches.work_through(target, own, "Segmenting")
        for job in ended:
            if job.message:
                self.say(f"{job.name}: {job.message}")
        if target.detector == Project.Detector.NETWORK and (tuning := target.tunings.last()) and tuning.corrections:
            outcome = "has learnt from" if tuning.weights else "is unchanged: it did no better after"
            self.say(f"The network {outcome} {count(tuning.corrections, 'correction')}.")
        failed = sum(job.state == Job.State.FAILED for job in ended)
        self.say(f"Segmented {count(len(ended) - failed, 'recording')}.{batches.totals(target)}")
        jobs.train_now(target)
        if failed:
            sys.exit(1)
