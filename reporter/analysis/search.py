"""`slices: auto`. Half of the rows propose a few groups, and the other half, which had no say, tests them."""

from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from reporter.analysis.groups import Coder, Grouper, make_coder
from reporter.analysis.losses import row_losses
from reporter.analysis.measure import Measurer
from reporter.analysis.tables import MIN_GROUP_ROWS
from reporter.config.keys import Cut
from reporter.core.arrays import Array
from reporter.core.buckets import Design
from reporter.core.dataset import Dataset
from reporter.core.direction import badness
from reporter.core.methods import MIN_CLASS_ROWS, paired_test, smaller_class
from reporter.core.metric import Metric
from reporter.core.paired import holm, t_test
from reporter.core.parts import Parts
from reporter.core.sums import Grouping, Sums
from reporter.results.rows import Group

CANDIDATES = 5
MAX_LEVELS = 200
MAX_PAIRED_COLUMNS = 25
MAX_PAIR_CELLS = 5_000
PAIR_PENALTY = 0.75  # in standard errors: a pair has to beat its single columns by this much

Conditions = tuple[tuple[Coder, int], ...]


@dataclass
class Candidate:
    model: int
    conditions: Conditions
    p_value: float = np.nan
    p_adjusted: float = np.nan

    @property
    def group(self) -> Group:
        return {coder.name: coder.labels[code] for coder, code in self.conditions}


@dataclass
class Search:
    grouper: Grouper
    measurer: Measurer
    overall: Grouping
    metric: Metric

    def coders(self, columns: list[str]) -> list[Coder]:
        coders = self.measurer.each(lambda name: make_coder(self.grouper.parts, Cut(column=name)), columns)
        most = min(MAX_LEVELS, self.grouper.loaded.rows / 10)
        return [coder for coder in coders if 1 < len(coder.labels) <= max(most, 3)]

    def run(self, coders: list[Coder], models: list[int]) -> list[Candidate]:
        """The confirmed groups. `models` are compared with the baseline; the baseline alone, with its other rows."""
        context = self.measurer.context
        halves = self.grouper.buckets.map(_proposing_half, self.grouper.design)
        codes = self.grouper.parts.map(
            lambda data, half: [coder(data)[half].astype(np.int16) for coder in coders], halves
        )
        reference = row_losses(Sums(context, self.overall, context.baseline), self.metric)
        candidates = []
        for model in models:
            losses = reference
            if model != context.baseline:
                own = row_losses(Sums(context, self.overall, model), self.metric)
                losses = own.map(lambda a, b: np.asarray(a, float) - b, reference)
            proposed = [Candidate(model, found) for found in self._propose(coders, codes, losses, halves, model)]
            self._test(proposed, halves)
            candidates += proposed
        for candidate, p in zip(candidates, holm(np.array([c.p_value for c in candidates])), strict=True):
            candidate.p_adjusted = float(p)
        return [c for c in candidates if c.p_adjusted < 1 - context.confidence]

    def grouping(self, candidate: Candidate) -> Grouping:
        """All rows of a found group."""
        return self.grouper.select("found", [candidate.group], _outside, candidate.conditions)

    def _propose(
        self, coders: list[Coder], codes: Parts[list[Array]], losses: Parts[Array], halves: Parts[Array], model: int
    ) -> list[Conditions]:
        parts = self.grouper.parts
        total, weight = parts.total(_totals, losses, halves)
        mean = total / weight if weight else 0.0
        # A model that is worse everywhere has no group to blame, so a group must also stand out from its mean.
        excess = parts.map(_excess, losses, halves, mean if model == self.measurer.context.baseline else max(mean, 0))

        def scores(columns: tuple[int, ...]) -> list[tuple[float, Conditions]]:
            sizes = [len(coders[column].labels) for column in columns]
            rows, first, second = codes.total(_moments, excess, columns, sizes)
            z = np.where(rows >= MIN_GROUP_ROWS / 2, np.nan_to_num(first / np.sqrt(second)), 0) - PAIR_PENALTY * (
                len(columns) - 1
            )
            return [
                (
                    float(z[cell]),
                    tuple(
                        (coders[c], int(code)) for c, code in zip(columns, np.unravel_index(cell, sizes), strict=True)
                    ),
                )
                for cell in np.argsort(-z, kind="stable")[:CANDIDATES]
            ]

        singles = self.measurer.each(scores, [(column,) for column in range(len(coders))])
        strongest = sorted(sorted(range(len(coders)), key=lambda column: -singles[column][0][0])[:MAX_PAIRED_COLUMNS])
        pairs = [
            (a, b)
            for a, b in combinations(strongest, 2)
            if len(coders[a].labels) * len(coders[b].labels) <= MAX_PAIR_CELLS
        ]
        chosen: list[Conditions] = []
        used: set[tuple[str, int]] = set()
        for z, conditions in sorted(
            (item for found in singles + self.measurer.each(scores, pairs) for item in found), key=lambda item: -item[0]
        ):
            own = {(coder.name, code) for coder, code in conditions}
            if z > 1 and len(chosen) < CANDIDATES and not own & used:
                chosen.append(conditions)
                used |= own
        return chosen

    def _test(self, candidates: list[Candidate], halves: Parts[Array]) -> None:
        """Each candidate is tested on the rows that no stronger one covers, so an echo of that one fails."""
        if not candidates:
            return
        context, metric, model = self.measurer.context, self.metric, candidates[0].model
        groups: list[Group | None] = [*(candidate.group for candidate in candidates), {}]
        grouping = self.grouper.select("held out", groups, _held_out, [c.conditions for c in candidates], halves)
        sums = Sums(context, grouping, model)
        if model != context.baseline:
            p = _against_baseline(metric, sums, Sums(context, grouping, context.baseline))
        else:
            p = _against_rest(metric, sums)
            if metric.rests_on_classes and (loss := metric.loss):
                # Averages over classes run low in small groups, so the plain error rate has to agree.
                errors = replace(metric, compute=lambda own: own.mean(loss), better="lower", per_class=())
                p = np.maximum(p, _against_rest(errors, sums))
        for index, candidate in enumerate(candidates):
            if sums.rows[index] >= MIN_GROUP_ROWS / 2:
                candidate.p_value = float(p[index, metric.column(context.problem)])


def _stands_out(worsening: Array, variance: Array, df: Array, sums: Sums) -> Array:
    """The p-value that each group is worse than the last one, which holds the rest."""
    excess = worsening - worsening[-1]
    test = t_test("", excess, variance + np.nan_to_num(variance[-1]), df, sums.rows[:, None])
    return np.where(excess > 0, test.p, 1)


def _against_rest(metric: Metric, sums: Sums) -> Array:
    own = metric.estimate(sums)
    unusable = own.spread.drifting | (metric.rests_on_classes and smaller_class(own) < MIN_CLASS_ROWS)
    variance = np.where(unusable, np.nan, own.spread.variance)
    return _stands_out(badness(own.value, metric.better), variance, own.spread.tail_df, sums)


def _against_baseline(metric: Metric, sums: Sums, baseline: Sums) -> Array:
    own, other = metric.estimate(sums), metric.estimate(baseline)
    test = paired_test(own, other)
    worsening = badness(own.value, metric.better) - badness(other.value, metric.better)
    beyond_rest = np.where(worsening[-1] > 0, _stands_out(worsening, test.error**2, test.df, sums), 0)
    return np.maximum(np.where(worsening > 0, test.p, 1), beyond_rest)


def _outside(data: Dataset, conditions: Conditions) -> Array:
    return (~_members(data, conditions)).astype(np.int16)


def _members(data: Dataset, conditions: Conditions) -> Array:
    return np.asarray(np.logical_and.reduce([coder(data) == code for coder, code in conditions]))


def _proposing_half(buckets: tuple[Array, Array], design: Design) -> Array:
    """Whole clusters, or stretches of time, go to one half."""
    block, unit = buckets
    by_time = design.timed and not design.clustered
    return np.asarray((block // max(design.blocks // 16, 1) if by_time else unit) % 2 == 0)


def _totals(data: Dataset, losses: Array, half: Array) -> tuple[float, float]:
    weight = np.ones(half.sum()) if data.weight is None else data.weight[half]
    return float((np.nan_to_num(losses[half]) * weight).sum()), float(weight.sum())


def _excess(data: Dataset, losses: Array, half: Array, mean: float) -> tuple[Array, Array]:
    excess = (np.nan_to_num(losses[half]) - mean) * (1 if data.weight is None else data.weight[half])
    return excess, excess**2


def _moments(codes: list[Array], excess: tuple[Array, Array], columns: tuple[int, ...], sizes: list[int]) -> Array:
    cell = (
        codes[columns[0]] if len(columns) == 1 else codes[columns[0]] * np.int16(sizes[1]) + codes[columns[1]]
    ).astype(np.intp)
    return np.array([np.bincount(cell, values, int(np.prod(sizes))) for values in (None, *excess)])


def _held_out(data: Dataset, candidates: list[Conditions], half: Array) -> Array:
    """The first candidate that a row is in, then the rest, then the proposing half."""
    rest = len(candidates)
    codes = np.select([_members(data, conditions) for conditions in candidates], list(range(rest)), rest)
    return np.where(half, rest + 1, codes)
