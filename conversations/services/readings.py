"""Keeping up what is known of the conversation that a listener is in."""

from contextlib import suppress
from typing import Any

import numpy as np

from annotation.models import Label, Project
from annotation.services.storage import extractor_for
from conversations.ml.pooling import described
from conversations.ml.readers import Rater
from conversations.ml.turns import Conversation, Talk
from conversations.ml.windows import WINDOW_MS, at_fixed_level
from conversations.models import Listener
from conversations.selectors.learnt import LABELLED, Learnt
from conversations.selectors.listening import floats_in, moment_of
from ml.arrays import Floats
from ml.errors import EarmarkError
from ml.features.encoder import Encoder
from ml.learning.space import Space
from ml.time import Span

#: The encoder costs more than all the rest, so it hears one in this many of a conversation's windows of speech.
EVERY = 4
#: The means follow about this many of its vectors, and the turns this many windows: both are the last few minutes.
REMEMBERED, TURNS = 16, 100
#: Turn-taking from windows is rough, and would drown the sound if it lay far from the project's conversations.
MOST_DEVIATIONS = 1
#: A listener's fields, outside any conversation.
BLANK: dict[str, Any] = {"spoken": 0, "vector": b"", "sound": b"", "space": "", "reading": {}}


def vector_of(project: Project, speech: Floats) -> Floats | None:
    """None if the project has no encoder at hand. Only its first recording fetches one."""
    with suppress(EarmarkError):
        if project.extractor and isinstance(encoder := extractor_for(project), Encoder):
            return encoder.of_powers(at_fixed_level(speech))
    return None


def updated(listener: Listener, learnt: Learnt, vector: Floats) -> dict[str, Any]:
    """The listener's fields with one more raw vector."""
    share = np.float32(1 / min(REMEMBERED, -(-listener.spoken // EVERY)))

    def mean(before: Floats | None, latest: Floats) -> Floats:
        return latest if before is None else before + share * (latest - before)

    raw = mean(floats_in(listener.vector), vector)
    if not learnt.space:
        return {"vector": raw.tobytes()}
    latest, whole = learnt.space.project(np.stack([vector, raw])).vectors()
    sound = mean(floats_in(listener.sound), latest) if listener.space == learnt.space_stem else whole
    reading = _reading(listener, learnt, sound)
    return {"vector": raw.tobytes(), "sound": sound.tobytes(), "space": learnt.space_stem, "reading": reading}


def _reading(listener: Listener, learnt: Learnt, sound: Floats) -> dict[str, Any]:
    whole = _as_conversation(learnt.unit_space, sound, _turns(listener)) if learnt.unit_space else sound
    ratings, labels = {}, {}
    for key, (unit, reader) in learnt.readers.items():
        if isinstance(reader, Rater):
            ratings[key] = round(reader(whole if unit else sound), 3)
        else:
            labels[LABELLED[key]] = reader(whole if unit else sound)
    names = dict(Label.objects.filter(pk__in=labels.values()).values_list("pk", "name"))
    return {"ratings": ratings} | {field: names.get(pk, "") for field, pk in labels.items()}


def _as_conversation(space: Space, sound: Floats, turns: Conversation | None) -> Floats:
    vector, figures = described(sound, turns), slice(len(sound), None)
    usual, reach = space.mean[figures], MOST_DEVIATIONS * space.deviation[figures]
    vector[figures] = vector[figures].clip(usual - reach, usual + reach)
    unit: Floats = space.project(vector[None]).vectors()[0]
    return unit


def _turns(listener: Listener) -> Conversation | None:
    """Roughly: a window has one speaker, who is the user or is not, and its pause comes last."""
    windows = listener.windows.filter(ended__gt=moment_of(listener.probing["since_ms"]))
    talk = [
        Talk(Span(n * WINDOW_MS, n * WINDOW_MS + speech_ms), "user" if score >= 0 else "other")
        for n, (speech_ms, score) in enumerate(list(windows.values_list("speech_ms", "score")[:TURNS])[::-1])
        if score is not None
    ]
    return Conversation(talk) if talk else None
