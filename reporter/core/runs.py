"""The luck of training: what a model's runs on the same rows add to the luck of those rows."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from reporter.core.arrays import Array
from reporter.core.intervals import Ends, critical
from reporter.core.paired import t_test

LUCK_LEVEL = 0.05


@dataclass(frozen=True)
class RunNoise:
    count: int
    variance: Array  # of the runs' values
    lasting: Array  # the part of it that would remain on endless rows

    @property
    def of_mean(self) -> tuple[Array, Array]:
        """What the runs add to the variance of their mean, and to the divisor of Satterthwaite's formula."""
        return self.lasting / self.count, (self.variance / self.count) ** 2 / max(self.count - 1, 1)


def run_noise(values: Array, interaction: Array) -> RunNoise:
    """`values` has the runs on its first axis. `interaction` is the variance that the luck of the rows gives them."""
    variance = values.var(0, ddof=1)
    return RunNoise(len(values), variance, np.maximum(variance - np.fmax(interaction, 0), 0))


def can_compare_recipes(runs: int, other_runs: int) -> bool:
    """One run against one or two tells too little about the luck of training."""
    return runs + other_runs > 3


def difference_with_runs(variance: Array, df: Array, a: RunNoise, b: RunNoise) -> tuple[Array, Array]:
    """The variance and degrees of freedom of a difference of two models' means, from those over the rows alone.

    A few runs can agree by chance, so the model with fewer borrows the other's noise where that is larger.
    """
    if not can_compare_recipes(a.count, b.count):
        return variance, df
    few, many = sorted((a, b), key=lambda noise: noise.count)
    added, divisor = (one + other for one, other in zip(few.of_mean, many.of_mean, strict=True))
    if few.count < many.count:
        weight = (2 if few.count == 1 else 1) / few.count + 1 / many.count
        borrows = many.lasting >= few.lasting
        added = np.where(borrows, weight * many.lasting, added)
        divisor = np.where(borrows, (weight * many.variance) ** 2 / (many.count - 1), divisor)
    return variance + added, _satterthwaite(variance, df, added, divisor)


def interval_with_runs(value: Array, ends: Ends, df: Array | float, noise: RunNoise, confidence: float) -> Ends:
    """Widen an interval over the rows, which has `df` degrees of freedom, for the runs. It keeps its skew."""
    below, above = (((end - value) / critical(confidence, df)) ** 2 for end in ends)
    added, divisor = noise.of_mean
    t = critical(confidence, _satterthwaite((below + above) / 2, df, added, divisor))
    low, high = value - t * np.sqrt(below + added), value + t * np.sqrt(above + added)
    return np.minimum(low, ends[0]), np.maximum(high, ends[1])


def p_with_lasting_luck(differences: Array, by_run: Sequence[Array]) -> Array:
    """A test over test sets takes their luck as independent, but one run may be lucky on all of them.

    Where an F-test shows such luck, this is the p-value of a t-test that includes it; elsewhere 0. `differences` has
    the sets on its first axis, and each model's entry in `by_run` the runs and then the sets.
    """
    sets, repeated = len(differences), [values - values.mean(0) for values in by_run if len(values) > 1]
    if not repeated or sets < 2:
        return np.zeros(differences.shape[1:])
    df = sum(len(values) - 1 for values in repeated)
    between = sum((values.mean(1) ** 2).sum(0) for values in repeated) / df
    within = sum(values.var(1, ddof=1).sum(0) for values in repeated) / df / sets
    shown = special.fdtrc(df, df * (sets - 1), between / within) < LUCK_LEVEL
    weight = sum(1 / max(len(values), 1) for values in by_run)
    variance, added = differences.var(0, ddof=1) / sets, weight * (between - within)
    total_df = _satterthwaite(variance, sets - 1, added, (weight * between) ** 2 / df)
    return np.where(shown, t_test("", differences.mean(0), variance + added, total_df).p, 0)


def _satterthwaite(variance: Array, df: Array | float, added: Array | float, divisor: Array | float) -> Array:
    return np.asarray(np.fmax(1, (variance + added) ** 2 / (variance**2 / df + divisor)))
