"""More like this, the review grid's lists and the map, through the API, at 100,000 segments and 2,000 labels."""

import time
from collections.abc import Iterable
from typing import Any
from urllib.parse import urlencode

import numpy as np
from sklearn.neighbors import NearestNeighbors

from benchmarks.bench import fresh_earmark, long_recording, scratch, share_with_this_process, table, timed
from benchmarks.large import Large, many_like, rng
from benchmarks.tasks import encode, shared_task
from ml.learning.geometry import unit_length
from tests.installation import Visitor

LABELS, MANY_LABELS, REQUESTS = 2000, 50_000, 50
WORKERS_START_S = 8


def figures(seconds: Iterable[float]) -> list[str]:
    first, *later = (1000 * each for each in seconds)
    return [f"{ms:,.0f} ms" for ms in (*np.percentile(later, [50, 95]), first)]


def main() -> None:
    with scratch() as folder, fresh_earmark() as earmark:
        share_with_this_process(earmark)
        from annotation.models import Project
        from annotation.services.jobs import without_workers

        task = shared_task("emotion")
        vectors, labels = many_like(encode(earmark, task), task.labels)
        earmark("add", "bench", long_recording(folder / "heard.wav", 5))
        project = Project.objects.get(name="bench")
        heard = project.recordings.get().pk
        with without_workers():
            large = Large(project, vectors, labels)
        large.label((order := rng.permutation(len(labels)))[:LABELS])
        earmark("train", "bench")
        visitor, tier = Visitor(earmark.serve()), {"tier": large.tier.pk}
        time.sleep(WORKERS_START_S)

        def ask(path: str, queries: Iterable[dict[str, Any]]) -> list[str]:
            return figures(timed(visitor.read, f"{path}?{urlencode(query)}") for query in queries)

        api, rows = "/api/projects/bench/segments/", rng.integers(len(labels), size=REQUESTS)
        stretches = [
            {"recording": heard, "start_ms": ms, "end_ms": ms + 1000} for ms in range(0, 5000 * REQUESTS, 5000)
        ]
        results = [
            ["Like a segment", *ask(f"{api}similar/", (large.place(row) | tier for row in rows))],
            ["Like any 1 s, which is encoded first", *ask(f"{api}similar/", (each | tier for each in stretches))],
            [
                "A label's suggestions",
                *ask(f"{api}suggested/", ({"label": large.names[labels[row]].pk} for row in rows)),
            ],
            ["Disputed labels", *ask(f"{api}disputed/", [tier] * REQUESTS)],
            ["The map", *ask(f"{api}map/", [tier] * 10)],
            ["The list of recordings", *ask("/projects/bench/recordings/", [{}] * 10)],
        ]
        large.label(order[LABELS:MANY_LABELS])
        crowded = ask(f"{api}similar/", (large.place(row) | tier for row in rows))
        results.insert(2, [f"Like a segment, with {MANY_LABELS:,} labels", *crowded])
    standard = (vectors - vectors[:4000].mean(axis=0, dtype=np.float32)) / vectors[:4000].std(axis=0, dtype=np.float32)
    peer = NearestNeighbors(n_neighbors=25, algorithm="brute").fit(unit_length(np.asarray(standard, np.float32)))
    results.insert(
        3, ["scikit-learn's search alone", *figures(timed(peer.kneighbors, standard[[row]]) for row in rows)]
    )
    table(["100,000 segments", "Median", "95th percentile", "First"], results)


if __name__ == "__main__":
    main()
