"""Each model's metrics, intervals and tests against the baseline, in each grouping of one sample."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np

from reporter.core import methods
from reporter.core.arrays import Array, each
from reporter.core.metric import Estimate, Metric
from reporter.core.runs import interval_with_runs
from reporter.core.sums import Context, Grouping, Sums
from reporter.core.table import Compared, Labels, Measured, Table, compared, measured

T = TypeVar("T")
BATCH = 4  # the models whose sums are in memory together
MAX_REMEMBERED_RUNS = 5
Estimates = dict[str, Estimate]  # by metric


@dataclass(frozen=True)
class Request:
    """What to measure in one grouping."""

    grouping: Grouping
    metrics: Sequence[Metric]
    by_class: Collection[str] = ()  # the metrics whose values per class are wanted


@dataclass(frozen=True)
class Entrant:
    """A model on one sample."""

    runs: Mapping[str | None, int]  # each run's name, and its index in the data
    outputs: frozenset[str]  # what every run gives

    def gives(self, metric: Metric) -> bool:
        return metric.needs is None or metric.needs in self.outputs


@dataclass(frozen=True)
class Measurer:
    context: Context
    entrants: Mapping[str, Entrant]
    baseline: str
    primary: Metric
    rows: int
    _overall: dict[int, Sums] = field(default_factory=dict)  # by run: charts and the leader's tests use them again

    def each(self, function: Callable[[Any], T], items: Iterable[Any]) -> list[T]:
        """In threads, unless Dask's workers have the rows."""
        return each(function, list(items), self.rows if len(self.context.parts) == 1 else 0)

    def sums(self, grouping: Grouping, run: int) -> Sums:
        if grouping.overall and run in self._overall:
            return self._overall[run]
        return Sums(self.context, grouping, run)

    def estimates(self, grouping: Grouping, model: str, metrics: Sequence[Metric]) -> Estimates:
        entrant = self.entrants[model]
        runs = [self.sums(grouping, run) for run in entrant.runs.values()]
        estimates = {metric.id: metric.estimate(*runs) for metric in metrics if entrant.gives(metric)}
        if grouping.overall:
            few = sum(len(entrant.runs) for entrant in self.entrants.values()) <= MAX_REMEMBERED_RUNS
            self._overall.update({sums.run: sums if few else sums.keeping_only(self.primary.compute) for sums in runs})
        return estimates

    def tables(self, requests: Sequence[Request], models: Sequence[str]) -> list[Table]:
        """A table for each request. `models` include the baseline."""
        values: list[dict[str, dict[str, Measured]]] = [{} for _ in requests]
        differences: list[dict[str, dict[str, Compared]]] = [{} for _ in requests]
        reference: dict[int, Estimates] = {}

        def estimate(job: tuple[int, str]) -> Estimates:
            at, model = job
            return self.estimates(requests[at].grouping, model, requests[at].metrics)

        def finish(job: tuple[tuple[int, str], Estimates]) -> None:
            (at, model), estimates = job
            values[at][model] = {name: self._measured(own, model, requests[at]) for name, own in estimates.items()}
            if model != self.baseline:
                pairs = {name: (own, reference[at][name]) for name, own in estimates.items() if name in reference[at]}
                differences[at][model] = {name: self._compared(*pair, requests[at]) for name, pair in pairs.items()}

        ordered = sorted(models, key=lambda model: model != self.baseline)
        for start in range(0, len(ordered), BATCH):
            jobs = [(at, model) for model in ordered[start : start + BATCH] for at in range(len(requests))]
            batch = dict(zip(jobs, self.each(estimate, jobs), strict=True))
            reference = reference or {at: batch[at, self.baseline] for at in range(len(requests))}
            self.each(finish, batch.items())
        return [
            self._table(request.grouping, {model: values[at][model] for model in models}, differences[at])
            for at, request in enumerate(requests)
        ]

    def _table(
        self, grouping: Grouping, values: dict[str, dict[str, Measured]], differences: dict[str, dict[str, Compared]]
    ) -> Table:
        sums = Sums(self.context, grouping, 0)
        design = grouping.design
        has_tests = not design.dependent or (sums.spread(sums.weight[..., None]).df >= design.min_df).any()
        rarest = methods.smaller_side(sums) if self.context.problem.classes else None
        return Table(
            grouping.kind, grouping.columns, grouping.groups, sums.rows, rarest, bool(has_tests), values, differences
        )

    def _columns(self, metric: Metric, request: Request) -> tuple[Labels, list[int]]:
        """The labels to report a metric for, and where each is on its class axis."""
        problem = self.context.problem
        columns: dict[str | None, int] = {None: metric.column(problem)} if metric.has_overall(problem) else {}
        if metric.per_class and metric.id in request.by_class:
            columns |= {label: index for index, label in enumerate(problem.classes)}
        return list(columns), list(columns.values())

    def _measured(self, estimate: Estimate, model: str, request: Request) -> Measured:
        metric, sums, shape = estimate.metric, estimate.sums, estimate.value.shape
        labels, columns = self._columns(metric, request)
        low, high, reason = self._interval(estimate)
        rows = np.empty((shape[0], len(labels)))
        rows[:] = methods.class_rows(sums)[:, columns] if metric.per_class else np.nan
        if None in labels:
            rows[:, 0] = sums.rows
        names = self.entrants[model].runs
        each_run = zip(names, estimate.runs or [estimate.replicates], strict=True)
        return measured(
            metric,
            self.context.confidence,
            labels=labels,
            rows=rows,
            support=methods.support(estimate)[:, columns],
            value=estimate.value[:, columns],
            ends=(low[:, columns], high[:, columns]),
            reason=reason[:, columns],
            runs={name: replicates[0][:, columns] for name, replicates in each_run if name and metric.by_run},
        )

    def _interval(self, estimate: Estimate) -> tuple[Array, Array, Array]:
        """The ends, and where they may not be shown, the reason."""
        value, reason = estimate.value, np.full(estimate.value.shape, None, object)
        if estimate.metric.interval is None:
            return np.full(value.shape, np.nan), np.full(value.shape, np.nan), reason
        interval = estimate.metric.interval(estimate)
        low, high = np.minimum(interval.low, value), np.maximum(interval.high, value)
        if estimate.runs:
            df, confidence = estimate.spread.df, self.context.confidence
            low, high = interval_with_runs(value, (low, high), df, estimate.run_noise, confidence)
        for where, why in ((~np.isfinite(low + high), "there are too few rows"), *reversed(interval.withheld)):
            if where.any():
                reason[np.broadcast_to(where, value.shape)] = f"no interval: {why}"
        return low, high, reason

    def _compared(self, own: Estimate, other: Estimate, request: Request) -> Compared:
        labels, columns = self._columns(own.metric, request)
        test = methods.paired_test(own, other).at(columns) if own.metric.interval else None
        return compared(own.metric, labels, own.value[:, columns], other.value[:, columns], test)
