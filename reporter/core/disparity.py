"""The gap and the ratio between the highest and the lowest of several groups' values, with their intervals.

The groups' own intervals are combined pair by pair (MOVER: Zou and Donner 2008), and the extreme is taken over all
pairs. The two groups were picked for being far apart, so the end nearer to equality shares its tail among the pairs.
"""

from dataclasses import dataclass

import numpy as np

from reporter.core.arrays import Array
from reporter.core.intervals import Ends, critical, wilson
from reporter.core.metric import Metric


@dataclass(frozen=True)
class Span:
    """A gap or a ratio. NaN marks what is undefined."""

    value: float
    near: float  # the end of the interval that is nearer to equality
    far: float


@dataclass(frozen=True)
class Groups:
    """One metric's values in two or more groups, with their intervals at the level `confidence`."""

    metric: Metric
    value: Array
    low: Array
    high: Array
    confidence: float

    def gap(self) -> Span:
        near = self._least_differences(self._shared_ends()).max(initial=0)
        far = -self._least_differences((self.low, self.high)).min()
        return Span(float(np.ptp(self.value)), float(near), float(far))

    def ratio(self) -> Span:
        """Lowest over highest. It means something only for values of 0 or more."""
        if self.value.min() < 0 or self.value.max() == 0:
            return Span(np.nan, np.nan, np.nan)
        near = 1 / self._least_ratios(self._shared_ends()).max(initial=1)
        far = self._least_ratios((self.low, self.high)).min()
        return Span(float(self.value.min() / self.value.max()), float(near), float(far))

    def _least_differences(self, ends: Ends) -> Array:
        """The lower end for one group minus another, for every such pair."""
        down, up = self.value - ends[0], ends[1] - self.value
        return _pairs(self.value[:, None] - self.value - np.hypot(down[:, None], up))

    def _least_ratios(self, ends: Ends) -> Array:
        """The same for one group over another, in a form that holds at 0."""
        low, high = ends[0].clip(0), ends[1]
        above, product = (low * (2 * self.value - low))[:, None], np.outer(self.value, self.value)
        divisor = product + np.sqrt(np.maximum(product**2 - above * high * (2 * self.value - high), 0))
        return _pairs(np.where(above == 0, 0, above / divisor))

    def _shared_ends(self) -> Ends:
        """The intervals, widened until their tails are shared among all pairs."""
        pairs, lowest = len(self.value) * (len(self.value) - 1) / 2, self.metric.lowest
        stretch = critical(1 - (1 - self.confidence) / pairs) / critical(self.confidence)
        ends = np.stack([self.low, self.high])
        if self.metric.unit == "share" and np.isfinite(lowest):
            share, ends = (self.value - lowest) / (1 - lowest), (ends - lowest) / (1 - lowest)
            trials = ends * (1 - ends) / (ends - share) ** 2  # that would give each end as Wilson's, with z = 1
            widened = np.stack([wilson(share, trials[side], stretch)[side] for side in (0, 1)])
            ends = lowest + np.where((ends <= 1e-12) | (ends >= 1 - 1e-12), ends, widened) * (1 - lowest)
            return ends[0], ends[1]
        on_log_scale = (lowest == 0) & (self.low > 0)
        ends = np.where(
            on_log_scale, self.value * (ends / self.value) ** stretch, self.value + (ends - self.value) * stretch
        )
        return ends[0], ends[1]


def _pairs(matrix: Array) -> Array:
    return np.asarray(matrix[~np.eye(len(matrix), dtype=bool)])
