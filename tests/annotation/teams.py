"""What the tests of several people's labels share."""

from uuid import uuid4

from annotation.services import annotations
from tests.annotation.exporting import rows
from tests.annotation.helpers import say, turn


def each_says(talk, team, n, *labels, tier="speaker"):
    return [say(talk, turn(n), tier, label, user) for user, label in zip(team, labels, strict=False)]


def each_rates(talk, team, n, *ratings):
    tier = talk.project.tiers.get_or_create(name="valence", kind="rating", low=1, high=5, steps=5)[0]
    for user, rating in zip(team, ratings, strict=False):
        annotations.annotate(
            id=uuid4(), recording=talk, span=turn(n), tier=tier, author=user, how="blind", rating=rating
        )
    return tier


def exported(project, **options):
    return [(int(float(row["start"])) // 2, row["label"]) for row in rows(project, **options)]
