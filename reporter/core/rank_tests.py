"""Tests over test sets, which go by ranks since the sets differ in scale."""

from functools import lru_cache

import numpy as np
from scipy import special

from reporter.core.arrays import Array

MIN_SETS = 6  # with fewer, even all pointing one way has p > 0.05
MAX_EXACT = 50


def settled(values: Array, scale: Array | float) -> Array:
    """Rounded to 12 digits of `scale`, so that sums in another order still tie."""
    step = 10.0 ** (np.ceil(np.log10(np.where(scale, scale, 1))) - 12)
    return np.asarray(np.round(values / step) * step)


def mid_ranks(values: Array) -> Array:
    """From 1 for the lowest. Ties share their mean rank."""
    ordered = np.sort(values)
    return np.asarray((np.searchsorted(ordered, values) + np.searchsorted(ordered, values, "right") + 1) / 2)


def wilcoxon(differences: Array) -> tuple[float, float]:
    """The signed-rank test's p-value, NaN for too few differences; and the sum of the signed ranks."""
    differences = differences[~np.isnan(differences) & (differences != 0)]
    ranks = mid_ranks(np.abs(differences))
    signed = float((np.sign(differences) * ranks).sum())
    if len(ranks) < MIN_SETS:
        return np.nan, signed
    if len(ranks) > MAX_EXACT:
        return float(2 * special.ndtr(-abs(signed) / np.sqrt((ranks**2).sum()))), signed
    doubled = tuple(sorted((2 * ranks).astype(int).tolist()))
    return min(1.0, 2 * float(_rank_sum_distribution(doubled)[int(ranks.sum() - abs(signed))])), signed


@lru_cache(1024)
def _rank_sum_distribution(ranks: tuple[int, ...]) -> Array:
    """The chance that a random half of the ranks adds up to at most each number."""
    ways = np.zeros(sum(ranks) + 1)
    ways[0] = 1
    for rank in ranks:
        ways[rank:] = ways[rank:] + ways[:-rank]
    return np.asarray(np.cumsum(ways) / 2.0 ** len(ranks))


def friedman(ranks: Array) -> float | None:
    """The p-value that all models are alike, from ranks by test set and model. It allows for ties."""
    models = ranks.shape[1]
    centred = ranks - (models + 1) / 2
    if models < 3 or not centred.any():
        return None
    return float(special.chdtrc(models - 1, (models - 1) * (centred.sum(0) ** 2).sum() / (centred**2).sum()))
