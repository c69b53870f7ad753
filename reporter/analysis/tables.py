"""Measurements as the rows of `metrics` and `comparisons`, with Holm's adjustment and the verdicts."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from reporter.analysis.measure import Measured, Measurements
from reporter.core.arrays import Array
from reporter.core.dataset import Problem
from reporter.core.direction import badness
from reporter.core.intervals import critical
from reporter.core.methods import MIN_CLASS_ROWS, actual, smaller_side
from reporter.core.metric import Metric
from reporter.core.paired import detectable, holm
from reporter.core.sums import Grouping, Sums
from reporter.results.rows import Comparison, Gap, Group, GroupInfo, SliceInfo, Value

MIN_GROUP_ROWS = 30
LACKS = {
    "predicted": "rank scores with no threshold give no labels",
    "scores": "the model gives no scores",
    "probabilities": "the model gives no probabilities",
}


@dataclass(frozen=True)
class Sizes:
    """A grouping's numbers of rows, by group, and by group and class."""

    rows: Array
    classes: Array
    rarest: Array  # the rows of the smaller class

    @classmethod
    def of(cls, sums: Sums) -> "Sizes":
        classes = actual(sums.unweighted)[0] if sums.problem.classes else np.zeros((len(sums.rows), 0))
        return cls(sums.rows, classes, smaller_side(classes, sums.rows, sums.problem.task))

    def small(self, metric: Metric) -> Array:
        return np.asarray((self.rows < MIN_GROUP_ROWS) | (metric.rests_on_classes & (self.rarest < MIN_CLASS_ROWS)))


def floats(values: Array) -> list[list[float | None]]:
    return np.where(np.isfinite(values), values.astype(object), None).tolist()  # type: ignore[call-overload, no-any-return]


@dataclass
class Tables:
    problem: Problem
    names: list[str]
    baseline: int
    confidence: float
    metrics: list[Value] = field(default_factory=list)
    comparisons: list[Comparison] = field(default_factory=list)
    slices: list[SliceInfo] = field(default_factory=list)
    # The comparisons that are adjusted together, each with its standard error, degrees of freedom and direction.
    families: dict[Any, list[tuple[Comparison, float, float, float]]] = field(default_factory=lambda: defaultdict(list))
    seen: set[Any] = field(default_factory=set)

    def add(
        self,
        grouping: Grouping,
        sizes: Sizes,
        metrics: Sequence[Metric],
        measured: dict[int, Measurements],
        by_class: Callable[[Metric], bool] = lambda metric: True,
    ) -> None:
        keys = [frozenset((group or {}).items()) for group in grouping.groups]
        groups = [(g, group) for g, group in enumerate(grouping.groups) if keys[g] not in self.seen]
        self.seen.update(keys)
        for model, own in measured.items():
            for metric in metrics:
                cells = list(self._cells(metric, groups, sizes, by_class(metric)))
                self._add_values(model, metric, own.get(metric.id), cells)
                other = measured.get(self.baseline, {}).get(metric.id)
                if (
                    model != self.baseline
                    and other
                    and metric.id in own
                    and grouping.kind in ("overall", "declared", "fold")
                ):
                    self._add_comparisons(model, metric, own[metric.id], other, cells, grouping.kind, sizes)

    def _cells(
        self, metric: Metric, groups: list[tuple[int, Group | None]], sizes: Sizes, by_class: bool
    ) -> Iterator[Any]:
        """The group's index, the class's index, and the row's class, slice and number of rows."""
        per_class = self.problem.task in metric.per_class
        for g, group in groups:
            if not per_class or self.problem.task == "binary":
                yield g, metric.column(self.problem), None, group, int(sizes.rows[g])
            if per_class and by_class:
                for k, (label, rows) in enumerate(zip(self.problem.classes, sizes.classes[g].tolist(), strict=True)):
                    yield g, k, label, group, int(rows)

    def _add_values(self, model: int, metric: Metric, own: Measured | None, cells: list[Any]) -> None:
        value, low, high = (floats(part) for part in (own.value, own.low, own.high)) if own else ([], [], [])
        self.metrics += [
            {
                "model": self.names[model],
                "metric": metric.id,
                "class": label,
                "slice": group,
                "test_set": None,
                "run": None,
                "rows": rows,
                "value": value[g][k] if own else None,
                "low": low[g][k] if own else None,
                "high": high[g][k] if own else None,
                "run_sd": None,
                "reason": own.reason[g, k] if own else LACKS[metric.needs],
            }
            for g, k, label, group, rows in cells
        ]

    def _add_comparisons(
        self, model: int, metric: Metric, own: Measured, other: Measured, cells: list[Any], kind: str, sizes: Sizes
    ) -> None:
        change = own.value - other.value
        worsening = badness(own.value, metric.better) - badness(other.value, metric.better)
        reason = np.full(change.shape, "this metric has no valid test" if own.test is None else None, object)
        low = high = p = error = df = np.full(change.shape, np.nan)
        if test := own.test:
            reason[~np.isfinite(test.p)] = "too few independent rows, or rows of a class, for a test"
            if kind == "fold":
                reason[:] = "single folds are not tested"
            elif kind != "overall":
                reason[sizes.rows < MIN_GROUP_ROWS] = f"the group has fewer than {MIN_GROUP_ROWS} rows"
            tested = ~reason.astype(bool) & ~np.isnan(change)
            error, df = np.where(tested, test.error, np.nan), np.broadcast_to(test.df, change.shape)
            margin = critical(self.confidence, df) * error
            low, high = np.minimum(test.centre - margin, change), np.maximum(test.centre + margin, change)
            p = np.where(tested, np.where(test.centre * change < 0, 1, test.p), np.nan)
        reason[np.isnan(change)] = "a value is undefined"
        changes, lows, highs, ps = map(floats, (change, low, high, p))
        for g, k, label, group, _ in cells:
            row: Comparison = {
                "model": self.names[model],
                "metric": metric.id,
                "class": label,
                "slice": group,
                "test_set": None,
                "difference": changes[g][k],
                "low": lows[g][k],
                "high": highs[g][k],
                "p_value": ps[g][k],
                "p_adjusted": None,
                "verdict": "untested" if ps[g][k] is None else "unclear",
                "detectable": None,
                "test": own.test.name if own.test and ps[g][k] is not None else None,
                "reason": reason[g, k],
            }
            self.comparisons.append(row)
            if row["p_value"] is not None:
                self.families[metric.id, label is None, group is None].append(
                    (row, error[g, k], df[g, k], worsening[g, k])
                )

    def add_confirmed(
        self,
        model: int,
        metric: Metric,
        group: Group,
        sizes: Sizes,
        measured: dict[int, Measurements],
        p_values: tuple[float, float],
    ) -> None:
        """A group that the search found. Only its test on rows kept out of the search is free of selection."""
        own, other, column = measured[model][metric.id], measured[self.baseline][metric.id], metric.column(self.problem)
        if badness(own.value[0, column], metric.better) > badness(other.value[0, column], metric.better):
            self._add_comparisons(model, metric, own, other, [(0, column, None, group, 0)], "found", sizes)
            row = self.comparisons[-1]
            row["p_value"], row["p_adjusted"] = p_values
            row.update({"verdict": "worse", "test": "held-out half", "reason": None})

    def add_slice(self, grouping: Grouping, sizes: Sizes, metric: Metric, measured: dict[int, Measurements]) -> None:
        """The groups, and each model's gap between its best and worst on `metric`."""
        small, slices = sizes.small(metric), [group or {} for group in grouping.groups]
        rarest = [int(rows) if self.problem.classes else None for rows in sizes.rarest]
        groups = [
            GroupInfo(slice=own, rows=int(sizes.rows[g]), rarest=rarest[g], small=bool(small[g]))
            for g, own in enumerate(slices)
        ]
        gaps = []
        for model, own in ((model, own[metric.id]) for model, own in measured.items() if metric.id in own):
            ranked = np.where(small, np.nan, badness(own.value[:, metric.column(self.problem)], metric.better))
            if np.isfinite(ranked).sum() > 1:
                best, worst = np.nanargmin(ranked), np.nanargmax(ranked)
                gap = float(ranked[worst] - ranked[best])
                gaps.append(Gap(model=self.names[model], best=slices[best], worst=slices[worst], gap=gap))
        self.slices.append(
            SliceInfo(kind=grouping.kind, columns=grouping.columns, test_set=None, groups=groups, gaps=gaps)
        )

    def judge(self) -> None:
        """A metric's comparisons form four families: overall, by class, by slice, and by class and slice."""
        for family in self.families.values():
            rows, errors, dfs, worsenings = zip(*family, strict=True)
            adjusted = holm(np.array([row["p_value"] for row in rows])).tolist()
            smallest = detectable(np.array(errors), np.array(dfs), self.confidence, len(rows)).tolist()
            for row, p, size, worsening in zip(rows, adjusted, smallest, worsenings, strict=True):
                row["p_adjusted"], row["detectable"] = p, size if 0 < size < np.inf else None
                if p < 1 - self.confidence and worsening:
                    row["verdict"] = "worse" if worsening > 0 else "better"
