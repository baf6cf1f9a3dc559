"""Keeping a project's space and pool in step with its recordings."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from uuid import uuid4

import numpy as np

from annotation import paths
from annotation.models import Project, Recording, Round
from annotation.selectors.rounds import pool_of, published_pool, space_of
from annotation.services.storage import segment_vectors
from annotation.units import Units
from ml.learning.pool import Part, Pool
from ml.learning.space import SAMPLE, Space

PROJECTED_AT_ONCE = 2048
#: A part is held in memory until it is written: this is 150 MB of encoder vectors.
PART_SEGMENTS = 65_536
#: Each round during a long import adds a part. Past this many, they are joined.
MOST_SMALL_PARTS = 64


@dataclass(frozen=True)
class Draft:
    """A round that is not published yet, with its space and pool at hand."""

    round: Round
    space: Space
    pool: Pool
    #: What the pool holds, if not segments.
    units: Units | None = None


def new_stem(round: Round) -> str:
    """A file name that says which round made it. Two attempts at one round never share a file."""
    return f"{round.number}-{uuid4().hex[:12]}"


def draft_round(project: Project, report: Callable[[str], None] = lambda message: None) -> Draft | None:
    """The next round, with every recording in its pool. None if the project has no segments."""
    project.refresh_from_db(fields=["recuts"])  # first, so that one that comes meanwhile is caught up with next time
    recordings = list(project.recordings.filter(segments__gt=0))
    if not recordings:
        return None
    folder, total = paths.rounds(project.pk), sum(recording.segments for recording in recordings)
    newest = project.rounds.last()
    draft = Round(project=project, number=newest.number + 1 if newest else 1, parts=[], segments=total)
    draft.recuts = project.recuts

    space, parts, pooled = None, [], set()
    if (last := project.round) and total < 2 * last.space_segments and (pool := pool_of(last)) is not None:
        pooled = set(np.unique(pool.segments["recording"]).tolist())
        # Once a recording is removed or cut anew, nothing fitted to it stays.
        if pooled <= {recording.pk for recording in recordings} and last.recuts == draft.recuts:
            space = space_of(last)
            draft.space, draft.space_segments = last.space, last.space_segments
        if space and len(last.parts) <= MOST_SMALL_PARTS + total // PART_SEGMENTS:
            draft.parts, parts = list(last.parts), list(pool.parts)
    if not space:
        report("fitting the outlier models")
        space = _fit_space(project, recordings, share=SAMPLE / total)
        draft.space, draft.space_segments = new_stem(draft), total
        space.save(folder / f"{draft.space}.npz")

    new = [recording for recording in recordings if not (parts and recording.pk in pooled)]
    for group in _groups(_project(project, new, space), lambda part: len(part.segments), PART_SEGMENTS):
        report("placing new segments")
        stem = new_stem(draft)
        Part.joined(group).save(folder / stem)
        part = Part.load(folder / stem)
        assert part
        draft.parts.append(stem)
        parts.append(part)
    # The pool that is kept in memory has its survey already.
    kept = published_pool(project) if last and draft.parts == last.parts else None
    return Draft(draft, space, kept or Pool(parts))


def _fit_space(project: Project, recordings: Sequence[Recording], share: float) -> Space:
    rng = np.random.default_rng(0)
    files = (segment_vectors(project, recording) for recording in recordings)
    return Space.fit(np.vstack([rows["vector"][rng.random(len(rows)) < share] for rows in files]), rng)


def _project(project: Project, recordings: Sequence[Recording], space: Space) -> Iterator[Part]:
    """Many short recordings go through the space together, and a long one in pieces."""
    pieces = (
        (recording.pk, rows[first : first + PROJECTED_AT_ONCE])
        for recording in recordings
        for rows in [segment_vectors(project, recording)]
        for first in range(0, len(rows), PROJECTED_AT_ONCE)
    )
    for group in _groups(pieces, lambda piece: len(piece[1]), PROJECTED_AT_ONCE):
        part = space.project(np.vstack([rows["vector"] for _, rows in group]))
        part.segments["recording"] = np.repeat([pk for pk, _ in group], [len(rows) for _, rows in group])
        for field in ("start", "end", "channel"):
            part.segments[field] = np.concatenate([rows[field] for _, rows in group])
        yield part


def _groups[T](items: Iterable[T], size: Callable[[T], int], enough: int) -> Iterator[list[T]]:
    group, total = [], 0
    for item in items:
        group.append(item)
        if (total := total + size(item)) >= enough:
            yield group
            group, total = [], 0
    if group:
        yield group
