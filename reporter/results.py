"""Every number and every chart's data. This is what results.json stores, and all that rendering sees."""

import json
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import Any, Literal, NotRequired, TypeVar

from typing_extensions import TypedDict

from reporter.errors import InputError
from reporter.text import Digits

FORMAT_VERSION = 1
GRID = 60  # cells along each side of a residual chart

T = TypeVar("T")
Group = dict[str, str]
Series = list[float | None]
Better = Literal["higher", "lower", "zero"]
Verdict = Literal["better", "worse", "unclear"]

Key = TypedDict("Key", {"model": str, "metric": str, "class": str | None, "slice": Group | None})


class Value(Key):
    rows: int
    value: float | None
    low: float | None
    high: float | None
    reason: str | None  # why the value or its interval is absent


class Comparison(Key):
    difference: float | None
    low: float | None
    high: float | None
    p_value: float | None
    p_adjusted: float | None
    verdict: Verdict
    detectable: float | None  # the smallest true difference that would get a verdict 4 times in 5
    test: str | None
    reason: str | None


class MetricInfo(TypedDict):
    title: str
    better: Better
    unit: str
    formula: str
    meaning: str


class ModelInfo(TypedDict):
    name: str
    notes: str
    metadata: dict[str, str]
    reading: str
    threshold: float | None


class ClassInfo(TypedDict):
    label: str
    name: str
    rows: int
    share: float


class GroupInfo(TypedDict):
    slice: Group
    rows: int
    rarest: int | None  # the rows of the smaller class
    small: bool  # too small to rank or judge on the primary metric


class Gap(TypedDict):
    model: str
    best: Group
    worst: Group
    gap: float


class SliceInfo(TypedDict):
    kind: str  # declared, fold, time or found
    columns: list[str]
    groups: list[GroupInfo]
    gaps: list[Gap]


class Confusion(TypedDict):
    model: str
    labels: list[str]
    counts: list[list[int | float]]


class Change(TypedDict):
    """Per class, the rows that the baseline got wrong and this model right, and the reverse."""

    model: str
    fixed: list[int]
    broken: list[int]


class GateResult(Key):
    passed: bool
    rule: str
    measured: str
    message: str


class Finding(TypedDict):
    kind: str
    model: str | None
    slice: Group | None
    title: str
    message: str


class InputInfo(TypedDict):
    path: str
    sha256: str | None
    rows: int
    notes: list[str]


class Curves(TypedDict):
    """Named series of one model, for charts."""

    model: str
    series: dict[str, Series]
    grids: NotRequired[dict[str, list[list[int]]]]


class Example(TypedDict):
    model: str
    id: str
    actual: str
    predicted: str
    loss: float


class Measurement(TypedDict):
    model: str
    metric: str
    value: float | None
    low: float | None
    high: float | None


class Record(TypedDict):
    """One evaluation in a history."""

    format_version: int
    sequence: int
    created: str
    task: str
    rows: int
    test_set: str
    metrics: list[Measurement]


class Look(TypedDict, total=False):
    page_size: Literal["A4", "Letter", "Legal", "A3"]
    sections: list[str]
    logo: str
    css: str


@dataclass(kw_only=True, repr=False)
class Results:
    format_version: int = FORMAT_VERSION
    reporter_version: str
    created: str
    title: str
    description: str
    metadata: dict[str, str]
    task: Literal["regression", "binary", "multiclass", "multilabel"]
    rows: int
    weighted: bool
    test_set: str  # a fingerprint of the ids and actual values
    confidence: float
    baseline: str
    primary_metric: str
    ranking: list[str]  # best first
    tied_with_leader: list[str]
    featured: list[str]  # the models that get charts
    table_metrics: list[str]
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
    confusion: list[Confusion] = field(default_factory=list)
    changes: list[Change] = field(default_factory=list)
    curves: list[Curves] = field(default_factory=list)
    examples: list[Example] = field(default_factory=list)
    history: list[Record] = field(default_factory=list)
    look: Look = field(default_factory=lambda: Look())

    @property
    def passed(self) -> bool:
        """Whether every gate passes."""
        return all(gate["passed"] for gate in self.gates)

    def metric(self, model: str, metric: str, label: str | None = None, group: Group | None = None) -> Value | None:
        """One row of `metrics`: overall, or for a class or a slice."""
        return self._values.get(_key(model, metric, label, group))

    def comparison(
        self, model: str, metric: str, label: str | None = None, group: Group | None = None
    ) -> Comparison | None:
        """One row of `comparisons`."""
        return self._comparisons.get(_key(model, metric, label, group))

    def value(self, model: str, metric: str, label: str | None = None, group: Group | None = None) -> float | None:
        row = self.metric(model, metric, label, group)
        return row["value"] if row else None

    def digits(self, metric: str) -> Digits:
        """How to write a metric's values, so that digits match the precision of the overall estimates."""
        rows = [row for model in self.ranking if (row := self.metric(model, metric))]
        margins = [(row["high"] - row["low"]) / 2 for row in rows if row["low"] is not None and row["high"] is not None]
        return Digits.fitting([row["value"] for row in rows], margins, self.catalogue[metric]["unit"])

    def class_name(self, label: str) -> str:
        return self._class_names.get(label, label)

    @cached_property
    def _class_names(self) -> dict[str, str]:
        return {item["label"]: item["name"] for item in self.classes}

    @cached_property
    def _values(self) -> dict[Any, Value]:
        return {_key(row["model"], row["metric"], row["class"], row["slice"]): row for row in self.metrics}

    @cached_property
    def _comparisons(self) -> dict[Any, Comparison]:
        return {_key(row["model"], row["metric"], row["class"], row["slice"]): row for row in self.comparisons}

    def as_dict(self) -> dict[str, Any]:
        return {item.name: getattr(self, item.name) for item in fields(Results)}

    def to_json(self) -> str:
        """Strict JSON with a line for each key and for each row of a list."""
        dump = json.JSONEncoder(ensure_ascii=False, allow_nan=False, check_circular=False).encode

        def write(value: Any) -> str:
            if isinstance(value, list) and value and isinstance(value[0], dict):
                return "[\n  " + ",\n  ".join(map(dump, value)) + "\n ]"
            return dump(value)

        return "{\n" + ",\n".join(f" {dump(key)}: {write(value)}" for key, value in self.as_dict().items()) + "\n}\n"


def _key(model: str, metric: str, label: str | None, group: Group | None) -> tuple[Any, ...]:
    return model, metric, label, frozenset(group.items()) if group else None


def badness(value: Any, better: Better) -> Any:
    """A metric's value, or an array of them, turned so that lower is better."""
    return -value if better == "higher" else abs(value) if better == "zero" else value


def read_stored(kind: type[T], data: bytes, name: str) -> T:
    """Open a results.json or a history record."""
    from pydantic import TypeAdapter, ValidationError

    try:
        value = json.loads(data)
        version = value["format_version"]
        if version > FORMAT_VERSION:
            raise InputError(
                f"{name}: it has format version {version}, and this reporter reads up to {FORMAT_VERSION}. "
                "Upgrade reporter."
            )
        return TypeAdapter(kind).validate_python(value)
    except ValidationError as failure:
        error = failure.errors()[0]
        cause = f"{'.'.join(map(str, error['loc']))}: {error['msg'].lower()}"
    except (ValueError, LookupError, TypeError, RecursionError):
        cause = "it is not JSON with a format_version"
    raise InputError(f"{name}: this file is damaged or was not written by reporter ({cause}). Restore or remove it.")
