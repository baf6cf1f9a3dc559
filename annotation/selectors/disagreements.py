"""The sounds on which people differ, and that no reviewer has decided."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from functools import reduce
from operator import or_
from typing import overload

import numpy as np
from django.db.models import Q

from annotation.models import Annotation, Project, Recording, Tier
from annotation.selectors.audio import with_context
from annotation.selectors.exclusions import counted
from annotation.selectors.marks import TierMarks, by_several
from ml.agreement.rule import resolve
from ml.arrays import Ints, Records
from ml.audio.read import LONGEST_CLIP_MS
from ml.time import Span

#: Ratings are far apart if they differ by more than this share of their scale.
FAR = 0.25


class Kind(StrEnum):
    """In the order in which they are listed."""

    TIE = "tie"
    SPLIT = "split"
    APART = "apart"


#: Lower `closeness` is listed first: the majority's share of the votes, or 1 less the ratings' range.
LISTED = np.dtype(
    [("kind", "i1"), ("closeness", "f8"), ("recording", "i8"), ("start", "i4"), ("tier", "i8"), ("group", "i8")]
)


@dataclass(frozen=True)
class Answer:
    people: list[str]
    #: Those of the first of them.
    annotations: list[Annotation]
    is_decision: bool


@dataclass(frozen=True)
class Disagreement:
    kind: Kind
    tier: Tier
    recording: Recording
    span: Span
    channel: int | None
    #: The commonest first, and ratings from low to high.
    answers: list[Answer]
    #: Earlier decisions, which differ. A new one is to retract them.
    decisions: list[Annotation]
    mean: float | None

    @property
    def window(self) -> Span:
        """With its context. A unit is streamed whole, and of anything else one clip holds only the start."""
        start, end = self.span
        return with_context(self.recording, Span(start, end if self.tier.unit else min(end, start + LONGEST_CLIP_MS)))


class Disagreements(Sequence[Disagreement]):
    """All are found from arrays. Annotations are read only for those that are asked for, as by a page."""

    def __init__(self, project: Project, tier: Tier | None = None) -> None:
        self._project, self._tiers = project, {each.pk: each for each in ([tier] if tier else project.tiers.all())}
        #: By tier, the votes in its disagreements and the group of each.
        self._votes: dict[int, tuple[Records, Ints]] = {}
        self._listed = np.sort(np.concatenate([np.zeros(0, LISTED), *map(self._find, self._tiers.values())]))

    def __len__(self) -> int:
        return len(self._listed)

    @overload
    def __getitem__(self, at: int) -> Disagreement: ...
    @overload
    def __getitem__(self, at: slice) -> list[Disagreement]: ...
    def __getitem__(self, at: int | slice) -> Disagreement | list[Disagreement]:
        return self._read(self._listed[at]) if isinstance(at, slice) else self._read(self._listed[[at]])[0]

    def _find(self, tier: Tier) -> Records:
        if not by_several(said := tier.annotation_set.all()) and not said.filter(how=Annotation.How.DECIDED).exists():
            return np.zeros(0, LISTED)
        marks, rated = TierMarks(tier), tier.kind == Tier.Kind.RATING
        own = marks.votes[marks.votes["start"] < marks.votes["end"]] if rated else marks.votes
        outcome = resolve(votes := np.concatenate([own, marks.silenced]), rated=rated)
        group, first = outcome.group, np.unique(outcome.group, return_index=True)[1]
        low, high = np.full(len(first), np.inf), np.full(len(first), -np.inf)
        np.minimum.at(low, group, votes["rating"])
        np.maximum.at(high, group, votes["rating"])
        spread, share = np.round((high - low) / (tier.high - tier.low), 9), (outcome.count / outcome.voters)[first]
        is_open = (np.bincount(group, votes["decided"]) == 0) & (outcome.voters[first] > 1)
        # A group of nothing but decisions of "not voice" is the voice tier's business.
        is_tie = outcome.waiting[first] & (np.bincount(group, votes["label"] > 0) > 0)
        chosen = np.flatnonzero(is_tie | (is_open & ((share < 1) | (spread > FAR))))
        listed = np.zeros(len(chosen), LISTED)
        listed["kind"] = np.where(is_tie[chosen], 0, list(Kind).index(Kind.APART if rated else Kind.SPLIT))
        listed["closeness"] = np.where(is_tie, 0, 1 - spread if rated else share)[chosen]
        listed[["recording", "start"]] = votes[["recording", "start"]][first[chosen]]
        listed["tier"], listed["group"] = tier.pk, chosen
        self._votes[tier.pk] = votes[wanted := np.isin(group, chosen)], group[wanted]
        return listed

    def _read(self, listed: Records) -> list[Disagreement]:
        if not len(listed):
            return []
        cases = [
            self._votes[tier][0][self._votes[tier][1] == group] for tier, group in listed[["tier", "group"]].tolist()
        ]
        near = (
            Q(recording=int(votes["recording"][0]), start_ms__in=np.unique(votes["start"]).tolist()) for votes in cases
        )
        # By tier and place. A decision on the voice tier is also under no tier, as its vote has no label.
        said = defaultdict[tuple[int | None, tuple[int, ...]], list[Annotation]](list)
        found = Annotation.objects.filter(counted(self._project.pk), reduce(or_, near))
        for each in found.select_related("author", "label", "recording", "tier").order_by("created", "pk"):
            is_decision = each.how == Annotation.How.DECIDED
            place = (each.recording_id, *each.span, each.channel or 0, each.author_id, is_decision)
            said[each.tier_id, place].append(each)
            if is_decision and each.tier.role == Tier.Role.VOICE:
                said[None, place].append(each)
        disagreements = []
        for (kind, tier), votes in zip(listed[["kind", "tier"]].tolist(), cases, strict=True):
            rows = votes[["label", "recording", "start", "end", "channel", "author", "decided"]].tolist()
            keys = dict.fromkeys((tier if label else None, tuple(place)) for label, *place in rows)
            # Any that are missing were retracted a moment ago.
            if annotations := [each for key in keys for each in said[key]]:
                disagreements.append(_disagreement(list(Kind)[kind], self._tiers[tier], annotations))
        return disagreements


def _disagreement(kind: Kind, tier: Tier, annotations: Sequence[Annotation]) -> Disagreement:
    ballots, answers = defaultdict(list), dict[tuple[bool, frozenset[object]], Answer]()
    for each in sorted(annotations, key=lambda each: each.span):
        ballots[each.author.username, each.how == Annotation.How.DECIDED].append(each)
    for (name, is_decision), own in sorted(ballots.items()):
        values = frozenset((each.label_id, each.rating, each.text) for each in own)
        answers.setdefault((is_decision, values), Answer([], own, is_decision)).people.append(name)
    order = sorted(
        answers.values(), key=lambda each: (not each.is_decision, each.annotations[0].rating or 0, -len(each.people))
    )
    ratings = [np.mean([each.rating or 0 for each in own]) for own in ballots.values()]
    channels = {each.channel for each in annotations}
    return Disagreement(
        kind,
        tier,
        annotations[0].recording,
        Span(min(each.start_ms for each in annotations), max(each.end_ms for each in annotations)),
        channels.pop() if len(channels) == 1 else None,
        order,
        [each for each in annotations if each.how == Annotation.How.DECIDED],
        float(np.mean(ratings)) if kind == Kind.APART else None,
    )
