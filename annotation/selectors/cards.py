"""Segments as the review grid lists them: by suggestion, by dispute, or as picked."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import isnan

import numpy as np

from annotation.models import Annotation, Label, Tier
from annotation.selectors.exclusions import counted
from annotation.selectors.marks import CHANNEL, PLACED, TierMarks
from annotation.selectors.rounds import current_fits, published_pool, verdicts_of
from annotation.selectors.suggestions import open_pieces, shown_for, stored_for, suggested
from ml.arrays import Ints
from ml.learning.coverage import covered, marks
from ml.learning.disputes import disputes
from ml.learning.pool import Moment, Pool
from ml.time import Span


@dataclass
class Card:
    recording: int
    span: Span
    #: The label that the model would give it, and how sure it is.
    suggestion: tuple[int, float | None] | None = None
    #: What people have labelled it, if they have.
    label: int | None = None
    #: The one annotation that says so. A new label replaces it.
    annotation: Annotation | None = None
    #: Whether it is still to be labelled.
    is_open: bool = True
    #: False if a new label would contradict, or take away, one that speaks for other segments too.
    can_label: bool = True
    #: Whether it is what is left of a segment that a label cuts.
    is_piece: bool = False
    #: The segment's own, in a recording with a microphone for each person.
    channel: int | None = None
    similarity: float | None = None
    name: str = ""
    #: What the voice tier says of just this stretch. "Not voice" replaces it.
    voice: Annotation | None = None

    @property
    def place(self) -> tuple[int, int, int, int]:
        """As a pool's `spans` have it."""
        return self.recording, *self.span, self.channel or 0


@dataclass(frozen=True)
class Cards:
    #: Of all pages together.
    count: int
    results: list[Card]


def suggested_as(label: Label, page: slice, *, doubtful_first: bool = False) -> Cards:
    tier = label.tier
    if (pool := published_pool(tier.project, tier.unit)) is None:
        return Cards(0, [])
    pieces = open_pieces(tier, stored_for(tier), pool, label=label.pk)
    pieces = pieces[pieces["label"] == label.pk]
    order = np.argsort(pieces["confidence"] * (1 if doubtful_first else -1), kind="stable")
    cards = [
        Card(recording, Span(start, end), _suggestion(label.pk, confidence), is_piece=is_piece, channel=channel or None)
        for _, recording, start, end, channel, _, confidence, is_piece, _ in pieces[order[page]].tolist()
    ]
    return Cards(len(pieces), completed(tier, cards))


def disputed(tier: Tier, page: slice, label: Label | None = None) -> Cards:
    """People's labels that the model gets wrong when it is trained without them, the plainest cases first."""
    if (verdicts := verdicts_of(tier.project, current_fits(tier.project).get(tier.pk))) is None:
        return Cards(0, [])
    said = tier.annotation_set.filter(counted(tier.project_id), upheld=False, **({"label": label} if label else {}))
    said = said.order_by("created", "pk")
    rows = list(said.values_list("pk", "recording", "start_ms", "end_ms", "label", CHANNEL))
    which, worst, examples = disputes(marks(row[1:] for row in rows), verdicts)
    listed = np.flatnonzero(np.isin(verdicts["rival"][worst], [each.pk for each in tier.labels.all()]))
    annotations = said.select_related("author").in_bulk([rows[index][0] for index in which[listed[page]]])
    cards = []
    for at in listed[page]:
        if each := annotations.get(rows[which[at]][0]):
            guess = _suggestion(*verdicts[["rival", "confidence"]][worst[at]].tolist())
            card = Card(each.recording_id, each.span, guess, each.label_id, each, False, examples[at] == 1)
            cards.append(replace(card, channel=each.channel))
    return Cards(len(listed), completed(tier, cards))


def picked(tier: Tier, moments: Sequence[Moment]) -> Cards:
    """The segments, or rests of them, that hold these moments."""
    if (pool := published_pool(tier.project, tier.unit)) is None:
        return Cards(0, [])
    found = cards_of(TierMarks(tier, {moment[0] for moment in moments}), pool, pool.rows_at(moments), moments)
    cards = completed(tier, list({card.place: card for card in found}.values()))
    return Cards(len(cards), cards)


def cards_of(said: TierMarks, pool: Pool, rows: Ints, moments: Sequence[Moment] = ()) -> list[Card]:
    """A card for each of the pool's rows, labelled or not.

    A segment that is cut has one for each rest that starts at one of `moments`, or else one for its longest.
    """
    tier, places, starts = said.tier, pool.spans(rows), set(moments)
    coverage, unsaid = said.on(places), said.unsaid(places)
    guesses = suggested(tier, shown_for(tier), rows)[["label", "confidence"]].tolist()
    cards = []
    for index, (recording, start, end, channel) in enumerate(places.tolist()):
        card = partial(Card, recording, channel=channel or None)
        whole, is_open, label = Span(start, end), bool(coverage.open[index]), int(coverage.labels[index]) or None
        if not unsaid.open[index]:
            cards.append(card(whole, label=label, is_open=False, can_label=False))
            continue
        pieces = (coverage if is_open else unsaid).pieces(places, index)
        asked = [piece for piece in pieces if (recording, piece.start, channel) in starts]
        guess = _suggestion(*guesses[index]) if is_open else None
        for span in asked or [max(pieces, key=lambda piece: piece.length)]:
            cards.append(card(span, guess, label, is_open=is_open, is_piece=span != whole))
    _find_annotations(tier, pool, [card for card in cards if card.label and not card.can_label])
    return cards


def completed(tier: Tier, cards: list[Card]) -> list[Card]:
    """With their `name` and `voice`, and without those of a recording that was removed since the round."""
    recordings = {card.recording for card in cards}
    names = dict(tier.project.recordings.filter(pk__in=recordings).values_list("pk", "name"))
    voiced = Annotation.objects.select_related("author").filter(
        counted(tier.project_id),
        recording__in=recordings,
        tier__role=Tier.Role.VOICE,
        start_ms__in={card.span.start for card in cards},
    )
    voices = {(each.recording_id, *each.span, each.channel or 0): each for each in voiced.exclude(tier=tier)}
    for card in cards:
        card.name, card.voice = names.get(card.recording, ""), voices.get(card.place)
    return [card for card in cards if card.name]


def _find_annotations(tier: Tier, pool: Pool, cards: Sequence[Card]) -> None:
    if not (recordings := {card.recording for card in cards}):
        return
    said = tier.annotation_set.filter(counted(tier.project_id), recording__in=recordings)
    rows = list(said.values_list("pk", "recording", "start_ms", "end_ms", *PLACED))
    places = pool.spans(pool.rows_of(recordings))
    segments, which = covered(places, marks(row[1:] for row in rows))
    covers, by_place = np.bincount(which), defaultdict(list)
    for place, index in zip(places[segments].tolist(), which.tolist(), strict=True):
        by_place[place].append(index)
    sole = [
        (card, rows[found[0]][0]) for card in cards if len(found := by_place[card.place]) == 1 and covers[found[0]] == 1
    ]
    annotations = Annotation.objects.select_related("author").in_bulk([pk for _, pk in sole])
    for card, pk in sole:
        card.annotation, card.can_label = annotations.get(pk), pk in annotations


def _suggestion(label: int, confidence: float) -> tuple[int, float | None] | None:
    return (label, None if isnan(confidence) else confidence) if label else None
