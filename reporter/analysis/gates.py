"""Rules that a model must meet, judged on the finished results."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from reporter.analysis.tables import MIN_GROUP_ROWS
from reporter.config.keys import Gate
from reporter.config.project import Project
from reporter.core.direction import badness
from reporter.core.methods import MIN_CLASS_ROWS
from reporter.core.metric import Metric
from reporter.core.text import (
    Digits,
    count,
    did_you_mean,
    fold,
    group_name,
    level,
    listing,
    p_value,
    plain,
    quote,
    shorten,
)
from reporter.data.classes import Classes
from reporter.data.values import cells
from reporter.results import Results
from reporter.results.rows import GateResult, Group, GroupInfo, Value

NOTHING_JUDGED = "every group is"


@dataclass(frozen=True)
class Outcome:
    passed: bool
    measured: str
    slack: float = 0.0  # how far inside the rule; the least is the one to show


def judge_gates(project: Project, results: Results, metrics: dict[str, Metric]) -> Iterator[GateResult]:
    names = [model["name"] for model in results.models]
    for index, gate in enumerate(project.config.gates):
        label, groups = _class(project, index, results), _groups(project, index, results)
        if gate.model:
            models = [gate.model if gate.model in names else results.ranking[0]]
        else:
            models = [name for name in results.ranking if name != results.baseline] or names
        for model in models:
            yield Judge(gate, results, metrics[gate.metric], model, label).result(groups)


def _class(project: Project, index: int, results: Results) -> str | None:
    if (wanted := project.config.gates[index].label) is None:
        return None
    labels = [item["label"] for item in results.classes]
    for classes, text in (
        (Classes(map(cells.label, labels)), cells.label(wanted)),
        (Classes(item["name"] for item in results.classes), wanted),
    ):
        if (found := classes.find(text)) is not None:
            return labels[found]
    raise project.error(("gates", index, "class"), f"there is no class {quote(wanted)}. {did_you_mean(wanted, labels)}")


def _groups(project: Project, index: int, results: Results) -> list[GroupInfo]:
    if not (wanted := project.config.gates[index].slice):
        return []
    place = ("gates", index, "slice")
    if project.config.gates[index].metric == "coverage":
        raise project.error(place, "coverage is measured on the whole test set only. Remove `slice`.")
    columns = set(map(fold, wanted))
    groups = next(item["groups"] for item in results.slices if set(map(fold, item["columns"])) == columns)
    for column, value in wanted.items() if isinstance(wanted, dict) else ():
        labels = [next(v for c, v in group["slice"].items() if fold(c) == fold(column)) for group in groups]
        choices = Classes(dict.fromkeys(labels))
        if (found := choices.find(cells.label(value))) is None:
            raise project.error(place, f"{quote(column)} has no group {quote(value)}. {did_you_mean(value, labels)}")
        groups = [group for group, label in zip(groups, labels, strict=True) if label == choices.labels[found]]
    return groups


@dataclass(frozen=True)
class Judge:
    gate: Gate
    results: Results
    metric: Metric
    model: str
    label: str | None

    @property
    def every_group(self) -> bool:
        return isinstance(self.gate.slice, list) and bool(self.gate.slice)

    def result(self, groups: list[GroupInfo]) -> GateResult:
        group = groups[0]["slice"] if groups and not self.every_group else None
        outcome = self._over_groups(groups) if self.every_group else self._outcome(group)
        rule = self._rule(group)
        return {
            "model": self.model,
            "metric": self.metric.id,
            "class": self.label,
            "slice": group,
            "test_set": None,
            "status": "unjudged"
            if outcome.measured.startswith(NOTHING_JUDGED)
            else "passed"
            if outcome.passed
            else "failed",
            "passed": outcome.passed,
            "rule": rule,
            "measured": outcome.measured,
            "message": f"{self.model} {'passes' if outcome.passed else 'fails'} “{rule}”: {outcome.measured}.",
        }

    def _rule(self, group: Group | None) -> str:
        gate, unit = self.gate, "%" * (self.metric.unit == "percent")
        limits = (
            ("at least {}", gate.min),
            ("at most {}", gate.max),
            ("at most {} worse than the baseline", gate.max_regression),
        )
        terms = [form.format(plain(limit, 12) + unit) for form, limit in limits if limit is not None]
        rule = self.metric.title + (
            f" of {shorten(self.results.class_name(self.label))}" if self.label is not None else ""
        )
        rule += " " + " and ".join(terms + ["better than the baseline"] * gate.better_than_baseline)
        rule += f", with {level(self.results.confidence)} confidence" * gate.confident
        if self.every_group:
            return f"{rule}, in every group of {' × '.join(gate.slice or [])}"
        return f"{rule}, in {group_name(group)}" if group else rule

    def _too_small(self, group: GroupInfo) -> bool:
        """With few rows of a class, a group is judged only where it breaks the rule beyond doubt."""
        key = (self.model, self.metric.id, self.label, group["slice"])
        row, comparison = self.results.metric(*key), self.results.comparison(*key)
        rarest = row["rows"] if row and self.label is not None else group["rarest"] or 0
        if group["rows"] < MIN_GROUP_ROWS or not self.metric.rests_on_classes or rarest >= MIN_CLASS_ROWS:
            return group["rows"] < MIN_GROUP_ROWS
        low, high = (row["low"], row["high"]) if row else (None, None)
        below = high is not None and self.gate.min is not None and high < self.gate.min
        above = low is not None and self.gate.max is not None and low > self.gate.max
        return not (below or above or (self.gate.relative and comparison and comparison["verdict"] == "worse"))

    def _over_groups(self, groups: list[GroupInfo]) -> Outcome:
        outcome = self._worst_group(groups)
        if outcome.passed and self.gate.max_regression is not None:
            # A sure regression over all rows is one in some group, even if no single group can show it.
            overall = replace(self, gate=self.gate.model_copy(update={"min": None, "max": None}))._outcome(None)
            row = self.results.comparison(self.model, self.metric.id, self.label)
            if not overall.passed and row and row["verdict"] == "worse":
                return Outcome(False, f"{overall.measured} over all groups together")
        return outcome

    def _worst_group(self, groups: list[GroupInfo]) -> Outcome:
        small = [group["slice"] for group in groups if self._too_small(group)]
        outcomes = [(self._outcome(g["slice"]), g["slice"]) for g in groups if not self._too_small(g)]
        skipped = f"too small to judge: {listing((shorten(' × '.join(group.values()), 30) for group in small), 4)}"
        if not outcomes:
            return Outcome(False, f"{NOTHING_JUDGED} {skipped}")
        worst, group = min(outcomes, key=lambda item: (item[0].passed, item[0].slack))
        others = sum(not outcome.passed for outcome, _ in outcomes) - 1
        text = f"{'at worst ' * worst.passed}{worst.measured} in {group_name(group)}"
        return Outcome(
            worst.passed,
            text + f"; also fails in {count(others, 'other group')}" * (others > 0) + f"; {skipped}" * bool(small),
        )

    def _outcome(self, group: Group | None) -> Outcome:
        row = self.results.metric(self.model, self.metric.id, self.label, group)
        if row is None or row["value"] is None:
            return Outcome(False, f"undefined, as {row['reason'] if row else 'it was not measured'}")
        digits = self.results.digits(self.metric.id)
        outcomes = [
            self._limit(row, row["value"], limit, sign, digits)
            for limit, sign in ((self.gate.min, 1), (self.gate.max, -1))
            if limit is not None
        ]
        if self.gate.relative:
            outcomes.append(self._relative(row["value"], group, digits))
        measured = ", ".join(dict.fromkeys(outcome.measured for outcome in outcomes))
        return Outcome(
            all(outcome.passed for outcome in outcomes), measured, min(outcome.slack for outcome in outcomes)
        )

    def _limit(self, row: Value, value: float, limit: float, sign: int, digits: Digits) -> Outcome:
        judged = (row["low"] if sign > 0 else row["high"]) if self.gate.confident else value
        if judged is None:
            return Outcome(False, f"{digits(value)}, with {row['reason'] or 'no interval'}")
        digits = digits.apart(judged, limit)
        interval = f" ({digits.span(row['low'], row['high'])})" * self.gate.confident
        return _within(sign * (judged - limit), limit, digits(value) + interval)

    def _relative(self, value: float, group: Group | None, digits: Digits) -> Outcome:
        gate, better = self.gate, self.metric.better
        if self.model == self.results.baseline:
            return Outcome(not gate.better_than_baseline, "it is the baseline")
        row = self.results.comparison(self.model, self.metric.id, self.label, group)
        if row is None or row["difference"] is None:
            return Outcome(False, "undefined for the baseline")
        base = value - row["difference"]
        ends = [
            end for end in ((row["low"], row["high"]) if gate.confident else [row["difference"]]) if end is not None
        ]
        regression = max((badness(base + end, better) - badness(base, better) for end in ends), default=None)
        digits = digits.apart(row["difference"], 0).apart(abs(regression or 0), gate.max_regression or 0)
        measured = digits(row["difference"], sign=True)
        if row["low"] is not None and (gate.confident or gate.better_than_baseline):
            measured += f" ({digits.span(row['low'], row['high'], sign=True)})"
        if gate.better_than_baseline and row["verdict"] != "better":
            why = row["reason"] or f"adjusted p {p_value(row['p_adjusted'] or 0)}"
            return Outcome(False, f"{measured}, {row['verdict']}: {why}", -(regression or 0))
        if gate.max_regression is None:
            return Outcome(True, measured, -(regression or 0))
        if regression is None:
            return Outcome(False, f"{measured}, with no interval")
        outcome = _within(gate.max_regression - regression, max(abs(value), abs(base)), measured)
        if not outcome.passed and self.every_group and not gate.confident and row["verdict"] != "worse":
            return Outcome(True, f"{measured} ({'within the noise' if row['test'] else 'not testable'})", outcome.slack)
        return outcome


def _within(slack: float, scale: float, measured: str) -> Outcome:
    """0.9 − 0.85 is 0.05 although floats say otherwise."""
    return Outcome(slack >= -1e-12 * abs(scale), measured, slack)
