"""What each threshold on one run's scores would flag, and the shortest number that states it.

Inside, a higher score always means positive, so the scores of `scale: reversed` are negated.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from decimal import ROUND_FLOOR, Decimal
from functools import cached_property

import numpy as np

from reporter.config.keys import ABOVE_EVERY_PROBABILITY
from reporter.core.arrays import Array
from reporter.core.dataset import Dataset
from reporter.core.parts import Parts
from reporter.core.quantiles import Run, quantiles

CANDIDATES = 2**12  # that a part offers in the first round of a search
SINGLE_PRECISION = 2.0**-23
Sides = tuple[Run, Run]  # the scores of all rows, and of the positive ones
Loss = Callable[
    [Array, Array], Array
]  # of the hits and false alarms; it falls with the first and rises with the second


def oriented(value: float, scale: str) -> float:
    """From a file's scale to the one inside, or back."""
    return 0.0 - value if scale == "reversed" else value


def shortest(below: float, at: float) -> float:
    """The number with the fewest digits that is above `below` and at most `at`; of several, the highest.

    It stays clear of `below`, which may be a 32-bit float that stands for a slightly higher decimal.
    """
    floor, exact = below + min((at - below) / 2, abs(below) * SINGLE_PRECISION), Decimal(repr(at))
    for place in range(exact.adjusted() + 1, exact.adjusted() - 17, -1):
        if (number := float(exact.quantize(Decimal(1).scaleb(place), ROUND_FLOOR))) > floor:
            return number + 0.0  # never −0
    return at


def written(threshold: float) -> str:
    """With every digit, so that it flags the same rows when pasted into a config."""
    return repr(threshold).removesuffix(".0")


def flagging(threshold: float, scale: str | None) -> str:
    """The scores that a threshold flags, in words."""
    return f"{'up to' if scale == 'reversed' else 'from'} {written(threshold)}"


@dataclass(frozen=True)
class Cuts:
    """One run's scores in order. A cut is the lowest score that is flagged; infinity flags nothing."""

    sides: Parts[Sides]
    scale: str

    @classmethod
    def of(cls, parts: Parts[Dataset], run: int, positive: int | None, scale: str) -> "Cuts":
        return cls(parts.map(_sorted, run, positive), scale)

    @cached_property
    def totals(self) -> tuple[float, float]:
        """The weight of the positives and of the negatives."""
        positives, negatives = self.flagged(np.array([-np.inf]))[:, 0].tolist()
        return positives, negatives

    def flagged(self, cuts: Array) -> Array:
        """The weight of the positives, and of the negatives, at or above each cut."""
        everyone, hits = self.sides.total(_weights_from, cuts)
        return np.array([hits, np.where(everyone - hits > 1e-12 * everyone, everyone - hits, 0)])

    def quantiles(self, shares: Array) -> Array:
        return np.asarray(quantiles(self.sides.map(_of_all_rows), shares[None])[0])

    def stated(self, cuts: Array) -> list[float]:
        """For each cut, the shortest threshold that flags the same rows, as a config takes it."""
        below, at = np.array(self.sides.total(_neighbours, cuts)).swapaxes(0, 1)
        pairs = zip(below.max(0).tolist(), at.min(0).tolist(), strict=True)
        return [oriented(shortest(*self._bounded(*pair)), self.scale) for pair in pairs]

    def _bounded(self, below: float, at: float) -> tuple[float, float]:
        """A threshold that flags every row, or none, stays near the scores."""
        if math.isinf(below):
            return at - abs(at) / 10, at
        if math.isinf(at) and self.scale == "probability":
            return below, 1.0 if below < 1 else ABOVE_EVERY_PROBABILITY
        return below, below + (abs(below) / 10 or 1) if math.isinf(at) else at

    def cost(self, costs: tuple[float, float]) -> Loss:
        positives, negatives = self.totals
        return lambda hits, alarms: (costs[0] * alarms + costs[1] * (positives - hits)) / (positives + negatives)

    def f1(self, hits: Array, alarms: Array) -> Array:
        return np.asarray(2 * hits / (hits + alarms + self.totals[0]))

    def best(self, loss: Loss) -> float:
        """The cut with the least loss; of several, the one that flags fewest rows.

        It is at a positive's score. Each round tries some of those, and keeps the stretch that could hold a better one.
        """
        low, high, most = -np.inf, np.inf, CANDIDATES
        while True:
            offered, thinned = self.sides.total(_candidates, low, high, most)
            cuts = np.unique(np.concatenate([*offered, [high]]))
            hits, alarms = self.flagged(cuts)
            losses = loss(hits, alarms)
            least = losses.min() + 1e-12 * abs(losses.min())
            if not thinned:
                return float(cuts[losses <= least][-1])
            hopeful = np.flatnonzero(loss(hits, np.append(alarms[1:], alarms[-1])) <= least)
            low, high, most = cuts[hopeful[0]], cuts[min(hopeful[-1] + 1, len(cuts) - 1)], 4 * most


def _sorted(data: Dataset, run: int, positive: int | None) -> Sides:
    score = data.runs[run].scores[0]
    return Run.of(score, data.weight), Run.of(score, data.weight, np.flatnonzero(data.actual == positive))


def _of_all_rows(sides: Sides) -> list[Run]:
    return [sides[0]]


def _weights_from(sides: Sides, cuts: Array) -> Array:
    return np.array([side.total - side.weight_before(np.searchsorted(side.values, cuts)) for side in sides])


def _neighbours(sides: Sides, cuts: Array) -> list[Array]:
    """The highest score below each cut, and the lowest from it on."""
    values = sides[0].values
    positions, ends = np.searchsorted(values, cuts), np.full((2, len(cuts)), [[-np.inf], [np.inf]])
    ends[0, positions > 0] = values[positions[positions > 0] - 1]
    ends[1, positions < len(values)] = values[positions[positions < len(values)]]
    return [ends]


def _candidates(sides: Sides, low: float, high: float, most: int) -> tuple[list[Array], int]:
    """About `most` of the positives' scores from `low` to `high`, and whether some were left out."""
    values = sides[1].values
    inside = values[np.searchsorted(values, low) : np.searchsorted(values, high, side="right")]
    step = len(inside) // most + 1
    return [inside[::step]], int(step > 1)
