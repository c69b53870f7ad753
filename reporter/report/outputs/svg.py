"""Drawing charts with matplotlib's SVG renderer.

Every chart has the same fixed layout, so paths and text go straight to the renderer. Figure and Axes would cost more
to import and to set up than the rest of a small build.
"""

import io
import math
from collections.abc import Sequence
from threading import Lock
from typing import Any, Literal

import numpy as np
from matplotlib import rc_context
from matplotlib.backends.backend_svg import RendererSVG
from matplotlib.colors import to_rgb
from matplotlib.font_manager import FontProperties
from matplotlib.markers import MarkerStyle
from matplotlib.path import Path
from matplotlib.text import Text
from matplotlib.ticker import MaxNLocator
from matplotlib.transforms import Affine2D, Bbox, BboxTransform, IdentityTransform

from reporter.core.arrays import Array
from reporter.report.blocks import Axis, Chart, Density, Line

SIZE, WIDE = (164, 150), (493, 158)  # points
LEFT, BOTTOM, RIGHT, TOP = 34, 27, 9, 4
MAX_DOTS = 150
FRAME, TEXT = "#aab1bb", "#56606d"
FONTS = ["Report Inter", "Inter", "Helvetica Neue", "Arial", "DejaVu Sans"]
SUPERSCRIPT = str.maketrans("-0123456789", "⁻⁰¹²³⁴⁵⁶⁷⁸⁹")
SETTINGS: Any = {
    "svg.fonttype": "none",
    "svg.hashsalt": "reporter",
    "svg.image_inline": True,
    "svg.id": None,
    "path.simplify": True,
    "path.simplify_threshold": 0.1,
}
SETTINGS_LOCK = Lock()  # matplotlib's settings are global


def draw(charts: Sequence[Chart]) -> list[bytes]:
    """The same charts give the same bytes, whatever the user's own matplotlib settings."""
    with SETTINGS_LOCK, rc_context(SETTINGS):
        return [Drawing(chart).finish() for chart in charts]


class Drawing:
    def __init__(self, chart: Chart) -> None:
        width, height = WIDE if chart.wide else SIZE
        self.chart, self.output = chart, io.StringIO()
        self.renderer = RendererSVG(
            width, height, self.output, metadata=dict.fromkeys(("Date", "Creator", "Format", "Type"))
        )
        self.box = Bbox([[LEFT, BOTTOM], [width - RIGHT, height - TOP]])
        self.to_page = BboxTransform(Bbox(np.array([chart.x.limits, chart.y.limits]).T), self.box)

    def finish(self) -> bytes:
        if self.chart.density:
            self._density(self.chart.density)
        for line in self.chart.lines:
            self._line(line)
        self._axes()
        self.renderer.finalize()
        text = self.output.getvalue()
        return " ".join(text[text.index("<svg") :].split()).encode()

    def _path(
        self, points: Array, colour: str, width: float, dashes: Sequence[float] = (), fill: float = 0, clip: bool = True
    ) -> None:
        """`points` are on the page, and a NaN breaks the line. `fill` is an opacity."""
        pen = self.renderer.new_gc()
        pen.set_foreground(colour)
        pen.set_linewidth(width)
        pen.set_capstyle("butt")
        pen.set_dashes(0, [dash * width for dash in dashes] or None)
        pen.set_clip_rectangle(self.box if clip else None)
        self.renderer.draw_path(
            pen, Path(points.round(1)), IdentityTransform(), (*to_rgb(colour), fill) if fill else None
        )

    def _text(
        self,
        x: float,
        y: float,
        text: str,
        align: Literal["center", "right"] = "center",
        angle: float = 0,
        size: float = 6.5,
    ) -> None:
        pen = self.renderer.new_gc()
        pen.set_foreground(TEXT)
        font = FontProperties(
            family=FONTS, style="normal", variant="normal", weight="normal", stretch="normal", size=size
        )
        anchor = Text(round(x, 1), round(y, 1), text, horizontalalignment=align, rotation_mode="anchor")
        self.renderer.draw_text(pen, x, self.renderer.height - y, text, font, angle, mtext=anchor)  # y runs down

    def _place(self, x: Array, y: Array) -> Array:
        return np.asarray(self.to_page.transform(np.column_stack([x, y]))).clip(-1e5, 1e5)

    def _line(self, line: Line) -> None:
        style = line.style
        x, y, low, high = (np.array(values, float) for values in (line.x, line.y, line.low, line.high))
        known = np.flatnonzero(np.isfinite(low + high))
        for run in np.split(known, np.flatnonzero(np.diff(known) > 1) + 1) if len(known) else []:
            lower, upper = self._place(x[run], low[run]), self._place(x[run], high[run])
            if len(run) == 1:  # a lone interval is a narrow bar
                lower, upper = (end + np.array([[-3, 0], [3, 0]]) for end in (lower, upper))
            self._path(np.vstack([lower, upper[::-1]]), style.colour, 0, fill=0.14)
        points = self._place(x, y)
        if len(points) > 1:
            self._path(points, style.colour, line.width, style.dashes)
        if line.markers:
            lone = len(points) == 1
            self._markers(points, style.marker, 5.5 if lone else 2.8, style.colour, rim=0.6 * lone)

    def _markers(self, points: Array, shape: str, size: float, colour: str, rim: float) -> None:
        marker, pen = MarkerStyle(shape), self.renderer.new_gc()
        pen.set_foreground("white")
        pen.set_linewidth(rim)
        inside = Path(np.array([point for point in points if self.box.contains(*point)]).reshape(-1, 2).round(1))
        scale = marker.get_transform() + Affine2D().scale(size)
        self.renderer.draw_markers(pen, marker.get_path(), scale, inside, IdentityTransform(), to_rgb(colour))

    def _density(self, density: Density) -> None:
        """Cells shaded by the logarithm of their count, as one small picture. A few rows are dots instead."""
        if sum(density.counts) <= MAX_DOTS:
            centres = (np.column_stack([density.x, density.y]) + 0.5) / density.size
            self._markers(centres * self.box.size + self.box.p0, "o", 3.4, density.colour, rim=0.4)
            return
        shade = np.zeros((density.size, density.size, 1))
        level = np.log(np.array(density.counts, float)) / math.log(max(density.most, 2))
        floor = 0.7 if density.most <= 4 else 0.3
        shade[density.y, density.x, 0] = floor + (1 - floor) * level
        pixels = (
            (255 - shade * (255 - 255 * np.array([*to_rgb(density.colour), 1])))
            .astype(np.uint8)
            .repeat(4, 0)
            .repeat(4, 1)
        )
        stretch = Affine2D().scale(self.box.width, self.box.height)
        self.renderer.draw_image(self.renderer.new_gc(), LEFT, BOTTOM, pixels, stretch)

    def _axes(self) -> None:
        box, gap = self.box, [np.nan, np.nan]
        frame = [[LEFT, box.y1], [LEFT, BOTTOM], [box.x1, BOTTOM]]
        label, ticks = _ticks(self.chart.x)
        self._text(LEFT + box.width / 2, 4, label, size=7)
        for value, text in ticks:
            x = self._place(np.array([value]), np.zeros(1))[0, 0]
            frame += [gap, [x, BOTTOM], [x, BOTTOM - 2.5]]
            self._text(x, BOTTOM - 10.5, text)
        label, ticks = _ticks(self.chart.y)
        self._text(
            max(LEFT - 9 - 3.9 * max(len(text) for _, text in ticks), 6),
            BOTTOM + box.height / 2,
            label,
            angle=90,
            size=7,
        )
        for value, text in ticks:
            y = self._place(np.zeros(1), np.array([value]))[0, 1]
            frame += [gap, [LEFT, y], [LEFT - 2.5, y]]
            self._text(LEFT - 4.5, y - 2.3, text, "right")
        self._path(np.array(frame, float), FRAME, 0.6, clip=False)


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
    found = MaxNLocator(6, steps=[1, 2, 5, 10]).tick_values((low - offset) / scale, (high - offset) / scale)
    decimals = max(0, -math.floor(math.log10(found[1] - found[0]) + 1e-9))
    ticks = [
        (at, f"{round(value, decimals) + 0.0:.{decimals}f}".replace("-", "−"))
        for value in found
        if low <= (at := value * scale + offset) <= high
    ]
    label = axis.label + (f" {'−' if offset > 0 else '+'} {abs(offset):,.12g}" if offset else "")
    return label + (f" (×10{str(power).translate(SUPERSCRIPT)})" if power else ""), ticks or [(low, "")]
