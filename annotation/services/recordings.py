from collections.abc import Sequence

from django.db import transaction

from annotation import paths
from annotation.models import Label, Recording, Tier
from annotation.services.jobs import request_round
from annotation.services.segmenting import forget_channels
from annotation.services.storage import discard_unused
from ml.errors import EarmarkError


def remove(recording: Recording) -> None:
    """With its annotations and vectors, and its audio if no other recording has the same."""
    project = recording.project
    intervals = paths.interval_vectors(project.pk, recording.pk, project.extractor)
    with transaction.atomic():
        request_round(project)
        forget_channels(recording)
        recording.delete()
    intervals.unlink(missing_ok=True)
    discard_unused(recording.digest)


@transaction.atomic
def set_speakers(recording: Recording, speakers: Sequence[Label]) -> None:
    """Limit who is suggested in this recording. An empty list lifts the limit."""
    if any(label.tier.role != Tier.Role.SPEAKER or label.tier.project_id != recording.project_id for label in speakers):
        raise EarmarkError("A recording's speakers must be labels of its project's speaker tier.")
    recording.speakers.set(speakers)
    request_round(recording.project)
