"""Interruptibility by conversation type, and on the affect plane."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from ml.affect.scale import Scale
from ml.arrays import Floats
from ml.charts import Drawable, cell
from ml.time import Span, to_seconds

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

#: Where the thesis cuts each axis of the plane, as shares of its scale.
CUTS = (0.35, 0.65)
SECTORS = [
    f"{up} activation, {across} valence" for up in ("high", "middle", "low") for across in ("low", "middle", "high")
]
#: Steps that fill a square evenly, however few are taken (the R2 sequence).
EVEN_STEPS = (0.7548776662, 0.5698402910)


class Point(NamedTuple):
    """A conversation and its interruptibility."""

    recording: int
    name: str
    span: Span
    rating: float
    #: Whether a suggestion went into its place on this plot.
    suggested: bool
    #: On the plane, in the tiers' own scales.
    valence: float | None = None
    activation: float | None = None


class Mean(NamedTuple):
    n: int
    mean: float | None

    @classmethod
    def of(cls, points: Sequence[Point]) -> Mean:
        return cls(len(points), fmean(point.rating for point in points) if points else None)


@dataclass(frozen=True)
class Group:
    """A type, or a sector."""

    name: str
    points: list[Point]

    @property
    def people(self) -> Mean:
        return Mean.of([point for point in self.points if not point.suggested])

    @property
    def with_suggestions(self) -> Mean:
        return Mean.of(self.points)

    def caption(self, between: str) -> str:
        means = {"": self.people} | ({"all: ": self.with_suggestions} if len(self.points) > self.people.n else {})
        return between.join(f"{who}{mean:.1f} (n = {n})" for who, (n, mean) in means.items() if mean is not None)


@dataclass(frozen=True)
class Plot(Drawable):
    #: Of interruptibility.
    scale: Scale
    groups: list[Group]

    @cached_property
    def points(self) -> list[Point]:
        return [point for group in self.groups for point in group.points]

    def rows(self) -> Iterator[list[str]]:
        yield ["file", "start", "end", "group", "interruptibility", "valence", "activation", "source"]
        for group in self.groups:
            for _, name, span, rating, suggested, *affect in group.points:
                numbers = map(cell, (rating, *affect))
                yield [name, *map(to_seconds, span), group.name, *numbers, "model" if suggested else "person"]


class ByType(Plot):
    def places(self, group: Group) -> Floats:
        """(points, 2) each one's rating, and from 0 to 1 down its strip. Equal ratings are moved apart."""
        jitter = (0.5 + np.arange(len(group.points))[:, None] * EVEN_STEPS) % 1 - 0.5
        step = (self.scale.high - self.scale.low) / (self.scale.steps - 1) if self.scale.steps else 0
        ratings = np.array([point.rating for point in group.points])
        return np.column_stack([ratings + 0.3 * step * jitter[:, 0], 0.5 + 0.7 * jitter[:, 1]])

    def figure(self, kind: str = "svg") -> bytes:
        from ml.figures import framed  # matplotlib is slow to import

        return framed("Interruptibility by conversation type", kind, self._paint)

    def _paint(self, figure: Figure, axes: Axes) -> None:
        from ml.figures import COLOURS, WIDTH, name_along

        for at, group in enumerate(self.groups):
            x, y = self.places(group).T
            fills = ["white" if point.suggested else COLOURS[0] for point in group.points]
            axes.scatter(x, at + y, 12, facecolors=fills, edgecolors=COLOURS[0], linewidths=0.6, alpha=0.7)
            for (_, mean), dash in ((group.with_suggestions, ":"), (group.people, "-")):
                if mean is not None:
                    axes.plot([mean] * 2, [at + 0.1, at + 0.9], color="black", linestyle=dash, linewidth=1.5)
            place = {"transform": axes.get_yaxis_transform(), "va": "center", "fontsize": 7.5}
            axes.text(1.02, at + 0.5, group.caption("\n") or "n = 0", **place)  # type: ignore[arg-type]
        name_along(axes.yaxis, [group.name for group in self.groups], 0.5)
        axes.set(xlabel=_with_key("interruptibility", self.points), ylim=(max(1, len(self.groups)), 0))
        axes.set(xticks=[stop.rating for stop in self.scale.stops], xlim=padded(self.scale))
        axes.xaxis.grid(True)
        figure.set_size_inches(WIDTH, 1.1 + 0.42 * min(len(self.groups), 40))


@dataclass(frozen=True)
class OnPlane(Plot):
    """Its groups are the `SECTORS`."""

    valence: Scale
    activation: Scale

    @classmethod
    def of(cls, points: Sequence[Point], scale: Scale, valence: Scale, activation: Scale) -> OnPlane:
        plane = cls(scale, [Group(name, []) for name in SECTORS], valence, activation)
        shares = plane.shares(points).round(9)
        # What lies on a cut belongs to the middle, on either side.
        across, up = (shares >= CUTS[0]).T.astype(int) + (shares > CUTS[1]).T
        for point, sector in zip(points, (3 * (2 - up) + across).tolist(), strict=True):
            plane.groups[sector].points.append(point)
        return plane

    def shares(self, points: Sequence[Point]) -> Floats:
        """(points, 2) from 0 to 1 along valence and activation."""
        values = np.array([(point.valence, point.activation) for point in points], float).reshape(-1, 2)
        low, high = np.array([(scale.low, scale.high) for scale in (self.valence, self.activation)]).T
        shares: Floats = (values - low) / (high - low)
        return shares

    def figure(self, kind: str = "svg") -> bytes:
        from ml.figures import framed  # matplotlib is slow to import

        return framed("Interruptibility on the affect plane", kind, self._paint)

    def _paint(self, figure: Figure, axes: Axes) -> None:
        from matplotlib.cm import ScalarMappable
        from matplotlib.colors import Normalize

        from ml.figures import GREY, WIDTH

        shades = ScalarMappable(Normalize(self.scale.low, self.scale.high), "viridis")
        edges = shades.to_rgba(np.array([point.rating for point in self.points]))
        fills = np.where([[point.suggested] for point in self.points] or np.zeros((0, 1)), 0, edges)
        across, up = self.shares(self.points).T
        axes.scatter(across, up, 16, facecolors=fills, edgecolors=edges.tolist(), linewidths=0.8, clip_on=False)
        for at, group in enumerate(self.groups):
            x, y = (0, *CUTS)[at % 3], (1, *CUTS[::-1])[at // 3]
            axes.text(x + 0.015, y - 0.015, group.caption("\n"), va="top", fontsize=7.5)
        for cut in CUTS:
            axes.plot([0, 1, np.nan, cut, cut], [cut, cut, np.nan, 0, 1], color=GREY, linewidth=0.6)
        ticks = np.array([0, *CUTS, 1])
        for axis, scale in ((axes.xaxis, self.valence), (axes.yaxis, self.activation)):
            axis.set_ticks(ticks, map(cell, scale.low + ticks * (scale.high - scale.low)))
        axes.set(xlabel=_with_key("valence", self.points), ylabel="activation", xlim=(0, 1), ylim=(0, 1), aspect=1)
        figure.colorbar(shades, ax=axes, shrink=0.6, label="interruptibility")
        figure.set_size_inches(WIDTH, 4.9)


def padded(scale: Scale) -> tuple[float, float]:
    """The ends of an axis, with room for the points at the ends of the scale."""
    room = (scale.high - scale.low) * max(0.06, 0.2 / (scale.steps - 1) if scale.steps else 0)
    return scale.low - room, scale.high + room


def _with_key(title: str, points: Sequence[Point]) -> str:
    return title + "\n(hollow points rest on suggestions)" * any(point.suggested for point in points)
