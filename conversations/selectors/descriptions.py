"""Conversations as one person is shown them: their speakers, figures, labels and affect."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from annotation.formats.rows import TierInfo
from annotation.models import Label, Project, Recording, Role, Tier
from annotation.selectors.voices import speaker_tier
from annotation.services.tiers import RATING_TIERS
from annotation.services.veil import Veil
from conversations.ml.figures import Lengths, Part, parts
from conversations.ml.said import STRETCH, Answer, covering, prevailing
from conversations.ml.survey import Survey, Total, as_conversation
from conversations.ml.turns import Conversation
from conversations.selectors.surveys import survey_in, survey_of
from conversations.selectors.talk import published, said_on
from conversations.taxonomy import UNIT
from ml.arrays import Ints, Mask, Records
from ml.learning.coverage import touched
from ml.time import Span

#: In the place of a speaker whom an annotator may still be asked about.
VEILED = Label(pk=0, name="(hidden)", colour="#8a918f")


class Value(NamedTuple):
    """What a tier says of a conversation."""

    tier: Tier
    labels: list[Label]
    rating: float | None
    suggested: bool

    @classmethod
    def of(cls, tier: Tier, answer: Answer) -> Value:
        labels = [label for label in tier.labels.all() if label.pk in answer.labels]
        return cls(tier, labels, answer.rating, answer.suggested)


@dataclass(frozen=True)
class Description:
    recording: Recording
    #: The speaker tier, of `SAID`, and its labels by id.
    said: Records
    speakers: dict[int, Label]
    labels: list[Value]
    affect: list[Value]

    @cached_property
    def conversation(self) -> Conversation:
        return as_conversation(self.said, {pk: label.name for pk, label in self.speakers.items()})

    @cached_property
    def parts(self) -> list[Part]:
        return parts(self.conversation)

    @property
    def span(self) -> Span:
        return self.conversation.span

    @property
    def turns(self) -> Lengths:
        return Lengths.of_spans(turn.span for turn in self.conversation.turns)

    @property
    def pauses(self) -> Lengths:
        return Lengths.of_spans(self.conversation.pauses)

    @property
    def overlaps(self) -> Lengths:
        return Lengths.of_spans(self.conversation.overlaps)

    @property
    def transfers(self) -> Lengths:
        return Lengths.of(each.offset_ms for each in self.conversation.transfers)

    @property
    def has_suggestions(self) -> bool:
        return bool(self.said["suggested"].any())

    @property
    def is_veiled(self) -> bool:
        return VEILED.pk in self.speakers


@dataclass(frozen=True)
class Reader:
    """One person's way of finding a project's conversations. A tier that hides its suggestions gives none."""

    veil: Veil
    gap_ms: int
    suggestions: bool

    @property
    def project(self) -> Project:
        return self.veil.project

    @cached_property
    def speaker_tier(self) -> Tier:
        return speaker_tier(self.project)

    @cached_property
    def survey(self) -> Survey:
        return survey_of(self.project, self.gap_ms, suggestions=self._suggests(self.speaker_tier))

    def survey_in(self, recording: Recording) -> Survey:
        tier = self.speaker_tier
        return survey_in(tier, [recording.pk], self.gap_ms, suggestions=self._suggests(tier))

    @property
    def totals(self) -> list[Total] | None:
        """None for someone who could work out from them what the veil hides."""
        return None if self.project.blind_share and self.veil.role == Role.ANNOTATOR else self.survey.totals

    @cached_property
    def affect_tiers(self) -> list[Tier]:
        return [tier for tier in self._tiers if tells_of_affect(tier)]

    def described(self, survey: Survey, rows: Sequence[int] | Ints) -> list[Description]:
        spans, speech = survey.spans[np.array(rows, int)], [survey.said_in(row).copy() for row in rows]
        if not speech:
            return []
        recordings = self.project.recordings.in_bulk(set(spans["recording"].tolist()))
        hidden = self._hidden(self.speaker_tier, np.concatenate(speech))
        for said, own in zip(speech, np.split(hidden, np.cumsum(list(map(len, speech)))), strict=False):
            said["label"][own] = VEILED.pk
        speakers = self.speaker_tier.labels.in_bulk() | {VEILED.pk: VEILED}
        with_units = (tier for tier in self._tiers if tier.unit == UNIT)
        labels = {tier: covering(spans, self.said(tier, spans, recordings)) for tier in with_units}
        affect = {tier: prevailing(spans, self.said(tier, spans, recordings)) for tier in self.affect_tiers}
        return [
            Description(recordings[pk], said, {n: speakers[n] for n in heard}, _values(labels, at), _values(affect, at))
            for at, (pk, said) in enumerate(zip(spans["recording"].tolist(), speech, strict=True))
            for heard in [dict.fromkeys(said["label"].tolist())]
            if pk in recordings and heard.keys() <= speakers.keys()  # or they were removed meanwhile
        ]

    def affect_in(self, found: Description) -> dict[Tier, Records]:
        """Of `SAID`, for each tier that tells of affect in a conversation."""
        spans = np.array([(found.recording.pk, *found.span)], STRETCH)
        return {value.tier: self.said(value.tier, spans, [found.recording.pk]) for value in found.affect}

    def said(self, tier: Tier, spans: Records, recordings: Collection[int] | None) -> Records:
        """Of `SAID`: what this person may see of a tier in some spans, which lie in `recordings`."""
        said = said_on(tier, recordings, published(tier) if self._suggests(tier) else None)
        said = said[touched(said, spans)]
        shown: Records = said[~self._hidden(tier, said)]
        return shown

    @cached_property
    def _tiers(self) -> list[Tier]:
        return list(self.project.tiers.exclude(kind=Tier.Kind.TEXT).prefetch_related("labels"))

    def _suggests(self, tier: Tier) -> bool:
        return self.suggestions and not tier.hide_suggestions

    def _hidden(self, tier: Tier, said: Records) -> Mask:
        hidden, by_people = np.zeros(len(said), bool), ~said["suggested"]
        hidden[by_people] = self.veil.hides(tier, said[by_people])
        return hidden


def tells_of_affect(tier: Tier | TierInfo) -> bool:
    return not (tier.role or tier.unit) and tier.name.casefold() in ("affect", *RATING_TIERS)


def _values(answers: dict[Tier, dict[int, Answer]], at: int) -> list[Value]:
    return [Value.of(tier, own[at]) for tier, own in answers.items() if at in own]
