"""What a gate applies to: its models, class, groups and test sets. A gate that matches nothing is an error."""

from collections.abc import Iterator
from dataclasses import dataclass

from reporter.analysis.slicing import spelling
from reporter.config.keys import Gate
from reporter.config.project import Project
from reporter.core.text import POINTS, did_you_mean, fold, group_name, level, plain, quote, shorten
from reporter.data.classes import Classes
from reporter.data.study import Study
from reporter.data.values import cells
from reporter.results import Results
from reporter.results.rows import GateResult, Group, Status
from reporter.tasks.registry import TASKS

EACH = "each"
VERBS = {"passed": "passes", "failed": "fails", "unjudged": "could not be judged on"}


@dataclass(frozen=True)
class Scope:
    """One gate in one test set."""

    gate: Gate
    results: Results  # within that test set
    leader: str  # where the study is decided, whichever model leads this test set
    label: str | None
    slice_index: int | None  # among the config's `declared_slices`
    groups: list[Group]  # every group of its slice, or the one that it names; empty without a slice

    @property
    def every_group(self) -> bool:
        return bool(self.groups) and isinstance(self.gate.slice, list)

    @property
    def group(self) -> Group | None:
        """The one group that the gate names."""
        return self.groups[0] if self.groups and not self.every_group else None

    def models(self, with_baseline: bool = False) -> list[str]:
        ranking, baseline = self.results.ranking, self.results.baseline
        if self.gate.model:
            return [self.gate.model if self.gate.model in ranking else self.leader]
        return [model for model in ranking if with_baseline or model != baseline] or ranking

    def limit(self, value: float) -> str:
        """A limit in the metric's unit, as it was typed."""
        return plain(value, 12) + ("%" if self.results.catalogue[self.gate.metric]["unit"] == "percent" else "")

    def change_limit(self, value: float) -> str:
        """A limit on a difference, which between percentages is in points."""
        return self.limit(value).replace("%", POINTS)

    def result(
        self, model: str, terms: str, status: Status, measured: str, over: str = "in every group of"
    ) -> GateResult:
        """`terms` are the rule's demands in words, such as "at least 0.8"."""
        results, gate = self.results, self.gate
        rule = results.catalogue[gate.metric]["title"]
        if self.label is not None:
            rule += f" of {shorten(results.class_name(self.label))}"
        rule += f" {terms}"
        if gate.confident:
            rule += f", with {level(results.confidence)} confidence"
        if self.every_group:
            rule += f", {over} {' × '.join(gate.slice or [])}"
        elif self.group:
            rule += f", in {group_name(self.group)}"
        if results.decide_on:
            rule += f", on {shorten(results.deciding_set)}" if results.deciding_set else ", over the test sets"
        return gate_result(model, gate.metric, results.deciding_set, rule, status, measured, self.label, self.group)


def holds(slack: float, scale: float) -> bool:
    """0.9 − 0.85 is 0.05, although floats say otherwise."""
    return slack >= -1e-12 * abs(scale)


def gate_result(
    model: str,
    metric: str,
    test_set: str | None,
    rule: str,
    status: Status,
    measured: str,
    label: str | None = None,
    group: Group | None = None,
) -> GateResult:
    return {
        "model": model,
        "metric": metric,
        "class": label,
        "slice": group,
        "test_set": test_set,
        "status": status,
        "passed": status == "passed",
        "rule": rule,
        "measured": measured,
        "message": f"{model} {VERBS[status]} “{rule}”: {measured}.",
    }


def refuse_unknown_sets(project: Project, study: Study) -> None:
    """Before any work is done."""
    names = [own.name for own in study.test_sets if own.name]
    between_sets = TASKS[study.task].between_sets
    against_first = [metric.id for metric in between_sets.metrics] if between_sets else []
    for index, gate in enumerate(project.config.gates):
        if gate.test_set not in (None, EACH, *names):
            advice = did_you_mean(gate.test_set or "", [*names, EACH]) if names else "The study has no named sets."
            raise project.error(("gates", index, "test_set"), f"there is no test set {quote(gate.test_set)}. {advice}")
        if len(names) > 1 and (gate.test_set or study.decide_on) == names[0] and gate.metric in against_first:
            problem = f"{gate.metric} would compare {quote(names[0])}, the first test set, with itself."
            raise project.error(("gates", index), f"{problem} List the reference first in `test_sets`.")


def scopes(project: Project, results: Results) -> Iterator[Scope]:
    """Of every gate in the config, in order."""
    names = [own["name"] for own in results.test_sets]
    for index, gate in enumerate(project.config.gates):
        chosen = [gate.test_set] if gate.test_set in names else names if gate.test_set == EACH else []
        for within in [results.within(name) for name in chosen if name] or [results]:
            cuts = project.config.cuts_of(gate)
            at = project.config.declared_slices.index(cuts) if cuts else None
            groups = [] if at is None else _groups(project, index, within, at)
            yield Scope(gate, within, results.ranking[0], _class(project, index, within), at, groups)


def _class(project: Project, index: int, results: Results) -> str | None:
    if (wanted := project.config.gates[index].label) is None:
        return None
    labels = [item["label"] for item in results.classes]
    by_label, by_name = Classes(map(cells.label, labels)), Classes(item["name"] for item in results.classes)
    for at in (by_label.find(cells.label(wanted)), by_name.find(wanted)):
        if at is not None:
            return labels[at]
    advice = did_you_mean(wanted, labels) if labels else "The test sets differ in their classes, so name a `test_set`."
    raise project.error(("gates", index, "class"), f"there is no class {quote(wanted)}. {advice}")


def _groups(project: Project, index: int, results: Results, slice_index: int) -> list[Group]:
    gate, place = project.config.gates[index], ("gates", index, "slice")
    slices = [item for item in results.slices if item["test_set"] == results.deciding_set]
    groups = [group["slice"] for group in slices[slice_index]["groups"]]
    for column, value in gate.slice.items() if isinstance(gate.slice, dict) else ():
        labels = [next(own for name, own in group.items() if fold(name) == fold(column)) for group in groups]
        choices = Classes(dict.fromkeys(map(spelling, labels)))
        if (at := choices.find(spelling(cells.label(value)))) is None:
            raise project.error(place, f"{quote(column)} has no group {quote(value)}. {did_you_mean(value, labels)}")
        groups = [group for group, label in zip(groups, labels, strict=True) if spelling(label) == choices.labels[at]]
    return groups
