"""What a metric declares. From this it appears in tables, intervals, slices, gates, the glossary and the docs."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np

from reporter.core.arrays import Array
from reporter.core.buckets import Spread
from reporter.core.dataset import Problem
from reporter.core.direction import Better, badness
from reporter.core.paired import Test
from reporter.core.runs import RunNoise, run_noise
from reporter.core.sums import Rows, Sums

Formula = Callable[[Sums], Array]


@dataclass(frozen=True)
class Estimate:
    """One model's metric with the axes replicate, group and class. Without classes the last axis has one entry."""

    metric: "Metric"
    sums: Sums  # of the first run
    replicates: Array  # the mean over the runs
    runs: Sequence[Array] = ()  # each run's replicates, where there are several

    @property
    def value(self) -> Array:
        return np.asarray(self.replicates[0])

    @property
    def countable(self) -> bool:
        """Whether it is one run on independent, unweighted rows, for which exact methods hold."""
        return self.sums.design.plain and not self.runs

    @cached_property
    def spread(self) -> Spread:
        return self.sums.spread(self.replicates)

    @cached_property
    def run_noise(self) -> RunNoise:
        if not self.runs:
            return RunNoise(1, np.zeros_like(self.value), np.zeros_like(self.value))
        side_by_side = np.concatenate([run - self.replicates for run in self.runs], axis=2)
        variances = self.sums.design.variance(side_by_side, self.sums.weight[1:] < self.sums.weight[0])
        interaction = variances.reshape(len(self.value), len(self.runs), -1).sum(1) / (len(self.runs) - 1)
        return run_noise(np.array([run[0] for run in self.runs]), interaction)


@dataclass(frozen=True)
class Interval:
    low: Array
    high: Array
    withheld: tuple[tuple[Array, str], ...] = ()  # where, and why


@dataclass(frozen=True, kw_only=True, eq=False)
class Metric:
    id: str
    title: str
    meaning: str
    formula: str
    compute: Formula
    better: Better
    best: float = 0.0  # the ideal value, where `better` is "zero"
    unit: Literal["share", "percent", "target", "number"] = "share"  # a share is at most 1
    lowest: float = 0.0  # the least value that it can have
    needs: str | None = "predicted"  # one of a run's outputs
    per_class: bool = False
    in_groups: bool = True  # False for a fact about a run as a whole, which is neither sliced nor tested
    by_run: bool = True  # False for a fact about the model
    traded: bool = False  # a cost or a time, which the primary metric is charted against
    when: Callable[[Problem], bool] = lambda problem: True
    advice: str | None = None  # what to do where `when` does not hold
    undefined: str = "the rows have no weight"
    interval: Callable[[Estimate], Interval] | None = None  # with none, differences are not tested either
    test: Callable[[Estimate, Estimate], Test | None] | None = None  # replaces the paired jackknife, where it can
    rests_on_classes: bool = False  # its information comes from the smaller class, not from all rows
    support: Formula | None = None  # the rows behind it, where those are neither all nor the smaller class's
    loss: Callable[[Rows], Array] | None = None  # what the search for slices and the worst rows go by

    def __call__(self, sums: Sums) -> Array:
        return sums.cached(self.compute)

    def badness(self, value: Any) -> Any:
        return badness(value, self.better, self.best)

    @property
    def ideal(self) -> float | None:
        """The best value, for a metric that can be too high as well as too low."""
        return self.best if self.better == "zero" else None

    def has_overall(self, problem: Problem) -> bool:
        return not self.per_class or problem.positive is not None

    def column(self, problem: Problem) -> int:
        """Where the overall value is on the class axis: a binary task's is that of its positive class."""
        return (problem.positive or 0) if self.per_class else 0

    def estimate(self, *runs: Sums) -> Estimate:
        each = [
            np.where(np.isinf(replicates), np.nan, replicates) for replicates in map(np.atleast_3d, map(self, runs))
        ]
        if len(each) == 1:
            return Estimate(self, runs[0], each[0])
        return Estimate(self, runs[0], sum(each[1:], each[0]) / len(each), each)


def metric(title: str, better: Better, formula: str, **traits: Any) -> Callable[[Formula], Metric]:
    """Declare a metric. The function's name is its id, and its docstring is its sentence in the glossary."""

    def declare(compute: Formula) -> Metric:
        meaning = " ".join((inspect.getdoc(compute) or "").split())
        return Metric(
            id=compute.__name__, title=title, meaning=meaning, formula=formula, compute=compute, better=better, **traits
        )

    return declare
