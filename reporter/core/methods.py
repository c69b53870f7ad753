"""How each kind of metric gets its interval and its paired test. docs/methods.md gives the reasons."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from reporter.core import intervals
from reporter.core.arrays import Array
from reporter.core.buckets import Spread
from reporter.core.metric import Estimate, Interval
from reporter.core.paired import Test, t_test
from reporter.core.runs import can_compare_recipes, difference_with_runs
from reporter.core.sums import Rows, Sums

MIN_CLASS_ROWS = 10
MIN_TAIL_DF = 4
MAX_TAIL_ERROR = 0.35
SKEW_LOW, SKEW_HIGH = 0.75, 2.3  # chosen by simulation, on squared errors from normal to t(3)
PRIOR_ROWS = 10
RARE_CLASS = f"it rests on classes with fewer than {MIN_CLASS_ROWS} rows or predictions"

Size = Callable[[Sums], Array]
Method = Callable[[Estimate], Interval]
Transform = Callable[[Array], Array]
Withheld = tuple[tuple[Array, str], ...]


def actual_class(rows: Rows) -> tuple[Array, None]:
    return rows.actual, None


def actual(sums: Sums) -> Array:
    """The weight of each class among the actual values."""
    return sums.truth.by_class(actual_class)[..., : len(sums.problem.classes)]


def with_class_axis(values: Array) -> Array:
    return values if values.ndim == 2 else values[:, None]


def class_rows(sums: Sums) -> Array:
    """The number of rows by group and actual class."""
    return np.asarray(actual(sums.unweighted)[0])


def smaller_side(sums: Sums) -> Array:
    """By group, the rows outside the largest class; for multilabel, on the rarer side of the most even class."""
    counts = class_rows(sums)
    if sums.problem.multilabel:
        return np.asarray(np.minimum(counts, sums.rows[:, None] - counts).max(1))
    return np.asarray(sums.rows - counts.max(1, initial=0))


def smaller_class(estimate: Estimate) -> Array:
    """The number of rows in the class that limits what a metric can tell."""
    sums = estimate.sums
    if estimate.metric.per_class:
        return np.asarray(np.minimum(counts := class_rows(sums), sums.rows[:, None] - counts))
    return np.asarray(sums.truth.cached(smaller_side)[:, None])


def support(estimate: Estimate) -> Array:
    """The number of rows that a value rests on. An average over the classes that occur is defined with only one."""
    metric, sums = estimate.metric, estimate.sums
    if metric.support:
        return with_class_axis(metric.support(sums.unweighted)[0])
    rows = np.broadcast_to(sums.rows[:, None], estimate.value.shape)
    if not metric.rests_on_classes:
        return rows
    smaller = smaller_class(estimate)
    return np.where((smaller > 0) | np.isnan(estimate.value), smaller, rows)


def unreliable(spread: Spread, sums: Sums) -> Withheld:
    units = "time blocks" if sums.design.timed else "clusters" if sums.design.clustered else "rows"
    return (
        (spread.df < sums.design.min_df, f"it rests on fewer than {sums.design.min_df + 1} {units}"),
        (np.isnan(spread.variance), f"it hangs on a single one of the {units}"),
        (spread.drifting, "the errors drift or stay correlated for too long, given the length of the series"),
    )


def design_effect(estimate: Estimate, expected: Array, evidence: Array) -> tuple[Array, Array]:
    """The jackknife's variance over the `expected` one, and the critical value to use with it.

    With little `evidence` (rows of the rarer outcome) the jackknife is erratic, so the ratio is drawn towards 1.
    """
    sums, spread = estimate.sums, estimate.spread
    ratio = np.where(np.isfinite(ratio := spread.variance / expected), ratio, 1)
    if not sums.design.dependent:
        return (evidence * ratio + PRIOR_ROWS) / (evidence + PRIOR_ROWS), intervals.critical(sums.context.confidence)
    shrunk = (evidence * ratio + PRIOR_ROWS) / (evidence + PRIOR_ROWS)
    return np.maximum(ratio, shrunk), intervals.critical(sums.context.confidence, spread.df)


def share_interval(estimate: Estimate, trials: Array) -> Interval:
    """Wilson's interval, with as many trials as the weights and the dependence leave."""
    sums, share = estimate.sums, estimate.value
    if estimate.countable:
        return Interval(*intervals.wilson(share, trials, intervals.critical(sums.context.confidence)))
    effect, z = design_effect(estimate, share * (1 - share) / trials, trials * np.minimum(share, 1 - share))
    withheld = unreliable(estimate.spread, sums) if sums.design.dependent else ()
    return Interval(*intervals.wilson(share, trials / effect, z), withheld)


def proportion(size: Size) -> Method:
    """For a share of the weight that `size` sums."""
    return lambda estimate: share_interval(estimate, with_class_axis(estimate.sums.effective(size)))


def of_all_rows(estimate: Estimate) -> Interval:
    return share_interval(estimate, estimate.sums.effective(lambda sums: sums.weight)[:, None])


def bounded(equal_classes: bool = False, size: Size = actual) -> Method:
    """For a smooth function of counts that is at most 1: Wilson's form around the jackknife's variance.

    A class with a handful of rows can show no variance at all. That matters once such classes make up a tenth of
    the metric: of the classes if they count equally, else of the rows.
    """

    def interval(estimate: Estimate) -> Interval:
        sums, spread, lowest = estimate.sums, estimate.spread, estimate.metric.lowest
        span = 1 - lowest
        share = ((estimate.value - lowest) / span).clip(0, 1)
        counts = sums.effective(actual)
        trials = share * (1 - share) * span**2 / spread.variance
        trials = np.where(np.isfinite(trials) & (trials > 0), trials, smaller_class(estimate))
        df = np.minimum(spread.df, np.maximum(spread.tail_df, MIN_CLASS_ROWS))  # counts have no long tail
        low, high = intervals.wilson(share, trials, intervals.critical(sums.context.confidence, df))
        parts = counts > 0 if equal_classes else counts
        thin = np.minimum(counts, sums.effective(size)) < MIN_CLASS_ROWS
        rare = np.where(thin, parts, 0).sum(1) > parts.sum(1) / 10
        rare = rare[:, None] | (smaller_class(estimate) < MIN_CLASS_ROWS)
        return Interval(low * span + lowest, high * span + lowest, (*unreliable(spread, sums), (rare, RARE_CLASS)))

    return interval


def _mean_withheld(estimate: Estimate) -> Withheld:
    constant = estimate.spread.variance <= (1e-12 * estimate.value) ** 2
    return (*unreliable(estimate.spread, estimate.sums), (constant, "every row gives the same value"))


def signed_mean(estimate: Estimate) -> Interval:
    margin = intervals.critical(estimate.sums.context.confidence, estimate.spread.df) * estimate.spread.error
    return Interval(estimate.value - margin, estimate.value + margin, _mean_withheld(estimate))


def positive_mean(estimate: Estimate) -> Interval:
    """For a mean of losses: a t interval on the log scale, with fewer degrees of freedom for heavier tails.

    A test set tends to miss the largest losses, so both ends also move up with the skew that it does show.
    """
    spread = estimate.spread
    error, skew = spread.error / estimate.value, spread.skew.clip(0)
    t = intervals.critical(estimate.sums.context.confidence, spread.tail_df)
    normal = intervals.critical(estimate.sums.context.confidence)
    down, up = t - SKEW_LOW * normal * skew, t + SKEW_HIGH * normal * skew
    carried = (spread.tail_df < MIN_TAIL_DF) & (error > MAX_TAIL_ERROR)
    why = "a few rows carry the sum, so another test set could give a very different value"
    low, high = estimate.value * np.exp(-down * error), estimate.value * np.exp(up * error)
    return Interval(low, high, (*_mean_withheld(estimate), (carried, why)))


def squared_mean(estimate: Estimate) -> Interval:
    """For a mean of squared errors, where outliers skew most: the outer ends of the above and of Hall's interval."""
    logged, spread = positive_mean(estimate), estimate.spread
    t = intervals.critical(estimate.sums.context.confidence, spread.df)
    low, high = intervals.hall(estimate.value, spread.error, spread.skew, t)
    return Interval(np.fmin(logged.low, low).clip(0), np.fmax(logged.high, high), logged.withheld)


def class_loss(estimate: Estimate) -> Interval:
    """For a mean loss of which a rare class can carry much, without the test set showing it."""
    interval = positive_mean(estimate)
    return replace(interval, withheld=(*interval.withheld, (smaller_class(estimate) < MIN_CLASS_ROWS, RARE_CLASS)))


def through(there: Transform, method: Method, back: Transform) -> Method:
    """The interval of a monotonic function of the metric, mapped back."""

    def interval(estimate: Estimate) -> Interval:
        mapped = method(replace(estimate, replicates=there(estimate.replicates)))
        ends = back(mapped.low), back(mapped.high)
        return Interval(np.minimum(*ends), np.maximum(*ends), mapped.withheld)

    return interval


def jackknife_test(model: Estimate, other: Estimate, extra_variance: Array | float = 0.0) -> Test:
    """The paired t-test on the buckets that both models share, with the luck of their runs."""
    name = "paired jackknife"
    if can_compare_recipes(model.run_noise.count, other.run_noise.count):
        name += ", over rows and runs"

    def test(replicates: Array) -> Test:
        size = 1e-13 * np.maximum(np.abs(model.value), np.abs(other.value))
        replicates = np.where(np.abs(replicates) <= size, 0, replicates)  # the same numbers, summed in another order
        spread = model.sums.spread(replicates)
        result = against(spread, replicates[0], size)
        if spread.narrower:
            return replace(result, p=np.maximum(result.p, against(spread.narrower, replicates[0], size).p))
        return result

    def against(spread: Spread, difference: Array, size: Array) -> Test:
        df = spread.df
        usable = (df >= model.sums.design.min_df) & ~spread.drifting
        if model.metric.rests_on_classes:
            smaller = smaller_class(model)
            df, usable = np.minimum(df, smaller - 1), usable & (smaller >= MIN_CLASS_ROWS)
        variance = np.where(usable, spread.variance + extra_variance, np.nan)
        if model.runs or other.runs:
            variance, df = difference_with_runs(variance, df, model.run_noise, other.run_noise)
        moving = np.where(spread.variance > size**2, spread.moving, spread.df + 1)
        return t_test(name, difference, variance, df, moving)

    result = test(model.replicates - other.replicates)
    if (
        model.metric.better == "zero"
    ):  # nearer to the ideal only if the signs of both the difference and the sum are sure
        return replace(
            result, p=np.maximum(result.p, test(model.replicates + other.replicates - 2 * model.metric.best).p)
        )
    return result


def paired_test(model: Estimate, other: Estimate) -> Test:
    return (model.metric.test and model.metric.test(model, other)) or jackknife_test(model, other)
