"""Rules that a model must meet. A gate passes only when it was judged and held."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from reporter.analysis.dropped import dropped_rows_gates
from reporter.analysis.evaluation import Evaluation
from reporter.analysis.fairness import fairness_gates
from reporter.analysis.scope import Scope, holds, scopes
from reporter.config.project import Project
from reporter.core.arrays import Array
from reporter.core.intervals import Ends
from reporter.core.metric import Metric
from reporter.core.paired import holm
from reporter.core.table import Compared, Measured, Table
from reporter.core.text import Digits, count, did_you_mean, group_name, listing, p_value, percent, quote, shorten
from reporter.results import Results
from reporter.results.results import ALL
from reporter.results.rows import GateResult, Status

SEVERITY = {"failed": 0, "unjudged": 1, "passed": 2}


@dataclass(frozen=True)
class Outcome:
    status: Status
    measured: str
    slack: float = 0.0  # how far inside the rule; the least is the one to show
    beyond_doubt: bool = False  # a failure that chance does not explain


def judge_gates(project: Project, results: Results, evaluations: Mapping[str | None, Evaluation]) -> list[GateResult]:
    gates = list(dropped_rows_gates(project.config, results, evaluations))
    for scope in scopes(project, results):
        evaluation = evaluations[scope.results.deciding_set]
        metric = _gated_metric(project, scope, evaluation)
        if scope.groups and not metric.in_groups:
            place = ("gates", project.config.gates.index(scope.gate), "slice")
            raise project.error(place, f"{metric.id} is known for the whole test set only. Remove `slice`.")
        if terms := " and ".join(_terms(scope)):
            overall = Judge(scope, metric, evaluation.tables[0])
            judge = (
                overall if scope.slice_index is None else Judge(scope, metric, evaluation.tables[1 + scope.slice_index])
            )
            for model in scope.models():
                outcome = _over_groups(judge, overall, model) if scope.every_group else judge.of_named_group(model)
                gates.append(scope.result(model, terms, outcome.status, outcome.measured))
        if scope.gate.compares_groups and scope.slice_index is not None:
            gates += fairness_gates(scope, metric, evaluation.tables[1 + scope.slice_index])
    return gates


def _gated_metric(project: Project, scope: Scope, evaluation: Evaluation) -> Metric:
    """Test sets can differ in their metrics, where those are named after columns."""
    name, test_set = scope.gate.metric, scope.results.deciding_set
    given = {own: None for by_metric in evaluation.tables[0].values.values() for own in by_metric}
    if name in given or (name in evaluation.choice.metrics and evaluation.choice.metrics[name].per_class):
        return evaluation.choice.metrics[name]
    where = f"the test set {quote(test_set)} has" if test_set else "the test sets share"
    advice = "Name a `test_set` that has it." if name in scope.results.catalogue else did_you_mean(name, given)
    place = ("gates", project.config.gates.index(scope.gate), "metric")
    raise project.error(place, f"{where} no metric {quote(name)}. {advice}")


def _terms(scope: Scope) -> Iterator[str]:
    gate = scope.gate
    if gate.min is not None:
        yield f"at least {scope.limit(gate.min)}"
    if gate.max is not None:
        yield f"at most {scope.limit(gate.max)}"
    if gate.max_regression is not None:
        yield f"at most {scope.change_limit(gate.max_regression)} worse than the baseline"
    if gate.max_relative_regression is not None:
        yield f"worse than the baseline by at most {percent(gate.max_relative_regression)} of its value"
    if gate.better_than_baseline:
        yield "better than the baseline"


def _over_groups(judge: "Judge", overall: "Judge", model: str) -> Outcome:
    """Small groups are listed, unless they break the rule beyond doubt."""
    judged, skipped = [], []
    for at, group in enumerate(judge.scope.groups):
        outcome = judge.of_group(model, at)
        if judge.is_large(model, at) or outcome.beyond_doubt:
            judged.append((outcome, group))
        else:
            skipped.append(shorten(" × ".join(group.values()), 30))
    listed = f"too small to judge: {listing(skipped, 4)}"
    worst, group = min(judged, key=lambda item: (SEVERITY[item[0].status], item[0].slack), default=(None, {}))
    if judge.scope.gate.limits_regression and (worst is None or worst.status != "failed"):
        # A sure regression over all rows is one in some group, even if no single group can show it.
        together = overall.of_regression(model, 0)
        if together.beyond_doubt:
            return Outcome("failed", f"{together.measured} over all groups together")
    if worst is None:
        return Outcome("unjudged", f"every group is {listed}")
    parts = [f"{'at worst ' if worst.status == 'passed' else ''}{worst.measured} in {group_name(group)}"]
    if (others := sum(outcome.status == "failed" for outcome, _ in judged) - 1) > 0:
        parts.append(f"also fails in {count(others, 'other group')}")
    return replace(worst, measured="; ".join([*parts, listed] if skipped else parts))


def _all_of(outcomes: Sequence[Outcome]) -> Outcome:
    return Outcome(
        min((outcome.status for outcome in outcomes), key=SEVERITY.__getitem__),
        ", ".join(dict.fromkeys(outcome.measured for outcome in outcomes)),
        min(outcome.slack for outcome in outcomes),
        any(outcome.beyond_doubt for outcome in outcomes),
    )


@dataclass(frozen=True)
class Judge:
    """One gate on one table. `at` is the index of a group."""

    scope: Scope
    metric: Metric
    table: Table

    def of_named_group(self, model: str) -> Outcome:
        return self.of_group(model, self.table.groups.index(self.scope.group))

    def of_group(self, model: str, at: int) -> Outcome:
        own, gate = self._measured(model), self.scope.gate
        if own is None:
            return Outcome("unjudged", "undefined, as the model does not give it")
        if np.isnan(own.value[self._cell(own, at)]):
            return Outcome("unjudged", f"undefined, as {own.reason[self._cell(own, at)]}")
        outcomes = [
            self._of_limit(own, at, limit, sign) for limit, sign in ((gate.min, 1), (gate.max, -1)) if limit is not None
        ]
        if gate.better_than_baseline:
            outcomes.append(self._of_lead(model, at))
        if gate.limits_regression:
            outcomes.append(self.of_regression(model, at))
        return _all_of(outcomes)

    def is_large(self, model: str, at: int) -> bool:
        """Whether a group is judged whatever it shows. Size is no excuse where there is no test to need it."""
        return self.scope.gate.confident or self.metric.interval is None or not self._small[model][at]

    def _measured(self, model: str) -> Measured | None:
        return self.table.values[model].get(self.metric.id)

    def _cell(self, own: Measured, at: int) -> tuple[int, int]:
        return at, own.labels.index(self.scope.label)

    @cached_property
    def _digits(self) -> Digits:
        return self.scope.results.digits(self.metric.id)

    @cached_property
    def _small(self) -> dict[str, Array]:
        measured = {model: self._measured(model) for model in self.scope.models()}
        return {
            model: self.table.small(self.metric, own)[:, self._cell(own, 0)[1]]
            if own
            else np.zeros(len(self.table.groups), bool)
            for model, own in measured.items()
        }

    @cached_property
    def _compared(self) -> dict[str, Compared]:
        """The gate's models that have a difference from the baseline."""
        differences = {model: self.table.differences.get(model, {}) for model in self.scope.models()}
        return {model: own[self.metric.id] for model, own in differences.items() if self.metric.id in own}

    @cached_property
    def _change_intervals(self) -> dict[str, Ends]:
        return {model: own.interval(self.scope.results.confidence) for model, own in self._compared.items()}

    @cached_property
    def _adjusted_p(self) -> dict[str, Array]:
        """Holm's over this gate's models and groups alone. Small groups form a family of their own."""
        models = list(self._compared)
        p = np.array([own.mean_p[:, own.labels.index(self.scope.label)] for own in self._compared.values()])
        if self.scope.group:
            p[:, [group != self.scope.group for group in self.table.groups]] = np.nan
        small = np.array([self._small[model] for model in models])
        for family in (small, ~small):
            p[family] = holm(p[family])
        return dict(zip(models, p, strict=True))

    def _of_limit(self, own: Measured, at: int, limit: float, sign: int) -> Outcome:
        """`sign` is 1 for a lower limit and -1 for an upper one."""
        cell = self._cell(own, at)
        value, low, high = own.value[cell], own.low[cell], own.high[cell]
        judged, favourable = value, own.doubt[sign > 0][cell]
        if self.scope.gate.confident and not np.isnan(low):
            judged = low if sign > 0 else high
        digits, slack = self._digits.apart(judged, limit), sign * (judged - limit)
        measured = digits(value)
        if self.scope.gate.confident:
            measured += (
                f", with {own.reason[cell] or 'no interval'}" if np.isnan(low) else f" ({digits.span(low, high)})"
            )
        if not holds(slack, limit):
            return Outcome("failed", measured, slack, sign * (favourable - limit) < 0 or not self.table.has_tests)
        return Outcome("unjudged" if self.scope.gate.confident and np.isnan(low) else "passed", measured, slack)

    def _of_lead(self, model: str, at: int) -> Outcome:
        results = self.scope.results
        if model == results.baseline:
            return Outcome("failed", "it is the baseline")
        row = results.comparison(model, self.metric.id, self.scope.label, self.table.groups[at])
        if row is None or row["difference"] is None:
            return Outcome("unjudged", "undefined for the baseline")
        own = self._compared[model]
        worsening = own.worsening[at, own.labels.index(self.scope.label)]
        digits = self._digits.of_change.apart(row["difference"], 0)
        measured = digits(row["difference"], sign=True)
        if row["low"] is not None:
            measured += f" ({digits.span(row['low'], row['high'], sign=True)})"
        p = (row["p_adjusted"] or 0) if results.decide_on == ALL else self._adjusted_p[model][at]
        if row["p_adjusted"] is None:
            return Outcome("unjudged", f"{measured}, untested: {row['reason']}", -worsening, self._is_worse(model, at))
        if p < 1 - results.confidence and worsening < 0:
            return Outcome("passed", measured, -worsening)
        verdict = "worse" if p < 1 - results.confidence and worsening > 0 else "unclear"
        return Outcome("failed", f"{measured}, {verdict}: adjusted p {p_value(p)}", -worsening, verdict == "worse")

    def of_regression(self, model: str, at: int) -> Outcome:
        """Over every group, a regression that a test puts down to chance is none. Without a test, the value decides."""
        gate, results = self.scope.gate, self.scope.results
        if model == results.baseline:
            return Outcome("passed", "it is the baseline")
        compared, baseline = self._compared.get(model), self._measured(results.baseline)
        if compared is None or baseline is None or np.isnan(compared.difference[cell := self._cell(baseline, at)]):
            return Outcome("unjudged", "undefined for the baseline")
        base, difference = baseline.value[cell], compared.difference[cell]
        low, high = (end[cell] for end in self._change_intervals[model])
        ends = (low, high) if gate.confident and not np.isnan(low) else (difference,)
        regression = max(self.metric.badness(base + end) - self.metric.badness(base) for end in ends)
        limit = self._regression_limit(base)
        digits = self._digits.of_change.apart(difference, 0).apart(abs(regression), limit)
        measured, slack = digits(difference, sign=True), limit - regression
        if gate.confident:
            measured += ", with no interval" if np.isnan(low) else f" ({digits.span(low, high, sign=True)})"
        if holds(slack, max(abs(base), abs(base + difference))):
            return Outcome("unjudged" if gate.confident and np.isnan(low) else "passed", measured, slack)
        sure = self._is_worse(model, at)
        if self.scope.every_group and not (gate.confident or sure or np.isnan(self._adjusted_p[model][at])):
            return Outcome("passed", f"{measured} (within the noise)", slack)
        return Outcome("failed", measured, slack, sure or not self.table.has_tests)

    def _regression_limit(self, base: float) -> float:
        gate = self.scope.gate
        relative = None if gate.max_relative_regression is None else gate.max_relative_regression * abs(base)
        return min(limit for limit in (gate.max_regression, relative) if limit is not None)

    def _is_worse(self, model: str, at: int) -> bool:
        """By the paired test; for a small group or without a test, also if the models' ranges of doubt do not meet."""
        own, other = (self.table.values[name][self.metric.id] for name in (model, self.scope.results.baseline))
        cell, p = self._cell(own, at), self._adjusted_p[model][at]
        if self.metric.badness(own.value[cell]) <= self.metric.badness(other.value[cell]):
            return False
        apart = own.doubt[0][cell] > other.doubt[1][cell] or own.doubt[1][cell] < other.doubt[0][cell]
        return bool(p < 1 - self.scope.results.confidence or (apart and (np.isnan(p) or self._small[model][at])))
