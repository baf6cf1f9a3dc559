"""The thesis's forest, grown by scikit-learn and laid out as ml/voice/forest.py reads it."""

import numpy as np
from sklearn.ensemble import RandomForestClassifier

from ml.arrays import Floats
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
    trees = [each.tree_ for each in forest.estimators_]
    roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
    children = []
    for root, tree in zip(roots, trees, strict=True):
        pairs = np.column_stack([tree.children_left, tree.children_right])
        children.append(root + np.where(pairs < 0, np.arange(len(pairs))[:, None], pairs))
    return {
        "roots": roots,
        "depth": np.array(max(tree.max_depth for tree in trees)),
        "children": np.vstack(children).astype(np.int32),
        "feature": np.concatenate([tree.feature.clip(0) for tree in trees]).astype(np.uint8),
        "threshold": np.concatenate([tree.threshold for tree in trees]).astype(np.float32),
        "share": np.concatenate([tree.value[:, 0, 1] for tree in trees]).astype(np.float16),
    }
