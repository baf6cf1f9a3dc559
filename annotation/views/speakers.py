"""The page for naming clusters of voices, and for enrolling and verifying speakers."""

from django.http import HttpRequest

from annotation.models import Job, Project
from annotation.selectors.roster import det_curves, roster
from annotation.selectors.voices import speaker_tier, voiceprints_of
from annotation.views.base import Context, project_page

LISTED_NAMINGS = 5


@project_page
def speakers(request: HttpRequest, project: Project) -> Context:
    known, made = roster(project), voiceprints_of(project)
    return {
        "tier": speaker_tier(project),
        "speakers": known,
        "chart": det_curves(known),
        "curves": sum(bool(speaker.curve) for speaker in known),
        "stem": made.stem if made else "",
        "job": project.jobs.filter(kind=Job.Kind.VOICES).exclude(state=Job.State.DONE).first(),
        "is_busy": project.jobs.filter(state__in=Job.UNFINISHED, simulation=None).exists(),
        "namings": project.namings.all()[:LISTED_NAMINGS],
    }
