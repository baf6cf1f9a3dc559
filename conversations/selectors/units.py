"""Conversations as what the template's tiers are labelled by: see `annotation.units`."""

from functools import cached_property

import numpy as np
from django.db.models import Count

from annotation.models import Fit, Project
from annotation.selectors.rounds import suggestions_of
from conversations.ml import pooling
from conversations.ml.turns import Talk, conversations
from conversations.selectors.studies import study_of
from conversations.selectors.talk import Suggestions, talk_in
from ml.arrays import Floats, Records
from ml.learning.pool import SPAN, Pool


class Conversations:
    WHEN_NONE = (
        "There are no conversations yet. They are found on the speaker tier, so label or import some speakers first. "
        "The Conversations page can count suggested speakers too."
    )

    def __init__(self, project: Project, pool: Pool, speakers: Fit | None) -> None:
        self._project, self._pool, self._speakers, self._study = project, pool, speakers, study_of(project)

    @property
    def version(self) -> str:
        # Imported suggestions stand in for an untrained speaker tier, and are no part of its fit.
        imports = self._study.with_suggestions and self._project.imports.aggregate(Count("pk"), Count("undone"))
        return repr((pooling.VERSION, self._study.gap_ms, imports))

    @cached_property
    def spans(self) -> Records:
        found = (
            (recording, *each.span, 0)
            for recording, talk in sorted(self._talk.items())
            for each in conversations(talk, self._study.gap_ms)
        )
        return np.fromiter(found, SPAN)

    def vectors(self, spans: Records) -> Floats:
        return pooling.vectors(self._pool, self._talk, spans)

    @cached_property
    def _talk(self) -> dict[int, list[Talk]]:
        suggestions = Suggestions(suggestions_of(self._project, self._speakers), self._pool)
        return talk_in(self._project, suggestions=suggestions if self._study.with_suggestions else None)
