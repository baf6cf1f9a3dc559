"""Noting how new labels compare with the suggestions that were published while people gave them.

A round does this just before it replaces those suggestions, so saving a label pays nothing for it.
"""

from collections.abc import Collection, Iterator, Sequence
from uuid import UUID

import numpy as np
from django.db.models import F

from annotation.models import Annotation, Comparison, Fit, Project, Tier
from annotation.selectors.marks import CHANNEL, PLACED, as_marks
from annotation.selectors.rounds import current_fits, pool_of, suggestions_of
from ml.learning.coverage import covered, marks, touched

#: Labels that are given one at a time.
HOWS = (Annotation.How.BLIND, Annotation.How.SHOWN, Annotation.How.ACCEPTED)


def compare(project: Project, tiers: Collection[int]) -> list[Comparison]:
    """Unsaved, for the labels on these tiers since their standing fits were published."""
    fits = [fit for pk, fit in current_fits(project).items() if pk in tiers and fit.suggestions]
    return [Comparison(annotation_id=pk, agrees=agrees) for fit in fits for pk, agrees in _compared(project, fit)]


def save(comparisons: Sequence[Comparison]) -> None:
    """But for those whose annotation has been deleted since, with its recording or its label."""
    there = Annotation.with_retracted.only("pk").in_bulk([each.annotation_id for each in comparisons])
    Comparison.objects.bulk_create([each for each in comparisons if each.annotation_id in there], ignore_conflicts=True)


def _compared(project: Project, fit: Fit) -> Iterator[tuple[UUID, bool]]:
    tier, published = fit.tier, fit.round.created
    every = Annotation.with_retracted.filter(tier=tier, start_ms__lt=F("end_ms"))
    new = every.filter(created__gt=published, how__in=HOWS, imported=None, is_piece=False)
    rows = list(new.values_list("recording", "start_ms", "end_ms", CHANNEL, "label", "rating", "pk"))
    if not (rows and project.round and (pool := pool_of(project.round, tier.unit))):
        return
    if (suggestions := suggestions_of(project, fit)) is None:
        return
    given = marks((recording, start, end, 0, channel) for recording, start, end, channel, *_ in rows)
    near = pool.rows_of(np.unique(given["recording"]).tolist())
    places = pool.spans(near)
    segments, which = covered(places, given)
    # A label of several segments had no one suggestion. Where there was a label before, the model had learnt it.
    earlier = as_marks(every.filter(created__lte=published, recording__in=new.values("recording")), *PLACED)
    fair = (np.bincount(which)[which] == 1) & ~touched(places[segments], earlier)
    labels = set(tier.labels.values_list("pk", flat=True))
    for suggestion, at in zip(suggestions[near[segments[fair]]], which[fair].tolist(), strict=True):
        *_, label, rating, pk = rows[at]
        if tier.kind != Tier.Kind.RATING:
            if suggestion["label"] in labels:
                yield pk, bool(suggestion["label"] == label)
        elif not np.isnan(suggestion["rating"]):
            own, suggested = tier.scale.nearest_stops(np.array([rating, suggestion["rating"]]))
            yield pk, bool(own == suggested)
