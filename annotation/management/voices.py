"""What the commands about speakers share."""

from contextlib import closing

from annotation.management.bars import Bar
from annotation.models import Job, Project
from annotation.selectors.voices import Voiceprints
from annotation.services import jobs, voiceprints


def compare_voices(project: Project) -> Voiceprints:
    """Bring the voiceprints up to date, showing progress."""

    def draw() -> None:
        if job := project.jobs.filter(kind=Job.Kind.VOICES, state=Job.State.RUNNING).exclude(message="").first():
            bar.show(job.message, job.progress)

    with closing(Bar("Voices")) as bar, jobs.every(0.5, draw):
        return voiceprints.make_now(project)
