"""Where a project's conversations are, kept in memory until the speaker tier changes."""

from collections.abc import Hashable, Sequence
from functools import lru_cache

import numpy as np
from django.db.models import Count, Max, Sum

from annotation.models import Annotation, Project, Tier
from annotation.selectors.exclusions import left_out_of
from annotation.selectors.recordings import in_order, matching
from annotation.selectors.rounds import current_fits, published_pool
from annotation.selectors.voices import speaker_tier
from conversations.ml.survey import Survey
from conversations.selectors.talk import names_on, published, said_on
from ml.arrays import Ints


def survey_of(project: Project, gap_ms: int, *, suggestions: bool) -> Survey:
    tier = speaker_tier(project)
    # The version is read first, so that a change in between is found by the next caller, not missed.
    return _kept(tier, gap_ms, suggestions, _version(tier, suggestions))


def survey_in(tier: Tier, recordings: Sequence[int] | None, gap_ms: int, *, suggestions: bool) -> Survey:
    return Survey.of(said_on(tier, recordings, published(tier) if suggestions else None), names_on(tier), gap_ms)


def by_name(project: Project, survey: Survey, search: str = "") -> Ints:
    """The survey's conversations in the recordings that match a search, in order of name and then of time."""
    recordings = np.array(in_order(project, matching(project, search), "name"), int)
    rows = np.flatnonzero(np.isin(survey.spans["recording"], recordings))
    sorter = np.argsort(recordings)
    places = sorter[recordings.searchsorted(survey.spans["recording"][rows], sorter=sorter)]
    return rows[np.argsort(places, kind="stable")]


@lru_cache(maxsize=4)
def _kept(tier: Tier, gap_ms: int, suggestions: bool, version: Hashable) -> Survey:
    return survey_in(tier, None, gap_ms, suggestions=suggestions)


def _version(tier: Tier, suggestions: bool) -> str:
    project = tier.project
    tiers = list(project.tiers.exclude(role="").values_list("pk", flat=True))  # a mark of "not voice" counts too
    # An undo leaves the counts as they were, but not the latest retraction. A merge of labels changes their sum.
    figures = (Count("start_ms"), Max("created"), Count("retracted"), Max("retracted"), Sum("label"))
    state = [
        project.created,
        Annotation.with_retracted.filter(tier__in=tiers).aggregate(*figures),
        sorted(left_out_of(project.pk)),
        names_on(tier),
    ]
    if suggestions:
        state += [
            getattr(current_fits(project).get(tier.pk), "pk", None),
            published_pool(project) and project.round and project.round.parts,
            tier.completion_set.aggregate(Count("pk"), Sum("pk")),
            project.imports.aggregate(Count("pk"), Count("undone")),
            project.recordings.count(),
        ]
    return repr(state)
