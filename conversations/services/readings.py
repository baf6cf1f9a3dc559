"""Keeping up what is known of the conversation that a listener is in."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np

from annotation.models import Label, Project
from annotation.services.storage import extractor_for
from conversations.ml.pooling import described
from conversations.ml.readers import Rater
from conversations.ml.turns import Conversation, Talk
from conversations.ml.windows import WINDOW_MS, at_fixed_level
from conversations.models import Listener, Window
from conversations.selectors.learnt import LABELLED, Learnt
from conversations.selectors.listening import floats_in
from ml.arrays import Floats
from ml.errors import EarmarkError
from ml.features.encoder import Encoder
from ml.time import Span

#: The encoder costs more than all the rest, so it hears one in this many of a conversation's windows of speech.
EVERY = 4
#: The means follow about this many of its vectors, and the turns this many windows: both are the last few minutes.
REMEMBERED, TURNS = 16, 100
#: A listener's fields, outside any conversation.
BLANK: dict[str, Any] = {"spoken": 0, "vector": b"", "sound": b"", "space": "", "reading": {}}


def vector_of(project: Project, speech: Floats) -> Floats | None:
    """None if the project has no encoder at hand. Only its first recording fetches one."""
    with suppress(EarmarkError):
        if project.extractor and isinstance(encoder := extractor_for(project), Encoder):
            return encoder.of_powers(at_fixed_level(speech))
    return None


def updated(listener: Listener, learnt: Learnt, vector: Floats, windows: Sequence[Window]) -> dict[str, Any]:
    """The listener's fields with one more raw vector. `windows` are the conversation's latest, in order."""
    share = np.float32(1 / min(REMEMBERED, -(-listener.spoken // EVERY)))

    def mean(before: Floats | None, latest: Floats) -> Floats:
        return latest if before is None else before + share * (latest - before)

    raw = mean(floats_in(listener.vector), vector)
    if not learnt.space:
        return {"vector": raw.tobytes()}
    latest, whole = learnt.space.project(np.stack([vector, raw])).vectors()
    sound = mean(floats_in(listener.sound), latest) if listener.space == learnt.space_stem else whole
    reading = _reading(learnt, sound, _turns(windows))
    return {"vector": raw.tobytes(), "sound": sound.tobytes(), "space": learnt.space_stem, "reading": reading}


def _reading(learnt: Learnt, sound: Floats, turns: Conversation | None) -> dict[str, Any]:
    whole = learnt.unit_space.project(described(sound, turns)[None]).vectors()[0] if learnt.unit_space else sound
    ratings, labels = {}, {}
    for key, (unit, reader) in learnt.readers.items():
        if isinstance(reader, Rater):
            ratings[key] = round(reader(whole if unit else sound), 3)
        else:
            labels[LABELLED[key]] = reader(whole if unit else sound)
    names = dict(Label.objects.filter(pk__in=labels.values()).values_list("pk", "name"))
    return {"ratings": ratings} | {field: names.get(pk, "") for field, pk in labels.items()}


def _turns(windows: Sequence[Window]) -> Conversation | None:
    """Roughly: a window has one speaker, who is the user or is not, and its pause comes last."""
    talk = [
        Talk(Span(n * WINDOW_MS, n * WINDOW_MS + window.speech_ms), "user" if window.is_user else "other")
        for n, window in enumerate(windows)
        if window.has_speech
    ]
    return Conversation(talk) if talk else None
