"""One vector for a conversation: how it sounds, and how its turns are taken."""

from collections.abc import Mapping, Sequence

import numpy as np

from conversations.ml.turns import Conversation, Talk, total_ms
from ml.arrays import Floats, Ints, Records
from ml.learning.coverage import pairs
from ml.learning.pool import SPAN, Pool
from ml.time import Span

#: Change it with any change to the vector.
VERSION = "pooled1"
#: A longer conversation is heard in this many segments at most, from all along it.
MOST_SEGMENTS = 300
FIGURES = 10
#: The figures are repeated until they are this large beside the sound, since a space weighs all values alike.
FIGURES_SHARE = 1 / 8


def vectors(pool: Pool, talk: Mapping[int, Sequence[Talk]], spans: Records) -> Floats:
    """(len(spans), size) for any stretches, from a `pool` of segments and the `talk` in each recording."""
    said = [(pk, each) for pk in np.unique(spans["recording"]).tolist() for each in talk.get(pk, ())]
    intervals = _inside(np.fromiter(((pk, *each.span, 0) for pk, each in said), SPAN), spans)
    segments, found = _inside(pool.spans(pool.rows_of(None)), spans), []
    for (start, end), rows, own in zip(spans[["start", "end"]].tolist(), segments, intervals, strict=True):
        whole = (said[at][1] for at in own.tolist())
        cut = sorted(Talk(Span(max(span.start, start), min(span.end, end)), speaker) for span, speaker in whole)
        found.append(described(_sound(pool, rows), Conversation(cut) if cut else None))
    return np.stack(found)


def _inside(these: Records, spans: Records) -> list[Ints]:
    """For each span, the rows of `these` that it overlaps, ascending."""
    rows, which = pairs(these, spans)
    return np.split(rows[np.lexsort([rows, which])], np.cumsum(np.bincount(which, minlength=len(spans)))[:-1])


def _sound(pool: Pool, rows: Ints) -> Floats:
    part = pool.part_of(rows[:: len(rows) // MOST_SEGMENTS + 1])
    lengths = (part.segments["end"] - part.segments["start"]).astype(np.float32)
    sound: Floats = lengths / lengths.sum(initial=1) @ part.vectors()
    return sound


def described(sound: Floats, conversation: Conversation | None) -> Floats:
    """`sound` is (dims,): the mean by length of the unit vectors of what was said. Without turns, the figures are 0."""
    figures = _figures(conversation) if conversation else np.zeros(FIGURES)
    return np.concatenate([sound, figures.repeat(round(FIGURES_SHARE * len(sound) / FIGURES))], dtype=np.float32)


def _figures(conversation: Conversation) -> Floats:
    """(FIGURES,) rates and shares, so that the beginning of a conversation can be compared with a whole one."""
    length, turns = conversation.span.length, conversation.turns
    shares = np.array([total_ms(own) for own in conversation.talk.values()], float)
    shares /= shares.sum()
    lengths, per_minute = np.log([turn.span.length for turn in turns]), 60_000 / length
    return np.array(
        [
            np.log(len(shares)),
            shares.max(),
            -shares @ np.log(shares),
            np.log1p(len(turns) * per_minute),
            lengths.mean(),
            lengths.std(),
            total_ms(conversation.pauses) / length,
            np.log1p(len(conversation.pauses) * per_minute),
            np.sqrt(total_ms(conversation.overlaps) / length),
            np.log1p(len(conversation.overlaps) * per_minute),
        ]
    )
