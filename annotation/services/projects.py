import re
from pkgutil import resolve_name
from typing import Any

from django import conf
from django.contrib.auth.models import User
from django.db import transaction

from annotation.limits import LONGEST_NAME
from annotation.models import Batch, Change, Job, Label, Project, Role, Tier
from annotation.services import erasures, tiers
from annotation.services.jobs import hold_labels, request_round, request_voices
from annotation.services.ledger import Entry, noting
from annotation.services.names import clean_name
from ml.errors import EarmarkError
from ml.speaker.methods import ONNX

STARTER_TIERS = {
    "voice": ["voice", "not voice"],
    "speaker": [],
    "affect": ["neutral", "happy", "sad", "angry", "fearful", "surprised", "disgusted"],
    "event": ["speech", "laugh", "cough", "sigh", "breath"],
}
LABEL_ROLES = {"voice": Label.Role.BACKGROUND, "speech": Label.Role.BACKGROUND, "not voice": Label.Role.NOT_VOICE}
NO_MODEL = "Name the folder of your own speaker model first, on the server: earmark speakers PROJECT --model FOLDER"
#: A project's name is one part of a URL.
NOT_IN_A_NAME = re.compile(r"^\.+|[/\\\x00-\x1f]")


@transaction.atomic
def create(*, name: str, member: User, template: str = "", **settings: Any) -> Project:
    """`template` is one of the setting `PROJECT_TEMPLATES`."""
    if settings.get("speaker_method") == ONNX:
        raise EarmarkError(NO_MODEL)
    project = Project.objects.create(name=_free_name(name), **settings)
    Batch.objects.create(project=project)
    project.memberships.create(user=member, role=Role.OWNER)
    for tier_name, labels in STARTER_TIERS.items():
        tier = tiers.add_tier(project, name=tier_name, role=tier_name if tier_name in Tier.Role else "")
        for label in labels:
            tiers.add_label(tier, name=label, role=LABEL_ROLES.get(label, ""))
    if template:
        resolve_name(conf.settings.PROJECT_TEMPLATES[template])(project)
    return project


@transaction.atomic
def get_or_create(name: str, member: User) -> Project:
    return Project.objects.filter(name=clean_name(name, "project")).first() or create(name=name, member=member)


def name_like(text: str) -> str:
    return NOT_IN_A_NAME.sub("", text)[:LONGEST_NAME].strip() or "recordings"


@transaction.atomic
def change(project: Project, *, by: User | None = None, **changes: Any) -> Project:
    with noting(project, by, Change.Kind.SCHEME) as entry:
        set_project(entry, project, changes)
    return project


def set_project(entry: Entry, project: Project, changes: dict[str, Any]) -> None:
    if "name" in changes:
        changes["name"] = _free_name(changes["name"], keeping=project)
    if changes.get("features", project.features) != project.features:
        if project.recordings.exists():
            raise EarmarkError(
                f'"{project}" already has recordings with {project.features} features, and the two kinds cannot be '
                f"mixed. Use a new project for {changes['features']} features."
            )
        changes["extractor"] = ""
    if changes.get("speaker_method") == ONNX and not changes.get("speaker_model", project.speaker_model):
        raise EarmarkError(NO_MODEL)
    if any(changes.get(name) not in (None, getattr(project, name)) for name in ("blind_share", "blind_people")):
        request_round(project)  # which opens the blind items that need more answers now
    entry.set(project, "the project", **changes)
    if "speaker_method" in changes:
        project.jobs.filter(kind=Job.Kind.VOICES, state=Job.State.FAILED).delete()
        request_voices(project)


@transaction.atomic
def delete(project: Project) -> None:
    """With its labels and releases, its audio unless another project has that too, and everything derived from them."""
    erasures.hold_running(project.jobs.all())
    hold_labels(project)
    for row in Project.objects.select_for_update().filter(pk=project.pk):
        digests = [digest for rows in (row.recordings, row.jobs) for digest in rows.values_list("digest", flat=True)]
        erasures.order(row, digests=digests)
        row.delete()


def _free_name(text: str, keeping: Project | None = None) -> str:
    name = clean_name(text, "project")
    if NOT_IN_A_NAME.search(name):
        raise EarmarkError(f'A project\'s name cannot hold a slash or start with a dot. Try "{name_like(name)}".')
    if Project.objects.filter(name=name).first() not in (None, keeping):
        raise EarmarkError(f'There is already a project called "{name}". Choose another name.')
    return name
