"""Having a round's files and the voiceprints made again, once a reader has found one missing or damaged."""

from annotation import paths
from annotation.models import Job, Project
from annotation.selectors.rounds import is_whole
from annotation.services import jobs


def mend_reported() -> None:
    """A report can be wrong, as when a request read the last round just as its files went. So each is checked."""
    for report in paths.damage_reports():
        try:
            for project in Project.objects.filter(pk=report.name):
                _mend(project)
        finally:  # the next reader makes another
            report.unlink(missing_ok=True)


def _mend(project: Project) -> None:
    jobs.request_voices(project)
    # A round that failed would fail again, and report the same files.
    if not project.jobs.filter(kind=Job.Kind.ROUND, state=Job.State.FAILED).exists() and not is_whole(project):
        jobs.request_round(project)
