"""What a tier can be labelled by in the place of segments. Another app names its own in the setting `UNITS`."""

from pkgutil import resolve_name
from typing import ClassVar, Protocol

from django.conf import settings

from annotation.models import Fit, Project, Tier
from ml.arrays import Floats, Records
from ml.errors import EarmarkError
from ml.learning.pool import Pool


class Units(Protocol):
    """A project's units of one kind, as one round finds them."""

    #: What to do about it, if there are none.
    WHEN_NONE: ClassVar[str]

    def __init__(self, project: Project, pool: Pool, speakers: Fit | None) -> None:
        """`pool` holds the round's segments, and `speakers` is its fit of the speaker tier."""

    @property
    def version(self) -> str:
        """It changes with whatever else they depend on, and is quick to find."""

    @property
    def spans(self) -> Records:
        """A `SPAN` for each."""

    def vectors(self, spans: Records) -> Floats:
        """(len(spans), size) raw vectors of these, or of any other stretches."""


def units_named(name: str) -> type[Units]:
    if name not in settings.UNITS:
        raise EarmarkError(f'A tier cannot be labelled per "{name}". Choose from: {", ".join(settings.UNITS)}.')
    units: type[Units] = resolve_name(settings.UNITS[name])
    return units


def check_per_segment(tier: Tier, what: str) -> None:
    if tier.unit:
        raise EarmarkError(f'"{tier}" is labelled per {tier.unit}, and {what} needs a tier of segments.')


def check_one_unit(tiers: list[Tier]) -> None:
    if other := next((tier for tier in tiers if tier.unit != tiers[0].unit), None):
        raise EarmarkError(
            f'"{tiers[0]}" is labelled per {tiers[0].item}, and "{other}" per {other.item}. Ask for them apart.'
        )
