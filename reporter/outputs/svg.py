"""Drawing charts with matplotlib."""

import io
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from threading import Lock
from typing import Any

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.backends.backend_svg import FigureCanvasSVG
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Polygon
from matplotlib.ticker import MaxNLocator

from reporter.report.blocks import Axis, Chart, Density, Line

SIZE, WIDE = (2.28, 2.08), (6.85, 2.2)  # inches
LEFT, BOTTOM, RIGHT, TOP = 0.47, 0.37, 0.12, 0.05
MUTED = "#56606d"
SUPERSCRIPT = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
SETTINGS: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "reporter",
    "text.parse_math": False,
    "font.size": 7,
    "font.sans-serif": ["Report Inter", "Inter", "Helvetica Neue", "Arial", "DejaVu Sans"],
    "axes.edgecolor": "#aab1bb",
    "axes.linewidth": 0.6,
    "axes.labelcolor": MUTED,
    "axes.spines.top": False,
    "axes.spines.right": False,
    **{
        f"{axis}tick.{key}": value
        for axis in "xy"
        for key, value in {
            "color": "#aab1bb",
            "labelcolor": MUTED,
            "labelsize": 6.5,
            "major.size": 2.5,
            "major.width": 0.6,
            "major.pad": 2,
        }.items()
    },
}
DRAWING = Lock()  # matplotlib's settings are global


@contextmanager
def drawing() -> Iterator["Canvas"]:
    """The user's own matplotlib settings neither reach the report nor are changed by it."""
    defaults: Any = {key: value for key, value in dict.items(matplotlib.rcParamsDefault) if key != "backend"}
    with DRAWING, matplotlib.rc_context(defaults | SETTINGS):
        yield Canvas()


class Canvas:
    """One figure, used again for every chart: making axes and ticks costs more than drawing them."""

    def __init__(self) -> None:
        self.figure = Figure()
        self.output = FigureCanvasSVG(self.figure)
        self.axes = Axes(self.figure, (0, 0, 1, 1))
        self.figure.add_axes(self.axes)
        self.figure.patch.set_visible(False)
        self.axes.patch.set_visible(False)

    def svg(self, chart: Chart) -> bytes:
        axes = self.axes
        width, height = WIDE if chart.wide else SIZE
        self.figure.set_size_inches(width, height)
        axes.set_position((LEFT / width, BOTTOM / height, 1 - (LEFT + RIGHT) / width, 1 - (BOTTOM + TOP) / height))
        for artist in [*axes.lines, *axes.patches, *axes.images]:
            artist.remove()
        if chart.density:
            axes.imshow(
                _picture(chart.density),
                extent=(*chart.x.limits, *chart.y.limits),
                origin="lower",
                aspect="auto",
                interpolation="none",
            )
        for line in chart.lines:
            self._add(line)
        axes.set(xlim=chart.x.limits, ylim=chart.y.limits)
        for own, axis, place in (
            (axes.xaxis, chart.x, (0.5, -0.22 / (height - BOTTOM - TOP))),
            (axes.yaxis, chart.y, (-0.35 / (width - LEFT - RIGHT), 0.5)),
        ):
            label, ticks = _ticks(axis)
            own.set_ticks([at for at, _ in ticks], [text for _, text in ticks])
            own.set_label_text(label)
            own.set_label_coords(*place)
        axes.set_title("", y=1)
        text = io.StringIO()
        self.output.print_svg(text, metadata=dict.fromkeys(("Date", "Creator", "Format", "Type")))
        return " ".join(text.getvalue()[text.getvalue().index("<svg") :].split()).encode()

    def _add(self, line: Line) -> None:
        style = line.style
        x, y, low, high = (np.array(values, float) for values in (line.x, line.y, line.low, line.high))
        known = np.flatnonzero(np.isfinite(low + high)) if len(low) else np.zeros(0, int)
        for run in np.split(known, np.flatnonzero(np.diff(known) > 1) + 1):
            if len(run) == 1:
                self.axes.add_artist(
                    Line2D(x[run].repeat(2), [*low[run], *high[run]], color=style.colour, linewidth=3, alpha=0.25)
                )
            elif len(run):
                outline = np.column_stack([np.append(x[run], x[run[::-1]]), np.append(low[run], high[run[::-1]])])
                self.axes.add_artist(Polygon(outline, facecolor=style.colour, alpha=0.14, linewidth=0))
        lone = len(x) == 1
        self.axes.add_artist(
            Line2D(
                x,
                y,
                color=style.colour,
                linewidth=line.width,
                linestyle=(0, style.dashes) if style.dashes else "-",
                marker=style.marker if line.markers else "",
                markersize=5.5 if lone else 2.8,
                markeredgecolor="white",
                markeredgewidth=0.6 if lone else 0,
            )
        )


def _picture(density: Density) -> Any:
    """Cells shaded by the logarithm of their count. Few rows are drawn larger, as dots."""
    shade = np.zeros((density.size, density.size))
    level = np.log(np.array(density.counts, float)) / math.log(max(density.most, 2))
    floor = 0.6 if density.most <= 4 else 0.22
    shade[density.y, density.x] = floor + (0.95 - floor) * level
    pixels = 255 - shade[..., None] * (255 - 255 * np.array(to_rgb(density.colour)))
    return pixels.astype(np.uint8).repeat(4, 0).repeat(4, 1)


def _ticks(axis: Axis) -> tuple[str, Sequence[tuple[float, str]]]:
    """Labels of a few characters. A common offset or power of ten moves into the axis's title."""
    if axis.ticks:
        return axis.label, axis.ticks
    low, high = axis.limits
    offset = 0.0
    if max(abs(low), abs(high)) > 500 * (high - low):
        offset = round(low, -math.ceil(math.log10(high - low)))
    power = math.floor(math.log10(max(abs(low - offset), abs(high - offset))))
    power = 0 if -2 <= power <= 3 else power // 3 * 3
    scale = 10.0**power
    found = MaxNLocator(5, steps=[1, 2, 5, 10]).tick_values((low - offset) / scale, (high - offset) / scale)
    decimals = max(0, -math.floor(math.log10(found[1] - found[0]) + 1e-9))
    ticks = [
        (at, f"{round(value, decimals) + 0.0:.{decimals}f}".replace("-", "−"))
        for value in found
        if low <= (at := value * scale + offset) <= high
    ]
    label = axis.label + (f" {'−' if offset > 0 else '+'} {abs(offset):,.12g}" if offset else "")
    return label + (f" (×10{str(power).translate(SUPERSCRIPT)})" if power else ""), ticks
