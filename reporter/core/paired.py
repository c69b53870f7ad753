"""Tests of a difference between two estimates on the same rows."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from reporter.core.arrays import Array
from reporter.core.intervals import critical


@dataclass(frozen=True)
class Test:
    """The interval is `centre` ± the critical value × `error`. NaN marks a difference that was not tested."""

    name: str
    centre: Array
    error: Array
    df: Array
    p: Array

    def at(self, columns: list[int]) -> "Test":
        """These entries of the last axis."""
        arrays = np.broadcast_arrays(self.centre, self.error, self.df, self.p)
        return Test(self.name, *(array[..., columns] for array in arrays))


def t_test(name: str, difference: Array, variance: Array, df: Array, moving: Array | None = None) -> Test:
    """`moving` units all pointing one way by chance is the least that a p-value can be."""
    error = np.sqrt(variance)
    t = np.where(difference == 0, 0, np.abs(difference) / error)
    p = 2 * special.stdtr(np.minimum(df, 1e15), -t)
    if moving is not None:
        p = np.maximum(p, np.minimum(2.0 ** (1.0 - moving), 1))
    return Test(name, difference, error, df, np.where(np.isnan(error), np.nan, p))


def mcnemar(difference: Array, fixed: Array, broken: Array, rows: Array) -> Test:
    """The exact test on the rows where two classifiers disagree, with the interval of Bonett and Price (2012)."""
    changed, fewer = fixed + broken, np.minimum(fixed, broken)
    p = np.minimum(1, 2 * special.betainc(np.maximum(changed - fewer, 1), fewer + 1, 0.5))
    centre = difference * rows / (rows + 2)
    error = np.sqrt(((changed + 2) / (rows + 2) - centre**2) / (rows + 2))
    return Test("exact McNemar", centre, error, np.full(p.shape, np.inf), np.where(np.isnan(centre), np.nan, p))


def corrected_variance(values: Array, ratio: float) -> tuple[Array, Array, Array]:
    """Nadeau and Bengio's mean, its variance and degrees of freedom, over the folds or splits on the first axis.

    `ratio` is a split's test rows over its training rows. NaN marks a split without a value.
    """
    splits = np.isfinite(values).sum(0)
    mean = np.nansum(values, 0) / splits
    variance = np.nansum((values - mean) ** 2, 0) / (splits - 1)
    return mean, np.where(splits > 1, variance * (1 / splits + ratio), np.nan), splits - 1.0


def corrected_t_test(name: str, values: Array, others: Array, ratio: float, best: float | None = None) -> Test:
    """Two models' values on the same splits. With `best`, a model has to be surely nearer to that value."""

    def test(differences: Array) -> Test:
        mean, variance, df = corrected_variance(differences, ratio)
        result = t_test(name, mean, variance, df)
        all_one_way = np.minimum(2.0 ** (1.0 - (np.nan_to_num(differences) != 0).sum(0)), 1)
        return replace(result, p=np.where(variance <= 1e-24 * mean**2, all_one_way, result.p))

    result = test(values - others)
    return result if best is None else replace(result, p=np.maximum(result.p, test(values + others - 2 * best).p))


def holm(p: Array) -> Array:
    """Holm's adjusted p-values. NaN stays NaN and does not count."""
    tested = np.flatnonzero(~np.isnan(p))
    order = tested[np.argsort(p[tested], kind="stable")]
    adjusted = np.full(len(p), np.nan)
    adjusted[order] = np.minimum(1, np.maximum.accumulate(p[order] * np.arange(len(order), 0, -1)))
    return adjusted


def detectable(error: Array, df: Array, confidence: float, tests: int) -> Array:
    """The true difference that gets a verdict four times in five, as the first of `tests` adjusted tests."""
    return np.asarray((critical(1 - (1 - confidence) / max(tests, 1), df) + critical(0.6, df)) * error)
