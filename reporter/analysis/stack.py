"""The same table from several splits or test sets, lined up by group and label."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from reporter.analysis.evaluation import Evaluation
from reporter.analysis.slicing import spelling
from reporter.core.arrays import Array
from reporter.core.sums import Group
from reporter.core.table import Compared, Labels, Measured, Table


def group_key(group: Group | None) -> frozenset[tuple[str, str]]:
    return frozenset((column, spelling(value)) for column, value in (group or {}).items())


@dataclass(frozen=True)
class Stack:
    """Its arrays have the tables on a first axis, and NaN where a table lacks a group or a label."""

    tables: Sequence[Table]
    classes: Sequence[str]  # those to keep

    @cached_property
    def groups(self) -> list[Group | None]:
        """Those of any table, under their first spelling."""
        by_key: dict[Any, Group | None] = {}
        for group in (group for table in self.tables for group in table.groups):
            by_key.setdefault(group_key(group), group)
        return list(by_key.values())

    @cached_property
    def _positions(self) -> list[Array]:
        index = {group_key(group): at for at, group in enumerate(self.groups)}
        return [np.array([index[group_key(group)] for group in table.groups]) for table in self.tables]

    @cached_property
    def _same_groups(self) -> bool:
        return all(table.groups == self.groups for table in self.tables)

    def metrics(self, model: str) -> list[str]:
        """Those that the model has in every table."""
        return [name for name in self.tables[0].values[model] if all(name in own.values[model] for own in self.tables)]

    def labels(self, model: str, metric: str) -> Labels:
        present = {label for table in self.tables for label in table.values[model][metric].labels}
        return [label for label in (None, *self.classes) if label in present]

    def by_group(self, arrays: Sequence[Array]) -> Array:
        stacked = np.full((len(self.tables), len(self.groups)), np.nan)
        for row, positions, array in zip(stacked, self._positions, arrays, strict=True):
            row[positions] = array
        return stacked

    def values(self, model: str, metric: str, pick: Callable[[Measured], Array] = lambda own: own.value) -> Array:
        entries = [table.values[model][metric] for table in self.tables]
        return self._lined_up([(own.labels, pick(own)) for own in entries], self.labels(model, metric))

    def runs(self, model: str, metric: str) -> Sequence[str]:
        """The model's runs, if every table has the same."""
        first, *others = (table.values[model][metric].runs for table in self.tables)
        return first if all(own == first for own in others) else []

    def run_values(self, model: str, metric: str) -> Array:
        """With those runs on an axis before the tables'."""
        if not self.runs(model, metric):
            return np.empty((0, len(self.tables), len(self.groups), len(self.labels(model, metric))))
        return self.values(model, metric, lambda own: own.run_values).swapaxes(0, 1)

    def differences(self, model: str, metric: str, pick: Callable[[Compared], Array]) -> Array:
        entries = [table.differences[model][metric] for table in self.tables]
        return self._lined_up([(own.labels, pick(own)) for own in entries], self.labels(model, metric))

    def mean(self, values: Array, labels: Labels) -> Array:
        """Over the tables that have a value. The overall value needs one in every table."""
        mean = np.nansum(values, 0) / np.isfinite(values).sum(0)
        if self.groups == [None] and None in labels:
            mean[0, 0] = values[:, 0, 0].mean()
        return np.asarray(mean)

    def _lined_up(self, entries: list[tuple[Labels, Array]], labels: Labels) -> Array:
        if self._same_groups and all(own == labels for own, _ in entries):
            return np.array([array for _, array in entries], float)
        stacked = np.full((len(self.tables), *entries[0][1].shape[:-2], len(self.groups), len(labels)), np.nan)
        index = {label: at for at, label in enumerate(labels)}
        for layer, positions, (own, array) in zip(stacked, self._positions, entries, strict=True):
            kept = [at for at, label in enumerate(own) if label in index]
            layer[..., positions[:, None], np.array([index[own[at]] for at in kept], int)] = array[..., kept]
        return stacked


def stacks_of(each: Sequence[Evaluation], classes: Sequence[str], kinds: Sequence[str]) -> list[Stack]:
    """Of the tables of these kinds, the overall one first."""
    tables = ([table for table in own.tables if table.kind in kinds] for own in each)
    return [Stack(same, classes) for same in zip(*tables, strict=True)]


def combined_fingerprint(each: Sequence[Evaluation]) -> str:
    return f"{sum(int(own.fingerprint, 16) for own in each) % 2**64:016x}"


def newest_date(each: Sequence[Evaluation]) -> str | None:
    return max(filter(None, (own.newest_date for own in each)), default=None)
