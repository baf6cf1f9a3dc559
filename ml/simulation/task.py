"""Items whose labels are known."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

import numpy as np

from ml.arrays import Floats, Ints, Records
from ml.errors import EarmarkError
from ml.learning.pool import SPAN
from ml.simulation.plan import MOST_CLASSES, MOST_ITEMS

#: `label` counts from 1. So do `speaker` and `fold`, which are 0 where unknown. Recordings are numbered in order of
#: time. Windows that were cut from one interval share its `origin`.
ITEM = np.dtype([*SPAN.descr, ("label", "i8"), ("speaker", "i8"), ("fold", "i8"), ("origin", "i8")])


@dataclass(frozen=True)
class Task:
    name: str
    items: Records  # (n,) of ITEM
    #: The names of the labels, by number.
    labels: Mapping[int, str]
    #: (n, dims) raw vectors, for each kind of features.
    vectors: Mapping[str, Floats] = field(default_factory=dict)
    #: What the user should know of how the items were found.
    remarks: Sequence[str] = ()

    def only(self, rows: Ints) -> Self:
        vectors = {features: every[rows] for features, every in self.vectors.items()}
        return replace(self, items=self.items[rows], vectors=vectors)

    def check(self) -> None:
        check_size(len(self.items))
        used = np.unique(self.items["label"])
        if len(used) < 2:
            found = f'only the label "{self.labels[used[0]]}"' if len(used) else "no labelled items"
            raise EarmarkError(f'"{self.name}" has {found}. A simulation needs at least two different labels.')
        if len(used) > MOST_CLASSES or len(used) == len(self.items):
            raise EarmarkError(
                f'"{self.name}" has {len(used):,} different labels on {len(self.items):,} items. A simulation needs '
                f"categories that recur, and at most {MOST_CLASSES:,}."
            )


def check_size(items: int) -> None:
    if items > MOST_ITEMS:
        raise EarmarkError(f"There are more than {MOST_ITEMS:,} items or windows. Simulate a part of them.")
