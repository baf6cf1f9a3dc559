"""Settled items to practise on, and how people have done."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from datetime import datetime

import numpy as np
from django.contrib.auth.models import User

from annotation.models import PracticeAnswer, Project, Recording, Tier
from annotation.selectors.audio import with_context
from annotation.selectors.blind import waiting
from annotation.selectors.consensus import standing
from annotation.selectors.marks import PLACED, as_marks
from ml.arrays import Ints, Records
from ml.audio.read import LONGEST_CLIP_MS
from ml.learning.coverage import touched
from ml.time import Span

#: A score is also given for this many latest answers, to show what has been learnt.
LATELY = 20


@dataclass(frozen=True)
class Exercise:
    tier: Tier
    recording: Recording
    span: Span
    channel: int | None

    @property
    def window(self) -> Span:
        return with_context(self.recording, self.span)


@dataclass(frozen=True)
class Score:
    user: str
    tier: Tier
    answered: int
    right: int
    #: The share of the latest answers that are right.
    lately: float
    last: datetime

    @property
    def share(self) -> float:
        return self.right / self.answered


def exercises(tier: Tier, user: User, count: int) -> list[Exercise]:
    """Those that a reviewer decided or people agreed on, and then those with one label. The classes take turns.

    None is one that the person has labelled or practised on, or that is still waiting for blind answers.
    """
    found, project = standing(tier), tier.project
    tried = as_marks(tier.practiceanswer_set.filter(user=user), *PLACED)
    barred = [tried, as_marks(tier.annotation_set.filter(author=user), *PLACED)]
    if project.blind_share:
        barred.append(as_marks(tier.blinditem_set.filter(waiting(tier, project.blind_people)), *PLACED))
    had = Counter(_classes(tier, found[touched(found, tried)]).tolist())
    can_be_heard = (found["end"] - found["start"] <= LONGEST_CLIP_MS) | bool(tier.unit)  # a unit is streamed
    found = found[~touched(found, np.concatenate(barred)) & can_be_heard]

    rng = np.random.default_rng([user.pk, len(tried)])
    found = found[rng.permutation(len(found))]
    is_lone, classes = ~found["decided"] & (found["count"] < 2), _classes(tier, found)
    turns = np.zeros(len(found), int)
    for each in np.unique(classes).tolist():
        own = np.flatnonzero(classes == each)
        turns[own[np.argsort(is_lone[own], kind="stable")]] = had[each] + np.arange(len(own))
    first = np.lexsort([turns, is_lone])[:count]
    # Shuffled, or the turns would give the answers away.
    first = first[np.lexsort([rng.random(len(first)), is_lone[first]])]
    recordings = project.recordings.in_bulk(found["recording"][first].tolist())
    places = found[["recording", "start", "end", "channel"]][first].tolist()
    return [Exercise(tier, recordings[pk], Span(start, end), channel or None) for pk, start, end, channel in places]


def scores(project: Project, user: User | None = None) -> list[Score]:
    """For each tier that the person, or each person, has practised on."""
    answers = PracticeAnswer.objects.filter(tier__project=project, **({"user": user} if user else {}))
    results, last = defaultdict(list), {}
    rows = answers.order_by("pk").values_list("user__username", "tier", "is_right", "created")
    for name, tier, is_right, created in rows:
        results[name, tier].append(is_right)
        last[name, tier] = created
    tiers = project.tiers.in_bulk()
    return [
        Score(name, tiers[tier], len(own), sum(own), float(np.mean(own[-LATELY:])), last[name, tier])
        for (name, tier), own in sorted(results.items())
    ]


def _classes(tier: Tier, found: Records) -> Ints:
    """(found,) each one's label, or on a rating tier its nearest stop."""
    classes: Ints = tier.scale.nearest_stops(found["rating"]) if tier.kind == Tier.Kind.RATING else found["label"]
    return classes
