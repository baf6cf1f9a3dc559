"""The steps that ml/voice/tuning.py holds still."""

import numpy as np
from numpy.random import Generator

from ml.arrays import Floats
from ml.voice.network import Layers
from scripts.train_voice.batches import CLICK, EVENT, NOTHING, SPEECH, Batches

COUNTS = {NOTHING: 500, SPEECH: 800, EVENT: 500, CLICK: 100}


def anchors(layers: Layers, batches: Batches, rng: Generator, examples: int = 1500) -> dict[str, Floats]:
    planes, truth = batches.draw(examples, 320)
    judged = [layers(each) for each in planes]
    odds, features = np.concatenate([odds[::2] for odds, _ in judged]), np.vstack([features for _, features in judged])
    chosen = np.concatenate(
        [rng.choice(np.flatnonzero(truth[:, ::2] == held), count) for held, count in COUNTS.items()]
    )
    return {"odds": odds[chosen].astype(np.float16), "features": features[chosen].astype(np.float16)}
