"""Each grade is a metric: its mean over the items. What its values are decides its interval and its test."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from reporter.core import intervals, methods
from reporter.core.arrays import Array
from reporter.core.dataset import Problem
from reporter.core.direction import Better
from reporter.core.metric import Estimate, Interval, Metric
from reporter.core.paired import Test, mcnemar
from reporter.core.sums import Rows, Sums


@dataclass(frozen=True)
class Grade:
    """A number for each item, which `Prediction.arrays` has under `key`."""

    name: str
    key: str
    better: Better
    title: str
    meaning: str
    formula: str = "mean(grade)"
    share: bool = True  # it lies between 0 and 1; assumed until the values are known
    read: bool = True  # from a column, and not worked out from another grade
    signed: bool = False  # it can be below 0

    def __call__(self, rows: Rows) -> Array:
        return rows.output.arrays[self.key]

    def loss(self, rows: Rows) -> Array:
        """For a share, how far an item is from the best grade."""
        return self(rows) if self.better == "lower" else (1 if self.share else 0) - self(rows)


def key_of(name: str) -> str:
    """Of a grade that is read from a column. It is also what a model that lacks the column is said to lack."""
    return f"grade '{name}'"


def grades_of(problem: Problem) -> Sequence[Grade]:
    grades: Sequence[Grade] = problem.details
    return grades


def metrics_of(problem: Problem) -> list[Metric]:
    return list(map(_metric, grades_of(problem)))


def _metric(grade: Grade) -> Metric:
    is_cost = grade.better == "lower" and not (grade.share or grade.signed)
    mean_interval = methods.positive_mean if is_cost else methods.signed_mean
    return Metric(
        id=grade.name,
        title=grade.title,
        meaning=grade.meaning,
        formula=grade.formula,
        compute=lambda sums: sums.mean(grade),
        better=grade.better,
        unit="share" if grade.share else "number",
        lowest=-np.inf if grade.signed else 0.0,
        needs=grade.key,
        interval=partial(_share_interval, grade) if grade.share else mean_interval,
        test=partial(_exact_test, grade),
        loss=grade.loss,
        traded=is_cost,
    )


def _partial_credits(rows: Rows, grade: Grade) -> int:
    return int(np.count_nonzero((grade(rows) != 0) & (grade(rows) != 1)))


def is_right_or_wrong(grade: Grade, sums: Sums) -> bool:
    return grade.share and not sums.total(_partial_credits, grade)


def _share_interval(grade: Grade, estimate: Estimate) -> Interval:
    """Wilson's interval. Fractions vary less than 0 and 1 do, so they count as the trials that would vary as much.

    Items that are nearly all alike say little about the rare one that is not, so one such item is added.
    """
    sums, share, spread = estimate.sums, estimate.value, estimate.spread
    if is_right_or_wrong(grade, sums):
        return methods.of_all_rows(estimate)
    items = sums.effective(lambda own: own.weight)[:, None]
    trials = share * (1 - share) / (spread.variance + share * (1 - share) / items**2)
    t = intervals.critical(sums.context.confidence, spread.df)
    return Interval(*intervals.wilson(share, np.where(trials > 0, trials, items), t), methods.unreliable(spread, sums))


def _gained(rows: Rows, grade: Grade, run: int, other: int) -> Array:
    return np.asarray(grade.loss(rows.of_run(run)) < grade.loss(rows.of_run(other)) - 1e-12)


def changes(grade: Grade, sums: Sums, other: int) -> tuple[Array, Array]:
    """By group, the items on which this run has a better grade than another, and a worse one."""
    fixed, broken = (sums.unweighted.of(_gained, grade, *pair)[0] for pair in ((sums.run, other), (other, sums.run)))
    return fixed, broken


def _exact_test(grade: Grade, model: Estimate, other: Estimate) -> Test | None:
    if not all(own.countable and is_right_or_wrong(grade, own.sums) for own in (model, other)):
        return None
    counts = (*changes(grade, model.sums, other.sums.run), model.sums.rows)
    return mcnemar(model.value - other.value, *map(methods.with_class_axis, counts))


def pass_at(k: int, attempts: Array, passes: Array) -> Array:
    """The chance that k of an item's attempts, drawn without replacement, hold a pass (Chen and others, 2021)."""
    all_fail = np.ones(len(attempts))
    for drawn in range(k):
        all_fail *= np.maximum(attempts - passes - drawn, 0) / (attempts - drawn)
    return 1 - all_fail
