"""The geometry of the pages' drawings. Paths lie in a box of `WIDTH` by `HEIGHT`, which the page stretches."""

from collections.abc import Sequence
from itertools import groupby, pairwise
from typing import NamedTuple

import numpy as np

from annotation.models import Label, Tier
from conversations.ml.figures import Part
from conversations.ml.plots import ByType, Group, OnPlane, Plot, Point, padded
from conversations.ml.said import STRETCH, label_lengths, mean_ratings
from conversations.selectors.descriptions import Description
from ml.affect.scale import Scale
from ml.arrays import Floats, Records
from ml.time import Span

WIDTH, HEIGHT = 100_000, 100
#: A lane of the list, and one of ratings, has at most this many steps.
GLANCE_STEPS, RATING_STEPS = 250, 2000
#: Past this a plot draws an even sample. Its means are still of all.
MOST_POINTS = 3000
SHADES = 5


class Lane(NamedTuple):
    name: str
    colour: str
    #: Paths.
    labelled: str
    suggested: str


class Bar(NamedTuple):
    name: str
    n: int
    #: Of the highest.
    share: float


class Dot(NamedTuple):
    point: Point
    #: Percentages, from the top left.
    x: float
    y: float
    #: From 0 to `SHADES` − 1, by its rating.
    shade: int


class Strip(NamedTuple):
    group: Group
    dots: list[Dot]
    #: Where the means are, as percentages.
    people: float | None
    with_suggestions: float | None


def by_talk(description: Description) -> list[tuple[Label, Part]]:
    """The speakers, with whoever talks most first."""
    named = {label.name: label for label in description.speakers.values()}
    return [(named[part.speaker], part) for part in sorted(description.parts, key=lambda part: -part.talk_ms)]


def glance(description: Description, label: Label) -> Lane:
    """A lane of bounded size. For a long conversation it has how much of each stretch a speaker talks."""
    if len(description.said) <= GLANCE_STEPS:
        return lane(label, description.said, description.span)
    own, stretches = description.said[description.said["label"] == label.pk], _cut(description, GLANCE_STEPS)

    def path(said: Records) -> str:
        talk_ms = label_lengths(stretches, said)[1].sum(axis=0)
        return _area(talk_ms / (stretches["end"] - stretches["start"]), 0)

    return Lane(label.name, label.colour, path(own[~own["suggested"]]), path(own) if own["suggested"].any() else "")


def lane(label: Label, said: Records, within: Span) -> Lane:
    """Each interval that has the label."""
    own = said[said["label"] == label.pk]
    paths = (blocks(own[["start", "end"]][own["suggested"] == each].tolist(), within) for each in (False, True))
    return Lane(label.name, label.colour, *paths)


def blocks(spans: Sequence[tuple[int, int]], within: Span) -> str:
    edges = ((np.array(spans).reshape(-1, 2).clip(*within) - within.start) * WIDTH / within.length).round().astype(int)
    return "".join(f"M{start} 0H{max(end, start + 1)}V{HEIGHT}H{start}" for start, end in edges.tolist())


def rating_lane(description: Description, tier: Tier, said: Records) -> Lane:
    """Up and down from the middle of the scale."""
    stretches = _cut(description, RATING_STEPS)
    means = (mean_ratings(stretches, said[said["suggested"] == each]) for each in (False, True))
    return Lane(tier.name, "", *(_area((each - tier.low) / (tier.high - tier.low), 0.5) for each in means))


def histogram(lengths_ms: Sequence[int], edges: Sequence[float]) -> list[Bar]:
    """`edges` are in seconds. There is a bar before the first, and one from the last on."""
    words = [f"{edge:g}".replace("-", "−") for edge in edges]
    names = [f"under {words[0]}", *(f"{low} to {high}" for low, high in pairwise(words)), f"{words[-1]} or more"]
    counts = np.bincount(np.digitize(lengths_ms, np.array(edges) * 1000), minlength=len(names))
    return list(map(Bar, names, counts.tolist(), (counts / counts.max(initial=1)).tolist(), strict=True))


def strips(plot: ByType) -> list[Strip]:
    def strip(group: Group) -> Strip:
        ratings, down = plot.places(group).T
        means = (group.people.mean, group.with_suggestions.mean if group.people.n < len(group.points) else None)
        dots = _dots(plot, group.points, [along(plot.scale, each) for each in ratings.tolist()], (100 * down).tolist())
        return Strip(group, dots, *(None if mean is None else along(plot.scale, mean) for mean in means))

    return list(map(strip, plot.groups))


def scatter(plot: OnPlane) -> list[Dot]:
    across, up = 100 * plot.shares(plot.points).T
    return _dots(plot, plot.points, across.tolist(), (100 - up).tolist())


def along(scale: Scale, rating: float) -> float:
    """A percentage of a strip."""
    low, high = padded(scale)
    return 100 * (rating - low) / (high - low)


def _dots(plot: Plot, points: Sequence[Point], x: Sequence[float], y: Sequence[float]) -> list[Dot]:
    every, scale = -(-len(plot.points) // MOST_POINTS) or 1, plot.scale
    shades = [round((SHADES - 1) * (point.rating - scale.low) / (scale.high - scale.low)) for point in points]
    dots = list(map(Dot, points, x, y, shades, strict=True))[::every]
    return sorted(dots, key=lambda dot: not dot.point.suggested)  # people's on top


def _cut(description: Description, most: int) -> Records:
    """The conversation as equal stretches."""
    edges = np.linspace(*description.span, min(most, description.span.length) + 1).round()
    stretches = np.zeros(len(edges) - 1, STRETCH)
    stretches["recording"], stretches["start"], stretches["end"] = description.recording.pk, edges[:-1], edges[1:]
    return stretches


def _area(heights: Floats, base: float) -> str:
    """Equal steps from 0 at the bottom to 1 at the top, filled from `base`. NaN is a gap."""
    floor, path, reached = round(HEIGHT * (1 - base)), [], 0
    for y, run in groupby(np.where(np.isnan(heights), -1, HEIGHT * (1 - heights)).round().astype(int).tolist()):
        start, reached = reached, reached + len(list(run))
        if y >= 0 and (base or y != floor):
            left, right = (WIDTH * each // len(heights) for each in (start, reached))
            # A rating in the very middle must not look like none.
            top, bottom = (floor - 2, floor + 2) if abs(y - floor) < 2 and base else (y, floor)
            path.append(f"M{left} {top}H{right}V{bottom}H{left}")
    return "".join(path)
