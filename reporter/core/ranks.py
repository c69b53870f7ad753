"""ROC AUC, average precision and KS from a tally, and each row's influence on them.

They depend only on where each row stands among the positives. So the distinct positive scores are the edges of the
tally: level 2i + 1 holds the rows equal to edge i, and the even levels those between edges. With every edge the
results are exact. With a subset, as on many parts, rows within a level count as tied and `error_bound` holds.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reporter.core.arrays import Array
from reporter.core.quantiles import Run, sort_rows


@dataclass(frozen=True)
class Side:
    """The positive or the negative rows, in order of score."""

    rows: Array
    run: Run

    @classmethod
    def of(cls, score: Array, weight: Array | None, rows: Array) -> "Side":
        rows, values = sort_rows(score, rows)
        return cls(rows, Run.weighted(values, None if weight is None else weight.take(rows)))

    def edges(self, most: int | None, phase: float) -> Array:
        """The distinct scores, or at most `most` of them, evenly spaced in weight."""
        values = self.run.values
        if most is not None and len(values) > most:
            values = self.run.quantile((np.arange(most) + phase) / most)
        return values[np.diff(values, prepend=-np.inf) > 0]

    def cuts(self, edges: Array) -> Array:
        """The position at which each level starts, and the end."""
        values = self.run.values
        cuts = np.empty(2 * len(edges) + 2, np.intp)
        cuts[0], cuts[-1] = 0, len(values)
        cuts[1:-1:2] = cuts[2:-1:2] = left = np.searchsorted(values, edges)
        if len(values):
            tied = np.flatnonzero(values.take(left, mode="clip") == edges)
            cuts[2 * tied + 2] = self.run.positions(edges[tied])
        return cuts


@dataclass(frozen=True)
class Tally:
    """The weight of the positives and of the negatives at each level, lowest score first."""

    edges: Array
    positive: Array
    negative: Array

    @cached_property
    def hits(self) -> Array:
        """The positives at or above each level."""
        return np.cumsum(self.positive[::-1])[::-1]

    @cached_property
    def alarms(self) -> Array:
        """The negatives at or above each level."""
        return np.cumsum(self.negative[::-1])[::-1]

    def placements(self) -> tuple[float, Array, Array]:
        """The AUC, and by level the share of the other side that a positive and a negative is ranked right against."""
        of_positive = 1 - (self.alarms - self.negative / 2) / self.alarms[0]
        of_negative = (self.hits - self.positive / 2) / self.hits[0]
        return float((self.positive * of_positive).sum() / self.hits[0]), of_positive, of_negative

    def precision_influence(self) -> tuple[float, Array, Array]:
        """Average precision, and by level its derivative in a positive's and a negative's weight, times P."""
        flagged = np.maximum(self.hits + self.alarms, np.finfo(float).tiny)
        precision, pull = self.hits / flagged, self.positive / flagged
        value = float((self.positive * precision).sum() / self.hits[0])
        return value, precision - value + np.cumsum(pull * (1 - precision)), -np.cumsum(pull * precision)

    def separation(self) -> tuple[int, float]:
        """The level from which the flagged shares of the two sides differ most, and the sign of that difference."""
        gaps = np.nan_to_num(self.hits / self.hits[0] - self.alarms / self.alarms[0], copy=False)
        level = int(np.abs(gaps).argmax())
        return level, -1.0 if gaps[level] < 0 else 1.0

    def error_bound(self) -> float:
        """How far the order inside the levels between edges could move the AUC, average precision or KS."""
        positive, negative, hits, alarms = (a[::2] for a in (self.positive, self.negative, self.hits, self.alarms))
        if not positive.any() or not self.alarms[0]:
            return 0.0
        auc = (positive * negative).sum() / (2 * self.hits[0] * self.alarms[0])
        best = hits / (hits + alarms - negative)
        worst = np.nan_to_num((hits - positive) / (hits - positive + alarms), nan=1.0)
        gaps = self.hits / self.hits[0] - self.alarms / self.alarms[0]
        widest = np.maximum(gaps[::2] + negative / self.alarms[0], positive / self.hits[0] - gaps[::2]).max()
        return float(max(auc, np.nansum(positive * (best - worst)) / self.hits[0], widest - np.abs(gaps).max()))
