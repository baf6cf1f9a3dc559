"""Finding more like one stretch of a recording."""

import numpy as np

from annotation.models import Recording, Tier
from annotation.selectors.audio import stored_audio
from annotation.selectors.cards import Cards, cards_of, completed
from annotation.selectors.marks import TierMarks
from annotation.selectors.rounds import published_pool, space_of
from annotation.services.storage import extractor_for
from annotation.units import check_per_segment
from ml.arrays import Floats, Ints, Mask
from ml.errors import EarmarkError
from ml.features.vectors import encode
from ml.learning.coverage import marks, shared_ms
from ml.learning.pool import Part, Pool
from ml.learning.similar import most_similar
from ml.time import Span

NOT_READY = "The project's segments are being placed. Try again when the round has finished."


def similar(
    recording: Recording, span: Span, tier: Tier, page: slice, *, channel: int | None = None, labelled: bool = False
) -> Cards:
    """The most similar segments first, and only those that are still open on `tier` unless `labelled` is set.

    The count is rough: only the best few thousand are ranked, and those far down are not checked for labels.
    """
    check_per_segment(tier, "a search for similar sounds")
    recording.check_span(span)
    recording.check_channel(channel)
    if not span.length:
        raise EarmarkError("A point has no sound to compare. Select a stretch.")
    if (pool := published_pool(tier.project)) is None:
        raise EarmarkError(NOT_READY)
    query = _query(pool, recording, span, channel)

    def ranked(among: Mask | None = None) -> tuple[Ints, Floats]:
        rows, similarities = most_similar(pool, query.vectors()[0], query.segments["place"][0], among)
        # What the stretch itself mostly covers, or lies in, is no find.
        places = pool.spans(rows)
        shorter = (places["end"] - places["start"]).clip(max=span.length)
        other = (places["recording"] != recording.pk) | (2 * shared_ms(places, marks([(0, *span)])) <= shorter)
        if channel:
            other |= ~np.isin(places["channel"], [0, channel])
        return rows[other], similarities[other]

    # Most of the best are usually open, and then the marks of the other recordings need not be read.
    rows, similarities = ranked()
    best = pool.spans(rows[: 2 * page.stop])
    said = TierMarks(tier, np.unique(best["recording"]).tolist())
    closed = np.flatnonzero(~(said.on(best).open | labelled))
    if len(closed) > page.stop:
        said = TierMarks(tier)
        rows, similarities = ranked(among=said.on(pool.spans(pool.rows_of(None))).open)
    else:
        rows, similarities = np.delete(rows, closed), np.delete(similarities, closed)
    cards = cards_of(said, pool, rows[page])
    for card, similarity in zip(cards, similarities[page].tolist(), strict=True):
        card.similarity = similarity
    return Cards(len(rows), completed(tier, cards))


def _query(pool: Pool, recording: Recording, span: Span, channel: int | None) -> Part:
    """The segment, if the stretch is one. Otherwise it is encoded as a segment would be."""
    rows = pool.rows_at([(recording.pk, span.start, channel or 0)])
    if pool.spans(rows).tolist() == [(recording.pk, *span, channel or 0)]:
        return pool.part_of(rows)
    project = recording.project
    assert project.round
    if (space := space_of(project.round)) is None:
        raise EarmarkError(NOT_READY)
    return space.project(encode(stored_audio(recording), [(span, channel or 0)], extractor_for(project))["vector"])
