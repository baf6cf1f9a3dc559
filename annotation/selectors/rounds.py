"""What the published round holds."""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path

import numpy as np
from django.db.models import OuterRef, Subquery

from annotation import paths
from annotation.models import Batch, Fit, Project, Round, Tier
from annotation.selectors.checks import CHECKED
from annotation.selectors.damage import expected
from ml.arrays import Records
from ml.estimates.estimate import Estimate
from ml.files import Stamp, load_array
from ml.learning.pool import Part, Pool
from ml.learning.space import Space


def current_fits(project: Project) -> dict[int, Fit]:
    """Each tier's standing fit, by the tier's id. Their rows are all those of the published round's pool."""
    if not project.round_id:
        return {}
    latest = Fit.objects.filter(tier=OuterRef("pk"), round__lte=project.round_id).order_by("-round_id")
    ids = project.tiers.annotate(fit=Subquery(latest.values("pk")[:1])).values("fit")
    return {fit.tier_id: fit for fit in Fit.objects.filter(pk__in=ids)}


def pending_in(project: Project) -> int:
    return sum(Batch.objects.filter(project=project).values_list("pending", flat=True))


def pool_of(round: Round, unit: str = "") -> Pool | None:
    """Of segments, or of a tier's `unit`. None if one of its files is gone or damaged."""
    with suppress(FileNotFoundError):
        return _load(paths.rounds(round.project_id), round.parts_of(unit))
    return expected(round.project_id, None)


def published_pool(project: Project, unit: str = "") -> Pool | None:
    """The pool of the project's round, kept in memory between requests. None as for `pool_of`."""
    if not project.round:
        return None
    folder, stems = paths.rounds(project.pk), project.round.parts_of(unit)
    with suppress(FileNotFoundError):
        return _kept(folder, stems, tuple(Stamp.of(file) for stem in stems for file in Part.files(folder / stem)))
    return expected(project.pk, None)


def space_of(round: Round, unit: str = "") -> Space | None:
    """None if its file is gone, damaged or of another version, or if the round found none of the `unit`."""
    if not (stems := round.parts_of(unit) if unit else [round.space]):
        return None
    return expected(round.project_id, Space.load(paths.rounds(round.project_id) / f"{stems[0]}.npz"))


def suggestions_of(project: Project, fit: Fit | None) -> Records | None:
    """A `SUGGESTION` or a `RATING` for each row of the pool, or None if the tier is untrained or the file is gone."""
    return _array_of(project, fit, "npy")


def verdicts_of(project: Project, fit: Fit | None) -> Records | None:
    """A `VERDICT` for each example that could be tested, or None as for `suggestions_of`."""
    return _array_of(project, fit, "verdicts.npy")


def checked_of(project: Project, fit: Fit | None) -> Records | None:
    """A `CHECKED` for each answered check, or None as for `suggestions_of`."""
    return _array_of(project, fit, "checked.npy", CHECKED)


def has_its_arrays(tier: Tier, fit: Fit) -> bool:
    arrays = [suggestions_of] if tier.kind == Tier.Kind.RATING else [suggestions_of, verdicts_of, checked_of]
    return not fit.suggestions or all(load(tier.project, fit) is not None for load in arrays)


def is_whole(project: Project) -> bool:
    """Whether every file of the published round can be read."""
    round = project.round
    if round and not all(pool_of(round, unit) and space_of(round, unit) for unit in ("", *round.units)):
        return False
    fits = current_fits(project)
    return all(has_its_arrays(tier, fits[tier.pk]) for tier in project.tiers.filter(pk__in=fits))


def estimate_in(stored: list[float] | None) -> Estimate | None:
    """An estimate as a JSON field gives it back."""
    return Estimate(*stored) if stored else None


def _array_of(
    project: Project, fit: Fit | None, ending: str, fields: np.dtype[np.void] | None = None
) -> Records | None:
    if not (fit and fit.suggestions):
        return None
    return expected(project.pk, load_array(paths.rounds(project.pk) / f"{fit.suggestions}.{ending}", fields))


def _load(folder: Path, stems: tuple[str, ...]) -> Pool:
    parts = [part for stem in stems if (part := Part.load(folder / stem))]
    if len(parts) < len(stems):
        raise FileNotFoundError
    return Pool(parts)


@lru_cache(maxsize=4)
def _kept(folder: Path, stems: tuple[str, ...], stamps: tuple[Stamp, ...]) -> Pool:
    """Only while its files are unchanged: to read the map of one that was cut short would end the process."""
    return _load(folder, stems)
