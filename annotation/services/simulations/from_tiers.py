"""A tier's labels as a task: the very examples that a round would train on."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import replace

import numpy as np

from annotation import paths
from annotation.models import Project, Recording, Tier
from annotation.selectors.audio import stored_audio
from annotation.selectors.marks import TierMarks
from annotation.selectors.speakers import known_speakers
from annotation.services.simulations import MOST_EXAMPLES
from annotation.services.storage import extractor_for, interval_vectors, segment_vectors
from ml.arrays import Floats, Records
from ml.features.load import load_extractor
from ml.features.vectors import encode
from ml.learning.coverage import MARK
from ml.simulation.task import ITEM, Task
from ml.time import Span
from ml.voice.segmentation import CLIP

#: `segment` is the example's row among its recording's segments, or −1 if it is none.
EXAMPLE = np.dtype([*MARK.descr, ("segment", "i8")])
#: With more of the segments labelled than this, the labelled ones can stand for all.
NEARLY_ALL = 0.9

type Report = Callable[[str, float], None]


def task_of(tier: Tier, features: Sequence[str], report: Report) -> Task:
    """`report` can raise an exception to stop it."""
    project, marks = tier.project, TierMarks(tier)
    recordings = project.recordings.in_bulk()
    marked = {*marks.annotations["recording"].tolist(), *marks.complete["recording"].tolist()}
    examples, unlabelled = _examples(project, [each for pk, each in recordings.items() if pk in marked], marks, report)
    examples = examples[np.isin(examples["recording"], list(recordings))]
    unlabelled += sum(each.segments for pk, each in recordings.items() if pk not in marked)

    remarks = []
    if len(examples) < NEARLY_ALL * (len(examples) + unlabelled):
        remarks.append(
            f"Only the {len(examples):,} labelled segments take part, and not the {unlabelled:,} unlabelled. Labels "
            "that the queue asked for are the hard cases, and no fair sample: scores on them are usually too low, "
            "and “random” draws from what was already well chosen."
        )
    if len(examples) > MOST_EXAMPLES:
        remarks.append(f"A random {MOST_EXAMPLES:,} of the {len(examples):,} labelled segments were used.")
        examples = np.random.default_rng(0).choice(examples, MOST_EXAMPLES, replace=False)
    examples = np.sort(examples, order=["recording", "start", "end"])

    items = np.zeros(len(examples), ITEM)
    items[["start", "end", "label"]] = examples[["start", "end", "label"]]
    items["speaker"] = known_speakers(TierMarks(project.tiers.get(role=Tier.Role.SPEAKER)), examples)
    items["origin"] = np.arange(len(items))
    # The order of the names stands for the order in time.
    ranks = {each.pk: rank for rank, each in enumerate(sorted(recordings.values(), key=lambda each: each.name), 1)}
    items["recording"] = [ranks[pk] for pk in examples["recording"].tolist()]
    task = Task(tier.name, items, dict(tier.labels.values_list("pk", "name")), remarks=remarks)
    task.check()
    return replace(task, vectors={kind: _vectors(project, kind, recordings, examples, report) for kind in features})


def _examples(project: Project, recordings: list[Recording], marks: TierMarks, report: Report) -> tuple[Records, int]:
    """Of EXAMPLE, and how many of the recordings' segments are still unlabelled."""
    found = [np.zeros(0, EXAMPLE)]
    for done, recording in enumerate(recordings):
        report("reading the labels", done / len(recordings))
        rows = segment_vectors(project, recording)
        found.append(own := np.zeros(len(rows), EXAMPLE))
        own["recording"], own["segment"] = recording.pk, np.arange(len(rows))
        own[["start", "end", "channel"]] = rows[["start", "end", "channel"]]
    segments = np.concatenate(found)
    coverage = marks.on(segments)
    segments["label"], loose = coverage.labels, np.full(len(coverage.loose), -1, EXAMPLE)
    loose[list(MARK.names or ())] = coverage.loose
    return np.concatenate([segments[coverage.labels > 0], loose]), int(coverage.open.sum())


def _vectors(
    project: Project, features: str, recordings: dict[int, Recording], examples: Records, report: Report
) -> Floats:
    """(n, size) for examples that are in order of recording."""
    seen = project
    if features != project.features:
        seen = copy(project)  # never saved: the project as it would be with the other features
        extractor = load_extractor(features, paths.graphs(), lambda share: report("downloading the encoder", share))
        seen.features, seen.extractor = features, extractor.version
    pks, firsts = np.unique(examples["recording"], return_index=True)
    vectors: list[Floats] = []
    for pk, first, own in zip(pks.tolist(), firsts, np.split(examples, firsts[1:]), strict=True):

        def progress(share: float, first: int = first, size: int = len(own)) -> None:
            report(f"preparing the {features} vectors", (first + share * size) / len(examples))

        progress(0)
        vectors.append(_of_recording(seen, recordings[pk], own, progress, is_own=seen is project))
    return np.concatenate(vectors)


def _of_recording(
    project: Project, recording: Recording, examples: Records, progress: Callable[[float], None], *, is_own: bool
) -> Floats:
    # With other features, to encode every segment of a long recording would cost far more than its few examples.
    stored = (examples["segment"] >= 0) & (is_own or recording.segmentation == CLIP)
    found = [segment_vectors(project, recording)["vector"][examples["segment"][stored]]] if stored.any() else []
    if rest := examples[~stored][["start", "end", "channel"]].tolist():
        if is_own:
            found.append(interval_vectors(project, recording, rest))
        else:
            spans = [(Span(start, end), channel) for start, end, channel in rest]
            found.append(encode(stored_audio(recording), spans, extractor_for(project), progress)["vector"])
    vectors: Floats = np.concatenate(found)[np.argsort(np.argsort(~stored, kind="stable"))]
    return vectors
