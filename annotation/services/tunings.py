"""Teaching the voice detector a project's corrections."""

import hashlib
from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import datetime

from django.db.models import F, Q
from django.utils import timezone

from annotation import paths
from annotation.models import Job, MovedEdges, Project, Recording, Tuning
from annotation.selectors.corrections import Verdict, by_ear, confirmations, corrections
from ml.audio.read import Reader
from ml.files import load_array
from ml.learning.pool import SPAN
from ml.time import Span, to_samples
from ml.voice.edges import corrected_from
from ml.voice.network import Network
from ml.voice.segmentation import CLIP
from ml.voice.tuning import CONTEXT_MS, MOST_EXAMPLES, Example, tune

#: How many of the newest labels are looked at for moved edges.
LOOKED_AT = 5000


def tuning_for(project: Project, asked: datetime) -> Tuning:
    """From all that people had said when the work was `asked` for. A batch of files so shares one."""
    if (latest := project.tunings.last()) and latest.checked >= asked:
        return latest
    now = timezone.now()
    note_moved_edges(project)
    said = corrections(project, MOST_EXAMPLES // 2)
    name = hashlib.sha256(repr((Network.version, said)).encode()).hexdigest()[:12]
    if not project.tunings.filter(name=name).update(checked=now):
        weights = tune(_examples(project, said + confirmations(project, MOST_EXAMPLES // 2))) if said else None
        stored = b"" if weights is None else weights.astype("<f4").tobytes()
        # If another worker was quicker, its weights stand.
        project.tunings.get_or_create(name=name, defaults={"weights": stored, "corrections": len(said), "checked": now})
    return project.tunings.get(name=name)


def discard_unused(project: Project) -> None:
    """Weights are learnt from recordings that may have been deleted, so they stay only while segments need them."""
    now = timezone.now()
    if not project.jobs.filter(kind__in=Job.QUEUES["ingest"], state__in=Job.UNFINISHED).exists():
        keys = project.recordings.order_by().values_list("segmentation", flat=True).distinct()
        used = [name for name in project.tunings.values_list("name", flat=True) if any(name in key for key in keys)]
        project.tunings.filter(checked__lt=now).exclude(name__in=used).exclude(weights=b"").delete()


def note_moved_edges(project: Project, recording: Recording | None = None) -> None:
    """Compare labels with the segments that their authors saw, before those are cut anew and nobody can tell."""
    seen = Q(recording__recut=None) | Q(created__gt=F("recording__recut"))
    said = by_ear(project).filter(seen, is_piece=False, **({"recording": recording} if recording else {}))
    rows = said.exclude(recording__segmentation=CLIP).values_list(
        "pk", "channel", "start_ms", "end_ms", "recording__digest", "recording__segmentation"
    )
    by_file = defaultdict(list)
    for pk, channel, start, end, digest, key in rows[:LOOKED_AT]:
        by_file[paths.vectors(digest, key, project.extractor)].append((pk, Span(start, end), channel or 0))
    moved = [
        MovedEdges(annotation_id=pk, start_ms=was.start, end_ms=was.end)
        for file, own in by_file.items()
        if (segments := load_array(file, SPAN)) is not None
        for pk, span, channel in own
        if (was := corrected_from(span, channel, segments))
    ]
    MovedEdges.objects.bulk_create(moved, ignore_conflicts=True)


def _examples(project: Project, verdicts: Sequence[Verdict]) -> Iterator[Example]:
    recordings = project.recordings.in_bulk({verdict.recording for verdict in verdicts})
    for pk, channel, voice, not_voice in verdicts:
        if pk not in recordings or not (flac := paths.flac(recordings[pk].digest)).exists():
            continue
        start = max(0, min(voice + not_voice).start - CONTEXT_MS)
        end = min(max(span.end for span in voice + not_voice) + CONTEXT_MS, recordings[pk].duration_ms)
        with Reader(flac) as reader:
            samples = reader.samples(to_samples(start, reader.rate), to_samples(end - start, reader.rate), channel)
        shifted = ([Span(span.start - start, span.end - start) for span in spans] for spans in (voice, not_voice))
        yield Example(samples, reader.rate, *shifted)
