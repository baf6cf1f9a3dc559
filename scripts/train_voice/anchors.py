"""What ml/voice/tuning.py needs to know of the training material, so as to go on judging it as before."""

import numpy as np

from ml.arrays import Floats
from ml.voice.network import Layers
from scripts.train_voice.batches import CLICK, EVENT, NOTHING, SPEECH, Batches

SHARES = {NOTHING: 0.05, SPEECH: 0.25, EVENT: 0.45, CLICK: 0.25}


def anchors(layers: Layers, batches: Batches, examples: int = 1500) -> dict[str, Floats]:
    """The (FEATURES + 1, FEATURES + 1) second `moments` of the features and a constant."""
    planes, truth = batches.draw(examples, 320)
    features = np.vstack([layers(each)[1] for each in planes])
    rows, held = np.column_stack([features, np.ones(len(features))]), truth[:, ::2].ravel()
    moments = sum(share * (own := rows[held == kind]).T @ own / len(own) for kind, share in SHARES.items())
    return {"moments": np.asarray(moments, np.float32)}
