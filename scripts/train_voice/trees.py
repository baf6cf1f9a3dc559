"""The thesis's forest, grown by scikit-learn and laid out as ml/voice/forest.py reads it."""

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from ml.arrays import Floats
from ml.forests import arrays_of
from ml.voice.forest import cepstra, with_deltas
from scripts.train_voice.batches import NOTHING, Batches

TREES, FRAMES = 10, 200_000
#: The thesis lets its trees grow freely. Those would take megabytes.
MOST_LEAVES, DEEPEST = 1500, 16
STEPS, EVERY = 320, 8


def grow(batches: Batches, frames: int = FRAMES) -> dict[str, Floats]:
    planes, truth = batches.draw(frames * EVERY // STEPS, STEPS)
    rows, held = np.vstack([with_deltas(cepstra(each))[::EVERY] for each in planes]), truth[:, ::EVERY].ravel()
    forest = RandomForestClassifier(
        TREES,
        criterion="entropy",
        max_depth=DEEPEST,
        max_leaf_nodes=MOST_LEAVES,
        class_weight="balanced",
        random_state=0,
    )
    return as_arrays(forest.fit(rows[held >= NOTHING], held[held >= NOTHING] > NOTHING))


def as_arrays(forest: RandomForestClassifier) -> dict[str, Floats]:
    trees = arrays_of(forest)
    trees["share"] = trees.pop("shares")[:, 1].astype(np.float16)
    return trees
