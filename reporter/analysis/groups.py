"""Putting rows into buckets, and into the groups of slices, folds and periods."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from itertools import pairwise
from typing import Any

import numpy as np

from reporter.config.keys import MAX_GROUPS, Cut
from reporter.core.arrays import Array, members
from reporter.core.buckets import MAX_UNITS, TIME_BLOCKS, Design
from reporter.core.dataset import Categories, Dataset
from reporter.core.parts import Parts
from reporter.core.quantiles import Run, quantiles
from reporter.core.sums import Cells, Grouping
from reporter.core.text import natural, plain, quote, quoted
from reporter.data.study import Sample
from reporter.errors import InputError
from reporter.results.rows import Group

EMPTY = "(empty)"
BINS = 4
FEW_VALUES = 12  # a numeric column with no more than this has a group per value
MAX_GROUP_CLASSES = 100_000
CELL_BUDGET = 2**19  # buckets × groups × classes


@dataclass(frozen=True)
class Coder:
    """Gives each row the index of its label in one column. The last label is that of empty cells."""

    name: str
    labels: list[str]
    edges: Array | None = None  # for numbers: where each bin but the first starts
    fold: int | None = None

    def column(self, data: Dataset) -> Array | Categories:
        return data.columns[self.name] if self.fold is None else data.folds[self.fold]

    def __call__(self, data: Dataset) -> Array:
        column, empty = self.column(data), len(self.labels) - 1
        if isinstance(column, Categories):
            index = {label: code for code, label in enumerate(self.labels)}
            return np.array([index.get(label, empty) for label in column.labels], np.int16).take(column.codes)
        return np.where(np.isnan(column), empty, bin_of(column, np.asarray(self.edges))).astype(np.int16)


def bin_of(values: Array, edges: Array) -> Array:
    """How many edges each value reaches. For few edges, comparing beats searching."""
    if len(edges) > 64:
        return np.searchsorted(edges, values, side="right")
    bins = np.zeros(len(values), np.int8)
    for edge in edges:
        bins += values >= edge
    return bins


def make_coder(parts: Parts[Dataset], cut: Cut, fold: int | None = None) -> Coder:
    coder = Coder(cut.column, [], fold=fold)
    values = parts.total(_values, coder, MAX_GROUPS if cut.edges == [] else FEW_VALUES)
    if any(isinstance(value, str) for value in values):
        if cut.edges:
            texts = sorted(value for value in values if value and not value.replace(".", "").isdigit()) or values
            raise InputError(
                f"slices: {quote(cut.column)} has `edges`, but holds text such as {quoted(texts, 2)}. Remove them."
            )
        return replace(coder, labels=[*sorted(values - {""}, key=natural), EMPTY])
    if not cut.edges and (cut.edges == [] or len(values) <= FEW_VALUES):
        return replace(coder, labels=[*_written(sorted(values)), EMPTY], edges=np.array(sorted(values)[1:]))
    edges = cut.edges
    if not edges:
        shares = np.array([[0, *(np.arange(1, BINS) / BINS + 1e-11), 1]])
        least, *found, most = quantiles(parts.map(_numbers, coder), shares)[0]
        place = 2 - math.floor(math.log10((found[-1] - found[0]) or (most - least))) if most > least else 0
        edges = sorted({edge for value in found if least < (edge := round(float(value), place)) <= most})
        edges = edges or [min((value for value in values if value > least), default=max(values))]
    names = _written(edges)
    labels = [f"< {names[0]}", *(f"{a} to < {b}" for a, b in pairwise(names)), f"≥ {names[-1]}", EMPTY]
    return replace(coder, labels=labels, edges=np.array(edges))


def _written(values: list[float]) -> list[str]:
    """Numbers as typed, with enough digits to tell them apart."""
    spellings = ([plain(value, digits).replace(",", "") for value in values] for digits in (7, 12, 17))
    return next(names for names in spellings if len(set(names)) == len(names))


def _values(data: Dataset, coder: Coder, most: int) -> set[Any]:
    """A column's labels; or its distinct numbers, up to one more than `most`."""
    column = coder.column(data)
    if isinstance(column, Categories):
        return set(column.labels)
    if len(found := np.unique(column[:20_000])) <= most + 1:
        found = np.unique(column)
    return set(found[~np.isnan(found)][: most + 1].tolist())


def _numbers(data: Dataset, coder: Coder) -> list[Run]:
    values = np.asarray(coder.column(data))
    return [Run.of(values[~np.isnan(values)], None if data.weight is None else data.weight[~np.isnan(values)])]


class Grouper:
    """Makes groupings that all share the same buckets, which is what pairs the models."""

    def __init__(self, loaded: Sample) -> None:
        self.loaded, self.parts = loaded, loaded.parts
        timed, clustered = "time" in loaded.roles, "cluster" in loaded.roles
        few = self.parts.total(_few_units)
        units = np.array(sorted(few), np.uint64) if len(few) <= MAX_UNITS else None
        self.block_ends = np.zeros(1)
        if timed:
            shares = np.arange(TIME_BLOCKS + 1)[None] / TIME_BLOCKS
            self.start, *ends = quantiles(self.parts.map(lambda data: [Run.of(np.asarray(data.time))]), shares)[0]
            self.block_ends = np.unique(ends)
        self.units = None if units is None else len(units)
        size = self.units or MAX_UNITS
        self.design = Design(
            blocks=len(self.block_ends),
            units=size if not timed else min(size, 32) if clustered else 1,
            timed=timed,
            clustered=clustered,
            weighted="weight" in loaded.roles,
            batches=8 if loaded.rows < 20_000 else 16,
        )
        self.buckets = self.parts.map(_buckets, units, self.block_ends[:-1])

    def overall(self) -> Grouping:
        design = self._fitted(1, MAX_UNITS)
        return Grouping("overall", [], [None], design, self.buckets.map(_cells, design, None, 1))

    def grouping(self, kind: str, columns: list[str], groups: list[Group | None], codes: Parts[Array]) -> Grouping:
        """`codes` are indices into `groups`, or one past the last for rows in none."""
        if len(groups) * len(self.loaded.problem.labels) > MAX_GROUP_CLASSES:
            raise InputError(
                f"slices: the groups of {quoted(columns)} times the classes pass the limit of {MAX_GROUP_CLASSES:,}. "
                "Choose a coarser column."
            )
        design = self._fitted(len(groups) + 1, 256)
        return Grouping(kind, columns, groups, design, self.buckets.map(_cells, design, codes, len(groups)))

    def _fitted(self, groups: int, most: int) -> Design:
        room = CELL_BUDGET // (self.design.blocks * groups * max(len(self.loaded.problem.labels), 1))
        return replace(self.design, units=min(self.design.units, most, 2 ** max(room, 16).bit_length() // 2))

    def crossing(self, kind: str, coders: list[Coder]) -> Grouping:
        """The combinations of labels that occur."""
        columns, sizes = [coder.name for coder in coders], [len(coder.labels) for coder in coders]
        combined = self.parts.map(_combined, coders)
        present = sorted(combined.total(_present)) if math.prod(sizes) < 2**62 else range(MAX_GROUPS + 1)
        if len(present) > MAX_GROUPS or max(sizes) > MAX_GROUPS + 1:
            raise InputError(
                f"slices: {quoted(columns)} gives more than the limit of {MAX_GROUPS:,} groups. "
                "Choose coarser columns, or set `edges`."
            )
        groups: list[Group | None] = [
            {coder.name: coder.labels[code] for coder, code in zip(coders, codes, strict=True)}
            for codes in zip(*np.unravel_index(present, sizes), strict=True)
        ]
        return self.grouping(kind, columns, groups, combined.map(_renumbered, np.array(present)))

    def periods(self) -> Grouping:
        blocks, column = len(self.block_ends), self.loaded.roles["time"][0]
        number = blocks if blocks <= 12 else 8
        period = np.arange(blocks) * number // blocks
        ends = [self.block_ends[period == index][-1] for index in range(number)]
        dated = self.loaded.dated
        groups: list[Group | None] = [{column: f"up to {name}"} for name in _times(ends, dated)]
        return self.grouping("time", [column], groups, self.buckets.map(lambda buckets: period.take(buckets[0])))

    def select(self, kind: str, groups: list[Group | None], assign: Callable[..., Array], *args: Any) -> Grouping:
        columns = list(dict.fromkeys(column for group in groups for column in group or {}))
        return self.grouping(kind, columns, groups, self.parts.map(assign, *args))


def _times(seconds: list[float], dated: bool) -> list[str]:
    if dated and max(map(abs, seconds)) < 6e10:  # within the years that Python can write
        moments = [datetime(1970, 1, 1, tzinfo=UTC) + timedelta(seconds=value) for value in seconds]
        for form in ("%Y-%m-%d", "%Y-%m-%d %H:%M", "%Y-%m-%d %H:%M:%S.%f"):
            if len(set(names := [moment.strftime(form) for moment in moments])) == len(names):
                return names
    return _written(seconds)


def _few_units(data: Dataset) -> set[int]:
    if len(units := np.unique(data.unit[:5_000])) <= MAX_UNITS:
        units = np.unique(data.unit)
    return set(units[: MAX_UNITS + 1].tolist())


def _buckets(data: Dataset, units: Array | None, block_ends: Array) -> tuple[Array, Array]:
    """Each row's time block and unit. With fewer units than buckets, each has its own."""
    unit = data.unit >> np.uint64(54) if units is None else np.searchsorted(units, data.unit)
    block = np.zeros(len(data), np.int8) if data.time is None else bin_of(data.time, np.nextafter(block_ends, np.inf))
    return block, unit.astype(np.int16)


def _cells(buckets: tuple[Array, Array], design: Design, codes: Array | None, groups: int) -> Cells:
    bucket = buckets[0].astype(np.int16) * np.int16(design.units) + buckets[1] % np.int16(design.units)
    if codes is None:
        return Cells(bucket.astype(np.intp), bucket, 1, None)
    return Cells(bucket.astype(np.intp) * (groups + 1) + codes, bucket, groups + 1, members(codes, groups))


def _combined(data: Dataset, coders: list[Coder]) -> Array:
    code = coders[0](data)
    for coder in coders[1:]:
        code = code.astype(np.int64) * len(coder.labels) + coder(data)
    return code


def _present(codes: Array) -> set[int]:
    found = np.flatnonzero(np.bincount(codes)) if codes.max(initial=0) < 2**22 else np.unique(codes)
    return set(found[: MAX_GROUPS + 1].tolist())


def _renumbered(codes: Array, present: Array) -> Array:
    return codes if present[-1] == len(present) - 1 else np.searchsorted(present, codes).astype(np.int16)
