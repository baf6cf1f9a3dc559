"""Rating tiers on proxies made of RAVDESS's labels, and emotion with the speakers known.

    python -m benchmarks.affect [regressors] [queue] [checks] [traces] [level] [emotion] [--seeds N]

The data has no ratings. Each acted emotion is given a place on each scale, as in `PROXIES`. Folds keep speakers apart,
and the test fold's clips are in the pool with no labels, as every segment of a project is.
"""

from argparse import ArgumentParser
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product
from time import process_time
from typing import Any

import numpy as np

from benchmarks.bench import DATA, fresh_earmark, share_with_this_process, table
from benchmarks.tasks import Task, acted, encode, shared_task, speakers_of, tuning_tasks
from ml.affect import methods, strategies
from ml.affect.agreement import agreement, estimate
from ml.affect.forecast import Forecast, forecast
from ml.affect.traces import trace
from ml.arrays import Floats, Ints, Mask, Records
from ml.audio.load import load
from ml.estimates.checks import CHECK, EVERY, draw
from ml.learning.learn import learn
from ml.learning.pool import SPAN, Pool
from ml.learning.querying import query
from ml.simulation.replay import pool_of
from ml.simulation.scores import uar

EMOTIONS = ("neutral", "calm", "happy", "sad", "angry", "fearful", "disgust", "surprised")
#: For each of `EMOTIONS` at strong intensity. At normal intensity activation is 0.4 lower, and the others 0.6 times it.
PROXIES = {
    "valence": (0, 0.5, 1, -0.8, -0.8, -0.8, -0.8, 0.3),
    "activation": (-0.1, -0.4, 0.8, -0.1, 1, 0.9, 0.4, 0.9),
    "power": (0, 0.2, 0.5, -0.7, 1, -1, 0.4, -0.2),
    "novelty": (-0.5, -0.8, 0.1, -0.5, 0.1, 0.6, 0, 1),
}
BUDGET, BATCH = 100, 10
#: The level's weight, as its share of a vector's variance, and how far the gain varies in the last row, in dB.
LEVEL_SHARE, GAIN_DB = 0.03, 6
CLIP_MS, PAUSE_MS = 3000, 500


@dataclass
class Corpus:
    task: Task
    vectors: Floats
    seeds: int

    @cached_property
    def speakers(self) -> Ints | None:
        return speakers_of(self.task)

    @cached_property
    def proxies(self) -> dict[str, Floats]:
        emotions = np.array([EMOTIONS.index(clip.emotion) for clip in acted()])
        strong = np.array([clip.intensity == "02" for clip in acted()])
        found = {name: np.array(places)[emotions] for name, places in PROXIES.items()}
        for name, values in found.items():
            values[~strong] = values[~strong] - 0.4 if name == "activation" else values[~strong] * 0.6
        return found | {"intensity": np.where(strong, 1.0, -1.0)}

    def folds(self, seed: int = 0, spans: Records | None = None) -> list[tuple[Mask, Pool]]:
        tests = [self.task.folds == fold for fold in np.unique(self.task.folds)]
        pools = (pool_of(self.vectors, ~test, np.random.default_rng([n, seed]), spans) for n, test in enumerate(tests))
        return [(test, Pool(pool.parts)) for test, pool in zip(tests, pools, strict=True)]

    def emotion_uar(self, **how: Any) -> float:
        scores, labels = [], self.task.labels
        for test, pool in (fold for seed in range(self.seeds) for fold in self.folds(seed)):
            scores.append(uar(labels[test], learn(pool, labels * ~test, **how)[0].suggestions()["label"][test]))
        return 100 * float(np.mean(scores))


def scores(truth: Floats, ratings: Floats | None, rows: Mask) -> tuple[float, float]:
    found = None if ratings is None else agreement(truth[rows], ratings[rows])
    return found or (0, 0)


def pair(runs: Any) -> str:
    return "{:.2f} / {:.2f}".format(*np.mean(runs, axis=0))


def some(truth: Floats, test: Mask, n: int, seed: int) -> Floats:
    """`n` ratings at random from outside the test fold."""
    given, rows = np.full(len(truth), np.nan), np.random.default_rng(seed).permutation(np.flatnonzero(~test))[:n]
    given[rows] = truth[rows]
    return given


def installed() -> list[str]:
    if absent := [name for name, method in methods.METHODS.items() if not method.is_installed]:
        print(f"Not installed, so not measured: {', '.join(absent)}.\n")
    return [name for name in methods.METHODS if name not in absent]


def regressors_table(corpus: Corpus) -> None:
    folds = corpus.folds()

    def row(method: str, n: int, speakers: Ints | None) -> list[str]:
        began = process_time()
        runs = np.array(
            [
                [
                    scores(truth, forecast(pool, some(truth, test, n, fold), None, speakers, method).ratings, test)
                    for fold, (test, pool) in enumerate(folds)
                ]
                for truth in corpus.proxies.values()
            ]
        )
        name = f"{method}, {n if n == BUDGET else 'all'}" + ("" if speakers is None else ", speakers known")
        return [name, *map(pair, runs), pair(runs.mean(axis=1)), f"{(process_time() - began) / runs[..., 0].size:.2f}"]

    cases = [(BUDGET, None), (len(corpus.vectors), None), (len(corpus.vectors), corpus.speakers)]
    names = installed()
    table(["r / CCC", *corpus.proxies, "Mean", "CPU s"], (row(name, *case) for case in cases for name in names))


def rate(
    pool: Pool, truth: Floats, askable: Mask, strategy: str, seed: int, *, checks: bool = False
) -> Iterator[tuple[Floats, Forecast, Records]]:
    """After each batch: the ratings so far, the model, and the checks among them."""
    rng, given, drawn = np.random.default_rng(seed), np.full(len(truth), np.nan), np.zeros(0, CHECK)
    model = forecast(pool, given)
    for _ in range(BUDGET // BATCH):
        rows = np.flatnonzero(askable & np.isnan(given))
        picked, chance = draw(np.ones(len(rows)), BATCH // EVERY * (checks and model.ratings is not None), rng)
        new = np.zeros(len(picked), CHECK)
        new["row"], new["chance"], new["newest"] = rows[picked], chance, len(truth)
        choose, rest = strategies.named(strategy), np.delete(rows, picked)
        asked = np.append(new["row"], query(model, rest, BATCH - len(new), batch=BATCH, rng=rng, strategy=choose))
        given[asked], drawn = truth[asked], np.append(drawn, new)
        yield given, (model := forecast(pool, given)), drawn


def queue_table(corpus: Corpus) -> None:
    folds = corpus.folds()

    def curves(strategy: str) -> Floats:
        """(folds, runs, rounds, 2)"""
        runs = list(product(corpus.proxies.values(), range(corpus.seeds)))
        return np.array(
            [
                [
                    [scores(truth, model.ratings, test) for _, model, _ in rate(pool, truth, ~test, strategy, seed)]
                    for truth, seed in runs
                ]
                for test, pool in folds
            ]
        )

    found, rows = {name: curves(name) for name in ("default", "disagreement", "random")}, []
    for name, own in found.items():
        leads = (own - found["random"])[:, :, -1, 1].mean(axis=1)
        lead = f"{leads.mean():+.3f} ± {leads.std(ddof=1) / np.sqrt(len(leads)):.3f}" if leads.any() else ""
        rows.append([name, *(pair(own[:, :, n // BATCH - 1].mean(axis=0)) for n in (30, 60, BUDGET)), lead])
    table(["r / CCC", "30 ratings", "60", str(BUDGET), "Lead in CCC"], rows)


def checks_table(corpus: Corpus) -> None:
    """What the progress page would say after the last round, against the truth on the clips that are left."""
    pool, runs = corpus.folds()[0][1], []
    for truth, seed in product(corpus.proxies.values(), range(10 * corpus.seeds)):
        *_, (given, model, checks) = rate(pool, truth, np.ones(len(truth), bool), "default", seed, checks=True)
        left = np.isnan(given)
        if checked := estimate(given, model.held_out, checks, pool.segments["recording"], np.flatnonzero(left)):
            held_out = agreement(model.targets, model.held_out) or (0, 0)
            facts = zip(scores(truth, model.ratings, left), held_out, checked, strict=True)
            runs.append([(true, own, by.value, by.high - by.low, by.low <= true <= by.high) for true, own, by in facts])
    rows = [
        [name, *(f"{figure:.2f}" for figure in means[:-1]), f"{means[-1]:.0%} of {len(runs)}"]
        for name, means in zip(("r", "CCC"), np.mean(runs, axis=0), strict=True)
    ]
    table(
        [f"After {BUDGET} ratings", "True", "Held out", "From checks", "Interval's width", "It holds the truth"], rows
    )


def traces_table(corpus: Corpus) -> None:
    """Each actor's clips are laid end to end, in runs of one emotion or shuffled, and scored at their middles."""
    assert corpus.speakers is not None
    rng, rows, names = np.random.default_rng(0), [], installed()
    moods = rng.random((corpus.speakers.max() + 1, len(EMOTIONS) + 1))[corpus.speakers, corpus.task.labels]
    for name, keys in (("runs of 8", moods), ("shuffled", rng.random(len(moods)))):
        spans = np.zeros(len(keys), SPAN)
        spans["recording"] = corpus.speakers
        spans["start"][np.lexsort([rng.random(len(keys)), keys, corpus.speakers])] = np.arange(len(keys))
        spans["start"] *= CLIP_MS + PAUSE_MS
        spans["end"] = spans["start"] + CLIP_MS
        folds = corpus.folds(spans=spans)
        for method in (each for each in names if each in (methods.DEFAULT, "lstm")):
            runs = []
            for (test, pool), truth in product(folds, (corpus.proxies[each] for each in ("valence", "activation"))):
                said = forecast(pool, np.where(test, np.nan, truth), method=method).ratings
                assert said is not None
                runs.append([scores(truth, said, test), scores(truth, _smoothed(spans, said), test)])
            rows.append([f"{method}, {name}", *map(pair, np.swapaxes(runs, 0, 1))])
    table(["r / CCC", "Each segment", "Smoothed"], rows)


def _smoothed(spans: Records, ratings: Floats) -> Floats:
    smoothed = np.zeros_like(ratings)
    for own in (spans["recording"] == recording for recording in np.unique(spans["recording"])):
        starts, ends = spans["start"][own], spans["end"][own]
        smoothed[own] = np.interp((starts + ends) / 2, *trace(starts, ends, ratings[own]))
    return smoothed


def level_table(corpus: Corpus) -> None:
    """The level goes in as copies of one value, since every value of a vector is standardised."""
    assert corpus.speakers is not None
    levels = np.array([10 * np.log10(np.square(load(DATA / file)).mean()) for file in corpus.task.files])
    gains = np.random.default_rng(0).normal(0, GAIN_DB, int(corpus.speakers.max()) + 1)[corpus.speakers]

    def row(name: str, level: Floats | None) -> list[str]:
        copies = [] if level is None else [level] * round(LEVEL_SHARE * corpus.vectors.shape[1])
        own = replace(corpus, vectors=np.column_stack([corpus.vectors, *copies]), seeds=1)
        cases = list(product(own.folds(), corpus.proxies.values()))
        cells = [
            np.mean([scores(t, forecast(p, some(t, test, n, 0)).ratings, test)[0] for (test, p), t in cases])
            for n in (BUDGET, len(levels))
        ]
        emotion = own.emotion_uar(), own.emotion_uar(speakers=corpus.speakers)
        return [name, *(f"{r:.3f}" for r in cells), *(f"{score:.1f}" for score in emotion)]

    kinds = {"without": None, "as recorded": levels, f"with each speaker's gain off by ±{GAIN_DB} dB": levels + gains}
    header = ["Level", f"Mean r, {BUDGET} ratings", "All ratings", "Emotion UAR", "and speakers known"]
    table(header, (row(*kind) for kind in kinds.items()))


def emotion_table(corpus: Corpus) -> None:
    def row(name: str, kept: Mask, folds: Ints) -> list[str]:
        task = Task(name, np.array(corpus.task.files)[kept].tolist(), corpus.task.labels[kept], folds)
        own = Corpus(task, corpus.vectors[kept], corpus.seeds)
        found = own.emotion_uar(plain=True), own.emotion_uar(), own.emotion_uar(speakers=own.speakers)
        return [name, *(f"{score:.1f}" for score in found)]

    files, labels, actors = corpus.task.files, corpus.task.labels, np.array([clip.actor for clip in acted()])
    three = next(task for task in tuning_tasks() if task.name == "one emotion each")
    eight, third = labels == actors % len(EMOTIONS) + 1, np.random.default_rng(1).random(len(files)) < 1 / 3
    rows = [
        ("emotion", labels > 0, corpus.task.folds),
        ("a random third of its clips", third, corpus.task.folds[third]),
        ("one of 3 emotions for each speaker", np.isin(files, three.files), three.folds),
        ("one of 8 emotions for each speaker", eight, actors[eight] // len(EMOTIONS)),
    ]
    table(["UAR, all labels", "No centring", "Speakers not known", "Speakers known"], (row(*each) for each in rows))


TABLES = {
    "regressors": regressors_table,
    "queue": queue_table,
    "checks": checks_table,
    "traces": traces_table,
    "level": level_table,
    "emotion": emotion_table,
}


def main() -> None:
    parser = ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tables", nargs="*", help=f"any of {', '.join(TABLES)}; all by default")
    parser.add_argument("--seeds", type=int, default=3)
    options = parser.parse_args()
    if unknown := set(options.tables) - set(TABLES):
        parser.error(f"There is no table {unknown.pop()}. Choose from {', '.join(TABLES)}.")
    with fresh_earmark() as earmark:
        share_with_this_process(earmark)
        task = shared_task("emotion")
        corpus = Corpus(task, encode(earmark, task), options.seeds)
    for name in options.tables or TABLES:
        TABLES[name](corpus)


if __name__ == "__main__":
    main()
