"""The pitch track against Praat, the map against scikit-learn's t-SNE, and "more like this" against exact searches.

Agreement is the share of a clip's 10 nearest neighbours that have its label, averaged over the labels. The large pools
are made as in `round`: each vector is a real one mixed with another of its class and some noise.
"""

import json
import subprocess
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import soundfile
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE
from sklearn.neighbors import NearestNeighbors

from benchmarks.bench import DATA, PEERS, fresh_earmark, scratch, share_with_this_process, table, timed
from benchmarks.large import many_like
from benchmarks.tasks import encode, further_tasks, shared_task
from ml.arrays import Floats, Ints
from ml.audio.pitch import track
from ml.learning.layout import lay_out
from ml.learning.pool import Part, Pool
from ml.learning.similar import most_similar
from ml.learning.space import SAMPLE, Space

SOUNDS = {"librispeech": "*.opus", "ravdess": "*.opus", "ami": "*.flac", "digits": "*.opus", "vocal-events": "*.opus"}
FILES, GROSS = 100, 0.2
NEIGHBOURS, TOP, QUERIES, RARE = 10, 24, 200, 100
rng = np.random.default_rng(0)


def clocked[T](work: Callable[..., T], *arguments: Any) -> tuple[T, float]:
    began = time.perf_counter()
    return work(*arguments), time.perf_counter() - began


def pitch_row(folder: str, pattern: str) -> list[str]:
    files = sorted((DATA / folder).rglob(pattern))
    files = [files[n] for n in rng.permutation(len(files))[:FILES]]
    script = Path(__file__).parent / "peers" / "praat_pitch.py"
    praat, praat_seconds = zip(*json.loads(subprocess.check_output([PEERS, script, *files])), strict=True)
    sounds = (soundfile.read(file, dtype="float32")[0] for file in files)
    tracks, seconds = zip(*(clocked(track, sound, np.abs(sound).max()) for sound in sounds), strict=True)
    ours = np.concatenate([f0[2 : 2 + len(peer)] for f0, peer in zip(tracks, praat, strict=True)])
    theirs = np.concatenate(praat)
    both = (ours > 0) & (theirs > 0)
    ratios = ours[both] / theirs[both]
    return [
        folder,
        f"{len(ours):,}",
        f"{np.mean((ours > 0) == (theirs > 0)):.2%}",
        f"{np.mean(np.abs(ratios - 1) > GROSS):.2%}",
        f"{np.median(np.abs(1200 * np.log2(ratios))):.2f}",
        *(f"{1000 * sum(times) / len(ours) * 1000:.0f} ms" for times in (seconds, praat_seconds)),
    ]


def pool_of(raw: Floats, folder: Path) -> Pool:
    """With its codes mapped from a file, as the web process has them."""
    space = Space.fit(raw[rng.permutation(len(raw))[:SAMPLE]], rng)
    parts = [space.project(raw[first : first + SAMPLE]) for first in range(0, len(raw), SAMPLE)]
    Part(np.concatenate([p.segments for p in parts]), np.vstack([p.codes for p in parts])).save(folder / "pool")
    part = Part.load(folder / "pool")
    assert part
    return Pool([part])


def agreement(neighbours: Ints, labels: Ints, counted: Ints | None = None) -> str:
    shares = (labels[neighbours] == labels[:, None]).mean(axis=1)
    kinds = np.unique(labels) if counted is None else counted
    return f"{100 * np.mean([shares[labels == kind].mean() for kind in kinds]):.1f}"


def nearest(points: Floats, metric: str = "euclidean") -> Ints:
    rows: Ints = NearestNeighbors(n_neighbors=NEIGHBOURS, metric=metric).fit(points).kneighbors()[1]
    return rows


def map_row(name: str, pool: Pool, labels: Ints) -> list[str]:
    places = pool.segments["place"]
    ours, seconds = clocked(lay_out, places)
    theirs, peer_seconds = clocked(TSNE(random_state=0).fit_transform, places)
    scores = (agreement(nearest(points), labels) for points in (ours, theirs, PCA(2).fit_transform(places), places))
    return [name, f"{len(pool):,}", *scores, f"{seconds:.1f} s", f"{peer_seconds:.1f} s"]


def search(pool: Pool, row: int, count: int) -> Ints:
    """The best rows other than `row` itself."""
    rows = most_similar(pool, pool.vectors(np.array([row]))[0], pool.segments["place"][row])[0]
    return np.delete(rows, rows == row)[:count]


def precision_row(name: str, pool: Pool, raw: Floats, labels: Ints) -> list[str]:
    kinds, counts = np.unique(labels, return_counts=True)
    sought = counts < len(labels) / 2  # finding more speech among speech proves nothing
    ours = np.array([search(pool, row, NEIGHBOURS) for row in range(len(pool))])
    scores = (agreement(rows, labels, kinds[sought]) for rows in (ours, nearest(raw, "cosine")))
    return [name, *scores, f"{100 * np.mean((counts[sought] - 1) / (len(labels) - 1)):.1f}"]


def large_pools(sets: dict[str, tuple[Floats, Ints]]) -> Iterator[tuple[str, Floats, Ints]]:
    """Names, raw vectors, and the rows to ask about."""
    anywhere = np.sort(rng.choice(100_000, QUERIES, replace=False))
    yield "emotion", many_like(*sets["emotion"])[0], anywhere
    every = [sets[name] for name in ("emotion", "vocal-events", "digits", "ESC-10")]
    kinds = np.concatenate([labels + 100 * n for n, (_, labels) in enumerate(every)])
    yield "four corpora", many_like(np.vstack([raw for raw, _ in every]), kinds)[0], anywhere
    raw, labels = sets["rare-events"]
    speech = labels == np.bincount(labels).argmax()
    vectors = many_like(raw[speech], labels[speech])[0]
    vectors[:RARE] = rng.choice(raw[~speech], RARE, replace=False)
    yield f"{RARE} real events in speech", vectors, np.arange(RARE)


def large_row(name: str, raw: Floats, asked: Ints) -> list[str]:
    with scratch() as folder:
        pool = pool_of(raw, folder)
        exact = pool.times(pool.vectors(asked).T)
        exact[asked, np.arange(len(asked))] = -1
        found, seconds = zip(*(clocked(search, pool, row, TOP) for row in asked), strict=True)
        recalls = [np.isin(np.argpartition(-e, TOP)[:TOP], rows).mean() for e, rows in zip(exact.T, found, strict=True)]
        full = np.median([timed(pool.times, pool.vectors(asked[:1]).T) for _ in range(5)])
    points, map_seconds = clocked(lay_out, pool.segments["place"])
    together = f"{np.mean(nearest(points)[:RARE] < RARE):.0%}" if len(asked) == RARE else ""
    times = (f"{1000 * s:.0f} ms" for s in (np.median(seconds), full))
    return [name, f"{np.mean(recalls):.1%}", f"{min(recalls):.0%}", *times, f"{map_seconds:.1f} s", together]


def main() -> None:
    table(
        ["Pitch", "Frames", "Same voicing", "Gross errors", "Median cents", "Earmark, per 10 s", "Praat"],
        (pitch_row(*sounds) for sounds in SOUNDS.items()),
    )
    tasks = [shared_task(name) for name in ("emotion", "speakers", "vocal-events", "rare-events")]
    tasks += [task for task in further_tasks() if task.name != "digit speakers"]
    with fresh_earmark() as earmark, scratch() as folder:
        share_with_this_process(earmark)
        sets = {task.name: (encode(earmark, task), task.labels) for task in tasks}
        pools = {name: pool_of(raw, folder / name) for name, (raw, _) in sets.items()}
        table(
            ["Map", "Clips", "Earmark", "t-SNE", "PCA", "All 32 dimensions", "Earmark's time", "t-SNE's time"],
            (map_row(name, pools[name], labels) for name, (_, labels) in sets.items()),
        )
        table(
            ["Precision at 10", "Earmark", "Cosine of raw vectors", "Chance"],
            (precision_row(name, pools[name], *sets[name]) for name in sets),
        )
    table(
        ["100,000 segments", f"Recall of top {TOP}", "Worst", "Search", "Full scan", "Map", "Events beside events"],
        (large_row(*large) for large in large_pools(sets)),
    )


if __name__ == "__main__":
    main()
