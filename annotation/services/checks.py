"""Drawing a round's checks."""

from collections.abc import Iterator, Mapping

import numpy as np

from annotation.models import Check, Hunt, Tier
from annotation.services.pools import Draft
from ml.arrays import Floats
from ml.estimates.checks import EVERY, draw


def draw_checks(draft: Draft, chances: Mapping[Tier, Floats], items: int, hunt: Hunt | None = None) -> Iterator[Check]:
    """Enough checks to go with `items` others. `chances` are for each row of the pool, and 0 where it is not open.

    The tiers share one draw, so that a person who labels them together answers a check for each with one listening.
    """
    chances = {tier: own for tier, own in chances.items() if own.any()}
    if not chances:
        return
    pool = draft.pool
    shared = sum((own / own.sum() for own in chances.values()), np.zeros(len(pool))) / len(chances)
    reach = {tier: shared[own > 0].sum() for tier, own in chances.items()}
    newest = int(pool.segments["recording"].max())
    rows, drawn_by = draw(shared, items // (EVERY - 1), np.random.default_rng(draft.round.number))
    for row, (recording, start, end, channel), chance in zip(rows, pool.spans(rows).tolist(), drawn_by, strict=True):
        place = {"recording_id": recording, "start_ms": start, "end_ms": end, "channel": channel or None}
        for tier, own in chances.items():
            if own[row]:
                yield Check(**place, tier=tier, hunt=hunt, chance=min(1.0, float(chance / reach[tier])), newest=newest)
