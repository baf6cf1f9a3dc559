"""What a chart shows, apart from how it is drawn: in the browser, as a table, or as a figure."""

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass

#: None or NaN is a gap.
type Values = Sequence[float | None]
#: The kinds of figure, and their media types.
FIGURES = {"svg": "image/svg+xml", "pdf": "application/pdf", "png": "image/png"}


class Drawable:
    def rows(self) -> Iterator[list[str]]:
        """The header, then the numbers. Shares are from 0 to 1, and a gap is an empty cell."""
        raise NotImplementedError

    def figure(self, kind: str = "svg") -> bytes:
        """One of `FIGURES`. The same chart always gives the same bytes."""
        from ml.figures import draw  # matplotlib is slow to import

        return draw(self, kind)


@dataclass(frozen=True)
class Series:
    name: str
    #: Ascending. Each series of a chart has its own.
    x: Sequence[float]
    y: Values
    #: The edges of a band around the line.
    low: Values | None = None
    high: Values | None = None

    def points(self) -> Iterator[tuple[float, float | None, float | None, float | None]]:
        """Each point's x, y, low and high."""
        y, low, high = (known(values, len(self.x)) for values in (self.y, self.low, self.high))
        return zip(map(float, self.x), y, low, high, strict=True)


@dataclass(frozen=True)
class Reference:
    """A horizontal line."""

    name: str
    y: float


@dataclass(frozen=True)
class Chart(Drawable):
    """Lines with bands."""

    title: str
    x_title: str
    y_title: str
    series: Sequence[Series]
    references: Sequence[Reference] = ()
    #: Whether y runs from 0 to 1, and is shown as a percentage.
    is_share: bool = True
    #: Whether both axes are error rates, spaced as normal deviates.
    is_det: bool = False

    def as_json(self) -> str:
        """For the `data-chart` attribute of a `<line-chart>`."""
        series = [{"name": each.name, "points": [list(map(_short, p)) for p in each.points()]} for each in self.series]
        references = [asdict(line) | {"y": _short(float(line.y))} for line in self.references]
        return json.dumps(vars(self) | {"series": series, "references": references}, separators=(",", ":"))

    def rows(self) -> Iterator[list[str]]:
        yield ["series", self.x_title, self.y_title, "low", "high"]
        for series in self.series:
            yield from ([series.name, *map(cell, point)] for point in series.points())
        yield from ([line.name, "", cell(line.y), "", ""] for line in self.references)


@dataclass(frozen=True)
class Matrix(Drawable):
    """A grid of shaded cells, such as a confusion matrix."""

    title: str
    row_title: str
    column_title: str
    row_names: Sequence[str]
    column_names: Sequence[str]
    #: (rows, columns), none below 0.
    values: Sequence[Values]
    is_share: bool = False

    def rows(self) -> Iterator[list[str]]:
        yield [f"{self.row_title} \\ {self.column_title}", *self.column_names]
        for name, values in zip(self.row_names, self.values, strict=True):
            yield [name, *map(cell, values)]


@dataclass(frozen=True)
class Bars(Drawable):
    """A value for each name, with its interval. A gap is shown as undefined, not as 0."""

    title: str
    name_title: str
    value_title: str
    names: Sequence[str]
    values: Values
    low: Values | None = None
    high: Values | None = None
    is_share: bool = True

    def rows(self) -> Iterator[list[str]]:
        yield [self.name_title, self.value_title, "low", "high"]
        columns = (known(values, len(self.names)) for values in (self.values, self.low, self.high))
        yield from ([name, *map(cell, values)] for name, *values in zip(self.names, *columns, strict=True))


def known(values: Values | None, n: int) -> list[float | None]:
    """Plain floats, with None for each gap. No values at all are `n` gaps."""
    if values is None:
        return [None] * n
    return [float(value) if value is not None and math.isfinite(value) else None for value in values]


def cell(value: float | None) -> str:
    return "" if value is None or not math.isfinite(value) else f"{value:.5f}".rstrip("0").rstrip(".")


def _short(value: float | None) -> float | None:
    return None if value is None else round(value, 5)
