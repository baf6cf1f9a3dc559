"""Accuracy from all labels and from 100, against scikit-learn's linear SVM and modAL's margin sampling.

Each fold is tested in turn. The other folds are the pool: the space is fitted to them, and labels come from them, in
batches of 10. The score is UAR, or macro F1 on `rare-events`. The peer gets the same standardised vectors.
"""

import warnings
from collections import defaultdict
from typing import Any

import numpy as np
from modAL.models import ActiveLearner
from modAL.uncertainty import margin_sampling
from sklearn.metrics import f1_score, recall_score
from sklearn.svm import LinearSVC

from benchmarks.bench import fresh_earmark, share_with_this_process, table
from benchmarks.tasks import Task, encode, further_tasks, shared_task
from ml.arrays import Floats, Ints
from ml.learning.learn import learn
from ml.learning.pool import Pool
from ml.learning.querying import query
from ml.learning.space import Space

SEEDS, BUDGET, BATCH = 3, 100, 10
COLUMNS = ["All labels", "Peer, all", "100 chosen", "Peer, 100", "100 at random", "Confidence / right"]


class MarginSVC(LinearSVC):  # type: ignore[misc]
    def predict_proba(self, vectors: Floats) -> Any:
        scores = self.decision_function(vectors)
        return scores if scores.ndim > 1 else np.column_stack([-scores, scores])


def peer(vectors: Floats, labels: Ints) -> Any:
    return MarginSVC(C=10, class_weight="balanced", random_state=0, max_iter=10_000).fit(
        vectors[labels > 0], labels[labels > 0]
    )


def chosen(pool: Pool, truth: Ints, rng: np.random.Generator, strategy: str) -> Ints:
    """The labels that a strategy asks for, and 0 elsewhere. `truth` is 0 outside the pool."""
    labels, vectors = np.zeros_like(truth), pool.vectors(np.arange(len(pool)))
    for _ in range(BUDGET // BATCH):
        rows: Ints = np.flatnonzero(truth != labels)
        if strategy != "peer":
            rows = query(learn(pool, labels)[0], rows, BATCH, batch=BATCH, rng=rng, strategy=strategy)
        elif len(set(labels) - {0}) < 2:
            rows = rng.choice(rows, BATCH, replace=False)
        else:
            rows = rows[
                ActiveLearner(peer(vectors, labels), margin_sampling).query(vectors[rows], n_instances=BATCH)[0]
            ]
        labels[rows] = truth[rows]
    return labels


def measure(task: Task, raw: Floats) -> list[str]:
    metric = f1_score if task.name == "rare-events" else recall_score
    scores, trust = defaultdict(list), []
    for fold, seed in np.ndindex(task.folds.max() + 1, SEEDS):
        test, rng = task.folds == fold, np.random.default_rng(seed)
        pool, truth = Pool([Space.fit(raw[~test], rng).project(raw)]), np.where(test, 0, task.labels)
        vectors = pool.vectors(np.arange(len(pool)))
        ours = learn(pool, given := chosen(pool, truth, rng, "default"))[0].suggestions()
        predictions = {
            "100 chosen": ours["label"],
            "Peer, 100": peer(vectors, chosen(pool, truth, rng, "peer")).predict(vectors),
            "100 at random": learn(pool, chosen(pool, truth, rng, "random"))[0].suggestions()["label"],
        }
        if seed == 0:
            predictions["All labels"] = learn(pool, truth)[0].suggestions()["label"]
            predictions["Peer, all"] = peer(vectors, truth).predict(vectors)
        for column, predicted in predictions.items():
            scores[column].append(
                metric(task.labels[test], predicted[test], labels=np.unique(task.labels[test]), average="macro")
            )
        rest = truth != given
        trust.append([ours["confidence"][rest].mean(), np.mean(ours["label"][rest] == truth[rest])])
    calibration = " / ".join(f"{100 * share:.0f}" for share in np.mean(trust, axis=0))
    return [task.name, *(f"{100 * np.mean(scores[column]):.1f}" for column in COLUMNS[:-1]), calibration]


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "The number of unique classes")  # true of a first batch
    tasks = [shared_task(name) for name in ("emotion", "speakers", "vocal-events", "rare-events")]
    with fresh_earmark() as earmark:
        share_with_this_process(earmark)
        table(["Encoder", *COLUMNS], (measure(task, encode(earmark, task)) for task in tasks + further_tasks()))
        table(["Classic", *COLUMNS], (measure(task, encode(earmark, task, "classic")) for task in tasks))
