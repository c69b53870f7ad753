"""A task is a value. It holds all that is particular to one kind of prediction, and the pipeline calls it."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from reporter.core.arrays import Array
from reporter.core.dataset import Problem
from reporter.core.metric import Metric
from reporter.core.parts import Parts
from reporter.core.sums import Rows, Sums
from reporter.data.reading import Reading
from reporter.data.study import Sample
from reporter.report import Presentation
from reporter.results import Results
from reporter.results.rows import Finding
from reporter.tasks.exhibits import Exhibits, Scene

Check = Callable[[Results], Iterator[Finding]]
SampleMetrics = Callable[[Sample], Sequence[Metric]]


@dataclass(frozen=True)
class BetweenSets:
    """Metrics that set each test set against the study's first, which is therefore read before any other."""

    metrics: Sequence[Metric]  # as declared, without values
    against: Callable[[Sequence[Sample]], SampleMetrics]  # keeps what it needs of that set's samples
    check: Check  # of the study as a whole


@dataclass(frozen=True, kw_only=True)
class Task:
    name: str
    reading: Reading  # its columns, and how they become predictions
    metrics: Sequence[Metric]
    metrics_from_data: Callable[[Problem], Sequence[Metric]] = lambda problem: ()  # named after its columns
    primary: Sequence[Metric]  # the first that every model can give ranks them; with none, the task's first metric
    table: Sequence[Metric | tuple[Metric, ...]]  # the comparison table; of a tuple, the first that is defined
    fairness: Sequence[Metric] = ()  # the fairness table, besides the gated metric
    between_sets: BetweenSets | None = None
    exhibits: Callable[[Scene], Exhibits]
    checks: Sequence[Check] = ()  # each speaks only where the evidence supports it
    without: Mapping[str, str] = field(default_factory=dict)  # facts of other tasks that it lacks, each with advice
    presentation: Presentation  # its sections of the report
    search_loss: Callable[[Sums, Metric], Parts[Array]]  # a loss per row that stands in for a metric
    example_loss: Callable[[Rows, Metric], Array]  # how bad each row is; NaN for one that is not worth listing
    example_texts: Callable[[Rows, int], tuple[str, str]]  # a row's actual and predicted value
    example_details: Callable[[Rows, int, Metric], dict[str, str]] | None = None  # more about that row, by heading
