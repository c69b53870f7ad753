"""Exact confusion counts at round thresholds, for the report's slider and its table of thresholds."""

import math
from itertools import pairwise

import numpy as np

from reporter.core.arrays import Array
from reporter.core.quantiles import Run
from reporter.core.sums import Rows, Sums
from reporter.results.rows import Series


def cut_series(sums: Sums, scores: Array, own: float | None, cheapest: float | None) -> dict[str, Series]:
    """A threshold lies before each of the rising `scores`. All are in the units that a config takes."""
    first = scores[0] - (scores[1] - scores[0] if len(scores) > 1 else abs(scores[0]) or 1) / 2
    between = [_roundest(low, high) for low, high in pairwise([first, *scores.tolist()])]
    thresholds = np.unique([*between, *(value for value in (own, cheapest) if value is not None)])
    hits, alarms = sums.total(_flagged, np.append(-np.inf, thresholds))
    series = {
        "cut_threshold": thresholds.tolist(),
        "cut_tp": hits[1:].tolist(),
        "cut_fp": alarms[1:].tolist(),
        "cut_totals": [float(hits[0]), float(alarms[0])],
        "cut_own": [own],
    }
    if costs := sums.problem.costs:
        series["cut_cost"] = ((costs[0] * alarms + costs[1] * (hits[0] - hits)) / (hits[0] + alarms[0]))[1:].tolist()
    return series


def _roundest(low: float, high: float) -> float:
    """The number with the fewest digits that is above `low` and at most `high`."""
    start = -math.floor(math.log10(max(abs(low), abs(high), 1e-300)))
    candidates = (round((low + high) / 2, decimals) + 0.0 for decimals in range(start, start + 17))
    return next((float(value) for value in candidates if low < value <= high), high)


def _flagged(rows: Rows, thresholds: Array) -> Array:
    """The weight of the positives, and of the negatives, at or above each threshold."""
    positive = rows.actual == rows.problem.positive
    sides = (Run.of(rows.output.scores[0], rows.data.weight, np.flatnonzero(side)) for side in (positive, ~positive))
    return np.array([side.total - side.weight_before(np.searchsorted(side.values, thresholds)) for side in sides])
