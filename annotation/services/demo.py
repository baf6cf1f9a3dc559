"""The demo project: a synthetic conversation, partly labelled from the script that generated it."""

from pathlib import Path

from django.contrib.auth.models import User
from django.db import transaction

from annotation.formats import csv
from annotation.formats.rows import Table
from annotation.models import Job, Project, Role
from annotation.services import ingest, jobs, projects
from annotation.services.claims import Claim
from annotation.services.imports import Options, import_tables
from annotation.services.people import annotator

FOLDER = Path(__file__).parent.parent / "demo"
AUDIO, LABELS = FOLDER / "conversation.opus", FOLDER / "conversation.csv"
NAME = "demo"
DESCRIPTION = (
    "A synthetic conversation: three Piper text-to-speech voices, with synthesised laughs, coughs and sighs. "
    "The first labels come from the script that generated it. The rest are yours to give."
)
#: The labels arrive in this many batches with a round after each, so that the curve has a past.
BATCHES = 5


@transaction.atomic
def add_demo(member: User) -> Project:
    """The demo's project. One that was renamed is the user's own by then, and another is made."""
    name = NAME
    while (project := Project.objects.filter(name=name).first()) and project.description != DESCRIPTION:
        name = f"earmark {name}"
    if not project:
        project = projects.create(name=name, member=member, description=DESCRIPTION)
    project.memberships.get_or_create(user=member, defaults={"role": Role.OWNER})
    if not project.recordings.exists() and not project.jobs.filter(state__in=Job.UNFINISHED).exists():
        project.jobs.filter(kind=Job.Kind.DEMO).delete()
        jobs.send([project.jobs.create(kind=Job.Kind.DEMO, name=AUDIO.name)])
    return project


def run(claim: Claim) -> None:
    """Safe to run twice: the recording is skipped if it is there, and so are the labels."""
    project = claim.job.project
    recording, _ = ingest.prepare(claim, AUDIO)
    if not recording.pk:
        recording.save()
    rows = csv.read(LABELS.name, LABELS.read_bytes(), {}).rows
    starts = list(dict.fromkeys(row.start for row in rows))
    for batch in range(1, BATCHES + 1):
        claim.report("learning from the first labels", batch / BATCHES)
        given = starts[: len(starts) * batch // BATCHES]
        table = Table(LABELS.name, [row for row in rows if row.start in given])
        import_tables(project, [table], Options(annotator("demo script")))
        jobs.train_now(project)
    claim.end()
