"""Forecast metrics. A window is one series from one cutoff, and its scale is the naive forecast's error in its past."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from reporter.core.arrays import Array
from reporter.core.dataset import Problem
from reporter.core.methods import of_all_rows, positive_mean
from reporter.core.metric import Metric, metric
from reporter.core.parts import Parts
from reporter.core.sums import Rows, Sums, add_up
from reporter.tasks.forecast import order
from reporter.tasks.forecast.columns import ends
from reporter.tasks.regression import metrics as regression
from reporter.tasks.regression.metrics import absolute, actual_size, squared

POINT, QUANTILES = "point forecasts", "quantiles"  # among a run's outputs


@dataclass(frozen=True)
class Backtest:
    """The details of a forecast's `Problem`."""

    season: int | None  # None without a past
    quantiles: Sequence[float]  # those that every model with quantiles has
    levels: Sequence[float]  # of any model's intervals, in percent; the main one first


def intervals_of(level: float) -> str:
    return f"{level:g}% intervals"


def quantile(rows: Rows, share: float) -> Array:
    return rows.output.arrays[str(share)]


def _scale(rows: Rows, name: str = "scale") -> Array:
    return np.asarray(rows.data.arrays[name])


@dataclass(frozen=True)
class Windows:
    """The rows of one part, by window and group."""

    index: Array
    share: Array  # a row's part in its window, so that windows count alike; 0 where there is no scale
    weight: Array  # of each window and group

    def mean(self, rows: Rows, values: Array) -> Array:
        """Gives each row its window's mean."""
        weighted = values if rows.data.weight is None else values * rows.data.weight
        return np.asarray(np.bincount(self.index, weighted) / self.weight).take(self.index)


def _windows(rows: Rows) -> Windows:
    index, weight, stride = np.asarray(rows.data.arrays["window"]), rows.data.weight, rows.cells.stride
    if stride > 1:
        index = index * stride + rows.cells.cell % stride
        index = index if index.max(initial=0) < 4 * len(index) else order.numbered(index)[1]
    share = np.where(np.isnan(_scale(rows)), 0, (1 if weight is None else weight) / np.bincount(index).take(index))
    return Windows(index, share, np.bincount(index, weight))


def _all_windows(sums: Sums) -> Parts[Windows]:
    return sums.map(_windows)


WindowTerm = Callable[[Rows, Windows], Array]


def _add_windows(rows: Rows, windows: Windows, term: WindowTerm | None, shape: tuple[int, int]) -> Array:
    values = np.where(windows.share > 0, windows.share * term(rows, windows), 0) if term else windows.share
    return add_up(rows.cells.cell, values, rows.cells.stride, shape)[..., 0]


def _window_sum(sums: Sums, term: WindowTerm | None = None) -> Array:
    return sums.design.replicates(sums.total(_add_windows, sums.truth.cached(_all_windows), term, sums.shape))


def _over_windows(sums: Sums, term: WindowTerm) -> Array:
    return np.asarray(_window_sum(sums, term) / sums.truth.cached(_window_sum))


def _scaled_error(rows: Rows) -> Array:
    return np.asarray(absolute(rows) / _scale(rows))


def _scaled_square(rows: Rows) -> Array:
    return np.asarray(squared(rows) / _scale(rows, "square_scale"))


def _part_of_root(rows: Rows, windows: Windows) -> Array:
    """Its mean in a window is that window's RMSSE, and it moves with a row's error as that does."""
    squares = _scaled_square(rows)
    root = np.sqrt(windows.mean(rows, squares))
    return np.where(root == 0, 0, (root + squares / root) / 2)


loss_metric = partial(metric, better="lower", unit="number", interval=positive_mean)
SCALED: dict[str, Any] = {
    "when": lambda problem: problem.details.season is not None,
    "advice": "Set `past` to the series before the forecasts, which scale it.",
    "undefined": "the naive forecast has no error in the past of these series, or they have no past",
}


@loss_metric("MASE", formula="mean over windows of MAE / scale", needs=POINT, loss=_scaled_error, **SCALED)
def mase(sums: Sums) -> Array:
    """The error as a multiple of the naive forecast's error in the series' past. Small series count as much as large
    ones."""
    return _over_windows(sums, lambda rows, windows: _scaled_error(rows))


@loss_metric("RMSSE", formula="mean over windows of √(MSE / squared scale)", needs=POINT, loss=_scaled_square, **SCALED)
def rmsse(sums: Sums) -> Array:
    """Like MASE, from squared errors. It rewards forecasts of the mean, which suits series with many zeros."""
    return _over_windows(sums, _part_of_root)


def pinball_loss(rows: Rows) -> Array:
    shares, total = rows.problem.details.quantiles, np.zeros(len(rows.data))
    for share in shares:
        miss = rows.actual - quantile(rows, share)
        total += np.maximum(share * miss, (share - 1) * miss)
    return total / len(shares)


quantile_metric = partial(loss_metric, needs=QUANTILES, loss=pinball_loss)


@quantile_metric("Pinball loss", formula="mean(max(q × miss, (q − 1) × miss))", unit="target")
def pinball(sums: Sums) -> Array:
    """The error of the quantiles, over all rows and quantiles. The 90% quantile pays nine times as much for being too
    low as for being too high."""
    return sums.mean(pinball_loss)


@quantile_metric("WQL", formula="2 × Σ pinball loss / Σ |actual|", undefined="every actual value is 0")
def wql(sums: Sums) -> Array:
    """The weighted quantile loss: the pinball loss as a share of the actual values. For the median alone it is WAPE."""
    return np.asarray(2 * sums.of(pinball_loss) / sums.truth.of(actual_size))


def _covered(level: float, rows: Rows) -> Array:
    low, high = (quantile(rows, share) for share in ends(level))
    return np.asarray((low <= rows.actual) & (rows.actual <= high))


def _width(level: float, rows: Rows) -> Array:
    low, high = (quantile(rows, share) for share in ends(level))
    return np.asarray(high - low)


def _winkler(level: float, rows: Rows) -> Array:
    low, high = (quantile(rows, share) for share in ends(level))
    outside = np.maximum(low - rows.actual, 0) + np.maximum(rows.actual - high, 0)
    return np.asarray(high - low + outside * (200 / (100 - level)))


def interval_metrics(level: float) -> Iterator[Metric]:
    covered, width, winkler = (partial(term, level) for term in (_covered, _width, _winkler))
    name, penalty = f"{level:g}%", f"{200 / (100 - level):.4g}"
    score = Metric(
        id=f"interval_score_{level:g}",
        title=f"{name} interval score",
        meaning="Winkler's score: an interval pays for its width, and for how far outside it the actual value lies.",
        formula=f"mean(high − low + {penalty} × distance outside)",
        compute=lambda sums: sums.mean(winkler),
        better="lower",
        unit="target",
        needs=intervals_of(level),
        interval=positive_mean,
        loss=winkler,
    )
    yield replace(
        score,
        id=f"interval_coverage_{level:g}",
        title=f"{name} coverage",
        meaning=f"The share of the actual values inside the interval, ends included. It is best at {level / 100:g}.",
        formula="mean(low ≤ actual ≤ high)",
        compute=lambda sums: sums.mean(covered),
        better="zero",
        best=level / 100,
        unit="share",
        interval=of_all_rows,
        loss=lambda rows: ~covered(rows) * 1.0,
    )
    yield score
    yield replace(
        score,
        id=f"interval_width_{level:g}",
        title=f"{name} interval width",
        meaning="How wide the interval is on average. Narrower is better only where the coverage holds.",
        formula="mean(high − low)",
        compute=lambda sums: sums.mean(width),
        loss=width,
    )
    yield replace(
        score,
        id=f"msis_{level:g}",
        title=f"{name} MSIS",
        meaning="The interval's score, scaled as in MASE.",
        formula="mean over windows of interval score / scale",
        compute=lambda sums: _over_windows(sums, lambda rows, windows: winkler(rows) / _scale(rows)),
        unit="number",
        loss=lambda rows: winkler(rows) / _scale(rows),
        **SCALED,
    )


def metrics_from_data(problem: Problem) -> list[Metric]:
    return [own for level in problem.details.levels for own in interval_metrics(level)]


OF_POINTS = {own.id: replace(own, needs=POINT) for own in regression.METRICS}
mae = OF_POINTS["mae"]
METRICS = (mase, rmsse, *OF_POINTS.values(), pinball, wql)
