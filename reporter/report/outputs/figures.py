"""Each chart as a matplotlib Figure that stands alone, with its title and legend, and as files for a paper."""

import io
import math
import os
import textwrap
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import count
from typing import Any

import numpy as np
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.text import Text

from reporter.core.text import did_you_mean, printable, quote
from reporter.errors import InputError
from reporter.report import blocks
from reporter.report.cells import INK, Cell
from reporter.report.charts import BOTTOM, HEIGHT, LEFT, RIGHT, TOP, WIDE, WIDTH, Chart
from reporter.report.document import Document
from reporter.report.drawing import draw, line_style, own_settings
from reporter.report.names import slug

METADATA = {  # without dates, so that bytes repeat, and with the name by which a later build knows its own files
    "pdf": {"Creator": "reporter", "CreationDate": None},
    "svg": {"Creator": "reporter", "Date": None},
    "png": {"Software": "reporter"},
}
DOTS_PER_INCH = 300
LINE, CHARACTER = 12, 4.8  # points that text takes
LEGEND: dict[str, Any] = {
    "loc": "lower center",
    "frameon": False,
    "borderpad": 0,
    "borderaxespad": 0.2,
    "handlelength": 2.6,
    "handletextpad": 0.5,
    "columnspacing": 1.0,
}
RIGHT_COLOUR, MISTAKE_COLOUR = "#d5dee7", "#f47f76"


def figure(document: Document, name: str) -> Figure:
    makers = _makers(document)
    if name not in makers:
        advice = did_you_mean(name, makers) if makers else "This report has no charts."
        raise InputError(f"There is no figure {quote(name)}. {advice}")
    with own_settings():
        made = makers[name]()
        _find_fonts(made)
        made.draw_without_rendering()  # makes the ticks while our settings hold
    return made


def figure_names(document: Document) -> list[str]:
    return list(_makers(document))


def render_figures(document: Document) -> tuple[dict[str, bytes], list[str]]:
    """The files by name, and the characters that no font has."""
    files, missing = {}, []
    with own_settings():
        for name, make in _makers(document).items():
            made = make()
            missing += _find_fonts(made)
            for kind, metadata in METADATA.items():
                made.savefig(output := io.BytesIO(), format=kind, dpi=DOTS_PER_INCH, metadata=metadata)
                files[f"{name}.{kind}"] = output.getvalue()
    return files, missing


def _makers(document: Document) -> dict[str, Callable[[], Figure]]:
    makers: dict[str, Callable[[], Figure]] = {}
    for parts, make in _charts(document):
        name = wanted = "-".join(filter(None, map(slug, parts)))
        for number in count(2):
            if name not in makers:
                break
            name = f"{wanted}-{number}"
        makers[name] = make
    return makers


def _charts(document: Document) -> Iterator[tuple[list[str], Callable[[], Figure]]]:
    """Each with what its name is made of: its kind, model and test set."""
    for chapter in document.sections:
        test_set = ""
        for block in chapter.blocks:
            if isinstance(block, blocks.Heading):
                test_set = block.test_set or test_set
            elif isinstance(block, blocks.Figure):
                for chart in block.charts:
                    model = chart.title.text if chart.title and chart.title.style else ""
                    yield [chart.name, model, test_set], partial(_chart, chart, block.legend)
            elif isinstance(block, blocks.Matrices):
                for title, table in block.tables:
                    yield [block.name, title.text, test_set], partial(_matrix, title, table)


def _chart(chart: Chart, legend: Sequence[Cell]) -> Figure:
    """The page's chart, with room above it for the title and below it for the legend."""
    width, height = chart.size
    handles = _handles(chart, legend)
    labels = [textwrap.fill(printable(text), int((width - 40) / CHARACTER)) for text in handles]
    lengths = [len(line) for label in labels for line in label.splitlines()]
    across = max(1, min(len(labels), int(width // (max(lengths, default=0) * 4.3 + 33))))
    below = LINE * math.ceil(len(lengths) / across)
    title = textwrap.fill(printable(chart.title.text), int((width - LEFT) / 5.4)) if chart.title else ""
    total = height + below + LINE * len(title.splitlines())
    made = Figure((width / 72, total / 72))
    left = LEFT + 5  # for a wider font than the page's
    box = (left / width, (below + BOTTOM) / total, (width - left - RIGHT) / width, (height - BOTTOM - TOP) / total)
    draw(chart, made.add_axes(box))
    if title:
        made.text(box[0], 1 - 3 / total, title, va="top", fontweight="bold", color=INK.colour)
    if handles:
        made.legend(list(handles.values()), labels, ncols=across, **LEGEND)
    return made


def _handles(chart: Chart, legend: Sequence[Cell]) -> dict[str, Line2D]:
    """By name, a sample of each model's line or mark, and of each labelled histogram."""
    styles = {cell.text: cell.style for cell in legend if cell.style}
    styles |= {line.label: line.style for line in chart.lines if line.stepped and line.label}
    handles = {}
    for name, style in styles.items():
        if own := [line for line in chart.lines if line.style == style]:
            linestyle: Any = line_style(style) if any(line.joined for line in own) else "none"
            marker = style.marker if any(line.markers or not line.joined for line in own) else "none"
            handles[name] = Line2D([], [], color=style.colour, linestyle=linestyle, marker=marker, markersize=4)
    return handles


def _matrix(title: Cell, table: blocks.Table) -> Figure:
    columns, cells = [cell.text for cell in table.head[1:]], [row[1:] for row in table.rows]
    width = WIDTH if len(columns) <= 10 else WIDE
    made = Figure((width / 72, min(width, 2 * HEIGHT) / 72), layout="constrained")
    axes: Axes = made.add_subplot()
    shades = [[_shade(cell) for cell in row] for row in cells]
    axes.pcolormesh(np.arange(len(columns)), np.arange(len(cells)), shades, edgecolors="white", linewidth=1)
    size = 8 if len(columns) <= 6 else 6.5
    for y, row in enumerate(cells):
        for x, cell in enumerate(row):
            below = cell.below if len(columns) <= 4 else ""
            axes.text(x, y, f"{cell.text}\n{below}".strip(), ha="center", va="center", color=INK.colour, size=size)
    turned = max(map(len, columns)) * len(columns) * CHARACTER > width * 0.6
    axes.set_xticks(range(len(columns)), map(printable, columns), rotation=90 if turned else 0)
    axes.set_yticks(range(len(cells)), [textwrap.fill(printable(row[0].text), 20) for row in table.rows])
    axes.set(xlabel=table.over[-1].text, ylabel=table.head[0].text, aspect="equal", ylim=(len(cells) - 0.5, -0.5))
    axes.set_title(textwrap.fill(printable(title.text), 32), loc="left", size=8, fontweight="bold", color=INK.colour)
    axes.grid(False)
    axes.spines[:].set_visible(False)
    return made


def _shade(cell: Cell) -> Sequence[float]:
    strength = 0.1 + 0.9 * (cell.shade or 0)
    return [1 - strength * (1 - part) for part in to_rgb(MISTAKE_COLOUR if cell.mistake else RIGHT_COLOUR)]


def _find_fonts(made: Figure) -> list[str]:
    """Give installed fonts to text that the usual one cannot set, and return the characters still lacking."""
    usual = font_manager.get_font(font_manager.findfont(font_manager.FontProperties())).get_charmap()
    texts = [text for text in made.findobj(Text) if any(ord(c) not in usual for c in text.get_text().replace("\n", ""))]
    lacking = {c for text in texts for c in text.get_text() if ord(c) not in usual} - {"\n"}
    families = ["DejaVu Sans"]
    for entry in sorted(font_manager.fontManager.ttflist, key=lambda entry: ("Sans" not in entry.name, entry.name)):
        if lacking and not entry.name.startswith("Last Resort") and os.path.exists(entry.fname):
            has = font_manager.get_font(entry.fname).get_charmap()
            if covered := {c for c in lacking if ord(c) in has}:
                families.append(entry.name)
                lacking -= covered
    for text in texts:
        text.set_fontfamily(families)
    return sorted(lacking)
