"""What the machine says about the parts of segments that nobody has marked."""

from collections.abc import Collection

import numpy as np

from annotation.models import Label, Tier
from annotation.selectors.marks import CHANNEL, TierMarks
from annotation.selectors.projects import voice_label
from annotation.selectors.ratings import marks_of
from annotation.selectors.rounds import current_fits, suggestions_of
from ml.arrays import Ints, Records
from ml.learning.belief import SUGGESTION
from ml.learning.coverage import touched
from ml.learning.pool import Pool
from ml.time import Span

#: A segment, or what is left of one, with its row in the pool. Where there is none, `label` is 0 and a float NaN.
OPEN_PIECE = np.dtype(
    [
        ("row", "i8"),
        ("recording", "i8"),
        ("start", "i4"),
        ("end", "i4"),
        ("channel", "i4"),
        ("label", "i8"),
        ("confidence", "f4"),
        ("piece", "?"),
        ("rating", "f8"),
    ]
)


def stored_for(tier: Tier) -> Records | None:
    """The tier's suggestions in the published round."""
    return suggestions_of(tier.project, current_fits(tier.project).get(tier.pk))


def shown_for(tier: Tier) -> Records | None:
    """The same, unless they are to be kept from those who label."""
    return None if tier.hide_suggestions else stored_for(tier)


def suggested(tier: Tier, stored: Records | None, rows: Ints) -> Records:
    """The `SUGGESTION` for each of the pool's `rows`, with no label if the tier has none to give."""
    if stored is not None:
        found: Records = stored[rows]
        # A label may have been merged away since the round.
        found[~np.isin(found["label"], [label.pk for label in tier.labels.all()])] = (0, np.nan, 0)
        return found
    # Until people teach it otherwise, every segment is voice, on the detector's word and with no confidence.
    label = voice_label(tier.project, Label.Role.BACKGROUND).pk if tier.role == Tier.Role.VOICE else 0
    return np.full(len(rows), np.array((label, np.nan, 0), SUGGESTION))


def _with_imported(tier: Tier, pieces: Records, said: TierMarks) -> Records:
    """Until the tier is trained, imported suggestions stand in for the segments that they touch. Their `row` is −1."""
    fields = ("recording", "start_ms", "end_ms", CHANNEL, "label", "confidence")
    found = list(
        tier.importedsuggestion_set.filter(said.where, replaced_by=None)
        .order_by("recording", "start_ms")
        .values_list(*fields)
    )
    if not found:
        return pieces
    given = np.array([(-1, *row, np.nan if sure is None else sure, False, np.nan) for *row, sure in found], OPEN_PIECE)
    index, spans = said.on(given).open_pieces(given)
    rests = given[index]
    rests["piece"] = spans[:, 1] - spans[:, 0] < rests["end"] - rests["start"]
    rests["start"], rests["end"] = spans.T
    return np.concatenate([pieces[~touched(pieces, given)], rests])


def open_pieces(
    tier: Tier,
    stored: Records | None,
    pool: Pool,
    recordings: Collection[int] | None = None,
    within: Span | None = None,
    *,
    imported: bool = True,
    label: int = 0,
) -> Records:
    """An `OPEN_PIECE` for each stretch that is still to be labelled, in the order of the pool.

    `within` keeps to the segments that touch that stretch. The marks are today's, not the round's, so that no
    suggestion overlaps a label made since. `label` saves time, by leaving out what `stored` suggests as any other.
    """
    rows = pool.rows_of(recordings)
    if label and stored is not None:
        rows = rows[(stored["label"] == label)[rows]]
    places = pool.spans(rows)
    if within:
        seen = (places["start"] <= within.end) & (places["end"] >= within.start)
        rows, places = rows[seen], places[seen]
        within = Span(int(places["start"].min(initial=within.start)), int(places["end"].max(initial=within.end)))
    marked = marks_of(tier, recordings, within)
    index, spans = marked.on(places).open_pieces(places)
    ratings = stored if tier.kind == Tier.Kind.RATING else None
    said = suggested(tier, stored if ratings is None else None, rows[index])
    pieces = np.empty(len(index), OPEN_PIECE)
    pieces["row"], pieces[["recording", "channel"]] = rows[index], places[["recording", "channel"]][index]
    pieces["start"], pieces["end"] = spans.T
    pieces["piece"] = pieces["end"] - pieces["start"] < (places["end"] - places["start"])[index]
    pieces["label"], pieces["confidence"] = said["label"], said["confidence"]
    pieces["rating"] = np.nan if ratings is None else tier.scale.nearest(ratings["rating"][rows[index]])
    return _with_imported(tier, pieces, marked) if stored is None and imported else pieces
