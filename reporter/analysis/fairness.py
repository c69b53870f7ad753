"""How far apart the groups of a slice are: the gates `min_ratio` and `max_gap`, and the fairness table."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from reporter.analysis.evaluation import Evaluation
from reporter.analysis.scope import Scope, holds, scopes
from reporter.config.project import Project
from reporter.core.arrays import Array
from reporter.core.disparity import Groups, Span
from reporter.core.metric import Metric
from reporter.core.table import Measured, Table
from reporter.core.text import Digits, level, listing, plain, shorten
from reporter.results import Results
from reporter.results.rows import Disparity, GateResult, Status

RATIO_DIGITS = Digits(-3)


@dataclass(frozen=True)
class Column:
    """One model's metric in each group of a slice."""

    metric: Metric
    table: Table
    own: Measured
    label: int  # the index on its axis
    confidence: float

    @cached_property
    def value(self) -> Array:
        return self.own.value[:, self.label]

    @cached_property
    def large(self) -> Array:
        """Size is no excuse where there is no test to need it."""
        if self.metric.interval is None or not self.table.has_tests:
            return np.ones(len(self.value), bool)
        return ~self.table.small(self.metric, self.own)[:, self.label]

    @cached_property
    def defined(self) -> Array:
        return np.asarray(np.isfinite(self.value))

    def groups(self, chosen: Array, rough: bool = False) -> Groups:
        """With `rough`, an interval that is withheld is replaced by the range of doubt."""
        low, high = self.own.doubt if rough else (self.own.low, self.own.high)
        return Groups(
            self.metric, self.value[chosen], low[chosen, self.label], high[chosen, self.label], self.confidence
        )

    def extremes(self, chosen: Array) -> tuple[int, int]:
        """The lowest and the highest group, which are two even if all are equal."""
        order = np.flatnonzero(chosen)[np.argsort(self.value[chosen], kind="stable")]
        return int(order[0]), int(order[-1])

    def name(self, at: int) -> str:
        return shorten(" × ".join((self.table.groups[at] or {}).values()), 30)

    def names(self, chosen: Array) -> str:
        return listing(map(self.name, np.flatnonzero(chosen).tolist()), 4)


def _column(metric: Metric, table: Table, model: str, label: str | None, confidence: float) -> Column | None:
    own = table.values[model].get(metric.id)
    return Column(metric, table, own, own.labels.index(label), confidence) if own else None


@dataclass(frozen=True)
class Rule:
    """A lower limit on the ratio, or an upper one on the gap."""

    is_ratio: bool
    limit: float
    digits: Digits  # of the metric

    def span(self, groups: Groups) -> Span:
        return groups.ratio() if self.is_ratio else groups.gap()

    def is_broken_by(self, value: float) -> bool:
        slack = value - self.limit if self.is_ratio else self.limit - value
        return not math.isnan(value) and not holds(slack, max(self.limit, value))

    def describe(self, column: Column, chosen: Array, span: Span) -> str:
        digits = (RATIO_DIGITS if self.is_ratio else self.digits.of_change).apart(span.value, self.limit)
        for end in filter(math.isfinite, (span.near, span.far)):
            digits = digits.apart(end, self.limit)
        interval = "no interval"
        if math.isfinite(span.near + span.far):
            ends = digits.span(min(span.near, span.far), max(span.near, span.far))
            interval = f"{level(column.confidence)} interval {ends}"
        low, high = (f"{self.digits(column.value[at])} in {column.name(at)}" for at in column.extremes(chosen))
        return f"{digits(span.value)} ({interval}), from {low} against {high}"


def fairness_gates(scope: Scope, metric: Metric, table: Table) -> Iterator[GateResult]:
    gate, digits = scope.gate, scope.results.digits(metric.id)
    rules = {}
    if gate.min_ratio is not None:
        rules[f"with a ratio of at least {plain(gate.min_ratio, 12)}"] = Rule(True, gate.min_ratio, digits)
    if gate.max_gap is not None:
        rules[f"with a gap of at most {scope.change_limit(gate.max_gap)}"] = Rule(False, gate.max_gap, digits)
    for terms, rule in rules.items():
        for model in scope.models(with_baseline=True):
            column = _column(metric, table, model, scope.label, scope.results.confidence)
            status, measured = _judge(rule, column, gate.confident)
            yield scope.result(model, terms, status, measured, over="between the groups of")


def _judge(rule: Rule, column: Column | None, confident: bool) -> tuple[Status, str]:
    """The large groups are compared; with `confident`, all. A small one still fails a gate beyond doubt."""
    if column is None:
        return "unjudged", "undefined, as the model does not give it"
    due = column.large | confident
    compared, undefined = due & column.defined, due & ~column.defined
    notes = []
    if undefined.any():
        notes.append(f"undefined in {column.names(undefined)}, as {column.metric.undefined}")
    if not due.all():
        notes.append(f"too small to judge: {column.names(~due)}")
    if compared.sum() < 2:
        return "unjudged", "; ".join(["there are not two groups to compare", *notes])
    status, measured = _judge_compared(rule, column, compared, confident)
    if status != "failed" and (breach := _breach_by_small_group(rule, column, compared)):
        return "failed", breach
    if status == "passed" and undefined.any():
        status = "unjudged"
    return status, "; ".join([measured, *notes])


def _judge_compared(rule: Rule, column: Column, compared: Array, confident: bool) -> tuple[Status, str]:
    span = rule.span(column.groups(compared))
    if math.isnan(span.value):
        cause = "a value is below 0" if column.value[compared].any() else "every group has 0"
        return "unjudged", f"the ratio is undefined, as {cause}"
    measured, has_interval = rule.describe(column, compared, span), math.isfinite(span.near + span.far)
    if rule.is_broken_by(span.value):
        if not has_interval:
            return "failed", f"{measured}; whether the breach is chance cannot be tested"
        return "failed", f"{measured}; the breach {'is beyond' if rule.is_broken_by(span.near) else 'could be'} chance"
    if confident and not has_interval:
        return "unjudged", measured
    if confident and rule.is_broken_by(span.far):
        return "failed", f"{measured}; these rows cannot rule out a breach"
    return "passed", measured


def _breach_by_small_group(rule: Rule, column: Column, compared: Array) -> str | None:
    low, high = (end[:, column.label] for end in column.own.doubt)
    chosen = column.defined & np.isfinite(low + high)
    small = chosen & ~compared
    if not small.any() or chosen.sum() < 2:
        return None
    span = rule.span(column.groups(chosen, rough=True))
    if not rule.is_broken_by(span.near):
        return None
    return f"{rule.describe(column, chosen, span)}; with the small groups counted, the breach is beyond chance"


def disparities(
    project: Project, results: Results, evaluations: Mapping[str | None, Evaluation], usual: Sequence[Metric]
) -> list[Disparity]:
    """For each slice that has such a gate: the task's `usual` metrics and the gated ones, for every model."""
    rows: dict[tuple[object, ...], Disparity | None] = {}
    for scope in scopes(project, results):
        if not scope.gate.compares_groups or scope.slice_index is None:
            continue
        test_set = scope.results.deciding_set
        table, metrics = evaluations[test_set].tables[1 + scope.slice_index], evaluations[test_set].choice.metrics
        wanted = [*((metric.id, None) for metric in usual if metric.id in metrics), (scope.gate.metric, scope.label)]
        for model in scope.results.ranking:
            for name, label in wanted:
                if (key := (test_set, scope.slice_index, model, name, label)) not in rows:
                    column = _column(metrics[name], table, model, label, results.confidence)
                    rows[key] = _disparity(column, model, label, test_set) if column else None
    return [row for row in rows.values() if row]


def _disparity(column: Column, model: str, label: str | None, test_set: str | None) -> Disparity:
    compared, groups = column.large & column.defined, column.table.groups
    gap = ratio = Span(math.nan, math.nan, math.nan)
    lowest = highest = None
    if compared.sum() > 1:
        gap, ratio = column.groups(compared).gap(), column.groups(compared).ratio()
        lowest, highest = (groups[at] for at in column.extremes(compared))
    return {
        "model": model,
        "metric": column.metric.id,
        "class": label,
        "test_set": test_set,
        "columns": column.table.columns,
        "lowest": lowest,
        "highest": highest,
        "gap": _finite(gap.value),
        "gap_low": _finite(gap.near),
        "gap_high": _finite(gap.far),
        "ratio": _finite(ratio.value),
        "ratio_low": _finite(ratio.far),
        "ratio_high": _finite(ratio.near),
        "left_out": [groups[at] or {} for at in np.flatnonzero(~compared)],
    }


def _finite(value: float) -> float | None:
    return value if math.isfinite(value) else None
