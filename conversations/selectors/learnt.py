"""What a project's labels can say of live speech. Rounds keep no classifiers, so these are fitted when first needed."""

from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import Path

from annotation import paths
from annotation.models import Project, Tier
from annotation.selectors.ratings import RatingMarks, marks_of
from annotation.selectors.rounds import current_fits, published_pool, space_of
from conversations.ml.readers import Labeller, Rater
from conversations.selectors.studies import aspect_tiers
from conversations.taxonomy import UNIT, Aspect
from ml.affect.examples import segment_ratings
from ml.learning.space import Space
from ml.threads import threads_for

AFFECT = "affect"
#: The fields of a `Context` that hold a label, by the name or the `Aspect` of their tiers.
LABELLED = {AFFECT: "affect", Aspect.TYPE: "type", Aspect.SPEECH_EVENT: "speech_event"}


@dataclass(frozen=True)
class Learnt:
    #: Of segments, and of conversations.
    space: Space | None = None
    space_stem: str = ""
    unit_space: Space | None = None
    #: Each with the unit of its tier, by a segment tier's name or a conversation tier's `Aspect`.
    readers: dict[str, tuple[str, Labeller | Rater]] = field(default_factory=dict)

    @property
    def missing(self) -> list[str]:
        known = {key for key, (_, reader) in self.readers.items() if isinstance(reader, Labeller)}
        return [name for key, name in LABELLED.items() if key not in known]


def learnt_in(project: Project) -> Learnt:
    # Classic features are made from samples, which never arrive.
    if not project.round_id or project.features != Project.Features.ENCODER:
        return Learnt()
    return _of_round(paths.rounds(project.pk), project, project.round_id)


@lru_cache(maxsize=8)
def _of_round(folder: Path, project: Project, round_id: int) -> Learnt:
    if not (round := project.round) or not (space := space_of(round)):
        return Learnt()
    fits, unit_space = current_fits(project), space_of(round, UNIT)
    tiers = {
        tier.name: tier
        for tier in project.tiers.filter(unit="")
        if tier.kind == Tier.Kind.RATING or tier.name == AFFECT
    }
    tiers |= {aspect.value: tier for aspect, tier in aspect_tiers(project).items() if unit_space}
    readers = {
        key: (tier.unit, reader)
        for key, tier in tiers.items()
        if (fit := fits.get(tier.pk)) and fit.suggestions and (reader := _of_fit(folder, tier, fit.suggestions))
    }
    return Learnt(space, round.space, unit_space, readers)


@lru_cache(maxsize=64)
def _of_fit(folder: Path, tier: Tier, stem: str) -> Labeller | Rater | None:
    """A fit outlives the rounds that leave its tier and the pool as they were."""
    if not (pool := published_pool(tier.project, tier.unit)):
        return None
    marks = marks_of(tier)
    with threads_for(0):
        if isinstance(marks, RatingMarks):
            return Rater.fit(pool, segment_ratings(pool.segments, marks.rated, marks.strokes, marks.voiceless))
        return Labeller.fit(pool, marks.on(pool.segments).labels)
