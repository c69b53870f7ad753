"""Exact weighted quantiles of values that are spread over parts."""

from dataclasses import dataclass

import numpy as np

from reporter.core.arrays import Array
from reporter.core.parts import Parts

SLACK = 1e-12  # so that rounding in a sum of weights does not move a quantile to the next value
PROBES = 32
Rows = Array | slice


def sort_rows(values: Array, rows: Array) -> tuple[Array, Array]:
    """The rows in order of their values, and those values.

    Sorting numbers is several times faster than argsort, so each row's index rides in the last bits of its value.
    That can swap values that differ only in those bits, which a second, nearly free sort puts right.
    """
    mask = (1 << len(values).bit_length()) - 1
    keys = values.take(rows).view(np.int64)
    keys &= ~mask
    keys |= rows
    keys.view(np.float64).sort()
    keys &= mask
    ordered = values.take(keys)
    if (ordered[1:] < ordered[:-1]).any():
        order = np.argsort(ordered, kind="stable")
        return keys.take(order), ordered.take(order)
    return keys, ordered


@dataclass(frozen=True)
class Run:
    """Sorted values, with the weight below each position where rows have weights."""

    values: Array
    cumulative: Array | None = None

    @classmethod
    def of(cls, values: Array, weight: Array | None = None, rows: Rows = slice(None)) -> "Run":
        values = values.copy() if isinstance(rows, slice) else values.take(rows)
        if weight is None:
            values.sort()
            return cls(values)
        weight = weight[rows]
        order, values = sort_rows(values, np.flatnonzero(weight > 0))
        return cls.weighted(values, weight.take(order))

    @classmethod
    def weighted(cls, values: Array, weight: Array | None) -> "Run":
        return cls(values, None if weight is None else np.concatenate([[0.0], np.cumsum(weight)]))

    def weight_before(self, positions: Array) -> Array:
        return positions.astype(float) if self.cumulative is None else self.cumulative[positions]

    @property
    def total(self) -> float:
        return len(self.values) if self.cumulative is None else float(self.cumulative[-1])

    def positions(self, points: Array) -> Array:
        """How many values are at most each point."""
        return np.searchsorted(self.values, points, side="right")

    def quantile(self, shares: Array) -> Array:
        if not len(self.values):
            return np.full(shares.shape, np.nan)
        target = shares * self.total * (1 - SLACK)
        reached = (
            np.ceil(target).astype(np.intp) if self.cumulative is None else np.searchsorted(self.cumulative, target)
        )
        return self.values.take(reached - 1, mode="clip")


def quantiles(runs: Parts[list[Run]], shares: Array) -> Array:
    """For each run and each share in its row of `shares`, the least value with that share of the weight at or below it.

    The answer lies between the parts' own quantiles, so one part needs no search. Among several, each round probes
    the values inside that bracket and narrows it.
    """
    shares = np.nan_to_num(shares).clip(0, 1)
    local, totals = runs.total(_local, shares)
    low, high = np.fmin.reduce(local), np.fmax.reduce(local)
    target = (shares * totals[:, None] * (1 - SLACK))[..., None]
    while (low < high).any():
        probes = np.sort(np.concatenate(runs.total(_probe, low, high), axis=-1), axis=-1)
        short = runs.total(_weight_upto, probes) < target
        low = np.nextafter(np.where(short, probes, -np.inf).max(-1), np.inf)
        high = np.where(short, high[..., None], probes).min(-1)
        low = np.where(short.any(-1), low, high)
    return np.asarray(high)


def _local(runs: list[Run], shares: Array) -> tuple[list[Array], Array]:
    found = np.array([run.quantile(row) for run, row in zip(runs, shares, strict=True)])
    return [found], np.array([run.total for run in runs], float)


def _probe(runs: list[Run], low: Array, high: Array) -> list[Array]:
    probes = np.repeat(high[..., None], PROBES, axis=-1)
    for index, run in enumerate(runs):
        start, stop = np.searchsorted(run.values, low[index]), run.positions(high[index])
        inside = stop > start
        probes[index, inside] = run.values[
            np.linspace(start[inside], stop[inside] - 1, PROBES, axis=-1).astype(np.intp)
        ]
    return [probes]


def _weight_upto(runs: list[Run], points: Array) -> Array:
    return np.array([run.weight_before(run.positions(row)) for run, row in zip(runs, points, strict=True)])
