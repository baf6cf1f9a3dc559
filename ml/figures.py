"""Charts as figures for print. Lines differ in dash and marker as well as colour, so they survive greyscale."""

import io
import textwrap
import threading
import warnings
from collections.abc import Callable, Sequence
from functools import partial
from itertools import cycle
from typing import Any

import matplotlib.style
import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.figure import Figure
from matplotlib.font_manager import fontManager
from matplotlib.ticker import MaxNLocator, PercentFormatter

from ml import scipy
from ml.arrays import Floats
from ml.charts import Bars, Chart, Drawable, Matrix, Values, known

#: Okabe and Ito's, less the yellow, which is too faint on white.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
DASHES = ("-", (0, (5, 2)), (0, (1, 1.2)), (0, (6, 1.5, 1, 1.5)))
MARKERS = "os^DvPX*"
GREY, FAINT = "#555555", "#e4e4e4"
DET_TICKS = (0.001, 0.005, 0.01, 0.02, 0.05, 0.1, 0.2, 0.4, 0.6)
#: In inches: the text of a one-column page.
WIDTH = 5.5
LONGEST_NAME, LONGEST_TITLE = 32, 160
#: Past these, a figure names only some of its rows, and a matrix's cells hold no numbers.
MOST_NAMED, MOST_NUMBERED = 100, 30
#: For scripts that matplotlib's own font lacks, where installed. An SVG leaves the choice to its reader.
OTHER_FONTS = ("Noto Sans CJK JP", "Noto Sans Devanagari", "Noto Sans Thai", "Arial Unicode MS", "Microsoft YaHei")
STYLE = {
    "font.size": 8.5,
    "figure.titlesize": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": FAINT,
    "text.parse_math": False,
    "svg.fonttype": "none",
    "svg.hashsalt": "earmark",
    "pdf.fonttype": 42,  # journals refuse Type 3 fonts
}
UNDATED: dict[str, Any] = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": {}}

# matplotlib shares its settings and fonts between threads.
_drawing = threading.Lock()


def draw(chart: Drawable, kind: str) -> bytes:
    if isinstance(chart, Chart):
        return framed(chart.title, kind, partial(_lines, chart))
    if isinstance(chart, Matrix):
        return framed(chart.title, kind, partial(_matrix, chart))
    assert isinstance(chart, Bars)
    return framed(chart.title, kind, partial(_bars, chart))


def framed(title: str, kind: str, paint: Callable[[Figure, Axes], None]) -> bytes:
    installed = {font.name for font in fontManager.ttflist}
    fonts = {"font.family": ["sans-serif", *(font for font in OTHER_FONTS if font in installed)]}
    with _drawing, matplotlib.style.context(["default", STYLE, fonts]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing|Matplotlib currently does not support")
        figure = Figure(layout="constrained")
        paint(figure, figure.add_subplot())
        # matplotlib's own wrapping reads dollar signs as mathematics, whatever the settings.
        figure.suptitle(textwrap.fill(_text(title, LONGEST_TITLE), int(13 * figure.get_figwidth())))
        figure.savefig(buffer := io.BytesIO(), format=kind, dpi=300, metadata=UNDATED[kind])
    return buffer.getvalue()


def _lines(chart: Chart, figure: Figure, axes: Axes) -> None:
    handles = []
    for series, colour, dash, marker in zip(chart.series, cycle(COLOURS), cycle(DASHES), cycle(MARKERS)):
        x, y, low, high = np.array(list(series.points()), float).reshape(-1, 4).T
        y = y.clip(DET_TICKS[0]) if chart.is_det else y  # no errors at all would be infinitely far down
        axes.fill_between(x, low, high, color=colour, alpha=0.13, linewidth=0)
        # A point between two gaps has no line to show it.
        drawn = np.pad(np.isfinite(y), 1)
        marked = (np.arange(len(x)) % (len(x) // 12 + 1) == 0) | ~(drawn[:-2] | drawn[2:])
        style = {"linestyle": dash, "marker": marker, "markevery": marked.tolist() or None}
        handles += axes.plot(x, y, color=colour, linewidth=1.3, markersize=3.2, **style)  # type: ignore[arg-type]
    for line, dash in zip(chart.references, cycle(((0, (8, 3)), (0, (2, 2))))):
        handles.append(axes.axhline(line.y, color=GREY, linewidth=0.9, linestyle=dash))
    axes.set(xlabel=_text(chart.x_title, LONGEST_TITLE), ylabel=_text(chart.y_title, LONGEST_TITLE))
    axes.set_xlim(left=min(0, axes.dataLim.x0))
    axes.xaxis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10]))
    low, high = axes.get_ylim()
    axes.set_ylim((max(low, 0), min(high, 1.01)) if chart.is_share else (min(axes.dataLim.y0, 0), high))
    _scale(axes.yaxis, chart.is_share)
    if chart.is_det:
        _deviates(axes)

    names = [_text(each.name) for each in chart.series] + [_text(each.name) for each in chart.references]
    columns = min(4, 72 // (max(map(len, names), default=0) + 6))
    figure.set_size_inches(WIDTH, 3.2 + 0.17 * np.ceil(len(names) / columns))
    if names:
        # A name that starts with an underscore would be left out, so the names are put in afterwards.
        blanks = ["-"] * len(names)
        legend = figure.legend(
            handles, blanks, loc="outside lower center", ncols=columns, frameon=False, handlelength=3
        )
        for text, name in zip(legend.get_texts(), names, strict=True):
            text.set_text(name)


def _deviates(axes: Axes) -> None:
    ends = (0.9 * DET_TICKS[0], DET_TICKS[-1])
    axes.set(xlim=ends, ylim=ends)
    for axis, set_scale in ((axes.xaxis, axes.set_xscale), (axes.yaxis, axes.set_yscale)):
        set_scale("function", functions=(scipy.special.ndtri, scipy.special.ndtr))
        _scale(axis, is_share=True)
        axis.set_ticks(DET_TICKS)


def _matrix(chart: Matrix, figure: Figure, axes: Axes) -> None:
    down, across = len(chart.row_names), len(chart.column_names)
    values = np.array([_array(row, across) for row in chart.values]).reshape(down, across)
    top = 1 if chart.is_share else np.nanmax(values, initial=0) or 1
    is_numbered = max(down, across) <= MOST_NUMBERED
    if values.size:
        mesh = axes.pcolormesh(values, cmap="Blues", vmin=0, vmax=top, rasterized=not is_numbered)
        if not is_numbered:
            figure.colorbar(mesh, shrink=0.5, format=PercentFormatter(1) if chart.is_share else None)
    for row, column in np.argwhere(values != 0) if is_numbered else ():
        value = values[row, column]
        colour = "white" if value > 0.6 * top else "black"
        said = "–" if np.isnan(value) else f"{value:.0%}" if chart.is_share else f"{round(value, 1):.10g}"
        axes.text(column + 0.5, row + 0.5, said, color=colour, fontsize=7, ha="center", va="center")
    left = name_along(axes.yaxis, chart.row_names, 0.5)
    below = name_along(axes.xaxis, chart.column_names, 0.5, rotation=45, ha="right", rotation_mode="anchor")
    axes.set(
        xlabel=_text(chart.column_title, LONGEST_TITLE),
        ylabel=_text(chart.row_title, LONGEST_TITLE),
        ylim=(max(down, 1), 0),
        frame_on=False,
    )
    side = 0.36 if is_numbered else 0.15
    wide, tall = (max(2.2, side * min(n, MOST_NAMED)) for n in (across, down))
    figure.set_size_inches(wide + left + 0.7, tall + 0.7 * below + 0.8)


def _bars(chart: Bars, figure: Figure, axes: Axes) -> None:
    at = np.arange(len(chart.names))
    values, low, high = (_array(each, len(at)) for each in (chart.values, chart.low, chart.high))
    defined = np.isfinite(values)
    axes.barh(at[defined], values[defined], height=0.65, color=COLOURS[5])
    axes.errorbar((low + high) / 2, at, xerr=np.abs(high - low) / 2, fmt="none", color="black", lw=0.9, capsize=2)
    for row in at[~defined] if len(at) <= MOST_NAMED else ():
        axes.text(0.01, row, "undefined", transform=axes.get_yaxis_transform(), color=GREY, va="center", style="italic")
    name_along(axes.yaxis, chart.names, 0)
    axes.set(
        xlabel=_text(chart.value_title, LONGEST_TITLE),
        ylabel=_text(chart.name_title, LONGEST_TITLE),
        ylim=(len(at) - 0.4, -0.6),
    )
    axes.set_xlim(0, 1.01 if chart.is_share else None)
    _scale(axes.xaxis, chart.is_share)
    figure.set_size_inches(WIDTH, 1.1 + 0.22 * min(len(at), MOST_NAMED))


def _scale(axis: Axis, is_share: bool) -> None:
    axis.grid(True)
    axis.set_major_locator(MaxNLocator("auto", steps=[1, 2, 5, 10]))
    if is_share:
        axis.set_major_formatter(lambda share, _: f"{100 * share:.4g}%")


def name_along(axis: Axis, names: Sequence[str], offset: float, **style: Any) -> float:
    """Write names along an axis. Returns about how many inches the longest takes."""
    step = max(1, -(-len(names) // MOST_NAMED))
    shown = [_text(name) for name in names[::step]]
    axis.set_ticks(np.arange(len(names))[::step] + offset, shown, **style)
    axis.set_tick_params(length=0)
    return 0.075 * max(map(len, shown), default=0)


def _array(values: Values | None, n: int) -> Floats:
    return np.array(known(values, n), float)


def _text(text: str, longest: int = LONGEST_NAME) -> str:
    """On one line, and without the control characters that XML forbids."""
    line = " ".join("".join(c if c.isprintable() else " " for c in text).split())
    return line if len(line) <= longest else f"{line[: longest - 1]}…"
