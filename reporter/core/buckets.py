"""The jackknife over buckets of rows: how much a metric moves when each bucket is left out."""

from dataclasses import dataclass, replace

import numpy as np

from reporter.core.arrays import Array
from reporter.core.intervals import critical

MAX_UNITS = 1024
MIN_UNITS = 5
TIME_BLOCKS = 64
MAX_CORRELATION = 0.75  # between neighbouring time blocks


@dataclass(frozen=True)
class Spread:
    """An estimate's sampling noise, for each group and class."""

    variance: Array
    df: Array  # one less than the buckets that hold rows
    tail_df: Array  # fewer, where a few buckets make up the variance
    skew: Array  # of the estimate, from -1 to 1
    moving: Array  # how many buckets move the estimate at all
    drifting: Array  # the series is too short for its correlation
    narrower: "Spread | None" = None  # a second measure of the noise, which a difference must pass too

    @property
    def error(self) -> Array:
        return np.sqrt(self.variance)


@dataclass(frozen=True)
class Design:
    """How rows fall into buckets: `blocks` stretches of time, crossed with `units` sets of rows or clusters."""

    blocks: int
    units: int
    timed: bool = False
    clustered: bool = False
    weighted: bool = False
    batches: int = 8  # the blocks are merged into this many, which count as independent
    few_blocks: bool = False  # each block counts as independent, and the wider of their and the units' spread holds

    @property
    def size(self) -> int:
        return self.blocks * self.units

    @property
    def dependent(self) -> bool:
        return self.timed or self.clustered

    @property
    def plain(self) -> bool:
        return not (self.dependent or self.weighted)

    @property
    def min_df(self) -> int:
        """The least that an interval or a test may rest on."""
        return self.blocks - 1 if self.few_blocks else MIN_UNITS - 1

    def margins(self, sums: Array) -> Array:
        """From sums per bucket to sums per block, then per unit: the pieces that are left out in turn."""
        if not self.timed:
            return sums
        grid = sums.reshape(self.blocks, self.units, *sums.shape[1:])
        return np.concatenate([grid.sum(1), grid.sum(0)]) if self.clustered else grid.sum(1)

    def replicates(self, sums: Array) -> Array:
        """The total, followed by the total without each piece.

        The replicates are the longest axis, so they lie together in memory, and NumPy keeps that order in what follows.
        """
        pieces = self.margins(sums)
        replicates = np.empty((1 + len(pieces), *pieces.shape[1:]), order="F")
        replicates[1:] = pieces
        replicates[0] = sums.sum(0) if self.timed else replicates[1:].sum(0)
        np.subtract(replicates[0], replicates[1:], out=replicates[1:])
        return replicates

    def variance(self, replicates: Array, occupied: Array) -> Array:
        """That of `spread`, for less work."""
        if self.timed:
            return self.spread(replicates, occupied).variance
        moves, count = np.where(occupied[..., None], replicates[1:] - replicates[0], 0), occupied.sum(0)[:, None]
        return np.asarray(((moves * moves).sum(0) - moves.sum(0) ** 2 / count) * (count - 1) / count)

    def spread(self, replicates: Array, occupied: Array) -> Spread:
        """`replicates` has the axes replicate, group, class, and `occupied` the axes piece, group."""
        moves, occupied = replicates[0] - replicates[1:], occupied[..., None]
        if not self.timed:
            return _jackknife(moves, occupied)
        time = (_jackknife if self.few_blocks else self._over_time)(moves[: self.blocks], occupied[: self.blocks])
        if self.few_blocks:  # so few can all point one way by chance, and only the size of their moves can tell
            time = replace(time, moving=np.where(time.moving > 0, MAX_UNITS, 0))
        if not self.clustered:
            return time
        units = _jackknife(moves[self.blocks :], occupied[self.blocks :])
        if self.few_blocks:
            return _wider(time, units)
        variance = time.variance + units.variance

        def pooled(a: Array, b: Array) -> Array:
            df = variance**2 / (time.variance**2 / a + units.variance**2 / b)
            return np.where(variance > 0, np.where(np.minimum(a, b) > 0, df, 0), np.minimum(a, b))

        df, tail_df = pooled(time.df, units.df), pooled(time.tail_df, units.tail_df)
        return Spread(
            variance,
            df,
            tail_df,
            np.maximum(time.skew, units.skew),
            np.maximum(time.moving, units.moving),
            time.drifting,
        )

    def _over_time(self, moves: Array, occupied: Array) -> Spread:
        """Batch means, widened for the correlation that is left between batches."""
        order = np.argsort(~occupied, axis=0, kind="stable")
        moves, occupied = np.take_along_axis(moves, order, 0), np.take_along_axis(occupied, order, 0)
        fine = _jackknife(moves, occupied)
        blocks = np.maximum(occupied.sum(0), 1)
        centred = np.where(occupied, moves - np.where(occupied, moves, 0).sum(0) / blocks, 0)
        lag = np.nan_to_num((centred[1:] * centred[:-1]).sum(0) / (centred**2).sum(0))
        lag = (lag + (1 + 3 * lag) / blocks).clip(0, 0.9)
        batches = np.minimum(self.batches, blocks)
        batch = np.arange(self.blocks)[:, None, None] * batches // blocks
        sums = np.stack([np.where(batch == index, centred, 0).sum(0) for index in range(self.batches)])
        variance = batches / (batches - 1) * (sums**2).sum(0) * ((blocks - 1) / blocks) ** 2
        length = blocks / batches
        variance /= 1 - 2 * lag * (1 - lag**length) / (length * (1 - lag**2))
        df = np.broadcast_to(batches - 1.0, variance.shape)
        return Spread(variance, df, np.minimum(df, fine.tail_df), fine.skew, fine.moving, lag > MAX_CORRELATION)


def _wider(a: Spread, b: Spread) -> Spread:
    """In each cell, the one with the longer 95% interval, or with none."""
    margin_a, margin_b = (np.nan_to_num(own.error * critical(0.95, own.df), nan=np.inf) for own in (a, b))

    def chosen(flags: Array) -> Spread:
        names = ("variance", "df", "tail_df", "skew", "moving", "drifting")
        return replace(a, **{name: np.where(flags, getattr(a, name), getattr(b, name)) for name in names})

    return replace(chosen(margin_a >= margin_b), narrower=chosen(margin_a < margin_b))


def _jackknife(moves: Array, occupied: Array) -> Spread:
    count = occupied.sum(0)
    centred = np.where(occupied, moves, 0)
    size = np.abs(centred).max(0)
    moving = (np.abs(centred) > 1e-9 * size).sum(0)
    centred -= centred.sum(0) / count
    centred *= occupied / np.where(size > 0, size, 1)  # scaled, so that fourth powers neither overflow nor vanish
    squares = centred * centred
    second, fourth = squares.sum(0), (squares * squares).sum(0)
    df = np.zeros(second.shape) + (count - 1)
    tail_df = np.fmin(df, 2 * second**2 / np.maximum(fourth - second**2 / count, 0))
    skew = np.where(second > 0, (squares * centred).sum(0) / second**1.5, 0)
    return Spread(second * size**2 * df / count, df, tail_df, skew, moving, np.zeros(second.shape, bool))
