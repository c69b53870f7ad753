"""The records in the lists of results.json.

`test_set` is None where the study has no named sets, and in the summary over all of them.
"""

from typing import Any, Literal, NotRequired

from typing_extensions import TypedDict

from reporter.core.direction import Better

GRID = 60  # cells along each side of a residual chart

Group = dict[str, str]  # column: value
Series = list[float | None]
Verdict = Literal["better", "worse", "unclear", "untested", "different"]  # the last, where neither way is better
Status = Literal["passed", "failed", "unjudged"]

Key = TypedDict(
    "Key", {"model": str, "metric": str, "class": str | None, "slice": Group | None, "test_set": str | None}
)


class Value(Key):
    run: str | None  # None for the mean over the model's runs
    rows: int
    value: float | None
    low: float | None
    high: float | None
    run_sd: float | None  # between the runs, with n − 1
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
    reason: str | None  # why there is no test


class GateResult(Key):
    status: Status
    passed: bool
    rule: str
    measured: str
    message: str


class Finding(TypedDict):
    kind: str
    model: str | None
    slice: Group | None
    test_set: str | None
    title: str
    message: str


def finding(kind: str, model: str | None, title: str, detail: str, group: Group | None = None) -> Finding:
    return Finding(kind=kind, model=model, slice=group, test_set=None, title=f"{title}.", message=f"{title}. {detail}")


class MetricInfo(TypedDict):
    title: str
    better: Better
    unit: str
    formula: str
    meaning: str
    best: NotRequired[float]  # where `better` is "zero" and the ideal value is not 0


class ModelInfo(TypedDict):
    name: str
    notes: str
    metadata: dict[str, Any]
    reading: str
    scale: NotRequired[str]  # of its scores; results of format 1 lack it
    threshold: float | None
    runs: list[str]  # empty for a model that is not divided into runs


class ClassInfo(TypedDict):
    label: str
    name: str
    rows: int
    share: float


class SetInfo(TypedDict):
    """One named test set. Its rankings are on the primary metric."""

    name: str
    rows: int
    fingerprint: str
    training: bool  # it holds the rows that the models were fitted to
    positive: str | None
    classes: list[ClassInfo]
    ranking: list[str]
    tied_with_leader: list[str]
    behind_leader: list[str]
    featured: list[str]


class Rank(TypedDict):
    """A model over all test sets. Wins, ties and losses count test sets by value, against the baseline."""

    model: str
    metric: str
    mean_rank: float
    wins: int
    ties: int
    losses: int


class RankTest(TypedDict):
    """Whether the ranks on the primary metric differ beyond chance."""

    friedman_p: float | None
    bars: list[list[str]]  # models, in rank order, of which no pair differs by Wilcoxon's test with Holm's adjustment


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
    test_set: str | None
    groups: list[GroupInfo]
    gaps: list[Gap]


class Confusion(TypedDict):
    model: str
    test_set: str | None
    labels: list[str]
    counts: list[list[int | float]]  # the mean over the runs


class Change(TypedDict):
    """Per class, the rows that the baseline got wrong and this model right, and the reverse."""

    model: str
    test_set: str | None
    fixed: list[int]
    broken: list[int]


class UsedThreshold(TypedDict):
    """The threshold that gave a run its labels. It is the shortest number that does so, on the scale of the file."""

    model: str
    test_set: str | None
    run: str | None
    threshold: float
    origin: str  # in words
    default: bool  # the config sets none


class Costs(TypedDict):
    false_positive: float
    false_negative: float


class Band(TypedDict):
    """A tenth of the rows by score; band 1 is most likely positive. Counts are sums of weights."""

    model: str
    test_set: str | None
    run: str | None  # of several, the middle one on the primary metric
    band: int
    rows: int | float
    positives: int | float
    lift: float  # its rate of positives over that of all rows
    captured: float  # the share of all positives that is in this band or an earlier one
    threshold: float  # that flags this band and the earlier ones


DisparityKey = TypedDict("DisparityKey", {"model": str, "metric": str, "class": str | None, "test_set": str | None})


class Disparity(DisparityKey):
    """How far apart a slice's groups are. Each group's own value is in `metrics`."""

    columns: list[str]
    lowest: Group | None
    highest: Group | None
    gap: float | None
    gap_low: float | None
    gap_high: float | None
    ratio: float | None
    ratio_low: float | None
    ratio_high: float | None
    left_out: list[Group]  # too small, or without a value


class Curves(TypedDict):
    """Named series of one model, for charts. Of several runs, they show the middle one on the primary metric."""

    model: str
    test_set: str | None
    series: dict[str, Series]
    grids: NotRequired[dict[str, list[list[int]]]]
    labels: NotRequired[dict[str, list[str]]]  # names or dates that go with a series


class Example(TypedDict):
    model: str
    test_set: str | None
    id: str
    actual: str
    predicted: str
    loss: float
    details: NotRequired[dict[str, str]]  # by heading


class InputInfo(TypedDict):
    path: str
    sha256: str | None
    rows: int
    notes: list[str]


class Look(TypedDict, total=False):
    page_size: Literal["A4", "Letter", "Legal", "A3"]
    sections: list[str]
    logo: str
    css: str
    pdf_variant: str
    sign_off: list[str]
