"""One vector for a conversation: how it sounds, and how its turns are taken."""

import numpy as np

from conversations.ml.turns import Conversation, total_ms
from ml.arrays import Floats

#: Change it with any change to the vector.
VERSION = "pooled1"
FIGURES = 10
#: The figures are repeated until they are this large beside the sound, since a space weighs all values alike.
FIGURES_SHARE = 1 / 2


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
