"""A project's segments on a plane, with what is known of each on one tier."""

from functools import lru_cache
from typing import Any

import numpy as np

from annotation import paths
from annotation.models import Project, Tier
from annotation.selectors.marks import TierMarks
from annotation.selectors.rounds import published_pool
from annotation.selectors.suggestions import shown_for, suggested
from annotation.units import check_per_segment
from ml.arrays import Floats, Ints
from ml.files import load_array, save_array
from ml.learning.layout import VERSION, lay_out
from ml.learning.pool import Pool

#: A larger pool is shown by a random sample.
MOST_POINTS = 200_000
#: Positions and outlier ranks are sent as whole numbers up to this.
STEPS = 9999


def segment_map(tier: Tier) -> dict[str, Any]:
    """Columns with one value for each point."""
    check_per_segment(tier, "the map")
    project = tier.project
    pool = published_pool(project) or Pool([])
    rows, oddness = _sample(pool)
    names = dict(project.recordings.values_list("pk", "name"))
    positions = _positions(project, pool, rows) if len(rows) else np.zeros((0, 2))
    present = np.isin(pool.spans(rows)["recording"], list(names))
    rows, positions = rows[present], np.rint(positions[present] * STEPS).astype(int)

    places = pool.spans(rows)
    coverage = TierMarks(tier).on(places)
    said = suggested(tier, shown_for(tier), rows)
    columns = {
        "x": positions[:, 0],
        "y": positions[:, 1],
        "recording": places["recording"],
        "start_ms": places["start"],
        "end_ms": places["end"],
        "channel": places["channel"],
        "label": coverage.labels,
        "suggestion": np.where(coverage.open, said["label"], 0),
        "oddness": oddness[present],
    }
    return {"segments": len(pool), "names": names} | {name: column.tolist() for name, column in columns.items()}


@lru_cache(maxsize=1)
def _sample(pool: Pool) -> tuple[Ints, Ints]:
    """The rows that are shown, and how unusual each is among them, up to `STEPS`."""
    rows = np.sort(np.random.default_rng(0).permutation(len(pool))[:MOST_POINTS])
    oddness = _ranks(_ranks(pool.segments["svdd"][rows]) + _ranks(pool.segments["gmm"][rows]))
    return rows, oddness * STEPS // max(1, len(rows) - 1)


def _positions(project: Project, pool: Pool, rows: Ints) -> Floats:
    assert project.round
    # Named after the pool's newest part, so it stands until recordings are added or removed.
    path = paths.rounds(project.pk) / f"{project.round.parts[-1]}.map{VERSION}.npy"
    if (positions := load_array(path)) is None:
        save_array(path, positions := lay_out(pool.segments["place"][rows]))
    return positions


def _ranks(values: Any) -> Any:
    return values.argsort(kind="stable").argsort()
