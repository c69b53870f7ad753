"""The primary metric against each measure, and the models that no other beats on all of them."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from reporter.core.text import listing, shorten
from reporter.report.blocks import Block, Figure, Paragraph, Table
from reporter.report.cells import GUIDE, INK, Cell
from reporter.report.charts import Chart, Line
from reporter.report.report import Report
from reporter.report.sections.scatter import metric_axis, model_points, number_axis

if TYPE_CHECKING:
    from matplotlib.axes import Axes

MAX_LISTED = 60
MAX_NAMED = 10
NAME_GAP = 0.05  # between names, as a share of the chart's height
NAME_MARGIN = 0.35  # beside the front, as a share of the measure's range
BETTER_SIDE = {"higher": 1, "lower": -1, "zero": -1}
POINTER = {"arrowstyle": "-", "color": GUIDE.colour, "linewidth": 0.6, "shrinkA": 0, "shrinkB": 5}
Point = tuple[float, float]


def trade_offs(report: Report) -> Iterator[Block]:
    results = report.results
    measures = [measure for measure in results.measures if measure != report.primary]
    if not (measures and results.pareto and report.several):
        return
    metrics, front = [report.primary, *measures], results.pareto[:MAX_LISTED]
    yield Paragraph(
        f"A model is on the Pareto front when no other beats it on {listing(map(report.term, metrics))} together. "
        f"That is so for {len(results.pareto)} of the {len(results.models)} models. The front goes by the values "
        "alone, so a model just behind it may be as good.",
        lead=True,
    )
    rows = [
        [report.name(model), *(report.value(model, metric, interval=False) for metric in metrics)] for model in front
    ]
    note = f"The first {len(front)}; all are in results.json." if len(front) < len(results.pareto) else ""
    yield Table([Cell("On the front"), *map(report.heading, metrics)], rows, note, sortable=len(rows) > 2)
    caption = "Each mark is a model, and those on the front are ringed."
    stepped = len(measures) == 1 and len(front) > 1
    if stepped:
        caption += f" The line is the best {report.term(report.primary)} to be had at each value along the bottom."
    if charts := [_chart(report, name, known, stepped) for name in measures if (known := _known(report, name))]:
        yield Figure(caption, charts, report.legend(report.featured), metrics)


def _known(report: Report, measure: str) -> dict[str, Point]:
    """The measure and the primary metric, of the models that have both."""
    results = report.results
    pairs = {model: (results.value(model, measure), results.value(model, report.primary)) for model in results.ranking}
    return {model: (x, y) for model, (x, y) in pairs.items() if x is not None and y is not None}


def _chart(report: Report, measure: str, known: Mapping[str, Point], stepped: bool) -> Chart:
    results, places = report.results, {model: x for model, (x, _) in known.items()}
    front = {model: known[model] for model in results.pareto if model in known}
    points = model_points(report, places)
    sides = [BETTER_SIDE[results.catalogue[name]["better"]] for name in (measure, report.primary)]
    margins = (0.05, NAME_MARGIN) if sides[0] > 0 else (NAME_MARGIN, 0.05)
    across = number_axis(shorten(report.title(measure), 60), list(places.values()), margins)
    upward = metric_axis(report, points, margin=0.15)
    cheapest_first = sorted(front.values(), key=lambda point: report.badness(measure, point[0]))
    xs, ys = ([point[k] for point in cheapest_first for _ in (0, 1)] for k in (0, 1))
    steps = [Line(xs[1:], ys[:-1], GUIDE, width=1.0)] if stepped else []
    named = {report.short_name(model, 24): front[model] for model in list(front)[:MAX_NAMED]}

    def draw(axes: "Axes") -> None:
        axes.plot(xs[::2], ys[::2], "o", markersize=10, fillstyle="none", markeredgewidth=0.7, color=INK.colour)
        _name_points(axes, named, sides)

    alt = f"{report.title(report.primary)} against {report.term(measure)}: on the front are {listing(named, 5)}"
    return Chart(f"trade-off-{measure}", alt, across, upward, steps + points, wide=True, height=220, draw=draw)


def _name_points(axes: "Axes", points: Mapping[str, Point], sides: Sequence[int]) -> None:
    """Names stand on the better sides of the front, where there are no models, and make way for each other."""
    rightwards, upwards = sides
    to_share, reached = axes.transData + axes.transAxes.inverted(), -math.inf
    for name, point in sorted(points.items(), key=lambda item: upwards * item[1][1]):
        x, y = to_share.transform(point)
        reached = max(upwards * y + NAME_GAP, reached + NAME_GAP)
        axes.annotate(
            name,
            point,
            (x + 0.025 * rightwards, upwards * reached),
            textcoords="axes fraction",
            ha="left" if rightwards > 0 else "right",
            va="center",
            color=INK.colour,
            arrowprops=POINTER | {"relpos": (0 if rightwards > 0 else 1, 0.5)},
        )
