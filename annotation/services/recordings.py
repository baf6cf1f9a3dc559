from collections.abc import Sequence

from django.contrib.auth.models import User
from django.db import transaction

from annotation import paths
from annotation.models import Change, Job, Label, Recording, Tier
from annotation.selectors.microphones import unused_speakers
from annotation.services import erasures
from annotation.services.jobs import request_round
from annotation.services.ledger import noting
from annotation.services.summaries import quoted
from annotation.templatetags.figures import count
from ml.errors import ConflictError, EarmarkError

Speaker = Recording.speakers.through


@transaction.atomic
def remove(recording: Recording, *, by: User | None = None, with_releases: bool = False) -> None:
    """For good, with all that was made from it. Its audio stays only if another recording has the same."""
    project = recording.project
    own_jobs = project.jobs.filter(name=recording.name, kind__in=Job.QUEUES["ingest"])
    erasures.hold_running(own_jobs)
    request_round(project)  # for its lock on the project
    if not project.recordings.filter(pk=recording.pk).exists():
        return
    releases = [release for release in project.releases.all() if release.holds(recording)]
    if releases and not with_releases:
        raise ConflictError(
            f"It is in {count(len(releases), 'release')} ({', '.join(map(str, releases))}), and a release cannot be "
            "changed. Delete those first, or have them deleted with it: `with_releases=true`."
        )
    files = [paths.release(project.pk, release.pk) for release in releases]
    for upload in filter(None, own_jobs.values_list("upload", flat=True)):
        files += [paths.upload(project.pk, upload, recording.name), paths.upload_note(project.pk, upload)]
    erasures.order(project, recording=recording.pk, digests=[recording.digest], files=files)

    said = f"Deleted the recording {quoted(recording)} and its {count(recording.annotation_set.count(), 'label')}"
    said += f", with {count(len(releases), 'release')}" * bool(releases)
    project.changes.create(author=by, kind=Change.Kind.DELETION, summary=said)
    project.releases.filter(pk__in=[release.pk for release in releases]).delete()
    own_jobs.delete()
    project.jobs.filter(simulation__tier__in=recording.annotation_set.values("tier")).delete()
    for done in project.imports.filter(changes__recordings__isnull=False):
        if done.changes["recordings"].pop(str(recording.pk), None):  # its metadata, as it was before and after
            done.save(update_fields=["changes"])
    on_channels = list(recording.microphones.values_list("speaker", flat=True))
    Recording.objects.filter(pk=recording.pk).delete()
    unused_speakers(on_channels).delete()


def set_speakers(recording: Recording, speakers: Sequence[Label], *, by: User | None = None) -> None:
    """Limit who is suggested in this recording. An empty list lifts the limit."""
    if any(label.tier.role != Tier.Role.SPEAKER or label.tier.project_id != recording.project_id for label in speakers):
        raise EarmarkError("A recording's speakers must be labels of its project's speaker tier.")
    said = (
        f"Listed the speakers: {quoted(', '.join(map(str, speakers)))}" if speakers else "Cleared the list of speakers"
    )
    with noting(recording.project, by, Change.Kind.DECISION, said, recording=recording) as entry:
        request_round(recording.project)
        entry.delete(Speaker.objects.filter(recording=recording).exclude(label__in=speakers))
        for label in set(speakers) - set(recording.speakers.all()):
            entry.create(Speaker(recording=recording, label=label))
