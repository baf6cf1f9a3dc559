"""Whether a tier gains from training on mixed copies of its labelled segments, in a clean project and a noisy one."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

import numpy as np

from benchmarks.bench import DATA, scratch, table
from benchmarks.tasks import Task, shared_task
from ml.arrays import Floats
from ml.audio.load import load
from ml.features.load import load_extractor
from ml.learning.learn import learn
from ml.learning.pool import Pool
from ml.learning.space import Space
from ml.mixing.recipe import Recipe
from ml.mixing.scenes import scene
from ml.mixing.snippets import snippets_of
from ml.mixing.surroundings import Surroundings
from ml.simulation.scores import uar
from ml.time import to_samples

NOISES = ("chainsaw", "clock-tick", "fire-crackling", "helicopter", "rain", "sea-waves")
COPIES, SEEDS, BUDGETS = 2, 3, (50, 200)
ALONE = Recipe(pause_s=(0, 0))


@cache
def surroundings(folds: str, with_rooms: bool) -> Surroundings:
    kinds = [[load(file) for file in sorted(DATA.glob(f"esc10/{kind}/[{folds}]-*"))] for kind in NOISES]
    return Surroundings(kinds, rooms=[load(file) for file in sorted(DATA.glob("rooms/*.wav"))] * with_rooms)


def mixed(clips: Sequence[Floats], where: Surroundings, recipe: Recipe, seed: int) -> list[Floats]:
    rng = np.random.default_rng(seed)
    return [scene([clip], [0], where, rng, recipe).samples for clip in clips]


@cache
def vectors_of(files: tuple[str, ...], graphs: Path) -> dict[str, Floats]:
    """By kind of project, (1 + COPIES, clips, size): the clips as it has them, and their copies with other noises."""
    extractor, clean = load_extractor("encoder", graphs), []
    for file in files:
        samples = load(DATA / file)
        first, *_, last = [to_samples(at, 16_000) for each in snippets_of(samples) for at in each.span]
        clean.append(samples[first:last])
    projects = {"clean": clean, "noisy": mixed(clean, surroundings("45", True), ALONE, seed=0)}
    noisier = Recipe(pause_s=(0, 0), ambient=1)
    found = {}
    for name, clips in projects.items():
        # Only dry sound is put into a room.
        copies = (mixed(clips, surroundings("123", name == "clean"), noisier, seed) for seed in range(1, COPIES + 1))
        found[name] = np.array([[extractor(clip) for clip in each] for each in (clips, *copies)])
    return found


def scores(task: Task, vectors: Floats, budget: int) -> Floats:
    """(runs, 2) UAR without and with the copies, for labels drawn at random."""
    space, runs = Space.fit(vectors[0], np.random.default_rng(0)), []
    pool = Pool([space.project(vectors[0])])
    for fold in np.unique(task.folds):
        for seed in range(SEEDS):
            rows = np.random.default_rng(seed).choice(np.flatnonzero(task.folds != fold), budget, replace=False)
            labels, tested = np.zeros_like(task.labels), task.folds == fold
            labels[rows] = task.labels[rows]
            copies = space.project(np.vstack(list(vectors[1:, rows]))), np.tile(labels[rows], COPIES)
            suggested = (learn(pool, labels, extra)[0].suggestions()["label"] for extra in (None, copies))
            runs.append([100 * uar(task.labels[tested], each[tested]) for each in suggested])
    return np.array(runs)


def main() -> None:
    with scratch() as folder:

        def row(task: Task, project: str) -> list[str]:
            runs = [scores(task, vectors_of(tuple(task.files), folder)[project], budget) for budget in BUDGETS]
            return [task.name, project, *(" → ".join(f"{mean:.1f}" for mean in each.mean(axis=0)) for each in runs)]

        tasks = [shared_task(name) for name in ("vocal-events", "emotion", "speakers")]
        header = ["Task", "Project", *(f"{budget} labels: without → with copies" for budget in BUDGETS)]
        table(header, (row(task, project) for task in tasks for project in ("clean", "noisy")))


if __name__ == "__main__":
    main()
