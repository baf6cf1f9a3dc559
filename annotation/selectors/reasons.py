"""Why a segment was chosen, in plain words."""

from collections.abc import Mapping
from math import ceil

import numpy as np

from annotation.models import Hunt, Label, QueueItem, Tier
from ml.speaker.known import SOMEONE_NEW

UNUSUAL = 0.9
DOUBTFUL = 0.6
TORN = 0.75

CHECK_REASON = "This is a check: drawn at random and shown with no suggestion, to keep the estimates honest."
IN_TURN_REASON = "It is the next open one of your assignment, which goes in time order."
UNNAMED_REASON = "It was marked as unusual, and has no label yet."


def hunt_reason(hunt: Hunt) -> str:
    return f"In the hunt for {hunt}, it is a likely hit or an unusual sound."


def reason(item: QueueItem, suggestion: np.void | None, labels: Mapping[int, Label]) -> str:
    """`suggestion` is the item's `SUGGESTION`. Without one, as where suggestions are hidden, no label is named."""
    if item.channel and item.tier.role == Tier.Role.SPEAKER:
        return f"Whoever you name here is suggested for all of channel {item.channel}."
    if suggestion is not None and item.tier.role == Tier.Role.SPEAKER and suggestion["rival"] == SOMEONE_NEW:
        return "This voice matched none of the known speakers in the last round."
    is_rating, sound = item.tier.kind == Tier.Kind.RATING, item.tier.unit or "sound"
    choices = [] if suggestion is None or is_rating else [suggestion["label"], suggestion["rival"]]
    rivals = [labels[pk].name for pk in choices if pk in labels]
    unusual = f"is among the {max(1, ceil(100 * (1 - item.oddness)))}% most unusual {sound}s here"
    if item.doubt is None:
        typical = f"stands for a kind of {sound} that has few labels yet"
        why = f"It {unusual if item.oddness >= UNUSUAL else typical}."
    elif item.doubt >= DOUBTFUL and is_rating:
        why = f"Models that learnt from different ratings disagree on the {item.tier} here more than on most."
    elif item.doubt >= DOUBTFUL:
        torn = suggestion is not None and len(rivals) == 2 and suggestion["confidence"] < TORN
        unsure = (
            f"torn between “{rivals[0]}” and “{rivals[1]}”"
            if torn
            else f"less sure of the {item.tier} here than of most"
        )
        why = f"The model is {unsure}" + (f", and it {unusual}." if item.oddness >= UNUSUAL else ".")
    elif item.oddness >= UNUSUAL:
        why = f"It {unusual}, so it may be something new."
    else:
        why = f"It is unlike the {item.tier.item}s labelled so far, and a label would test the model."
    return f"This is the unlabelled rest of a {item.tier.item}. {why}" if item.is_rest else why
