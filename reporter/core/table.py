"""The measurements of one grouping, for every model. Arrays have the axes group and label."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from reporter.core.arrays import Array
from reporter.core.buckets import MIN_UNITS
from reporter.core.intervals import Ends, critical, wilson_share
from reporter.core.methods import MIN_CLASS_ROWS
from reporter.core.metric import Metric
from reporter.core.paired import Test
from reporter.core.sums import Group

MIN_GROUP_ROWS = 30
NO_TEST = "this metric has no valid test"
TOO_FEW = "too few independent rows, or rows of a class, for a test"

Labels = Sequence[str | None]  # classes, after None for the value over all of them


@dataclass(frozen=True)
class Measured:
    """One model's metric."""

    labels: Labels
    rows: Array
    support: Array  # the rows that the value rests on
    value: Array
    low: Array
    high: Array
    reason: Array  # text where the value or its interval is absent, else None
    doubt: Ends  # the interval, or a rough one where it is withheld; what lies outside is beyond doubt
    runs: Sequence[str]
    run_values: Array  # with the runs on a first axis

    @property
    def run_sd(self) -> Array:
        if len(self.runs) < 2:
            return np.full(self.value.shape, np.nan)
        return np.asarray((self.run_values - self.run_values[0]).std(0, ddof=1))  # so that equal runs give exactly 0


def measured(
    metric: Metric,
    confidence: float,
    *,
    labels: Labels,
    rows: Array,
    support: Array,
    value: Array,
    ends: Ends,
    reason: Array,
    runs: Mapping[str, Array],
) -> Measured:
    """The `ends` of the interval are kept within the metric's range, and shown where there is no `reason`."""
    low, high = ends
    reason = np.where(np.isnan(value), metric.undefined, reason)
    shown = ~reason.astype(bool)
    low = np.maximum(low, np.minimum(metric.lowest, value))
    if metric.unit == "share":
        high = np.minimum(high, np.maximum(value, 1))
    doubt = low, high
    if not shown.all():
        rough = _rough_interval(metric, support, value, doubt, confidence)
        doubt = np.where(shown, low, rough[0]), np.where(shown, high, rough[1])
        low, high = np.where(shown, low, np.nan), np.where(shown, high, np.nan)
    return Measured(labels, rows, support, value, low, high, reason, doubt, list(runs), np.array(list(runs.values())))


def _rough_interval(metric: Metric, support: Array, value: Array, withheld: Ends, confidence: float) -> Ends:
    if metric.unit == "share" and np.isfinite(metric.lowest):
        return wilson_share(value, support, confidence, metric.lowest)
    telling = (withheld[0] < withheld[1]) | (support >= MIN_UNITS)  # a few rows can be alike by chance
    return np.where(telling, withheld[0], np.nan), np.where(telling, withheld[1], np.nan)


@dataclass(frozen=True)
class Compared:
    """One model's metric against the baseline's. What was not tested has NaN in the test, and a reason."""

    labels: Labels
    difference: Array
    worsening: Array  # above 0 where a verdict would be "worse"
    test: Test
    reason: Array
    mean_p: Array  # for whether the difference is 0; the test's own p-value, unless that test goes by ranks

    def interval(self, confidence: float) -> Ends:
        margin = critical(confidence, self.test.df) * self.test.error
        centre = self.test.centre
        return np.minimum(centre - margin, self.difference), np.maximum(centre + margin, self.difference)


def compared(metric: Metric, labels: Labels, value: Array, baseline: Array, test: Test | None) -> Compared:
    difference, nothing = value - baseline, np.full(value.shape, np.nan)
    reason = np.full(value.shape, TOO_FEW if test else NO_TEST, object)
    test = test or Test("", nothing, nothing, nothing, nothing)
    tested = np.isfinite(test.p + difference)
    reason[tested] = None
    reason[np.isnan(difference)] = "a value is undefined"
    p = np.where(tested, np.where(test.centre * difference < 0, 1, test.p), np.nan)
    test = Test(test.name, test.centre, np.where(tested, test.error, np.nan), test.df, p)
    return Compared(labels, difference, metric.badness(value) - metric.badness(baseline), test, reason, p)


@dataclass(frozen=True)
class Table:
    kind: str  # overall, declared, fold, time or found
    columns: list[str]
    groups: list[Group | None]
    rows: Array  # by group
    rarest: Array | None  # by group, the rows of the smaller class
    has_tests: bool  # False where no group has enough clusters or stretches of time
    values: Mapping[str, Mapping[str, Measured]]  # by model and metric
    differences: Mapping[str, Mapping[str, Compared]]

    def small(self, metric: Metric, own: Measured) -> Array:
        """Where a value is too thin to rank or judge by itself."""
        few_of_a_class = metric.rests_on_classes & (own.support < MIN_CLASS_ROWS)
        return np.asarray((self.rows[:, None] < MIN_GROUP_ROWS) | few_of_a_class)
