"""Dividing a task into folds. Each is tested in turn, while the labels come from the others."""

from dataclasses import dataclass

import numpy as np

from ml.arrays import Ints, Records
from ml.errors import EarmarkError
from ml.paper.validation import blocked_folds
from ml.simulation.plan import FOLDS, MOST_FOLDS
from ml.simulation.task import Task

#: The field whose values each kind of folds keeps apart.
APART = {"given": "fold", "speaker": "speaker", "recording": "recording", "random": "origin"}
NAMED = 3  # labels in a remark


@dataclass(frozen=True)
class Folds:
    kind: str
    #: (items,) from 0. An item that takes no part has −1.
    numbers: Ints
    remarks: list[str]

    @property
    def count(self) -> int:
        return int(self.numbers.max()) + 1

    @property
    def askable(self) -> int:
        """How many items the largest pool has."""
        sizes = np.bincount(self.numbers[self.numbers >= 0])
        return int(sizes.sum() - sizes.min())


def divide(task: Task, kind: str, count: int) -> Folds:
    """The same task always gets the same folds, so that simulations of it can be compared."""
    task.check()
    items, kind = task.items, _fitting(task.items, count) if kind == "auto" else kind
    numbers, remarks = np.full(len(items), -1), []
    if kind == "time":
        numbers[np.lexsort((items["start"], items["recording"]))] = blocked_folds(len(items), count)
    else:
        known = items[APART[kind]] > 0 if kind in ("given", "speaker") else np.ones(len(items), bool)
        values, groups = np.unique(items[APART[kind]][known], return_inverse=True)
        if len(values) < 2 or (kind == "given" and len(values) > MOST_FOLDS):
            needed = f"from 2 to {MOST_FOLDS} values in a fold column" if kind == "given" else f"two {APART[kind]}s"
            raise EarmarkError(
                f'Folds {FOLDS[kind]} need {needed}, but "{task.name}" has {len(values):,}. Choose other folds.'
            )
        numbers[known] = groups if kind == "given" else _balanced(groups, items["label"][known], count)
        if not known.all():
            remarks.append(f"Left out {(~known).sum():,} of {len(items):,} items, whose {APART[kind]} is not known.")
    return Folds(kind, numbers, remarks + _gaps(task, kind, numbers))


def _fitting(items: Records, count: int) -> str:
    """The strictest folds in which most labels can still be learnt."""
    if len(np.unique(items["fold"])) > 1:
        return "given"
    spoken = items[items["speaker"] > 0]
    if len(spoken) > len(items) / 2 and can_part(spoken, "speaker"):
        return "speaker"
    recordings = len(np.unique(items["recording"]))
    if recordings == len(np.unique(items["origin"])):
        return "random"  # clips, which have no order in time
    return "recording" if recordings >= count and can_part(items, "recording") else "time"


def can_part(items: Records, field: str) -> bool:
    """Whether most labels occur with more than one value of the field."""
    pairs = np.unique(np.column_stack([items["label"], items[field]]), axis=0)
    return bool(np.mean(np.unique(pairs[:, 0], return_counts=True)[1] > 1) > 0.5)


def _balanced(groups: Ints, labels: Ints, count: int) -> Ints:
    """(n,) folds that split no group. Each group, largest first, goes where its labels are scarcest."""
    _, labels, totals = np.unique(labels, return_inverse=True, return_counts=True)
    sizes = np.bincount(groups)
    members = np.split(labels[np.argsort(groups, kind="stable")], np.cumsum(sizes)[:-1])
    count = min(count, len(sizes))
    shares, filled, fold_of = np.zeros((count, len(totals))), np.zeros(count), np.zeros(len(sizes), int)
    for group in np.lexsort((np.random.default_rng(0).random(len(sizes)), -sizes)):
        own = members[group]
        fold = fold_of[group] = np.lexsort((filled, shares[:, own] @ (1 / totals[own])))[0]
        np.add.at(shares[fold], own, 1 / totals[own])
        filled[fold] += len(own)
    return fold_of[groups]


def _gaps(task: Task, kind: str, numbers: Ints) -> list[str]:
    labels, index = np.unique(task.items["label"][numbers >= 0], return_inverse=True)
    present = np.zeros((len(labels), numbers.max() + 1), bool)
    present[index, numbers[numbers >= 0]] = True
    lone = [f'"{task.labels[label]}"' for label in labels[present.sum(axis=1) == 1]]
    if len(lone) == len(labels) or len(labels) < 2:
        raise EarmarkError(
            f'With folds {FOLDS[kind]}, "{task.name}" has no two labels that could be learnt from one fold and tested '
            "on another. Choose other folds, or label more."
        )
    remarks = []
    if lone:
        names = ", ".join(lone[:NAMED]) + (f" and {len(lone) - NAMED:,} more" if len(lone) > NAMED else "")
        remarks.append(f"Only one fold has {names}, which therefore cannot be learnt when that fold is tested.")
    if lacking := int((~present.all(axis=0)).sum()):
        remarks.append(f"Some labels are missing from {lacking} of the folds. A fold is scored on those that it has.")
    return remarks
