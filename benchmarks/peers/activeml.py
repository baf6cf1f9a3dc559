"""scikit-activeml's strategies on one fold. Run by the peers' Python: activeml.py FOLD.npz BUDGET BATCH SEEDS

The file holds the pool's `vectors` and `labels`, and the `tested` vectors. For each strategy and seed this prints, as
JSON, the rows that were asked about and what a class-weighted logistic regression on them makes of the tested ones.
"""

import json
import sys
import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
from skactiveml.classifier import SklearnClassifier
from skactiveml.pool import Badge, MaxHerding, TypiClust, UncertaintySampling
from sklearn.linear_model import LogisticRegression

#: The vectors have unit length, so the usual C of 1 and γ of 1 / dims would leave them nearly flat.
C, GAMMA = 100, 1.0
STRATEGIES: dict[str, Callable[[int], Any]] = {
    "TypiClust": lambda seed: TypiClust(random_state=seed),
    "MaxHerding": lambda seed: MaxHerding(metric_dict={"gamma": GAMMA}, random_state=seed),
    "BADGE": lambda seed: Badge(random_state=seed),
    "margin": lambda seed: UncertaintySampling("margin_sampling", random_state=seed),
}


def run(name: str, seed: int, vectors: Any, truth: Any, tested: Any, budget: int, batch: int) -> dict[str, list[int]]:
    strategy, labels = STRATEGIES[name](seed), np.full(len(truth), np.nan)
    asked: list[int] = []
    regression = LogisticRegression(C=C, class_weight="balanced", max_iter=1000)
    classifier = SklearnClassifier(regression, classes=np.unique(truth), random_state=seed)
    needs = {"clf": classifier} if name in ("BADGE", "margin") else {}
    while len(asked) < budget:
        rows = strategy.query(vectors, labels, batch_size=batch, **needs)
        labels[rows] = truth[rows]
        asked += map(int, rows)
    return {"asked": asked, "predicted": classifier.fit(vectors, labels).predict(tested).astype(int).tolist()}


if __name__ == "__main__":
    warnings.simplefilter("ignore")  # that a classifier cannot be fitted before the first batch
    fold, (budget, batch, seeds) = np.load(sys.argv[1]), map(int, sys.argv[2:])
    # A rotation into the pool's own span changes no distance or product, and makes the vectors shorter.
    span = np.linalg.qr(fold["vectors"].T)[0]
    arrays = fold["vectors"] @ span, fold["labels"], fold["tested"] @ span
    runs = {name: [run(name, seed, *arrays, budget, batch) for seed in range(seeds)] for name in STRATEGIES}
    json.dump(runs, sys.stdout)
