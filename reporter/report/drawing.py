"""Charts on a matplotlib Axes. The same code serves the page, the figure files and notebooks."""

import io
import math
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from threading import Lock
from typing import Any, cast

import matplotlib
import numpy as np
from matplotlib import axis, dates, ticker
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from reporter.core.forks import in_forks
from reporter.report.cells import Style
from reporter.report.charts import BOTTOM, LEFT, RIGHT, TOP, Axis, Chart, Density, Line

MAX_DOTS = 150
CHARACTER = 4.8  # the points that one of a tick label takes
FRAME, GRID, TEXT = "#8b94a1", "#e6e9ed", "#454f5c"
SETTINGS: Any = {
    "font.size": 8,
    "text.color": TEXT,
    "text.parse_math": False,
    "axes.labelcolor": TEXT,
    "axes.edgecolor": FRAME,
    "axes.linewidth": 0.6,
    "axes.facecolor": "none",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titley": 1.0,
    "axes.formatter.limits": (-3, 5),
    "axes.formatter.offset_threshold": 3,
    "axes.grid": True,
    "axes.axisbelow": True,
    "grid.color": GRID,
    "grid.linewidth": 0.5,
    "xtick.bottom": False,
    "xtick.labelcolor": TEXT,
    "xtick.major.pad": 0.5,
    "ytick.left": False,
    "ytick.labelcolor": TEXT,
    "ytick.major.pad": 0.5,
    "pdf.fonttype": 42,
    "svg.fonttype": "none",
    "svg.hashsalt": "reporter",
}
PAGE_FONTS = "'Report Inter', Inter, 'Helvetica Neue', Arial, 'DejaVu Sans', sans-serif"
NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")  # but can be in a name
IDLE = re.compile(r'font-family: .DejaVu Sans[^;"]*(; )?| transform="rotate\(-0 [^)]*\)"')
_settings_lock = Lock()


@contextmanager
def own_settings() -> Iterator[None]:
    """The same charts give the same bytes, whatever the user's settings. Those are global, so one thread at a time."""
    warnings.filterwarnings("ignore", "Glyph .* missing from", module=r"reporter\.report\.")  # a build names those
    defaults = {key: value for key, value in matplotlib.rcParamsDefault.items() if key != "backend"}
    with _settings_lock, matplotlib.rc_context(defaults | SETTINGS):
        yield


def blank_axes(width: float, height: float) -> Axes:
    """On a figure of its own, of this size in points."""
    figure = Figure((width / 72, height / 72), frameon=False)
    inner_width, inner_height = width - LEFT - RIGHT, height - BOTTOM - TOP
    axes = figure.add_axes((LEFT / width, BOTTOM / height, inner_width / width, inner_height / height))
    axes.xaxis.set_label_coords(0.5, (13 - BOTTOM) / inner_height)
    axes.yaxis.set_label_coords((10 - LEFT) / inner_width, 0.5)
    return axes


def warm_up() -> None:
    """The first chart loads fonts and fills matplotlib's caches, which need not wait for the results."""
    _as_svg([Chart("", "", Axis("x", (0, 1)), Axis("y", (0, 1)))])


def as_svg(charts: Sequence[Chart]) -> list[str]:
    """For the page, whose reader's fonts set the text."""
    return in_forks(_as_svg, charts)


def _as_svg(charts: Sequence[Chart]) -> list[str]:
    """Axes are slow to make, so they are reused."""
    reusable: dict[object, Axes] = {}
    pictures = []
    with own_settings():
        for chart in charts:
            shape = (chart.size, chart.x.scale, chart.y.scale)
            axes = reusable.pop(shape, None) or blank_axes(*chart.size)
            draw(chart, axes)
            pictures.append(_svg(axes))
            if chart.draw is None:
                for artist in [*axes.lines, *axes.collections, *axes.images]:
                    artist.remove()
                reusable[shape] = axes
    return pictures


def _svg(axes: Axes) -> str:
    output = io.StringIO()
    FigureCanvasSVG(cast(Figure, axes.figure)).print_svg(
        output, metadata=dict.fromkeys(("Date", "Creator", "Format", "Type"))
    )
    text = output.getvalue()
    text = " ".join(NOT_XML.sub("", text[text.index("<svg") :]).split()).replace("> <", "><")
    return re.sub("<[^>]+>", _shortened, text).replace("<svg ", f'<svg font-family="{PAGE_FONTS}" ', 1)


def _shortened(tag: re.Match[str]) -> str:
    """Without what the page does not need, which is a third of a chart's bytes."""
    text = re.sub(IDLE, "", tag[0])
    if text.startswith(("<path", "<text", "<use")):
        text = re.sub(r"(?<=\.\d\d)\d+", "", text)  # finer than any printer
    return text


def draw(chart: Chart, axes: Axes) -> None:
    if chart.x.scale == "log":
        axes.set_xscale("log")
    if chart.y.scale == "log":
        axes.set_yscale("log")
    axes.set_xlim(chart.x.limits)
    axes.set_ylim(chart.y.limits)
    ticks = _fitting(chart.x.ticks, chart.size[0] - LEFT - RIGHT) if chart.x.thinned else chart.x.ticks
    _label(axes.xaxis, replace(chart.x, ticks=ticks))
    _label(axes.yaxis, chart.y)
    if chart.density:
        _density(axes, chart.density, chart)
    for at, line in enumerate(chart.lines):
        for artist in _line(axes, line):
            artist.set_gid(f"{line.style.name}-{at}-{type(artist).__name__}")  # by which the page hides a model
    if chart.draw:
        chart.draw(axes)


def _fitting(ticks: Sequence[tuple[float, str]], room: float) -> Sequence[tuple[float, str]]:
    """Evenly spaced ticks whose labels do not touch, with the last one."""
    longest = max((len(line) for _, text in ticks for line in text.split("\n")), default=0)
    return ticks[:: -max(1, math.ceil(len(ticks) * (longest + 1.5) * CHARACTER / room))][::-1]


def _label(side: axis.Axis, spec: Axis) -> None:
    side.set_label_text(spec.label)
    if spec.ticks:
        side.set_major_locator(ticker.FixedLocator([at for at, _ in spec.ticks]))
        side.set_major_formatter(ticker.FixedFormatter([text for _, text in spec.ticks]))
    elif spec.scale == "date":
        locator = dates.AutoDateLocator(minticks=2, maxticks=6)
        side.set_major_locator(locator)
        side.set_major_formatter(dates.ConciseDateFormatter(locator))
    elif spec.scale == "log":
        side.set_major_locator(ticker.LogLocator(subs=(1, 2, 5) if spec.limits[1] < 200 * spec.limits[0] else (1,)))
        side.set_major_formatter(ticker.StrMethodFormatter("{x:g}"))
    else:
        side.set_major_locator(ticker.MaxNLocator(6, steps=[1, 2, 5, 10], min_n_ticks=3))
        side.set_major_formatter(ticker.ScalarFormatter())
    side.set_minor_locator(ticker.NullLocator())


def line_style(style: Style) -> Any:
    return (0, style.dashes) if style.dashes else "solid"


def _line(axes: Axes, line: Line) -> Iterator[Artist]:
    style = line.style
    x, y, low, high = (np.array(values, float) for values in (line.x, line.y, line.low, line.high))
    if len(low):
        yield from _band(axes, line, x, low, high)
    alone = len(x) == 1 or not line.joined
    drawn = Line2D(
        x,
        y,
        color=style.colour,
        linewidth=line.width,
        linestyle="none" if alone else line_style(style),
        solid_capstyle="butt",
        marker=style.marker if line.markers or not line.joined else "none",
        markersize=6.5 if alone else 3.4,
        markeredgecolor="white",
        markeredgewidth=0.6 if alone else 0,
    )
    yield axes.add_line(drawn)


def _band(axes: Axes, line: Line, x: Any, low: Any, high: Any) -> Iterator[Artist]:
    """A point with no neighbour to span a band with gets a bar."""
    known = np.pad(np.isfinite(low + high), 1)
    lone = known[1:-1] & ~(known[:-2] | known[2:]) if line.joined else known[1:-1]
    if line.joined:
        yield axes.fill_between(x, low, high, known[1:-1] & ~lone, color=line.style.colour, alpha=0.14, linewidth=0)
    if lone.any():
        yield axes.vlines(x[lone], low[lone], high[lone], color=line.style.colour, linewidth=1)


def _density(axes: Axes, density: Density, chart: Chart) -> None:
    """Cells shaded by the logarithm of their count, as one small picture. A few rows are dots instead."""
    if sum(density.counts) <= MAX_DOTS:
        x, y = (
            np.interp(np.add(cells, 0.5), (0, density.size), side.limits)
            for cells, side in ((density.x, chart.x), (density.y, chart.y))
        )
        axes.plot(x, y, "o", color=density.colour, markersize=3.4, markeredgecolor="white", markeredgewidth=0.4)
        return
    shade = np.zeros((density.size, density.size, 1))
    floor = 0.7 if density.most <= 4 else 0.3
    shade[density.y, density.x, 0] = floor + (1 - floor) * np.log(density.counts) / math.log(max(density.most, 2))
    colours = 1 - shade * (1 - np.array(to_rgb(density.colour)))
    pixels = (255 * np.dstack([colours, shade > 0])).astype(np.uint8)  # the grid shows through empty cells
    sharp = pixels.repeat(4, 0).repeat(4, 1)  # for viewers that blur a picture as they enlarge it
    axes.imshow(
        sharp, origin="lower", extent=(*chart.x.limits, *chart.y.limits), aspect="auto", interpolation="none", zorder=1
    )
