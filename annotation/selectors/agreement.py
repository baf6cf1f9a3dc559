"""How far people agree on each tier, by the labels that they gave without sight of anyone else's or the model's."""

from dataclasses import dataclass
from typing import NamedTuple

from django.contrib.auth.models import User
from django.db.models import Exists, F, OuterRef, Q, QuerySet

from annotation.models import Annotation, Change, Label, Project, Step, Tier
from annotation.selectors.exclusions import left_out_of
from annotation.selectors.marks import as_votes, by_several
from annotation.selectors.projects import learnt_tiers
from ml.agreement.panel import Figures, Panel


@dataclass(frozen=True)
class Agreement:
    tier: Tier
    figures: Figures
    #: Two names, or none for everyone who is not left out.
    people: tuple[str, ...] = ()
    #: For everyone: the sounds that only one person labelled.
    lone: int | None = None

    @property
    def icc_form(self) -> str:
        return "" if not self.figures.icc else "ICC(2,1)" if self.people else "ICC(1,1)"

    @property
    def reason(self) -> str:
        """Why a coefficient has no value, if one has none."""
        figures = self.figures
        return next((each.reason for each in (figures.alpha, figures.kappa, figures.icc) if each and each.reason), "")


class Confused(NamedTuple):
    tier: Tier
    labels: tuple[Label, Label]
    #: How often two people gave one each, and that as a share of the times that one of them gave either.
    times: int
    share: float


@dataclass(frozen=True)
class TierAgreement:
    overall: Agreement
    pairs: list[Agreement]
    confused: list[Confused]


def agreement_in(project: Project, *, imported: bool = False, only: User | None = None) -> list[TierAgreement]:
    """For each tier on which two people labelled one sound. With `only`, the pairs are that person's."""
    found = (_agreement_on(tier, imported, only) for tier in learnt_tiers(project))
    return [each for each in found if each]


def _own_words(tier: Tier) -> QuerySet[Annotation]:
    """With those that a reviewer has replaced by a decision, or correcting the dissenters would raise the agreement."""
    overruled = Step.objects.filter(
        annotation=OuterRef("pk"), is_added=False, change__kind=Change.Kind.DECISION, change__revert=None
    )
    return Annotation.with_retracted.filter(Q(retracted=None) | Exists(overruled), tier=tier)


def _agreement_on(tier: Tier, imported: bool, only: User | None) -> TierAgreement | None:
    hows = [Annotation.How.BLIND, *[Annotation.How.IMPORTED] * imported]
    said, rated = _own_words(tier).filter(how__in=hows), tier.kind == Tier.Kind.RATING
    said = said.filter(Q(start_ms__lt=F("end_ms")) if rated else Q())  # a rating that is a point is part of a trace
    if not by_several(said):
        return None
    panel = Panel(as_votes(said), rated=rated, left_out=left_out_of(tier.project_id))
    if not (pairs := panel.pairs()):
        return None
    names = dict(User.objects.filter(pk__in={pk for pair in pairs for pk in pair}).values_list("pk", "username"))
    shown = [
        Agreement(tier, figures, tuple(sorted(names[pk] for pk in pair)))
        for pair, figures in pairs.items()
        if not only or only.pk in pair
    ]
    labels = tier.labels.in_bulk()
    confused = [
        Confused(tier, (labels[one], labels[other]), times, share)
        for one, other, times, share in panel.confusions()
        if one in labels and other in labels  # one may have been merged away just now
    ]
    overall = Agreement(tier, panel.overall(), lone=panel.lone)
    return TierAgreement(overall, sorted(shown, key=lambda each: each.people), confused)
