"""Audits of made-up projects, whose events are known: how often the interval holds the truth, and how wide it is."""

from itertools import product

import numpy as np

from benchmarks.bench import table
from tests.ml.audits import PROJECTS, audited

RUNS = 400

if __name__ == "__main__":
    rows = []
    for (name, make), per_hour in product(PROJECTS.items(), (3, 30, 300)):
        cells = []
        for n in (15, 60, 240):
            runs = np.array([audited(make, per_hour, n, seed) for seed in range(RUNS)])
            truth, _, low, high = runs.T
            cells.append(f"{np.mean((low <= truth) & (truth <= high)):.0%}, {np.median(high - low) / truth.mean():.1f}")
        rows.append([name, per_hour, *cells])
    table(["Project", "Events an hour", "15 stretches", "60", "240"], rows)
