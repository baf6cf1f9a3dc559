"""Finding the speech in one window, with the networks that cut recordings into segments."""

import numpy as np

from conversations.ml.windows import FRAME_MS, WINDOW_MS, at_fixed_level, in_bands, shares_of_power
from ml.arrays import Floats
from ml.audio.mel import RATE
from ml.features.encoder import scaled_logs
from ml.segments.head import MEL, shipped, steps_of_logs
from ml.voice import spectra
from ml.voice.network import RULE, layers
from ml.voice.planes import loudest_nearby, planes

#: A window with less voice than this has no speech.
LEAST_MS = 400
#: Nor has one whose voice has higher mean log odds of being a laugh, a cough or the like.
MOST_EVENT_ODDS = -1.0


def speech_in(powers: Floats) -> Floats:
    """A window's (frames, bands) powers → an even number of frames that are speech, which may be none."""
    voice = voice_in(powers)
    return voice if len(voice) * FRAME_MS >= LEAST_MS and event_odds(voice) <= MOST_EVENT_ODDS else powers[:0]


def voice_in(powers: Floats) -> Floats:
    steps = in_bands(powers[::2] + powers[1::2], spectra.BANDS) * shares_of_power(spectra.BANDS) / 2
    levels = spectra.levels(steps)
    odds, _ = layers()(planes(steps, loudest_nearby(levels)))
    spans = RULE.spans(odds, levels, RATE, WINDOW_MS)
    voice = np.vstack([powers[:0], *(powers[start // FRAME_MS : end // FRAME_MS] for start, end in spans)])
    return voice[: len(voice) // 2 * 2]


def event_odds(voice: Floats) -> float:
    return float(shipped(MEL)(steps_of_logs(scaled_logs(at_fixed_level(voice)))).event.mean())
