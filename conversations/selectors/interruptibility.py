"""How interruptible conversations were said to be, beside their type and affect."""

from functools import cached_property

from annotation.limits import MOST_NAMED_RECORDINGS
from annotation.models import Tier
from annotation.services.veil import Veil
from conversations.ml.plots import ByType, Group, OnPlane, Point
from conversations.ml.said import Answer, covering, prevailing
from conversations.selectors.descriptions import Reader
from conversations.selectors.studies import aspect_tiers, study_of
from conversations.selectors.surveys import survey_of
from conversations.taxonomy import Aspect
from ml.affect.scale import Scale
from ml.arrays import Records
from ml.time import Span

PLANE = ("valence", "activation")


class Interruptibility:
    """Of the conversations that the project's own settings find, since those are the ones that people label.

    Suggestions only add points: what people's labels alone place stays where it is.
    """

    def __init__(self, veil: Veil, *, suggestions: bool) -> None:
        project, study = veil.project, study_of(veil.project)
        self._reader, self._aspects = Reader(veil, study.gap_ms, suggestions), aspect_tiers(project)
        self.tier = self._aspects.get(Aspect.INTERRUPTIBILITY)
        spans = survey_of(project, study.gap_ms, suggestions=study.with_suggestions).spans
        rated = covering(spans, self._reader.said(self.tier, spans, None)) if self.tier else {}
        names, rows = dict(project.recordings.values_list("pk", "name")), sorted(rated)
        self.conversations, self._spans = len(spans), spans[rows]
        #: The rated conversations, in the order of `_spans`.
        self.points = [
            Point(pk, names.get(pk, ""), Span(*span), rated[row].rating or 0, rated[row].suggested)
            for row, (pk, *span) in zip(rows, self._spans.tolist(), strict=True)
        ]

    @cached_property
    def by_type(self) -> ByType:
        tier = self._aspects.get(Aspect.TYPE)
        groups = {label.pk: Group(label.name, []) for label in tier.labels.all()} if tier else {}
        for at, answer in sorted(covering(self._spans, self._said(tier)).items()) if tier else ():
            point = self.points[at]._replace(suggested=self.points[at].suggested or answer.suggested)
            for label in filter(groups.__contains__, answer.labels):
                groups[label].points.append(point)
        return ByType(_scale(self.tier), list(groups.values()))

    @cached_property
    def on_plane(self) -> OnPlane:
        across, up = self._means.values()
        points = [
            point._replace(
                suggested=point.suggested or across[at].suggested or up[at].suggested,
                valence=across[at].rating,
                activation=up[at].rating,
            )
            for at, point in enumerate(self.points)
            if at in across and at in up
        ]
        return OnPlane.of(points, _scale(self.tier), *map(_scale, self._plane_tiers.values()))

    @property
    def lacking(self) -> dict[str, int]:
        """How many of the rated conversations have no type, no valence and no activation."""
        typed = len({point[:3] for point in self.by_type.points})
        having = {"type": typed} | {name: len(means) for name, means in self._means.items()}
        return {name: len(self.points) - n for name, n in having.items()}

    @cached_property
    def _plane_tiers(self) -> dict[str, Tier | None]:
        named = {tier.name.casefold(): tier for tier in self._reader.affect_tiers if tier.kind == Tier.Kind.RATING}
        return {name: named.get(name) for name in PLANE}

    @cached_property
    def _means(self) -> dict[str, dict[int, Answer]]:
        def means(said: Records) -> dict[int, Answer]:
            return prevailing(self._spans, said) | prevailing(self._spans, said[~said["suggested"]])

        return {name: means(self._said(tier)) if tier else {} for name, tier in self._plane_tiers.items()}

    def _said(self, tier: Tier) -> Records:
        recordings = set(self._spans["recording"].tolist())
        return self._reader.said(tier, self._spans, recordings if len(recordings) <= MOST_NAMED_RECORDINGS else None)


def _scale(tier: Tier | None) -> Scale:
    """A tier that is not there has no points, so any will do."""
    return (tier or Tier()).scale
