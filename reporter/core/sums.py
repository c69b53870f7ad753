"""Sums per bucket, from which every metric and its interval are computed.

A metric asks for the sum of a row term and gets an array with the axes replicate and group (and class). Replicate 0
is the total and the others each leave one bucket out, so one vectorised formula gives the value and its jackknife.
"""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar

import numpy as np

from reporter.core.arrays import Array
from reporter.core.buckets import Design, Spread
from reporter.core.dataset import Dataset, Prediction, Problem
from reporter.core.parts import Parts

T = TypeVar("T")
Group = dict[str, str]  # column: value


@dataclass(frozen=True)
class Cells:
    """Where the rows of one part fall. Rows outside every group are in a last one, which no sum includes."""

    cell: Array  # bucket × (groups + 1) + group; for the one overall group, the bucket
    bucket: Array  # narrow, to be quick to look up out of order
    stride: int
    members: list[Array] | None  # each group's rows; None for the overall group

    @property
    def rows(self) -> list[Array | slice]:
        return [slice(None)] if self.members is None else [*self.members]


@dataclass(frozen=True)
class Grouping:
    """A way to split the rows: into the groups of one slice, or not at all."""

    kind: str
    columns: list[str]
    groups: list[Group | None]
    design: Design
    cells: Parts[Cells]
    truth_cache: dict[Any, Any] = field(default_factory=dict)  # sums that are the same for every run

    @property
    def overall(self) -> bool:
        return self.groups == [None]


@dataclass(frozen=True)
class Rows:
    """What a row term sees: one part of the rows, with one run's output."""

    data: Dataset
    cells: Cells
    problem: Problem
    run: int

    @property
    def actual(self) -> Array:
        return self.data.actual

    @property
    def output(self) -> Prediction:
        return self.data.runs[self.run]

    @property
    def predicted(self) -> Array:
        return np.asarray(self.output.predicted)

    def of_run(self, run: int) -> "Rows":
        return replace(self, run=run)

    def by_row(self, by_group: Array) -> Array:
        """Give each row its group's value."""
        if self.cells.members is None:
            return np.asarray(by_group[0])
        return np.resize(np.append(by_group, 0), self.cells.cell.max(initial=0) + 1).take(self.cells.cell)


Term = Callable[..., Array | None]  # one value per row; None stands for 1
ClassTerm = Callable[..., tuple[Array, Array | None]]  # each row's class, or class × row flags; and a value per row


@dataclass(frozen=True)
class Context:
    """What all the sums of one sample share."""

    parts: Parts[Dataset]
    problem: Problem
    confidence: float
    error_bounds: list[float] = field(default_factory=list)  # of the rank metrics computed so far


class Sums:
    """One run's sums for one grouping, computed on demand. Each row counts with its weight to the `power`."""

    def __init__(
        self, context: Context, grouping: Grouping, run: int, power: int = 1, cache: dict[Any, Any] | None = None
    ) -> None:
        self.context, self.grouping, self.run = context, grouping, run
        self.problem, self.design = context.problem, grouping.design
        self.power = power if self.design.weighted else 1
        self.cache = {} if cache is None else cache
        self.shape = (self.design.size, len(grouping.groups))

    @property
    def truth(self) -> "Sums":
        """For terms of the actual values alone, which all runs share."""
        return Sums(self.context, self.grouping, self.run, self.power, self.grouping.truth_cache)

    @property
    def unweighted(self) -> "Sums":
        return Sums(self.context, self.grouping, self.run, 0, self.cache)

    @property
    def weight(self) -> Array:
        return self.truth.of(_one)

    @property
    def rows(self) -> Array:
        return np.asarray(self.unweighted.weight[0])

    def cached(self, compute: Callable[["Sums"], T]) -> T:
        """A result that several metrics share."""
        return self.remember(compute, lambda: compute(self))

    def keeping_only(self, compute: Callable[["Sums"], Any]) -> "Sums":
        """These sums with one result remembered, to free the memory of the rest."""
        return Sums(self.context, self.grouping, self.run, self.power, {(compute, self.power): self.cached(compute)})

    def of(self, term: Term, *args: Any) -> Array:
        """The sum of `term(rows, *args)`."""
        return self._summed(_add, term, args)

    def mean(self, term: Term, *args: Any) -> Array:
        return np.asarray(self.of(term, *args) / self.weight)

    def by_class(self, term: ClassTerm, *args: Any) -> Array:
        return self._summed(_add_by_class, term, args)

    def effective(self, size: Callable[["Sums"], Array]) -> Array:
        """Kish's effective number of rows behind a sum of weights."""
        total = size(self)[0]
        if not self.design.weighted:
            return np.asarray(total)
        squares = size(Sums(self.context, self.grouping, self.run, 2, self.cache))[0]
        return np.asarray(np.nan_to_num(total**2 / squares))

    def exact(self, values: Array) -> Array:
        """Values per group, for a metric that has no jackknife."""
        return np.asarray(values, float)[None]

    def spread(self, replicates: Array) -> Spread:
        return self.design.spread(replicates, self.truth.cached(_occupied))

    def map(self, function: Callable[..., T], *args: Any) -> Parts[T]:
        """Call `function(rows, *args)` on each part."""
        return self.context.parts.map(_with_rows, self.grouping.cells, (function, self.problem, self.run), *args)

    def total(self, function: Callable[..., T], *args: Any) -> T:
        """The same, with the parts' results merged."""
        result: T = self.context.parts.total(_with_rows, self.grouping.cells, (function, self.problem, self.run), *args)
        return result

    def _summed(self, add: Callable[..., Array], term: Callable[..., Any], args: tuple[Any, ...]) -> Array:
        return self.remember(
            (term, *map(_hashable, args)),
            lambda: self.design.replicates(self.total(add, term, args, self.power, self.shape)),
        )

    def remember(self, key: Hashable, compute: Callable[[], T]) -> T:
        if (key, self.power) not in self.cache:
            self.cache[key, self.power] = compute()
        result: T = self.cache[key, self.power]
        return result


def _hashable(argument: Any) -> Hashable:
    if isinstance(argument, np.ndarray):
        return argument.dtype, argument.shape, argument.tobytes()
    key: Hashable = argument
    return key


def _one(rows: Rows) -> None:
    return None


def _occupied(sums: Sums) -> Array:
    """Which buckets hold rows of each group."""
    return np.asarray(sums.weight[1:] < sums.weight[0])


def _with_rows(data: Dataset, cells: Cells, call: tuple[Callable[..., Any], Problem, int], *args: Any) -> Any:
    function, problem, run = call
    return function(Rows(data, cells, problem, run), *args)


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


def _add_by_class(rows: Rows, term: ClassTerm, args: tuple[Any, ...], power: int, shape: tuple[int, int]) -> Array:
    classes, values = term(rows, *args)
    values, cell, width = _weighted(values, rows.data.weight, power), rows.cells.cell, len(rows.problem.labels)
    if classes.ndim == 2:
        classes, flagged = np.nonzero(classes)
        values, cell = None if values is None else values[flagged], cell[flagged]
    return add_up(cell * width + classes, values, rows.cells.stride, shape, width)
