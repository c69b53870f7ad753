"""`slices: auto`. Half of the rows propose a few groups, and the other half, which had no say, tests them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from reporter.analysis.slicing import Coder, make_coder, spelling
from reporter.config.keys import Cut
from reporter.core.arrays import Array
from reporter.core.buckets import Design
from reporter.core.dataset import Dataset
from reporter.core.groups import Buckets, Grouper
from reporter.core.measure import Measurer, Request
from reporter.core.methods import MIN_CLASS_ROWS, paired_test, smaller_class
from reporter.core.metric import Estimate
from reporter.core.paired import holm, t_test
from reporter.core.parts import Parts
from reporter.core.sums import Group, Grouping
from reporter.core.table import MIN_GROUP_ROWS, Compared, Table
from reporter.core.text import count, quoted
from reporter.tasks.task import Task

CANDIDATES = 5
MAX_MODELS = 10
MAX_LEVELS = 200
MAX_PAIRED_COLUMNS = 25
MAX_PAIR_CELLS = 5_000
MIN_ROWS = MIN_GROUP_ROWS / 2  # of a group in each half
PAIR_PENALTY = 0.75  # in standard errors: a pair has to beat its single columns by this much

Conditions = tuple[tuple[Coder, int], ...]  # columns, each with the index of a label
Scored = tuple[float, Conditions]


@dataclass(frozen=True)
class Candidate:
    model: str
    conditions: Conditions
    p_value: float
    p_adjusted: float = np.nan

    @property
    def group(self) -> Group:
        return _group(self.conditions)


def _group(conditions: Conditions) -> Group:
    return {coder.name: coder.labels[code] for coder, code in conditions}


@dataclass(frozen=True)
class Search:
    """Models are compared with the baseline. A model that is alone is compared with its other rows."""

    task: Task
    grouper: Grouper
    measurer: Measurer
    overall: Grouping

    def run(self, columns: Sequence[str], ranking: list[str], level: float) -> tuple[list[Candidate], str]:
        """The confirmed groups, and a sentence on what was searched."""
        baseline = self.measurer.baseline
        coders = self.measurer.each(lambda name: make_coder(self.grouper.parts, Cut(column=name)), columns)
        coders = [
            coder for coder in coders if 1 < len(coder.labels) <= max(min(MAX_LEVELS, self.measurer.rows / 10), 3)
        ]
        if not coders:
            return [], "The files have no other column to search."
        models = [model for model in ranking if model != baseline][:MAX_MODELS] or [baseline]
        halves = self.grouper.buckets.map(_proposing_half, self.grouper.design)
        codes = self.grouper.parts.map(lambda data, half: [coder(data)[half] for coder in coders], halves)
        reference, candidates = self._losses(baseline), []
        for model in models:
            losses = reference if model == baseline else self._losses(model).map(np.subtract, reference)
            candidates += self._tested(model, self._propose(model, coders, codes, losses, halves), halves)
        adjusted = zip(candidates, holm(np.array([own.p_value for own in candidates])).tolist(), strict=True)
        confirmed = [replace(own, p_adjusted=p) for own, p in adjusted if p < level]
        where = quoted((coder.name for coder in coders), 12) + (" and their pairs" if len(coders) > 1 else "")
        outcome = count(len(confirmed), "group") if confirmed else "No group"
        return confirmed, f"For {quoted(models, 10)}, in {where}. {outcome} held up on rows kept out of the search."

    def tables(self, confirmed: Sequence[Candidate]) -> list[Table]:
        """The confirmed groups on all their rows. Only the test on rows kept out of the search is free of selection."""
        metric, tables = self.measurer.primary, []
        for candidate in {str(own.group): own for own in confirmed}.values():
            grouping = self.grouper.select("found", [candidate.group], _outside, self._recoded(candidate.conditions))
            (table,) = self.measurer.tables([Request(grouping, [metric])], list(self.measurer.entrants))
            differences = {
                own.model: {metric.id: _with_held_out_test(table.differences[own.model][metric.id], own)}
                for own in confirmed
                if own.group == candidate.group and own.model in table.differences
            }
            tables.append(replace(table, differences=differences))
        return tables

    def _recoded(self, conditions: Conditions) -> Conditions:
        """The same conditions for this sample, which may hold other values than the one that was searched."""
        recoded = []
        for earlier, code in conditions:
            coder = make_coder(self.grouper.parts, Cut(column=earlier.name), earlier)
            index = {spelling(label): at for at, label in enumerate(coder.labels)}
            recoded.append((coder, index.get(spelling(earlier.labels[code]), -1)))
        return tuple(recoded)

    def _losses(self, model: str) -> Parts[Array]:
        """Each row's, as the mean over the model's runs."""
        runs = self.measurer.entrants[model].runs.values()
        first, *others = (
            self.task.search_loss(self.measurer.sums(self.overall, run), self.measurer.primary) for run in runs
        )
        return first.map(lambda *each: np.nan_to_num(np.mean(each, 0)), *others)

    def _propose(
        self, model: str, coders: list[Coder], codes: Parts[list[Array]], losses: Parts[Array], halves: Parts[Array]
    ) -> list[Conditions]:
        total, weight = self.grouper.parts.total(_totals, losses, halves)
        mean = total / weight if weight else 0.0
        # A model that is worse everywhere has no group to blame, so a group must also stand out from its mean.
        excess = self.grouper.parts.map(
            _excess, losses, halves, mean if model == self.measurer.baseline else max(mean, 0)
        )

        def strongest(columns: tuple[int, ...]) -> list[Scored]:
            chosen = [coders[column] for column in columns]
            sizes = [len(coder.labels) for coder in chosen]
            rows, first, second = codes.total(_moments, excess, columns, sizes)
            z = np.where(rows >= MIN_ROWS, np.nan_to_num(first / np.sqrt(second)), 0) - PAIR_PENALTY * (
                len(columns) - 1
            )
            return [
                (float(z[cell]), tuple(zip(chosen, map(int, np.unravel_index(cell, sizes)), strict=True)))
                for cell in np.argsort(-z, kind="stable")[:CANDIDATES]
            ]

        singles = self.measurer.each(strongest, [(column,) for column in range(len(coders))])
        paired = sorted(sorted(range(len(coders)), key=lambda column: -singles[column][0][0])[:MAX_PAIRED_COLUMNS])
        pairs = [
            (a, b)
            for a, b in combinations(paired, 2)
            if len(coders[a].labels) * len(coders[b].labels) <= MAX_PAIR_CELLS
        ]
        return _distinct([scored for cells in singles + self.measurer.each(strongest, pairs) for scored in cells])

    def _tested(self, model: str, proposed: list[Conditions], halves: Parts[Array]) -> list[Candidate]:
        """Each group is tested on the rows that no stronger one covers, so an echo of that one fails."""
        if not proposed:
            return []
        metric = self.measurer.primary
        grouping = self.grouper.select("held out", [*map(_group, proposed), {}], _held_out, proposed, halves)
        own = self.measurer.estimates(grouping, model, [metric])[metric.id]
        if model != self.measurer.baseline:
            p = _against_baseline(own, self.measurer.estimates(grouping, self.measurer.baseline, [metric])[metric.id])
        else:
            p = _against_rest(own)
            if metric.rests_on_classes and (loss := metric.loss):
                # Averages over classes run low in small groups, so the plain error rate has to agree.
                errors = replace(metric, compute=lambda sums: sums.mean(loss), better="lower", per_class=False)
                p = np.maximum(p, _against_rest(self.measurer.estimates(grouping, model, [errors])[metric.id]))
        p = np.where(own.sums.rows >= MIN_ROWS, p[:, metric.column(own.sums.problem)], np.nan)
        return [Candidate(model, conditions, float(p[at])) for at, conditions in enumerate(proposed)]


def _with_held_out_test(own: Compared, candidate: Candidate) -> Compared:
    test = replace(own.test, name="held-out half", p=np.where(own.worsening > 0, candidate.p_adjusted, 1))
    return replace(own, test=test, reason=np.full((1, 1), None), mean_p=np.full((1, 1), candidate.p_value))


def _distinct(scored: list[Scored]) -> list[Conditions]:
    """The strongest few that share no condition."""
    chosen: list[Conditions] = []
    used: set[tuple[str, int]] = set()
    for z, conditions in sorted(scored, key=lambda item: -item[0]):
        own = {(coder.name, code) for coder, code in conditions}
        if z > 1 and len(chosen) < CANDIDATES and not own & used:
            chosen.append(conditions)
            used |= own
    return chosen


def _stands_out(worsening: Array, variance: Array, df: Array, rows: Array) -> Array:
    """The p-value that each group is worse than the last one, which holds the rest."""
    excess = worsening - worsening[-1]
    test = t_test("", excess, variance + np.nan_to_num(variance[-1]), df, rows[:, None])
    return np.where(excess > 0, test.p, 1)


def _against_rest(own: Estimate) -> Array:
    unusable = own.spread.drifting | (own.metric.rests_on_classes and smaller_class(own) < MIN_CLASS_ROWS)
    variance = np.where(unusable, np.nan, own.spread.variance)
    return _stands_out(own.metric.badness(own.value), variance, own.spread.tail_df, own.sums.rows)


def _against_baseline(own: Estimate, other: Estimate) -> Array:
    test = paired_test(own, other)
    worsening = own.metric.badness(own.value) - own.metric.badness(other.value)
    beyond_rest = np.where(worsening[-1] > 0, _stands_out(worsening, test.error**2, test.df, own.sums.rows), 0)
    return np.maximum(np.where(worsening > 0, test.p, 1), beyond_rest)


def _outside(data: Dataset, conditions: Conditions) -> Array:
    return (~_members(data, conditions)).astype(np.int16)


def _members(data: Dataset, conditions: Conditions) -> Array:
    return np.asarray(np.logical_and.reduce([coder(data) == code for coder, code in conditions]))


def _proposing_half(buckets: Buckets, design: Design) -> Array:
    """Whole clusters, or stretches of time, go to one half."""
    block, unit = buckets
    by_time = design.timed and not design.clustered
    return np.asarray((block // max(design.blocks // 16, 1) if by_time else unit) % 2 == 0)


def _totals(data: Dataset, losses: Array, half: Array) -> tuple[float, float]:
    weight = np.ones(half.sum()) if data.weight is None else data.weight[half]
    return float((losses[half] * weight).sum()), float(weight.sum())


def _excess(data: Dataset, losses: Array, half: Array, mean: float) -> tuple[Array, Array]:
    excess = (losses[half] - mean) * (1 if data.weight is None else data.weight[half])
    return excess, excess**2


def _moments(codes: list[Array], excess: tuple[Array, Array], columns: tuple[int, ...], sizes: list[int]) -> Array:
    cell = codes[columns[0]] if len(columns) == 1 else codes[columns[0]] * np.int16(sizes[1]) + codes[columns[1]]
    cell = cell.astype(np.intp)
    return np.array([np.bincount(cell, values, int(np.prod(sizes))) for values in (None, *excess)])


def _held_out(data: Dataset, candidates: list[Conditions], half: Array) -> Array:
    """The first candidate that a row is in, then the rest, then the proposing half."""
    rest = len(candidates)
    codes = np.select([_members(data, conditions) for conditions in candidates], list(range(rest)), rest)
    return np.where(half, rest + 1, codes)
