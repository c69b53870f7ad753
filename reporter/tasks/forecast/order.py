"""Putting rows in order of series and time. Most files are in that order already, which costs next to nothing."""

import numpy as np
import pyarrow as pa

from reporter.core.arrays import Array
from reporter.data.values.arrow import to_numpy


def numbered(values: Array) -> tuple[Array, Array]:
    """The distinct values in order of appearance, and each row's index into them."""
    last = last_of_each(values)
    if np.count_nonzero(last) < len(values) / 4:  # in long stretches, each is looked up once
        ends = np.flatnonzero(last)
        distinct, index = numbered(values.take(ends))
        return distinct, index.repeat(np.diff(ends, prepend=-1))
    encoded = pa.array(values).dictionary_encode()
    return to_numpy(encoded.dictionary), to_numpy(encoded.indices).astype(np.intp)


def ranked(values: Array) -> tuple[Array, Array]:
    """The same, with the distinct values in rising order."""
    distinct, index = numbered(values)
    ordered, rank = np.unique(distinct, return_inverse=True)
    return ordered, rank.take(index, out=index, mode="clip")


def windows(series: Array, cutoff: Array | None) -> Array:
    """Numbers each row's window, which is a series and a cutoff."""
    codes = numbered(series)[1]
    if cutoff is None:
        return codes
    cutoffs, rank = numbered(cutoff)
    return numbered(codes * len(cutoffs) + rank)[1]


def steps(window: Array, time: Array) -> tuple[Array, Array]:
    """Each row's place among the times of its window, from 1; and the first of those times."""
    times, rank = ranked(time)
    order = np.argsort(window * len(times) + rank, kind="stable")
    sizes = np.bincount(window)
    starts = np.cumsum(sizes) - sizes
    places = np.empty(len(order))
    places[order] = np.arange(1, len(order) + 1) - np.repeat(starts, sizes)
    return places, time[order[starts]].take(window)


def last_of_each(keys: Array) -> Array:
    """Flags for the last of each stretch of equal keys."""
    return np.append(keys[1:] != keys[:-1], True)[: len(keys)]
