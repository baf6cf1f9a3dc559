"""What an EAF file has besides its annotations, kept from import to export as lists of flat records."""

import re
from collections.abc import Iterable
from dataclasses import asdict, dataclass, field, fields
from itertools import pairwise
from typing import Any

from ml.time import Span

TIME_SUBDIVISION, INCLUDED_IN = "Time_Subdivision", "Included_In"
SYMBOLIC_SUBDIVISION, SYMBOLIC_ASSOCIATION = "Symbolic_Subdivision", "Symbolic_Association"
SYMBOLIC = (SYMBOLIC_SUBDIVISION, SYMBOLIC_ASSOCIATION)
CONSTRAINTS = {
    TIME_SUBDIVISION: "Divides the time of the parent annotation, leaving no gap",
    SYMBOLIC_SUBDIVISION: "Divides the parent annotation into parts that have an order but no times",
    SYMBOLIC_ASSOCIATION: "One for each parent annotation",
    INCLUDED_IN: "Lies within the time of the parent annotation, and may leave gaps",
}
#: The language of a vocabulary that names none.
UNDETERMINED = "und"
#: Header properties: the ids of the annotations that stand for points, and before a tier's name, what it is.
POINTS_PROPERTY, TIER_PROPERTY = "earmark:points", "earmark:tier:"


@dataclass(frozen=True)
class Tier:
    name: str = ""
    #: The name that it was imported under, if it had none of its own.
    alias: str = ""
    type: str = ""
    parent: str = ""
    participant: str = ""
    language: str = ""
    #: Empty annotations give no rows, but others may depend on them. Written like "0-500 700-900".
    blanks: str = ""
    #: "yes" if it has boundaries that were given no time.
    unaligned: str = ""

    @property
    def blank_spans(self) -> list[Span]:
        return [Span(int(start), int(end)) for start, end in re.findall("([0-9]{1,10})-([0-9]{1,10})", self.blanks)]


@dataclass(frozen=True)
class Type:
    name: str = ""
    constraint: str = ""
    vocabulary: str = ""


@dataclass(frozen=True)
class Term:
    """An entry of a vocabulary in one language. With no `entry`, it describes the vocabulary itself."""

    vocabulary: str = ""
    entry: str = ""
    language: str = UNDETERMINED
    value: str = ""
    description: str = ""


@dataclass(frozen=True)
class Language:
    name: str = ""
    definition: str = ""
    label: str = ""


@dataclass(frozen=True)
class Licence:
    url: str = ""
    text: str = ""


@dataclass
class Layout:
    tiers: list[Tier] = field(default_factory=list)
    types: list[Type] = field(default_factory=list)
    terms: list[Term] = field(default_factory=list)
    languages: list[Language] = field(default_factory=list)
    licences: list[Licence] = field(default_factory=list)

    def to_json(self) -> dict[str, list[dict[str, str]]]:
        return {
            part: [{key: value for key, value in record.items() if value} for record in records]
            for part, records in asdict(self).items()
        }

    @classmethod
    def from_json(cls, data: Any) -> Layout:
        """It may have come by way of an edited file, so whatever has the wrong shape is passed over."""
        parts = {"tiers": Tier, "types": Type, "terms": Term, "languages": Language, "licences": Licence}
        given = data if isinstance(data, dict) else {}
        return cls(**{part: _records(kind, given.get(part)) for part, kind in parts.items()})


def parents_first(tiers: Iterable[Tier]) -> list[Tier]:
    """Otherwise in their order. Leaves out those whose parents are missing or go round in a circle."""
    found: dict[str, Tier] = {}
    waiting: dict[str, list[Tier]] = {}
    for tier in tiers:
        ready = [tier]
        if tier.parent and tier.parent not in found:
            waiting.setdefault(tier.parent, []).append(ready.pop())
        for each in ready:
            found[each.name] = each
            ready += waiting.pop(each.name, [])
    return list(found.values())


def divided(span: Span, parts: int) -> list[Span]:
    """Equal parts, which is how ELAN shows subdivisions that have no times."""
    return [Span(*pair) for pair in pairwise(span.start + span.length * part // parts for part in range(parts + 1))]


def _records(kind: Any, data: Any) -> list[Any]:
    keys = [each.name for each in fields(kind)]
    given = [record for record in data if isinstance(record, dict)] if isinstance(data, list) else []
    return [kind(**{key: record[key] for key in keys if isinstance(record.get(key), str)}) for record in given]
