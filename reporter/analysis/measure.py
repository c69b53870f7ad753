"""Each model's metrics, intervals and tests against the baseline, for each grouping."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from reporter.core.arrays import Array, each
from reporter.core.methods import paired_test
from reporter.core.metric import Estimate, Metric
from reporter.core.paired import Test
from reporter.core.sums import Context, Grouping, Sums

T = TypeVar("T")


@dataclass
class Measured:
    """One model's metric, with the axes group and class."""

    value: Array
    low: Array
    high: Array
    reason: Array  # text or None
    test: Test | None = None
    replicates: Array | None = None  # of the overall value, for the test against the leader


Measurements = dict[str, Measured]  # by metric


@dataclass(frozen=True)
class Measurer:
    context: Context
    outputs: Sequence[set[str]]  # what each model gives: predicted, scores, probabilities
    rows: int

    def each(self, function: Callable[[Any], T], items: Iterable[Any]) -> list[T]:
        """In threads, unless Dask's workers have the rows."""
        return each(function, list(items), self.rows if len(self.context.parts) == 1 else 0)

    def estimates(self, sums: Sums, metrics: Sequence[Metric]) -> dict[str, Estimate]:
        return {metric.id: metric.estimate(sums) for metric in metrics if metric.needs in self.outputs[sums.model]}

    def measure(
        self,
        plans: Sequence[tuple[Grouping, Sequence[Metric]]],
        models: Sequence[int],
        visit: Callable[[Sums], None] = lambda sums: None,
    ) -> list[dict[int, Measurements]]:
        """For each grouping, each model's measurements. `visit` sees each overall `Sums` before it is let go."""
        baseline = self.context.baseline
        references: list[Future[dict[str, Estimate]]] = [Future() for _ in plans]

        def run(job: tuple[int, int]) -> Measurements:
            at, model = job
            grouping, metrics = plans[at]
            sums = Sums(self.context, grouping, model)
            try:
                own = self.estimates(sums, metrics)
            except BaseException as error:
                if model == baseline:
                    references[at].set_exception(error)
                raise
            if model == baseline:
                references[at].set_result(own)
            found = {name: _with_interval(estimate) for name, estimate in own.items()}
            if model != baseline and baseline in models:
                for name, other in references[at].result().items():
                    if name in own and other.metric.interval:
                        found[name].test = paired_test(own[name], other)
            if grouping.kind == "overall":
                visit(sums)
            return found

        ordered = sorted(models, key=lambda model: model != baseline)
        jobs = [(at, model) for model in ordered for at in range(len(plans))]
        results = dict(zip(jobs, self.each(run, jobs), strict=True))
        return [{model: results[at, model] for model in models} for at in range(len(plans))]


def _with_interval(estimate: Estimate) -> Measured:
    metric, value = estimate.metric, estimate.value
    reason = np.full(value.shape, None, object)
    low = high = np.full(value.shape, np.nan)
    if metric.interval:
        interval = metric.interval(estimate)
        failed = (~np.isfinite(interval.low) | ~np.isfinite(interval.high), "there are too few rows")
        for where, why in (failed, *reversed(interval.withheld)):
            reason[np.broadcast_to(where, value.shape)] = f"no interval: {why}"
        shown = ~reason.astype(bool) & ~np.isnan(value)
        low, high = (
            np.where(shown, np.minimum(interval.low, value), np.nan),
            np.where(shown, np.maximum(interval.high, value), np.nan),
        )
    reason[np.isnan(value)] = metric.undefined
    keep = estimate.sums.grouping.kind == "overall" and value.shape[1] <= 2
    return Measured(value, low, high, reason, replicates=estimate.replicates if keep else None)
