"""Charts with a mark for each model: its primary metric against some other number."""

import math
from collections.abc import Mapping, Sequence
from itertools import pairwise
from typing import Any

from reporter.report.cells import OTHER
from reporter.report.charts import Axis, Line, extent
from reporter.report.report import Report

LOG_RATIO = 10  # values that span this factor get a logarithmic axis
AXIS_CHARACTERS = 39  # that fit along a chart


def is_number(value: Any) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e300


def number_axis(label: str, values: Sequence[float], margins: tuple[float, float] = (0.08, 0.08)) -> Axis:
    """Values that are short and far enough apart, as in a grid search, are the ticks."""
    distinct = sorted(set(values))
    logarithmic = distinct[0] > 0 and distinct[-1] >= LOG_RATIO * distinct[0]
    places = [math.log(value) for value in distinct] if logarithmic else distinct
    low, high = extent([places], margins[0])[0], extent([places], margins[1])[1]
    ticks = [(value, f"{value:g}".replace("-", "−")) for value in distinct]
    longest = max(len(text) for _, text in ticks)
    room = (high - low) * (longest + 2) / AXIS_CHARACTERS
    if longest > 6 or any(after - before < room for before, after in pairwise(places)):
        ticks = []
    return (
        Axis(label, (math.exp(low), math.exp(high)), ticks, "log") if logarithmic else Axis(label, (low, high), ticks)
    )


def metric_axis(report: Report, points: Sequence[Line], margin: float = 0.08) -> Axis:
    limits = extent((values for line in points for values in (line.y, line.low, line.high)), margin)
    return Axis(report.title(report.primary), limits)


def model_points(report: Report, places: Mapping[str, float]) -> list[Line]:
    """Featured models have their own style and their interval, and lie on top."""
    others = [model for model in places if model not in report.featured]
    values = [report.results.value(model, report.primary) for model in others]
    lines = [Line([places[model] for model in others], values, OTHER, joined=False, notes=others)] if others else []
    for model in reversed(report.featured):
        if model in places:
            value, low, high = report.estimate(model, report.primary)
            lines.append(Line([places[model]], [value], report.style(model), [low], [high], joined=False))
    return lines
