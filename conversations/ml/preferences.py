"""One person's random forest: from what is known when a notification comes to how it should arrive."""

import io
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from ml import scipy
from ml.arrays import Floats
from ml.forests import Trees, arrays_of, descent, leaves
from ml.threads import threads_for

TREES = 50
#: So that a forest stays small enough to read for each decision.
MOST_LEAVES = 200
#: Of one field. A category that was seen once can only be memorised.
MOST_CATEGORIES, FEWEST_SIGHTINGS = 30, 2
#: A tree tries a few columns at each split, so a vector's thousands of values would hide every other field.
COMPONENTS = 8
VECTOR = "vector"
#: In place of a category: the column has the field's number, or says that the field is unknown.
NUMBER, UNKNOWN = "", "\t"


class Case(NamedTuple):
    #: What is known, by field. Texts are categories.
    values: Mapping[str, float | str]
    vector: Floats | None = None


@dataclass(frozen=True)
class Columns:
    """How cases become rows of numbers. All of it is learnt from the training cases alone."""

    #: (columns,) each, without the vector's.
    fields: NDArray[np.str_]
    categories: NDArray[np.str_]
    medians: Floats
    #: (size,) and (components, size). Both are empty if too few cases had a vector.
    centre: Floats
    axes: Floats

    @classmethod
    def fit(cls, cases: Sequence[Case]) -> Self:
        seen = defaultdict(list)
        for case in cases:
            for name, value in case.values.items():
                seen[name].append(value)
        columns: list[tuple[str, str, float]] = []
        for name, values in sorted(seen.items()):
            if isinstance(values[0], str):
                common = Counter(values).most_common(MOST_CATEGORIES)
                columns += [(name, str(value), 0) for value, times in common if FEWEST_SIGHTINGS <= times < len(cases)]
            else:
                columns.append((name, NUMBER, float(np.median(np.array(values, float)))))
                columns += [(name, UNKNOWN, 0)] * (len(values) < len(cases))
        # A forest needs a column, even one that says nothing.
        fields, categories, medians = map(np.array, zip(*columns or [("", NUMBER, 0)], strict=True))
        return cls(fields, categories, medians, *_principal([case.vector for case in cases if case.vector is not None]))

    @property
    def sources(self) -> list[str]:
        """The field behind each column of `rows`."""
        return [*self.fields.tolist(), *[VECTOR] * len(self.axes)]

    def rows(self, cases: Sequence[Case]) -> Floats:
        """(n, columns). A number that is unknown is its median, and a vector that is unknown is the mean."""
        columns = list(zip(self.fields.tolist(), self.categories.tolist(), self.medians.tolist(), strict=True))
        plain = [[_cell(case.values.get(name), kind, median) for name, kind, median in columns] for case in cases]
        reduced = np.zeros((len(cases), len(self.axes)))
        for at, (_, vector) in enumerate(cases):
            if vector is not None and len(vector) == len(self.centre):
                reduced[at] = self.axes @ (vector - self.centre)
        return np.hstack([np.array(plain), reduced], dtype=np.float32)


def _cell(value: float | str | None, category: str, median: float) -> float:
    if category == NUMBER:
        return median if value is None else float(value)
    return value is None if category == UNKNOWN else value == category


def _principal(vectors: list[Floats]) -> tuple[Floats, Floats]:
    """The mean, and the main axes of the standardised values. Vectors of another size than the last are left out."""
    alike = np.array([each for each in vectors if len(each) == len(vectors[-1])], np.float32)
    if len(alike) <= COMPONENTS:
        return np.zeros(0, np.float32), np.zeros((0, 0), np.float32)
    with scipy.LOADING:
        from sklearn.utils.extmath import randomized_svd

    centre, spread = alike.mean(axis=0), alike.std(axis=0)
    spread[spread < 1e-6] = np.inf
    with threads_for(0):  # on so few rows, threads only wait for each other
        axes = randomized_svd((alike - centre) / spread, min(COMPONENTS, len(centre)), n_iter=2, random_state=0)[2]
    return centre, axes / spread


class Verdict(NamedTuple):
    answer: str
    #: Of the trees' votes.
    share: float
    #: The fields that spoke for it, the weightiest first, with how much of `share` each added.
    weights: list[tuple[str, float]]


@dataclass(frozen=True)
class Forest:
    columns: Columns
    #: (classes,) in the order of the trees' `shares`.
    answers: NDArray[np.str_]
    trees: Trees

    def predict(self, cases: Sequence[Case]) -> NDArray[np.str_]:
        shares = self.trees["shares"][leaves(self.trees, self.columns.rows(cases))].mean(axis=1)
        return np.asarray(self.answers[shares.argmax(axis=1)])

    def judge(self, case: Case) -> Verdict:
        """Each step down a tree changes the answer's share, and that change is put down to the field that was asked."""
        path = np.vstack(list(descent(self.trees, self.columns.rows([case]))))
        shares = self.trees["shares"][path]  # (depth + 1, trees, classes)
        best = shares[-1].mean(axis=0).argmax()
        fields, field_of = np.unique(self.columns.sources, return_inverse=True)
        steps = np.diff(shares[:, :, best], axis=0) / path.shape[1]
        added = np.bincount(field_of[self.trees["feature"][path[:-1]]].ravel(), steps.ravel(), len(fields))
        weights = [(str(fields[at]), float(added[at])) for at in np.argsort(-added) if added[at] > 0]
        return Verdict(str(self.answers[best]), float(shares[-1, :, best].mean()), weights)

    def as_bytes(self) -> bytes:
        arrays: dict[str, Any] = {**vars(self.columns), **self.trees, "answers": self.answers}
        np.savez(buffer := io.BytesIO(), allow_pickle=False, **arrays)
        return buffer.getvalue()

    @classmethod
    def from_bytes(cls, data: bytes) -> Self:
        with np.load(io.BytesIO(data)) as file:
            arrays = dict(file)
        return cls(Columns(*map(arrays.pop, Columns.__dataclass_fields__)), arrays.pop("answers"), arrays)


def grow(cases: Sequence[Case], answers: Sequence[str]) -> Forest:
    return _grown(cases, answers, oob_score=False)[0]


def grow_and_test(cases: Sequence[Case], answers: Sequence[str]) -> tuple[Forest, float]:
    """Also the share of the answers that are foreseen by the trees which were grown without them."""
    forest, fitted = _grown(cases, answers, oob_score=True)
    return forest, float(fitted.oob_score_)


def _grown(cases: Sequence[Case], answers: Sequence[str], *, oob_score: bool) -> tuple[Forest, Any]:
    with scipy.LOADING:
        from sklearn.ensemble import RandomForestClassifier  # which the web server loads only once someone answers

    columns = Columns.fit(cases)
    fitted = RandomForestClassifier(TREES, max_leaf_nodes=MOST_LEAVES, oob_score=oob_score, random_state=0)
    trees = arrays_of(fitted.fit(columns.rows(cases), np.array(answers)))
    return Forest(columns, fitted.classes_, trees | {"shares": trees["shares"].astype(np.float32)}), fitted
