"""A round's space and pool for the tiers that are not labelled by segment."""

import hashlib

import numpy as np

from annotation import paths
from annotation.models import Fit, Round
from annotation.selectors.rounds import pool_of, space_of
from annotation.services.pools import PROJECTED_AT_ONCE, Draft, new_stem
from annotation.units import Units, units_named
from ml.learning.pool import SPAN, Part
from ml.learning.space import SAMPLE, Space


def unit_draft(draft: Draft, unit: str, speakers: Fit | None) -> Draft | None:
    """`draft` is that of the segments. Its round notes the files. None if the project has none of the unit."""
    round, last = draft.round, draft.round.project.round
    units = units_named(unit)(round.project, draft.pool, speakers)
    made_from = (round.parts, speakers and speakers.fingerprint, units.version)
    version = hashlib.sha256(repr(made_from).encode()).hexdigest()
    if last and last.units.get(unit, {}).get("version") == version:
        round.units[unit] = last.units[unit]
        if kept := _load(round, unit, units):
            return kept
    if not len(units.spans):
        round.units.pop(unit, None)
        return None
    round.units[unit] = {"stem": _write(round, units), "version": version}
    return _load(round, unit, units)


def _load(round: Round, unit: str, units: Units) -> Draft | None:
    space, pool = space_of(round, unit), pool_of(round, unit)
    return Draft(round, space, pool, units) if space and pool else None


def _write(round: Round, units: Units) -> str:
    """Every unit can change with one label, so the space is fitted anew each time."""
    spans, rng = units.spans, np.random.default_rng(0)
    sample = units.vectors(spans[np.sort(rng.permutation(len(spans))[:SAMPLE])])
    space = Space.fit(sample, rng)
    rest = (units.vectors(some) for some in np.array_split(spans, len(spans) // PROJECTED_AT_ONCE + 1))
    part = Part.joined([space.project(vectors) for vectors in ([sample] if len(spans) <= SAMPLE else rest)])
    part.segments[list(SPAN.names or ())] = spans
    stem = new_stem(round)
    space.save(paths.rounds(round.project_id) / f"{stem}.npz")
    part.save(paths.rounds(round.project_id) / stem)
    return stem
