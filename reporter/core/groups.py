"""Putting rows into buckets and groups. All groupings share the same buckets, which is what pairs the models."""

from collections.abc import Callable, Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from reporter.core.arrays import Array, members
from reporter.core.buckets import MAX_UNITS, MIN_UNITS, TIME_BLOCKS, Design
from reporter.core.dataset import Dataset
from reporter.core.parts import Parts
from reporter.core.quantiles import Run, quantiles
from reporter.core.sums import Cells, Group, Grouping

MAX_UNITS_IN_GROUPS = 256
CELL_BUDGET = 2**19  # buckets × groups × classes
Buckets = tuple[Array, Array]  # each row's time block and unit


@dataclass(frozen=True)
class Grouper:
    parts: Parts[Dataset]
    labels: int  # the length of the class axis
    design: Design
    buckets: Parts[Buckets]
    units: int | None  # the clusters or rows, where each has a bucket of its own
    block_ends: Array  # the last time in each block

    def overall(self) -> Grouping:
        design = self._fitted(1, MAX_UNITS)
        return Grouping("overall", [], [None], design, self.buckets.map(_cells, design, None, 1))

    def grouping(self, kind: str, columns: list[str], groups: list[Group | None], codes: Parts[Array]) -> Grouping:
        """`codes` are indices into `groups`, or one past the last for rows in none."""
        design = self._fitted(len(groups) + 1, MAX_UNITS_IN_GROUPS)
        return Grouping(kind, columns, groups, design, self.buckets.map(_cells, design, codes, len(groups)))

    def select(self, kind: str, groups: list[Group | None], assign: Callable[..., Array], *args: Any) -> Grouping:
        """The same, with the codes from `assign(data, *args)`."""
        columns = list(dict.fromkeys(column for group in groups for column in group or {}))
        return self.grouping(kind, columns, groups, self.parts.map(assign, *args))

    def _fitted(self, groups: int, most: int) -> Design:
        room = CELL_BUDGET // (self.design.blocks * groups * max(self.labels, 1))
        return replace(self.design, units=min(self.design.units, most, 2 ** max(room, 16).bit_length() // 2))


@dataclass(frozen=True)
class Blocks:
    """Stretches of time that a task has chosen, in place of those that the `time` role gives."""

    number: int  # at most TIME_BLOCKS
    codes: Parts[Array]


def make_grouper(
    parts: Parts[Dataset], rows: int, labels: int, roles: Collection[str], blocks: Blocks | None = None
) -> Grouper:
    """`roles` says which of weight, cluster and time the rows have."""
    timed, clustered = "time" in roles, "cluster" in roles
    first_units = parts.total(_first_units)
    units = np.array(sorted(first_units), np.uint64) if len(first_units) <= MAX_UNITS else None
    size = MAX_UNITS if units is None else len(units)
    block_ends = np.zeros(1)
    if timed:
        shares = np.arange(1, TIME_BLOCKS + 1)[None] / TIME_BLOCKS
        block_ends = np.unique(quantiles(parts.map(lambda data: [Run.of(np.asarray(data.time))]), shares))
        size = min(size, 32) if clustered else 1
    design = Design(len(block_ends), size, timed, clustered, "weight" in roles, batches=8 if rows < 20_000 else 16)
    buckets = parts.map(_buckets, units, block_ends[:-1])
    if blocks:
        size = min(size, 4 * MAX_UNITS // blocks.number) if clustered else 1
        design = replace(design, blocks=blocks.number, units=size, timed=True, few_blocks=blocks.number < MIN_UNITS)
        buckets = buckets.map(lambda own, codes: (codes, own[1]), blocks.codes)
    return Grouper(parts, labels, design, buckets, None if units is None else len(units), block_ends)


def bin_of(values: Array, edges: Array) -> Array:
    """How many edges each value reaches. For few edges, comparing beats searching."""
    if len(edges) > 64:
        return np.searchsorted(edges, values, side="right")
    bins = np.zeros(len(values), np.int8)
    for edge in edges:
        bins += values >= edge
    return bins


def _first_units(data: Dataset) -> set[int]:
    if len(units := np.unique(data.unit[:5_000])) <= MAX_UNITS:
        units = np.unique(data.unit)
    return set(units[: MAX_UNITS + 1].tolist())


def _buckets(data: Dataset, units: Array | None, block_ends: Array) -> Buckets:
    """With fewer units than buckets, each has its own."""
    unit = data.unit >> np.uint64(54) if units is None else np.searchsorted(units, data.unit)
    block = np.zeros(len(data), np.int8) if data.time is None else bin_of(data.time, np.nextafter(block_ends, np.inf))
    return block, unit.astype(np.int16)


def _cells(buckets: Buckets, design: Design, codes: Array | None, groups: int) -> Cells:
    bucket = buckets[0].astype(np.int16) * np.int16(design.units) + buckets[1] % np.int16(design.units)
    if codes is None:
        return Cells(bucket.astype(np.intp), bucket, 1, None)
    return Cells(bucket.astype(np.intp) * (groups + 1) + codes, bucket, groups + 1, members(codes, groups))
