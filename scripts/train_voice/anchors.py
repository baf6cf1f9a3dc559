"""What ml/voice/tuning.py needs to know of the training material, so as to go on judging it as before."""

import numpy as np

from ml.arrays import Floats
from ml.voice.network import Layers
from scripts.train_voice.batches import CLICK, EVENT, NOTHING, SPEECH, Batches

#: How much a change counts: on each step of a kind, and on their mean.
WEIGHTS = {NOTHING: (0.05, 0), SPEECH: (0.5, 10), EVENT: (0.45, 2), CLICK: (0.15, 0)}


def anchors(layers: Layers, batches: Batches, examples: int = 1500) -> dict[str, Floats]:
    """The (FEATURES + 1, FEATURES + 1) second `moments` of the features and a constant."""
    planes, truth = batches.draw(examples, 320)
    features = np.vstack([layers(each)[1] for each in planes])
    rows, held = np.column_stack([features, np.ones(len(features))]), truth[:, ::2].ravel()
    moments = np.zeros((rows.shape[1], rows.shape[1]))
    for kind, (each, mean) in WEIGHTS.items():
        own = rows[held == kind]
        moments += each * own.T @ own / len(own) + mean * np.outer(own.mean(axis=0), own.mean(axis=0))
    return {"moments": moments.astype(np.float32)}
