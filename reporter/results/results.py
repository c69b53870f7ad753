"""The results of a study, and how to look a number up in them."""

import json
from dataclasses import dataclass, field, fields, replace
from functools import cached_property
from typing import Any, Self

from reporter.core.text import Digits
from reporter.errors import InputError
from reporter.results.record import Record
from reporter.results.rows import (
    Band,
    Change,
    ClassInfo,
    Comparison,
    Confusion,
    Costs,
    Curves,
    Disparity,
    Example,
    Finding,
    GateResult,
    Group,
    InputInfo,
    Look,
    MetricInfo,
    ModelInfo,
    Rank,
    RankTest,
    SetInfo,
    SliceInfo,
    UsedThreshold,
    Value,
)

FORMAT_VERSION = 2
ALL = "all"  # as `decide_on`: the summary over the test sets decides


@dataclass(frozen=True, kw_only=True, repr=False)
class Results:
    """`rows`, `ranking`, `classes` and the like are those of the deciding test set, or of all sets together."""

    format_version: int = FORMAT_VERSION
    reporter_version: str
    created: str
    as_of: str  # the date of the data
    title: str
    description: str
    metadata: dict[str, Any]
    task: str
    rows: int
    weighted: bool
    fingerprint: str  # of the ids and actual values
    confidence: float
    baseline: str
    primary_metric: str
    decide_on: str | None = None  # a test set's name, or "all"; None without named sets
    test_sets: list[SetInfo] = field(default_factory=list)
    ranking: list[str]  # best first
    tied_with_leader: list[str]  # tested against the leader, and not told from it
    behind_leader: list[str]  # surely behind it. A model in neither list could not be tested
    caveats: list[str] = field(default_factory=list)  # sentences that limit the verdict, for page one
    featured: list[str]  # the models that get charts
    table_metrics: list[str]
    measures: list[str] = field(default_factory=list)  # the metrics that come from the models' metadata
    pareto: list[str] = field(default_factory=list)
    positive: str | None
    classes: list[ClassInfo]
    models: list[ModelInfo]
    gates: list[GateResult] = field(default_factory=list)
    findings: list[Finding] = field(default_factory=list)
    inputs: list[InputInfo]
    reading: dict[str, str]  # topic: what was inferred or done
    catalogue: dict[str, MetricInfo]
    slices: list[SliceInfo]
    metrics: list[Value]
    comparisons: list[Comparison]
    ranks: list[Rank] = field(default_factory=list)
    rank_test: RankTest | None = None
    confusion: list[Confusion] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)
    costs: Costs | None = None
    thresholds: list[UsedThreshold] = field(default_factory=list)
    lift: list[Band] = field(default_factory=list)
    fairness: list[Disparity] = field(default_factory=list)
    curves: list[Curves] = field(default_factory=list)
    examples: list[Example] = field(default_factory=list)
    history: list[Record] = field(default_factory=list)
    look: Look = field(default_factory=lambda: Look())

    @property
    def passed(self) -> bool:
        """Whether every gate was judged and held."""
        return all(gate["passed"] for gate in self.gates)

    @property
    def deciding_set(self) -> str | None:
        """The `test_set` of the rows that decide."""
        return None if self.decide_on == ALL else self.decide_on

    def within(self, test_set: str) -> Self:
        """These results as though one test set decided."""
        info = next((info for info in self.test_sets if info["name"] == test_set), None)
        if info is None:
            raise InputError(f"There is no test set {test_set!r}.")
        narrowed = replace(
            self,
            decide_on=test_set,
            rows=info["rows"],
            positive=info["positive"],
            classes=info["classes"],
            ranking=info["ranking"],
            tied_with_leader=info["tied_with_leader"],
            behind_leader=info["behind_leader"],
            featured=info["featured"],
        )
        vars(narrowed).update(_values=self._values, _comparisons=self._comparisons)  # the same rows, indexed once
        return narrowed

    def metric(
        self,
        model: str,
        metric: str,
        label: str | None = None,
        group: Group | None = None,
        test_set: str | None = None,
        run: str | int | None = None,
    ) -> Value | None:
        """One row of `metrics`: overall, or for a class, a slice or a run. By default, in the deciding test set."""
        key = _key(model, metric, label, group, test_set or self.deciding_set)
        return self._values.get((*key, None if run is None else str(run)))

    def comparison(
        self, model: str, metric: str, label: str | None = None, group: Group | None = None, test_set: str | None = None
    ) -> Comparison | None:
        """One row of `comparisons`."""
        return self._comparisons.get(_key(model, metric, label, group, test_set or self.deciding_set))

    def value(
        self,
        model: str,
        metric: str,
        label: str | None = None,
        group: Group | None = None,
        test_set: str | None = None,
        run: str | int | None = None,
    ) -> float | None:
        row = self.metric(model, metric, label, group, test_set, run)
        return row["value"] if row else None

    def digits(self, metric: str) -> Digits:
        """How to write a metric's values, so that digits match the precision of the overall estimates."""
        rows = [row for model in self.ranking if (row := self.metric(model, metric))]
        margins = [(row["high"] - row["low"]) / 2 for row in rows if row["low"] is not None and row["high"] is not None]
        return Digits.fitting([row["value"] for row in rows], margins, self.catalogue[metric]["unit"])

    def scale_of(self, model: str) -> str | None:
        return next(info.get("scale") for info in self.models if info["name"] == model)

    def class_name(self, label: str) -> str:
        return self._class_names.get(label, label)

    @cached_property
    def _class_names(self) -> dict[str, str]:
        return {item["label"]: item["name"] for item in self.classes}

    @cached_property
    def _values(self) -> dict[Any, Value]:
        return {
            (*_key(r["model"], r["metric"], r["class"], r["slice"], r["test_set"]), r["run"]): r for r in self.metrics
        }

    @cached_property
    def _comparisons(self) -> dict[Any, Comparison]:
        return {_key(r["model"], r["metric"], r["class"], r["slice"], r["test_set"]): r for r in self.comparisons}

    def values_by_field(self) -> dict[str, Any]:
        return {item.name: getattr(self, item.name) for item in fields(Results)}

    def as_dict(self) -> dict[str, Any]:
        """The content of results.json."""
        return {"format_version": self.format_version, "passed": self.passed, **self.values_by_field()}

    def to_json(self) -> str:
        """Strict JSON with a line for each key and for each row of a list."""
        dump = json.JSONEncoder(ensure_ascii=False, allow_nan=False, check_circular=False).encode

        def write(value: Any) -> str:
            if isinstance(value, list) and value and isinstance(value[0], dict):
                return "[\n  " + ",\n  ".join(map(dump, value)) + "\n ]"
            return dump(value)

        return "{\n" + ",\n".join(f" {dump(key)}: {write(value)}" for key, value in self.as_dict().items()) + "\n}\n"


def _key(model: str, metric: str, label: str | None, group: Group | None, test_set: str | None) -> tuple[Any, ...]:
    """Labels and groups are text, though a caller may well write 1 for "1"."""
    conditions = frozenset((column, str(value)) for column, value in group.items()) if group else None
    return model, metric, None if label is None else str(label), conditions, test_set
