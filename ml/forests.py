"""Random forests as arrays, which are stored without pickling and read without scikit-learn.

The trees' nodes lie end to end, and start at `roots`. A node sends a row to the first of its two `children` if its
`feature` is at most its `threshold`. A leaf is its own child. `shares` is (nodes, classes): what reached each node.
"""

from collections import deque
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from ml.arrays import Floats, Ints

type Trees = Mapping[str, NDArray[Any]]


def arrays_of(forest: Any) -> dict[str, NDArray[Any]]:
    """Of a fitted `RandomForestClassifier`."""
    trees = [each.tree_ for each in forest.estimators_]
    roots = np.cumsum([0, *(tree.node_count for tree in trees[:-1])])
    children, smallest = [], np.min_scalar_type(forest.n_features_in_)
    for root, tree in zip(roots, trees, strict=True):
        pairs = np.column_stack([tree.children_left, tree.children_right])
        children.append(root + np.where(pairs < 0, np.arange(len(pairs))[:, None], pairs))
    return {
        "roots": roots,
        "depth": np.array(max(tree.max_depth for tree in trees)),
        "children": np.vstack(children).astype(np.int32),
        "feature": np.concatenate([tree.feature.clip(0) for tree in trees]).astype(smallest),
        "threshold": np.concatenate([tree.threshold for tree in trees]).astype(np.float32),
        "shares": np.vstack([tree.value[:, 0] for tree in trees]),
    }


def descent(trees: Trees, rows: Floats) -> Iterator[Ints]:
    """(n, features) → the (n, trees) nodes that the rows are at, from the roots down to the leaves."""
    children, feature = trees["children"].astype(np.intp).ravel(), trees["feature"].astype(np.intp)
    values, firsts = rows.ravel(), np.arange(len(rows))[:, None] * rows.shape[1]
    yield (nodes := np.tile(trees["roots"].astype(np.intp), (len(rows), 1)))
    for _ in range(int(trees["depth"])):
        yield (nodes := children[2 * nodes + (values[firsts + feature[nodes]] > trees["threshold"][nodes])])


def leaves(trees: Trees, rows: Floats) -> Ints:
    """(n, features) → (n, trees)."""
    return deque(descent(trees, rows), maxlen=1).pop()
