"""Keeping the answers to blind items blind, on every route that shows what other people said."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from operator import attrgetter
from typing import Any

import numpy as np
from django.contrib.auth.models import User
from django.db.models import Q, QuerySet

from annotation.limits import MOST_NAMED_RECORDINGS
from annotation.models import Annotation, BlindItem, Interval, Project, Recording, Role, Tier
from annotation.selectors.blind import SEEN, seen_by, waiting_for
from annotation.selectors.cards import Card, Cards
from annotation.selectors.history import Line
from annotation.selectors.marks import CHANNEL, PLACED, as_marks
from annotation.selectors.projects import learnt_tiers
from annotation.selectors.settled import near, overlapping
from annotation.selectors.timeline import Lane
from ml.arrays import Mask, Records
from ml.learning.coverage import marks, touched

#: Gives the fields of a `MARK`.
type Placing[T] = Callable[[T], tuple[int, ...]]


@dataclass(frozen=True)
class Veil:
    """An annotator is shown no answer to an item that they may still be asked about.

    Whoever is shown an answer is noted, and is never counted as blind there from then on. Each method takes what has
    been read already, so no answer can arrive in between. While the share is 0, none makes a query.
    """

    project: Project
    user: User
    role: Role

    def hides(self, tier: Tier, places: Records) -> Mask:
        """(places,) whether to hide what others said at each. The rest count as seen."""
        if not (self.project.blind_share and len(places)):
            return np.zeros(len(places), bool)
        recordings = np.unique(places["recording"]).tolist()
        where = Q(recording__in=recordings) if len(recordings) <= MOST_NAMED_RECORDINGS else Q()
        unseen = self._unseen(tier, where)
        hidden = marks([])
        if self.role == Role.ANNOTATOR:
            hidden = as_marks(unseen.filter(waiting_for(self.user, tier, self.project.blind_people)), *PLACED)
        is_hidden = touched(places, hidden)
        found = as_marks(unseen, "pk", CHANNEL)  # with its id in the place of a label
        self._note(found["label"][touched(found, places[~is_hidden])].tolist())
        return is_hidden

    def lift(self) -> None:
        """For a reviewer who is given every answer, as in an export."""
        for tier in learnt_tiers(self.project) if self.project.blind_share else ():
            self._note(list(self._unseen(tier, Q()).values_list("pk", flat=True)))

    def over_annotations(self, annotations: Sequence[Annotation]) -> list[Annotation]:
        others = [each for each in annotations if each.author_id != self.user.pk]
        hidden = set(self._hidden_by_tier(others, attrgetter("tier_id"), _place))
        return [each for each in annotations if each not in hidden]

    def over_history(self, lines: Sequence[Line]) -> Sequence[Line]:
        """Only reviewers are given other people's changes, so this only notes."""
        others = [each.change for each in lines if each.change.author_id != self.user.pk]
        placed = [each for each in others if each.recording_id and each.start_ms is not None]
        self._hidden_by_tier(placed, attrgetter("tier"), attrgetter("recording_id", "start_ms", "end_ms"))
        return lines

    def over_lanes(self, recording: Recording, lanes: Sequence[Lane]) -> Sequence[Lane]:
        for lane in lanes if self.project.blind_share else ():
            if not lane.contents:
                continue
            others = [row for row in lane.contents["annotations"] if row[5] != self.user.username]
            if hidden := set(self._hidden(lane.tier, others, lambda row: (recording.pk, *row[1:3], 0, row[4] or 0))):
                lane.contents["annotations"] = [row for row in lane.contents["annotations"] if row not in hidden]
                lane.contents.pop("trace", None)  # it passes through people's ratings
        return lanes

    def over_cards(self, tier: Tier, cards: Cards) -> Cards:
        def place(card: Card) -> tuple[int, ...]:
            return card.recording, *card.span, 0, card.channel or 0

        for card in self._hidden(tier, [card for card in cards.results if card.label], place):
            card.label, card.annotation, card.suggestion, card.can_label = None, None, None, False
        voices = self.over_annotations([card.voice for card in cards.results if card.voice])
        return replace(
            cards, results=[each if each.voice in voices else replace(each, voice=None) for each in cards.results]
        )

    def over_map(self, tier: Tier, columns: dict[str, Any]) -> dict[str, Any]:
        def place(at: int) -> tuple[int, ...]:
            return *(columns[name][at] for name in ("recording", "start_ms", "end_ms")), 0, columns["channel"][at]

        for at in self._hidden(tier, np.flatnonzero(columns["label"]).tolist(), place):
            columns["label"][at] = 0
        return columns

    def _hidden_by_tier[T](self, rows: Sequence[T], tier: Callable[[T], int], place: Placing[T]) -> list[T]:
        by_tier = defaultdict(list)
        for row in rows if self.project.blind_share else ():
            by_tier[tier(row)].append(row)
        tiers = self.project.tiers.in_bulk(by_tier).values()
        return [row for each in tiers for row in self._hidden(each, by_tier[each.pk], place)]

    def _hidden[T](self, tier: Tier, rows: Sequence[T], place: Placing[T]) -> list[T]:
        if not self.project.blind_share:
            return []
        return [rows[at] for at in np.flatnonzero(self.hides(tier, marks(map(place, rows)))).tolist()]

    def _unseen(self, tier: Tier, where: Q) -> QuerySet[BlindItem]:
        answered = overlapping(near(tier.annotation_set.exclude(author=self.user)))
        return tier.blinditem_set.filter(where, ~seen_by(self.user), answered)

    def _note(self, items: Sequence[int]) -> None:
        SEEN.bulk_create([SEEN.model(blinditem_id=pk, user=self.user) for pk in items], ignore_conflicts=True)


def discount(project: Project, author: User, annotations: Iterable[Annotation]) -> None:
    """Before they are saved: those given after seeing someone else's answer there are `shown`, and not `blind`."""
    by_tier = defaultdict(list)
    for each in annotations if project.blind_share else ():
        if each.how == Annotation.How.BLIND:
            by_tier[each.tier_id].append(each)
    for tier, given in by_tier.items():
        seen = BlindItem.objects.filter(tier=tier, recording__in={each.recording_id for each in given}, seen_by=author)
        for at in np.flatnonzero(touched(marks(map(_place, given)), as_marks(seen, *PLACED))):
            given[at].how = Annotation.How.SHOWN


def _place(interval: Interval) -> tuple[int, ...]:
    return interval.recording_id, *interval.span, 0, interval.channel or 0
