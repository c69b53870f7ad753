"""What a metric declares. From this it appears in tables, intervals, slices, gates, the glossary and the docs."""

import inspect
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, TypeVar

import numpy as np

from reporter.core.arrays import Array
from reporter.core.buckets import Spread
from reporter.core.dataset import Problem
from reporter.core.direction import Better
from reporter.core.paired import Test
from reporter.core.sums import Rows, Sums
from reporter.results.rows import MetricInfo

REGRESSION, BINARY, MULTICLASS, MULTILABEL = ({task} for task in ("regression", "binary", "multiclass", "multilabel"))
SINGLE_LABEL = BINARY | MULTICLASS
CLASSIFICATION = SINGLE_LABEL | MULTILABEL

Formula = TypeVar("Formula", bound=Callable[[Sums], Array])


@dataclass(frozen=True)
class Estimate:
    """One model's metric with the axes replicate, group and class. Without classes the last axis has one entry."""

    metric: "Metric"
    sums: Sums
    replicates: Array

    @property
    def value(self) -> Array:
        return np.asarray(self.replicates[0])

    @cached_property
    def spread(self) -> Spread:
        return self.sums.spread(self.replicates)


@dataclass
class Interval:
    low: Array
    high: Array
    withheld: tuple[tuple[Array, str], ...] = ()  # where, and why


@dataclass(frozen=True, kw_only=True)
class Metric:
    id: str
    title: str
    meaning: str
    formula: str
    compute: Callable[[Sums], Array]
    tasks: Collection[str]
    better: Better
    unit: Literal["share", "percent", "target", "number"] = "share"
    needs: Literal["predicted", "scores", "probabilities", "nothing"] = "predicted"
    per_class: Collection[str] = ()  # the tasks in which it has a value for each class
    when: Callable[[Problem], bool] = lambda problem: True
    undefined: str = "the rows have no weight"
    interval: Callable[[Estimate], Interval] | None = None  # with none, differences are not tested either
    test: Callable[[Estimate, Estimate], Test | None] | None = None  # replaces the paired jackknife, where it can
    rests_on_classes: bool = False  # its information comes from the smaller class, not from all rows
    loss: Callable[[Rows], Array] | None = None  # what the search for slices and the worst rows go by

    def applies(self, problem: Problem) -> bool:
        return problem.task in self.tasks and self.when(problem)

    def column(self, problem: Problem) -> int:
        """Where the overall value is on the class axis: a binary task's is that of its positive class."""
        return problem.positive if problem.task in self.per_class else 0

    def estimate(self, sums: Sums) -> Estimate:
        replicates = sums.once(self.compute)
        replicates = replicates if replicates.ndim == 3 else replicates[..., None]
        return Estimate(self, sums, np.where(np.isinf(replicates), np.nan, replicates))

    @property
    def info(self) -> MetricInfo:
        return MetricInfo(
            title=self.title, better=self.better, unit=self.unit, formula=self.formula, meaning=self.meaning
        )


CATALOGUE: dict[str, Metric] = {}


def metric(
    title: str, tasks: Collection[str], better: Better, formula: str, **traits: Any
) -> Callable[[Formula], Formula]:
    """Declare a metric. The function's name is its id, and its docstring is its sentence in the glossary."""

    def declare(compute: Formula) -> Formula:
        meaning = " ".join((inspect.getdoc(compute) or "").split())
        name = compute.__name__
        CATALOGUE[name] = Metric(
            id=name,
            title=title,
            meaning=meaning,
            formula=formula,
            compute=compute,
            tasks=tasks,
            better=better,
            **traits,
        )
        return compute

    return declare


@metric(
    "Coverage", REGRESSION | CLASSIFICATION, "higher", "rows predicted / rows with an actual value", needs="nothing"
)
def coverage(sums: Sums) -> Array:
    """The share of the test set that the model gave a prediction for, before incomplete rows were left out."""
    return sums.exact(np.array([sums.context.coverage[sums.model]]))
