"""Regression metrics. A residual is the actual value minus the predicted one."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from reporter.core import methods
from reporter.core.arrays import Array
from reporter.core.methods import positive_mean, signed_mean, squared_mean, through
from reporter.core.metric import Estimate, Interval, metric
from reporter.core.paired import Test
from reporter.core.quantiles import Run, quantiles
from reporter.core.sums import Rows, Sums

ZERO_ACTUAL = "an actual value is 0, and a percentage of 0 is undefined; WAPE and sMAPE allow zeros"


def residual(rows: Rows) -> Array:
    return np.asarray(rows.actual - rows.predicted)


def absolute(rows: Rows) -> Array:
    values = residual(rows)
    return np.abs(values, out=values)


def squared(rows: Rows) -> Array:
    values = residual(rows)
    return np.square(values, out=values)


def relative(rows: Rows) -> Array:
    return np.asarray(residual(rows) / rows.actual)


def absolute_relative(rows: Rows) -> Array:
    return np.abs(relative(rows))


def symmetric(rows: Rows) -> Array:
    return np.asarray(absolute(rows) / np.maximum(np.abs(rows.actual) + np.abs(rows.predicted), np.finfo(float).tiny))


def actual_value(rows: Rows) -> Array:
    return rows.actual


def actual_size(rows: Rows) -> Array:
    return np.abs(rows.actual)


def centred(rows: Rows, centres: Array) -> Array:
    return np.asarray(rows.actual - rows.by_row(centres))


def centred_squared(rows: Rows, centres: Array) -> Array:
    return centred(rows, centres) ** 2


error_metric = partial(metric, better="lower", unit="target", interval=positive_mean)


@error_metric("RMSE", formula="√mean(residual²)", loss=squared, interval=through(np.square, squared_mean, np.sqrt))
def rmse(sums: Sums) -> Array:
    """The square root of the mean squared error, in the target's units. Large errors count more than in MAE."""
    return np.sqrt(sums.mean(squared))


@error_metric("MAE", formula="mean(|residual|)", loss=absolute)
def mae(sums: Sums) -> Array:
    """How far the prediction is from the actual value on average, in the target's units."""
    return sums.mean(absolute)


@error_metric("MSE", formula="mean(residual²)", loss=squared, unit="number", interval=squared_mean)
def mse(sums: Sums) -> Array:
    """The average squared error, in squared units. An error twice as large counts four times as much."""
    return sums.mean(squared)


def _unexplained_interval(estimate: Estimate) -> Interval:
    """1 − R² is the MSE over a variance, whose noise hides the errors' skew. So it reaches as far as the MSE does."""
    ratio, errors = squared_mean(estimate), mse.estimate(estimate.sums)
    return replace(ratio, high=np.fmax(ratio.high, estimate.value * squared_mean(errors).high / errors.value))


@metric(
    "R²",
    "higher",
    "1 − Σ residual² / Σ (actual − mean actual)²",
    interval=through(lambda r2: 1 - r2, _unexplained_interval, lambda rest: 1 - rest),
    lowest=-np.inf,
    undefined="the actual values are all the same",
    loss=squared,
)
def r2(sums: Sums) -> Array:
    """The share of the squared error of always predicting the mean that the model removes. 1 is perfect, and below 0
    is worse than the mean."""
    truth = sums.truth
    centres = truth.mean(actual_value)[0]  # squares of values near 1e9 would lose the variance
    squares = truth.of(centred_squared, centres)
    variation = squares - truth.of(centred, centres) ** 2 / sums.weight
    return np.where(variation > 1e-9 * squares[0], 1 - sums.of(squared) / variation, np.nan)


@error_metric(
    "MAPE", formula="100 × mean(|residual / actual|)", unit="percent", undefined=ZERO_ACTUAL, loss=absolute_relative
)
def mape(sums: Sums) -> Array:
    """The average error as a percentage of the actual value. Rows with small actual values count most."""
    return 100 * sums.mean(absolute_relative)


@metric(
    "MPE",
    "zero",
    "100 × mean(residual / actual)",
    unit="percent",
    lowest=-np.inf,
    interval=signed_mean,
    undefined=ZERO_ACTUAL,
    loss=absolute_relative,
)
def mpe(sums: Sums) -> Array:
    """The average percentage error with its sign, so errors can cancel. For positive actual values, above 0 means
    predicting too low."""
    return 100 * sums.mean(relative)


@error_metric("sMAPE", formula="100 × mean(2 |residual| / (|actual| + |predicted|))", unit="percent", loss=symmetric)
def smape(sums: Sums) -> Array:
    """The average error as a percentage of the mean size of the actual and predicted value, from 0 to 200%."""
    return 200 * sums.mean(symmetric)


@error_metric(
    "WAPE",
    formula="100 × Σ |residual| / Σ |actual|",
    unit="percent",
    undefined="every actual value is 0",
    loss=absolute,
)
def wape(sums: Sums) -> Array:
    """The total error as a percentage of the total of the actual values."""
    return np.asarray(100 * sums.of(absolute) / sums.truth.of(actual_size))


@metric("Mean error", "zero", "mean(residual)", unit="target", lowest=-np.inf, interval=signed_mean, loss=absolute)
def mean_error(sums: Sums) -> Array:
    """The bias: above 0 the model predicts too low on average, and below 0 too high."""
    return sums.mean(residual)


@dataclass(frozen=True)
class Median:
    replicates: Array
    interval: Interval
    step_variance: Array  # where errors are tied, the median jumps, and pairing does not cancel a jump
    largest: Array


def _error_runs(rows: Rows) -> list[Run]:
    errors = absolute(rows)
    return [Run.of(errors, rows.data.weight, members) for members in rows.cells.rows]


def _largest(errors: list[Run]) -> list[Array]:
    return [np.array([own.values[-1] if len(own.values) else np.nan for own in errors])]


def _at_most(rows: Rows, limits: Array) -> Array:
    return np.asarray(absolute(rows) <= rows.by_row(limits))


def _median(sums: Sums) -> Median:
    """Woodruff's method: an interval for the share of errors under the median, read back through the quantiles."""
    runs = sums.map(_error_runs)
    groups = len(sums.grouping.groups)
    lower, upper = quantiles(runs, np.tile([0.5, 0.5 + 1e-11], (groups, 1))).T
    largest = np.fmax.reduce(runs.total(_largest))
    share = (sums.of(_at_most, lower) / sums.weight)[..., None]
    below = methods.of_all_rows(Estimate(median_ae, sums, share))
    rows = sums.effective(lambda s: s.weight)[:, None]
    stretch = 0.5 / np.sqrt(np.maximum(share[0] * (1 - share[0]), 1 / rows))
    half = (below.high - below.low) / 2 * np.maximum(stretch, 1)
    marks = np.hstack([0.5 - half, 0.5 - half / 2, 0.5 + half / 2, 0.5 + half + 0.5 / rows])
    low, inner_low, inner_high, high = quantiles(runs, marks).T[..., None]
    middle = ((lower + upper) / 2)[:, None]
    replicates = middle - (high - low) / (2 * half) * (share - share[0])
    replicates[0] = middle
    tied = (low == inner_low) | (high == inner_high) | (inner_low == inner_high)
    few = (rows < 6, "it rests on fewer than 6 rows")
    return Median(
        replicates, Interval(low, high, (*below.withheld, few)), np.where(tied, (high - low) ** 2 / 4, 0), largest
    )


def _median_interval(estimate: Estimate) -> Interval:
    """Of several runs, the first one's interval stands for all, moved to their mean."""
    median = estimate.sums.cached(_median)
    shift = estimate.value - median.replicates[0]
    return replace(median.interval, low=median.interval.low + shift, high=median.interval.high + shift)


def _median_test(model: Estimate, other: Estimate) -> Test:
    steps = model.sums.cached(_median).step_variance + other.sums.cached(_median).step_variance
    return methods.jackknife_test(model, other, steps)


@error_metric(
    "Median error",
    formula="median(|residual|)",
    loss=absolute,
    interval=_median_interval,
    test=_median_test,
)
def median_ae(sums: Sums) -> Array:
    """Half of the errors are no larger than this. Outliers do not move it."""
    return sums.cached(_median).replicates


@error_metric("Largest error", formula="max(|residual|)", interval=None, loss=absolute)
def max_error(sums: Sums) -> Array:
    """The worst single error. It grows with the size of the test set, so it has no interval."""
    return sums.exact(sums.cached(_median).largest)


METRICS = (rmse, mae, mse, r2, mape, mpe, smape, wape, mean_error, median_ae, max_error)
