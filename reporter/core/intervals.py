"""Formulas for confidence intervals, over arrays."""

from collections.abc import Callable

import numpy as np
from scipy import special

from reporter.core.arrays import Array

Ends = tuple[Array, Array]


def critical(confidence: float, df: Array | float = np.inf) -> Array:
    """The two-sided quantile of Student's t; with no `df`, of the normal."""
    return np.asarray(special.stdtrit(np.minimum(df, 1e15), (1 + confidence) / 2))


def wilson(share: Array, trials: Array, z: Array) -> Ends:
    pull = z**2 / trials
    centre = (share + pull / 2) / (1 + pull)
    half = np.sqrt(np.maximum(pull * share * (1 - share), 0) + pull**2 / 4) / (1 + pull)
    return np.minimum(centre - half, share).clip(0, 1), np.maximum(centre + half, share).clip(0, 1)


def logit(share: Array, trials: Array, z: Array) -> Ends:
    """The normal interval on the log-odds scale. NaN at 0 and 1."""
    centre, margin = special.logit(share), z / np.sqrt(trials * share * (1 - share))
    usable = np.where(np.isfinite(centre), 1, np.nan)
    return special.expit(centre - margin) * usable, special.expit(centre + margin) * usable


def wilson_share(value: Array, rows: Array, confidence: float, lowest: float = 0) -> Ends:
    """Wilson's interval for a value between `lowest` and 1, as though it were a proportion of the rows."""
    low, high = wilson((value - lowest) / (1 - lowest), rows, critical(confidence))
    return lowest + low * (1 - lowest), lowest + high * (1 - lowest)


def hall(mean: Array, error: Array, skew: Array, t: Array) -> Ends:
    """Hall's (1992) interval, which takes the skew out of the t statistic. `skew` is that of the mean."""
    low, high = (mean - error * 3 / skew * (np.cbrt(1 + skew * (q - skew / 6)) - 1) for q in (t, -t))
    symmetric = np.abs(skew) < 1e-6
    return np.where(symmetric, mean - error * t, low), np.where(symmetric, mean + error * t, high)


def score_interval(value: Array, variance: Callable[[Array], Array], z: Array) -> Ends:
    """The true values between 0 and 1 from which `value` is at most z of their own standard errors away."""
    inner = np.stack([value, value])
    outer = np.stack([np.zeros_like(value), np.ones_like(value)])
    for _ in range(32):
        middle = (inner + outer) / 2
        near = (middle - value) ** 2 <= z**2 * variance(middle)
        inner, outer = np.where(near, middle, inner), np.where(near, outer, middle)
    return inner[0], inner[1]


def auc_variance(auc: Array, positives: Array, negatives: Array) -> Array:
    """Hanley and McNeil's variance, in the symmetric form of Newcombe (2006)."""
    others = (positives + negatives) / 2 - 1
    return np.asarray(
        auc * (1 - auc) * (1 + others * ((1 - auc) / (2 - auc) + auc / (1 + auc))) / (positives * negatives)
    )
