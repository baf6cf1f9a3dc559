"""The tiers and labels that label files name: found in the project, or made."""

import re
from collections.abc import Collection
from typing import Any

from annotation.formats.rows import SPEAKER, LabelInfo, TierInfo
from annotation.formats.text import NUMBER
from annotation.limits import LONGEST_NAME
from annotation.models import Label, Project, Tier
from annotation.services import tiers
from annotation.services.names import clean_name

TEXT_TIERS = re.compile(r"(transcri\w*|text|words?|ortho\w*|utterances?|sentences?|translation|notes?|comments?)\b")
#: More kinds than this are no classes, unless each comes up often, as the phones of a language do.
MANY_VALUES, OFTEN = 60, 8
LISTED_LABELS = 30


def kind_of(name: str, values: Collection[str]) -> str:
    """What a new tier is, going by its name and by all the values in it."""
    if (usual := tiers.usual_kind(name)) != Tier.Kind.CATEGORY:
        return usual
    distinct = set(values)
    words = sum(len(value.split()) for value in distinct)
    is_text = (
        TEXT_TIERS.match(name.casefold())
        or any(len(value) > LONGEST_NAME or "\n" in value for value in distinct)
        or (len(distinct) > MANY_VALUES and len(values) < OFTEN * len(distinct))
        or len(distinct) > 10 * MANY_VALUES
        or (words > 3 * len(distinct) and len(values) < 2 * len(distinct))
    )
    return Tier.Kind.TEXT if is_text else Tier.Kind.CATEGORY


class Vocabulary:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._tiers = {tier.name.casefold(): tier for tier in project.tiers.all()}
        self._by_role = {tier.role: tier for tier in self._tiers.values() if tier.role}
        self._labels = {(label.tier_id, label.name): label for label in Label.objects.filter(tier__project=project)}
        self._folded = {(tier, name.casefold()): label for (tier, name), label in reversed(self._labels.items())}
        self.new_tiers: list[Tier] = []
        self.new_labels: dict[Tier, list[Label]] = {}
        self._read_as: dict[str, None] = {}

    @property
    def speakers(self) -> Tier:
        return self._by_role[Tier.Role.SPEAKER]

    @property
    def remarks(self) -> list[str]:
        remarks = [f'New {tier.kind} tier: "{tier}".' for tier in self.new_tiers] + list(self._read_as)
        for tier, labels in self.new_labels.items():
            names = [label.name for label in labels]
            more = f" and {len(names) - LISTED_LABELS:,} more" if len(names) > LISTED_LABELS else ""
            remarks.append(f'New labels on "{tier}": {", ".join(names[:LISTED_LABELS])}{more}.')
            if all(map(NUMBER.fullmatch, names)) and not all(map(str.isdigit, names)):
                remarks.append(
                    f'"{tier}" holds numbers. If they are ratings, undo this and make it a rating tier first.'
                )
        return remarks

    def known(self, name: str, role: str = "") -> Tier | None:
        found = self._tiers.get(clean_name(name, "tier").casefold())
        return found or self._by_role.get(role or (SPEAKER if name == SPEAKER else ""))

    def add_tier(self, name: str, kind: str, info: TierInfo | None) -> Tier:
        scale: dict[str, Any] = {}
        if info and info.scale:
            scale = {"low": info.scale[0], "high": info.scale[1], "steps": info.steps}
            scale |= {"anchors": info.anchors} if info.anchors else {}
        hidden, unit = (info.hide_suggestions, info.unit) if info else (False, "")
        tier = tiers.add_tier(self._project, name=name, kind=kind, hide_suggestions=hidden, unit=unit, **scale)
        self._tiers[tier.name.casefold()] = tier
        self.new_tiers.append(tier)
        return tier

    def label(self, tier: Tier, text: str, *, exact: bool, typed: bool = True, info: LabelInfo | None = None) -> Label:
        """Unless it is `exact`, a text that differs from a label only in letter case is that label.

        Unless the file is a table that was `typed`, two spellings in it are both meant. So are "s" and "S", always.
        """
        if label := self._labels.get((tier.pk, text)):
            return label
        name = clean_name(text, "label")
        if (tier.pk, name) in self._labels:
            return self._labels[tier.pk, name]
        label = None if exact or len(name) <= 2 else self._folded.get((tier.pk, name.casefold()))
        if label and (typed or label not in self.new_labels.get(tier, ())):
            self._read_as[f'Read "{name}" as the label "{label}".'] = None
            return label
        colour = info.colour if info and re.fullmatch("#[0-9a-fA-F]{6}", info.colour) else ""
        is_background = info and info.role == Label.Role.BACKGROUND and not tier.labels.filter(role=info.role).exists()
        label = tiers.add_label(tier, name=name, colour=colour, role=Label.Role.BACKGROUND if is_background else "")
        self._labels[tier.pk, name] = self._folded[tier.pk, name.casefold()] = label
        self.new_labels.setdefault(tier, []).append(label)
        return label
