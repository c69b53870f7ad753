"""Sums per bucket, from which every metric and its interval are computed.

A metric asks for the sum of a row term and gets an array with the axes replicate and group (and class). Replicate 0
is the total and the others each leave one bucket out, so one vectorised formula gives the value and its jackknife.
"""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, TypeVar

import numpy as np

from reporter.core.arrays import Array
from reporter.core.buckets import Design, Spread
from reporter.core.dataset import Dataset, Prediction, Problem
from reporter.core.parts import Parts
from reporter.results.rows import Group

T = TypeVar("T")
EVERY = slice(None)


@dataclass(frozen=True)
class Cells:
    """Where the rows of one part fall. Rows outside every group are in a last one, which no sum includes."""

    cell: Array  # bucket × (groups + 1) + group; for the one overall group, the bucket
    bucket: Array  # narrow, to be quick to look up out of order
    stride: int
    members: list[Array] | None  # each group's rows; None for the overall group

    @property
    def rows(self) -> list[Array | slice]:
        return [EVERY] if self.members is None else [*self.members]


@dataclass
class Grouping:
    """A way to split the rows: into the groups of one slice, or not at all."""

    kind: str
    columns: list[str]
    groups: list[Group | None]
    design: Design
    cells: Parts[Cells]
    shared: dict[Any, Any] = field(default_factory=dict)  # sums that are the same for every model


@dataclass(frozen=True)
class Rows:
    """What a row term sees: one part of the rows, with one model's output."""

    data: Dataset
    cells: Cells
    problem: Problem
    index: int
    baseline_index: int

    @property
    def actual(self) -> Array:
        return self.data.actual

    @property
    def model(self) -> Prediction:
        return self.data.runs[self.index]

    @property
    def predicted(self) -> Array:
        return np.asarray(self.model.predicted)

    @property
    def baseline(self) -> "Rows":
        return replace(self, index=self.baseline_index)

    def is_class(self, index: int) -> Array:
        return np.asarray(self.actual[index] if self.problem.task == "multilabel" else self.actual == index)


Term = Callable[..., Array | None]  # one value per row; None stands for 1
ClassTerm = Callable[[Rows], tuple[Array, Array | None]]  # each row's class, or class × row flags; and a value per row


@dataclass(frozen=True)
class Context:
    parts: Parts[Dataset]
    problem: Problem
    confidence: float
    baseline: int
    coverage: list[float]
    error_bounds: list[float] = field(default_factory=list)  # of the rank metrics computed so far


class Sums:
    """One model's sums for one grouping, computed on demand. Each row counts with its weight to the `power`."""

    def __init__(
        self, context: Context, grouping: Grouping, model: int, power: int = 1, cache: dict[Any, Any] | None = None
    ) -> None:
        self.context, self.grouping, self.model = context, grouping, model
        self.problem, self.design = context.problem, grouping.design
        self.power = power if self.design.weighted else 1
        self.cache = {} if cache is None else cache
        self.shape = (self.design.size, len(grouping.groups))

    @property
    def truth(self) -> "Sums":
        """For terms of the actual values alone, which all models share."""
        return Sums(self.context, self.grouping, self.model, self.power, self.grouping.shared)

    @property
    def unweighted(self) -> "Sums":
        return Sums(self.context, self.grouping, self.model, 0, self.cache)

    @property
    def weight(self) -> Array:
        return self.truth.of(_one)

    @property
    def rows(self) -> Array:
        return np.asarray(self.unweighted.weight[0])

    def once(self, compute: Callable[["Sums"], T]) -> T:
        """A result that several metrics share."""
        return self._cached(compute, lambda: compute(self))

    def of(self, term: Term, *args: Any) -> Array:
        return self._cached(term, lambda: self.design.replicates(self.total(_add, term, args, self.power, self.shape)))

    def mean(self, term: Term) -> Array:
        return np.asarray(self.of(term) / self.weight)

    def by_class(self, term: ClassTerm) -> Array:
        return self._cached(
            term, lambda: self.design.replicates(self.total(_add_by_class, term, self.power, self.shape))
        )

    def effective(self, size: Callable[["Sums"], Array]) -> Array:
        """Kish's effective number of rows behind a sum of weights."""
        squares = Sums(self.context, self.grouping, self.model, 2, self.cache)
        return np.asarray(np.nan_to_num(size(self)[0] ** 2 / size(squares)[0]))

    def exact(self, values: Array) -> Array:
        """Values per group, for a metric that has no jackknife."""
        return np.asarray(values, float)[None]

    def spread(self, replicates: Array) -> Spread:
        return self.design.spread(replicates, self._occupied)

    @cached_property
    def _occupied(self) -> Array:
        return np.asarray(self.weight[1:] < self.weight[0])

    def map(self, function: Callable[..., T], *args: Any) -> Parts[T]:
        """Call `function(rows, *args)` on each part."""
        return self.context.parts.map(*self._call(function), *args)

    def total(self, function: Callable[..., T], *args: Any) -> T:
        result: T = self.context.parts.total(*self._call(function), *args)
        return result

    def _call(self, function: Callable[..., Any]) -> tuple[Any, ...]:
        return _with_rows, self.grouping.cells, (function, self.problem, self.model, self.context.baseline)

    def _cached(self, key: Any, compute: Callable[[], T]) -> T:
        if (key, self.power) not in self.cache:
            self.cache[key, self.power] = compute()
        result: T = self.cache[key, self.power]
        return result


def _one(rows: Rows) -> None:
    return None


def _with_rows(data: Dataset, cells: Cells, call: tuple[Any, ...], *args: Any) -> Any:
    function, *view = call
    with np.errstate(all="ignore"):
        return function(Rows(data, cells, *view), *args)


def _weighted(values: Array | None, weight: Array | None, power: int) -> Array | None:
    if weight is None or not power:
        return values
    weight = weight if power == 1 else weight**power
    return weight if values is None else np.where(weight > 0, values * weight, 0)


def add_up(cell: Array, values: Array | None, stride: int, shape: tuple[int, int], classes: int = 1) -> Array:
    """Sum values into the axes bucket, group and class."""
    sums = np.bincount(cell, values, shape[0] * stride * classes).astype(float, copy=False)
    return sums.reshape(shape[0], stride, classes)[:, : shape[1]]


def _add(rows: Rows, term: Term, args: tuple[Any, ...], power: int, shape: tuple[int, int]) -> Array:
    values = _weighted(term(rows, *args), rows.data.weight, power)
    return add_up(rows.cells.cell, values, rows.cells.stride, shape)[..., 0]


def _add_by_class(rows: Rows, term: ClassTerm, power: int, shape: tuple[int, int]) -> Array:
    classes, values = term(rows)
    values, cell, width = _weighted(values, rows.data.weight, power), rows.cells.cell, len(rows.problem.labels)
    if classes.ndim == 2:
        classes, flagged = np.nonzero(classes)
        values, cell = None if values is None else values[flagged], cell[flagged]
    return add_up(cell * width + classes, values, rows.cells.stride, shape, width)
