"""The `max_drop` gate: a value against the median of its latest records."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import takewhile
from statistics import median

from reporter.analysis.gates import SEVERITY, Outcome
from reporter.analysis.scope import Scope, holds
from reporter.core.direction import badness
from reporter.core.methods import MIN_CLASS_ROWS
from reporter.core.table import MIN_GROUP_ROWS
from reporter.core.text import count, group_name, listing, shorten
from reporter.results import Results
from reporter.results.record import Drop, Record
from reporter.results.rows import GateResult, Group, GroupInfo, Key, Value
from reporter.tasks.registry import TASKS

Earlier = Callable[[], Iterator[Record]]  # the records before `as_of`, newest first, each read when it is reached
GroupKey = frozenset[tuple[str, str]]
Subject = tuple[str, GroupKey]  # a model in a group

MAX_ABSENCE = 120  # a model or group that is in none of so many records in a row has no past beyond them


def group_key(group: Group | None) -> GroupKey:
    return frozenset(group.items() if group else ())


def groups_of(scope: Scope) -> list[Group | None]:
    """None stands for all rows."""
    return [*scope.groups] or [None]


def badness_of(results: Results, metric: str, value: float) -> float:
    info = results.catalogue[metric]
    return float(badness(value, info["better"], info.get("best", 0.0)))


@dataclass
class Past:
    values: list[float] = field(default_factory=list)  # the window
    failed: int = 0  # the dates left out of it
    absent: int = 0  # from the last records in a row


@dataclass(frozen=True)
class DropJudge:
    scope: Scope
    limit: float
    earlier: Earlier

    def results(self) -> Iterator[tuple[GateResult, list[Drop]]]:
        """For each model, with the values that must stay out of later windows."""
        gate = self.scope.gate
        terms = f"at most {self.scope.change_limit(self.limit)} worse than over the last {count(gate.window, 'date')}"
        if self._since:
            terms += f" since {self._since}"
        for model in self.scope.models(with_baseline=True):
            outcome, failures = self._of_model(model)
            drops = [self._drop(model, group, self.limit - own.slack) for own, group in failures]
            yield self.scope.result(model, terms, outcome.status, outcome.measured), drops

    @cached_property
    def _since(self) -> str | None:
        """A date that is yet to come accepts nothing."""
        since = self.scope.gate.since
        return since.isoformat() if since and since.isoformat() <= self.scope.results.as_of else None

    def _records(self) -> Iterator[Record]:
        return takewhile(lambda record: record["as_of"] >= (self._since or ""), self.earlier())

    @cached_property
    def _pasts(self) -> dict[Subject, Past]:
        groups = [group_key(group) for group in groups_of(self.scope)]
        pasts = {(model, group): Past() for model in self.scope.models(with_baseline=True) for group in groups}
        waiting = dict(pasts)
        for record in self._records():
            values, failed = self._read(record)
            for subject, past in list(waiting.items()):
                past.absent = 0 if subject in values else past.absent + 1
                if subject in failed:
                    past.failed += 1
                elif subject in values:
                    past.values.append(values[subject])
                if len(past.values) == self.scope.gate.window or past.absent == MAX_ABSENCE:
                    del waiting[subject]
            if not waiting:
                break
        return pasts

    def _read(self, record: Record) -> tuple[dict[Subject, float], set[Subject]]:
        """The record's values for this gate, and which of them failed it."""
        gate, test_set = self.scope.gate, self.scope.results.deciding_set
        if gate.test_set is None and all(row["test_set"] != test_set for row in record["metrics"]):
            test_set = record["deciding_set"]  # the sets had other names then

        def subject(row: Key) -> Subject | None:
            matches = (row["metric"], row["class"], row["test_set"]) == (gate.metric, self.scope.label, test_set)
            return (row["model"], group_key(row["slice"])) if matches else None

        values = {own: row["value"] for row in record["metrics"] if row["value"] is not None and (own := subject(row))}
        drops = (drop for drop in record["drops"] if drop["size"] > self.limit and self._since in (None, drop["since"]))
        return values, {own for drop in drops if (own := subject(drop))}

    def _of_model(self, model: str) -> tuple[Outcome, list[tuple[Outcome, Group | None]]]:
        """The outcome, and the groups that fail."""
        groups = [group for group in groups_of(self.scope) if self._has_past(model, group)]
        if not groups:
            return self._without_past, []
        outcomes = [(self._of_group(model, group), group) for group in groups]
        if self.scope.every_group:
            judged = [(own, group) for own, group in outcomes if own.beyond_doubt or self._is_large(model, group)]
            outcome = self._worst(judged, [group for group in self.scope.groups if not self._has_past(model, group)])
        else:
            judged, outcome = outcomes, outcomes[0][0]
        return outcome, [(own, group) for own, group in judged if own.status == "failed"]

    @cached_property
    def _without_past(self) -> Outcome:
        if next(self._records(), None) is None:
            return Outcome("passed", "there is no earlier record to compare with")
        if any(past.values or past.failed for past in self._pasts.values()):
            return Outcome("passed", "it is new, with no earlier record to compare with")
        return Outcome("unjudged", "the history has no earlier value of it")

    def _has_past(self, model: str, group: Group | None) -> bool:
        past = self._pasts[model, group_key(group)]
        return bool(past.values or past.failed)

    def _worst(self, judged: list[tuple[Outcome, Group | None]], new: list[Group | None]) -> Outcome:
        named = {group_key(group) for group in [*new, *(group for _, group in judged)]}
        small = [group for group in self.scope.groups if group_key(group) not in named]
        notes = [
            f"{reason}: {listing((shorten(' × '.join(group.values()), 30) for group in groups if group), 4)}"
            for reason, groups in (("too small to judge", small), ("no earlier record", new))
            if groups
        ]
        if not judged:
            return Outcome("unjudged", "; ".join(notes))
        worst, group = min(judged, key=lambda item: (SEVERITY[item[0].status], item[0].slack))
        if (others := sum(outcome.status == "failed" for outcome, _ in judged) - 1) > 0:
            notes.insert(0, f"also fails in {count(others, 'other group')}")
        measured = f"{'at worst ' if worst.status == 'passed' else ''}{worst.measured}, in {group_name(group or {})}"
        return Outcome(worst.status, "; ".join([measured, *notes]))

    def _row(self, model: str, group: Group | None) -> Value | None:
        return self.scope.results.metric(model, self.scope.gate.metric, self.scope.label, group)

    def _of_group(self, model: str, group: Group | None) -> Outcome:
        gate, results = self.scope.gate, self.scope.results
        row, past = self._row(model, group), self._pasts[model, group_key(group)]
        if row is None or row["value"] is None:
            return Outcome("unjudged", f"undefined, as {row['reason'] if row else 'the model does not give it'}")
        if not past.values:
            return Outcome("unjudged", "every earlier date failed this gate. Accept the level with `since`")
        reference = median(badness_of(results, gate.metric, value) for value in past.values)
        ends = [badness_of(results, gate.metric, end) for end in (row["low"], row["high"]) if end is not None]
        own = badness_of(results, gate.metric, row["value"])
        slack = self.limit - (max([own, *ends] if gate.confident else [own]) - reference)
        measured = self._measured(row, row["value"], past)
        if holds(slack, reference):
            return Outcome("unjudged" if gate.confident and not ends else "passed", measured, slack)
        return Outcome("failed", measured, slack, bool(ends) and min(own, *ends) - reference > self.limit)

    def _measured(self, row: Value, value: float, past: Past) -> str:
        typical = median(past.values)
        digits = self.scope.results.digits(row["metric"]).apart(abs(value - typical), self.limit)
        text = digits(value)
        if self.scope.gate.confident:
            text += f" ({digits.span(row['low'], row['high']) or 'no interval'})"
        text += f" against a median of {digits(typical)} on {count(len(past.values), 'date')}"
        return f"{text}, without {past.failed:,} that failed" if past.failed else text

    def _is_large(self, model: str, group: Group | None) -> bool:
        """Whether a group is judged whatever it shows. Size is no excuse where there is no interval to need it."""
        gate, info, row = self.scope.gate, self._groups[group_key(group)], self._row(model, group)
        overall = self._row(model, None)
        if gate.confident or overall is None or overall["low"] is None:
            return True
        on_classes = any(
            own.id == gate.metric and own.rests_on_classes for own in TASKS[self.scope.results.task].metrics
        )
        rarest = row["rows"] if row and self.scope.label is not None else info["rarest"]
        return info["rows"] >= MIN_GROUP_ROWS and not (on_classes and rarest is not None and rarest < MIN_CLASS_ROWS)

    @cached_property
    def _groups(self) -> dict[GroupKey, GroupInfo]:
        results = self.scope.results
        slices = (item for item in results.slices if item["test_set"] == results.deciding_set)
        return {group_key(group["slice"]): group for item in slices for group in item["groups"]}

    def _drop(self, model: str, group: Group | None, size: float) -> Drop:
        return {
            "model": model,
            "metric": self.scope.gate.metric,
            "class": self.scope.label,
            "slice": group,
            "test_set": self.scope.results.deciding_set,
            "size": size,
            "since": self._since,
        }
