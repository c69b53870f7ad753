"""The numbers behind a chart, as the page's script reads them out."""

import math
from collections.abc import Callable
from itertools import zip_longest
from typing import Any

from reporter.report.cells import GUIDE
from reporter.report.charts import BOTTOM, LEFT, RIGHT, TOP, Axis, Chart, Line

Rounder = Callable[[float | None], float | None]


def readings(chart: Chart) -> dict[str, Any] | None:
    """None where there is nothing to read."""
    x, y = _rounder(chart.x), _rounder(chart.y)
    series = [
        {"style": line.style.name, "label": line.label, "points": points}
        for line in reversed(chart.lines)
        if (line.style.name != GUIDE.name or line.label)
        and (points := _bins(line, x, y) if line.stepped else _points(line, x, y))
    ]
    if not series and not chart.density:
        return None
    density = chart.density
    return {
        "margins": [LEFT, BOTTOM, RIGHT, TOP],
        "x": _axis(chart.x),
        "y": _axis(chart.y),
        "series": series,
        "cells": density and {"size": density.size, "x": density.x, "y": density.y, "counts": density.counts},
    }


def _decimals(axis: Axis) -> int:
    """Enough to tell a thousand places along the axis apart."""
    low, high = axis.limits
    if axis.scale == "date":
        return 5
    return 3 - math.floor(math.log10(low if axis.scale == "log" else abs(high - low) or 1))


def _rounder(axis: Axis) -> Rounder:
    decimals = _decimals(axis)
    return lambda value: None if value is None or not math.isfinite(value) else round(float(value), decimals)


def _axis(axis: Axis) -> dict[str, Any]:
    ticks = [[_rounder(axis)(at), text] for at, text in axis.ticks]
    return {
        "label": axis.label,
        "limits": axis.limits,
        "scale": axis.scale,
        "ticks": ticks,
        "decimals": _decimals(axis),
    }


def _points(line: Line, x: Rounder, y: Rounder) -> list[list[Any]]:
    """Each is x, y, and where there are any the interval's ends and a note."""
    points = []
    for across, up, low, high, note in zip_longest(line.x, line.y, line.low, line.high, line.notes):
        point: list[Any] = [x(across), y(up), y(low), y(high), note]
        if None not in point[:2]:
            while point[-1] is None:
                point.pop()
            points.append(point)
    return points


def _bins(line: Line, x: Rounder, y: Rounder) -> list[list[Any]]:
    """As points, with the bin's two ends after the note."""
    edges, heights = [edge or 0 for edge in line.x[::2]], line.y[1:-1:2]
    return [
        [x((start + end) / 2), y(height), None, None, None, x(start), x(end)]
        for start, end, height in zip(edges, edges[1:], heights, strict=False)
        if height is not None
    ]
