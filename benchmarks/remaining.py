"""Hunts replayed against known labels: how soon the hits are found, and how well the rest is estimated.

A hunt starts from one hit, as when someone has just heard one. A round follows every ten labels, of which two are
checks. The default queue starts from the same hit, learns all of the task's labels, and has no checks.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from benchmarks.bench import fresh_earmark, share_with_this_process, table
from benchmarks.tasks import Task, encode, further_tasks, shared_task
from ml.arrays import Floats, Ints, Mask
from ml.estimates.checks import CHECK, EVERY, draw
from ml.estimates.estimate import Estimate
from ml.learning.hunt import HIT, MISS, hunt
from ml.learning.learn import learn
from ml.learning.pool import Pool
from ml.learning.querying import query
from ml.learning.space import Space

BATCH, SEEDS, QUEUE_SEEDS = 10, 10, 3
#: No replay goes past this many labels.
BUDGET = 600
STAGES = (100, 200, 400)


@dataclass(frozen=True)
class Quarry:
    name: str
    task: str
    #: The task's labels that are hits, counted from 1 in alphabetical order.
    kinds: Sequence[int]
    #: Hits are dropped at random until they are at most this share of the pool.
    share: float = 1


EVENTS = (1, 2, 3, 4, 6)
#: These helped to choose the method's settings.
TUNING = [
    Quarry("five events", "rare-events", EVENTS),
    Quarry("five events, fewer", "rare-events", EVENTS, 0.02),
    Quarry("laughs", "rare-events", [2]),
    Quarry("coughs", "rare-events", [1]),
    Quarry("angry", "emotion", [1]),
    Quarry("sad, fewer", "emotion", [7], 0.03),
    Quarry("one actor", "speakers", [5]),
    Quarry("three actors", "speakers", [2, 9, 17], 0.04),
    Quarry("digit 3", "digits", [4]),
    Quarry("digits 1 and 6", "digits", [2, 7], 0.02),
    Quarry("clock ticks", "ESC-10", [3]),
]
HELD_OUT = [
    Quarry("sighs, fewer", "rare-events", [4], 0.005),
    Quarry("panting and throat clearing", "rare-events", [3, 6]),
    Quarry("surprised", "emotion", [8]),
    Quarry("fearful, fewer", "emotion", [4], 0.02),
    Quarry("another actor", "speakers", [20], 0.01),
    Quarry("digit 9", "digits", [10], 0.03),
    Quarry("one digit speaker", "digit speakers", [3], 0.15),
    Quarry("helicopters and waves", "ESC-10", [6, 10], 0.08),
    Quarry("moans among events", "vocal-events", [5]),
]


def setting(quarry: Quarry, task: Task, raw: Floats, rng: np.random.Generator) -> tuple[Pool, Ints, Mask]:
    """The pool, each row's label, and whether it is a hit."""
    is_hit = np.isin(task.labels, quarry.kinds)
    most = round(quarry.share * (~is_hit).sum() / max(1 - quarry.share, 1e-6))
    kept = np.sort(np.concatenate([np.flatnonzero(~is_hit), rng.permutation(np.flatnonzero(is_hit))[:most]]))
    return Pool([Space.fit(raw[kept], rng).project(raw[kept])]), task.labels[kept], is_hit[kept]


def hunted(
    pool: Pool, is_hit: Mask, first: int, rng: np.random.Generator
) -> Iterator[tuple[Ints, Estimate | None, int]]:
    """For each round: the rows labelled so far in order, the estimate that it shows, and the number of checks."""
    order, checks = np.array([first]), np.zeros(0, CHECK)
    while len(order) < len(pool):
        sides = np.zeros(len(pool), int)
        sides[order] = np.where(is_hit[order], HIT, MISS)
        open_rows = np.flatnonzero(sides == 0)
        trail = hunt(pool, sides, None, open_rows, checks, BATCH, rng)
        yield order, trail.remaining, len(checks)
        drawn, chances = draw(trail.chances, BATCH // EVERY, rng)
        new = np.zeros(len(drawn), CHECK)
        new["row"], new["chance"] = open_rows[drawn], chances
        items = trail.rows[~np.isin(trail.rows, new["row"])][: BATCH - len(new)]
        order, checks = np.concatenate([order, items, new["row"]]), np.concatenate([checks, new])


def queued(pool: Pool, truth: Ints, is_hit: Mask, first: int, rng: np.random.Generator) -> Ints:
    """The rows that the default queue asks about, in order."""
    order = np.array([first])
    while len(order) < min(BUDGET, len(pool)) and is_hit[order].sum() < 0.95 * is_hit.sum():
        labels = np.zeros_like(truth)
        labels[order] = truth[order]
        order = np.append(
            order, query(learn(pool, labels)[0], np.flatnonzero(labels == 0), BATCH, batch=BATCH, rng=rng)
        )
    return order


def needed(order: Ints, is_hit: Mask) -> list[float]:
    """Labels until 80% and 95% of the hits are found, or infinity."""
    found = np.cumsum(is_hit[order]) / is_hit.sum()
    return [float(np.searchsorted(found, share) + 1) if found[-1] >= share else np.inf for share in (0.8, 0.95)]


def measure(quarry: Quarry, task: Task, raw: Floats) -> tuple[list[str], Floats]:
    """A row of the first table, and (rounds, 6) labels, share found, hits left, and the estimate with its interval."""
    costs: dict[str, list[list[float]]] = {"hunt": [], "queue": [], "random": []}
    rounds = []
    for seed in range(SEEDS):
        rng = np.random.default_rng(seed)
        pool, truth, is_hit = setting(quarry, task, raw, rng)
        first = int(rng.choice(np.flatnonzero(is_hit)))
        for order, estimate, _ in hunted(pool, is_hit, first, rng):
            found = is_hit[order].sum() / is_hit.sum()
            if estimate and len(order) <= min(STAGES[-1] + 1, len(pool) / 2 + 1):
                rounds.append([len(order) - 1, found, is_hit.sum() - is_hit[order].sum(), *estimate])
            if len(order) > (STAGES[-1] if found >= 0.95 else BUDGET):
                break
        costs["hunt"].append(needed(order, is_hit))
        costs["random"].append(
            needed(np.append(first, rng.permutation(np.delete(np.arange(len(pool)), first))), is_hit)
        )
        if seed < QUEUE_SEEDS:
            costs["queue"].append(needed(queued(pool, truth, is_hit, first, rng), is_hit))
    cells = [
        " / ".join(f"{n:,.0f}" if np.isfinite(n) else f">{BUDGET}" for n in np.median(runs, axis=0))
        for runs in costs.values()
    ]
    hits = f"{is_hit.sum()} of {len(pool):,}"
    return [quarry.name, hits, *cells, f"{_holds(np.array(rounds)).mean():.0%}"], np.array(rounds)


def _holds(rounds: Floats) -> Mask:
    return (rounds[:, 4] <= rounds[:, 2]) & (rounds[:, 2] <= rounds[:, 5])


def stages(rounds: Floats) -> Iterator[list[str]]:
    labels, found = rounds[:, 0], rounds[:, 1]
    chosen = {f"at {n} labels": labels == n for n in STAGES} | {
        "under half found": found < 0.5,
        "half or more found": (found >= 0.5) & (found < 1),
        "all found": found == 1,
        "every round": labels > 0,
    }
    for name, mask in chosen.items():
        left, value, low, high = rounds[mask, 2:].T
        medians = (f"{np.median(each):.0f}" for each in (left, value, high - low))
        yield [name, f"{_holds(rounds[mask]).mean():.0%}", f"{np.mean(left > high):.0%}", *medians]


def report(tasks: Mapping[str, tuple[Task, Floats]]) -> None:
    for title, quarries in (("Tuning", TUNING), ("Held out", HELD_OUT)):
        rows, rounds = zip(*(measure(quarry, *tasks[quarry.task]) for quarry in quarries), strict=True)
        table([title, "Hits", "Hunt", "Default queue", "Random order", "Interval holds"], rows)
        table([title, "Holds", "More remain", "Left", "Estimate", "Width"], stages(np.vstack(rounds)))


if __name__ == "__main__":
    shared = [shared_task(name) for name in ("emotion", "speakers", "vocal-events", "rare-events")]
    with fresh_earmark() as earmark:
        share_with_this_process(earmark)
        report({task.name: (task, encode(earmark, task)) for task in shared + further_tasks()})
