"""What a conversation's vector can learn, on simulated conversations of RAVDESS's actors.

Each has a mood, which only its sound shows, and a manner, which only its turn-taking shows.
"""

from typing import NamedTuple

import numpy as np

from benchmarks.bench import fresh_earmark, share_with_this_process, table
from benchmarks.tasks import Task, acted, encode, shared_task
from conversations.ml import pooling
from conversations.ml.turns import Talk
from ml.arrays import Floats, Ints
from ml.learning.pool import SPAN
from ml.simulation.replay import pool_of, replay
from ml.simulation.scores import uar
from ml.time import Span

CONVERSATIONS, SENTENCES, IN_THE_MOOD = 500, 16, 0.6
BUDGETS = (30, 100)


class Manner(NamedTuple):
    #: The chance that another person says the next sentence.
    change: float
    #: The mean time from one sentence's end to the next one's start.
    gap_ms: int


MANNERS = (Manner(0.8, 0), Manner(0.6, 700), Manner(0.25, 400))


def simulated(task: Task, clips: Floats, rng: np.random.Generator) -> tuple[Floats, dict[str, Ints], Ints]:
    """Each conversation's vector, its labels by tier, and the fold of its actors."""
    actors = np.array([clip.actor for clip in acted()])
    moods, manners = (
        rng.integers(1, task.labels.max() + 1, CONVERSATIONS),
        rng.integers(len(MANNERS), size=CONVERSATIONS),
    )
    folds, rows, places, talk = np.arange(CONVERSATIONS) % (task.folds.max() + 1), [], [], {}
    for n, (mood, manner, fold) in enumerate(zip(moods, manners, folds, strict=True)):
        cast, at = rng.choice(np.unique(actors[task.folds == fold]), rng.integers(2, 4), replace=False), 0
        talk[n] = list[Talk]()
        for _ in range(SENTENCES):
            if rng.random() < MANNERS[manner].change:
                cast = np.roll(cast, rng.integers(1, len(cast)))
            fitting = (actors == cast[0]) & ((task.labels == mood) | (rng.random() > IN_THE_MOOD))
            span = Span(at, at + int(rng.integers(1200, 3000)))
            at = span.end + max(-1000, round(rng.normal(MANNERS[manner].gap_ms, 500)))
            rows.append(rng.choice(np.flatnonzero(fitting)))
            places.append((n, *span, 0))
            talk[n].append(Talk(span, str(cast[0])))
    segments = pool_of(clips[rows], np.ones(len(rows), bool), rng, np.array(places, SPAN))
    spans = np.array([(n, 0, max(each.span.end for each in own), 0) for n, own in talk.items()], SPAN)
    return pooling.vectors(segments, talk, spans), {"mood": moods, "manner": manners + 1}, folds


def scores(vectors: Floats, labels: Ints, folds: Ints, strategy: str) -> list[float]:
    """UAR at each budget, on the conversations of actors who are in no other fold."""
    found = []
    for fold in np.unique(folds):
        rng, test = np.random.default_rng(fold), folds == fold
        pool = pool_of(vectors, ~test, rng)
        steps = replay(pool, labels * ~test, budget=max(BUDGETS), batch=10, rng=rng, strategy=strategy)
        found.append(
            [uar(labels[test], each.belief.suggestions()["label"][test]) for each in steps if each.count in BUDGETS]
        )
    means: list[float] = (100 * np.mean(found, axis=0)).round(1).tolist()
    return means


def main() -> None:
    task = shared_task("emotion")
    with fresh_earmark() as earmark:
        share_with_this_process(earmark)
        clips = encode(earmark, task)
    vectors, tiers, folds = simulated(task, clips, np.random.default_rng(1))
    sound, figures = np.hsplit(vectors, [clips.shape[1]])
    ways = {
        "Sound and turn-taking": (vectors, "default"),
        "The same, labelled at random": (vectors, "random"),
        "Sound alone": (sound, "default"),
        "Turn-taking alone": (figures, "default"),
    }
    table(
        ["Vector", *(f"{tier.title()}, {budget} labels" for tier in tiers for budget in BUDGETS)],
        (
            [name, *(score for labels in tiers.values() for score in scores(own, labels, folds, strategy))]
            for name, (own, strategy) in ways.items()
        ),
    )


if __name__ == "__main__":
    main()
