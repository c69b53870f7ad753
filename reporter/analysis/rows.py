"""Tables as the rows of `metrics`, `comparisons` and `slices`, with Holm's adjustment and the verdicts."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from reporter.analysis.evaluation import Evaluation
from reporter.analysis.groupings import MAX_CLASS_SLICE_CELLS
from reporter.core.arrays import Array
from reporter.core.metric import Metric
from reporter.core.paired import detectable, holm
from reporter.core.table import MIN_GROUP_ROWS, Compared, Labels, Measured, Table
from reporter.results.rows import Comparison, Gap, Group, GroupInfo, SliceInfo, Value

LACKS = {
    "predicted": "rank scores with no threshold give no labels",
    "scores": "the model gives no scores",
    "probabilities": "the model gives no probabilities",
}
Groups = list[tuple[int, Group | None]]  # each with its index in the table


def _floats(values: Array) -> list[Any]:
    """Nested lists, with None for what is not finite."""
    numbers = values.astype(object)
    numbers[~np.isfinite(values)] = None
    return list(numbers.tolist())


def _new_groups(tables: Sequence[Table]) -> Iterator[tuple[Table, Groups]]:
    """Each table with the groups that no earlier one has."""
    seen: set[Any] = set()
    for table in tables:
        keys = [frozenset((group or {}).items()) for group in table.groups]
        yield table, [(at, group) for at, group in enumerate(table.groups) if keys[at] not in seen]
        seen.update(keys)


def _cells(table: Table, groups: Groups, labels: Labels) -> Iterator[tuple[int, int, Group | None, str | None]]:
    """The group's and the label's index, and both themselves. Many folds keep no values per class."""
    overall_only = table.kind == "fold" and len(table.groups) * (len(labels) - 1) > MAX_CLASS_SLICE_CELLS
    for g, group in groups:
        for k, label in enumerate(labels):
            if label is None or not overall_only:
                yield g, k, group, label


def value_rows(evaluation: Evaluation, test_set: str | None, by_run: Collection[str]) -> Iterator[Value]:
    """`by_run` are the metrics whose overall value is also given for each run."""
    for table, groups in _new_groups(evaluation.tables):
        anyones = {name: own for by_metric in table.values.values() for name, own in by_metric.items()}
        for model, by_metric in table.values.items():
            for name, other in anyones.items():
                own = by_metric.get(name) or _absent(other, evaluation.choice.metrics[name])
                value, low, high, run_sd = map(_floats, (own.value, own.low, own.high, own.run_sd))
                for g, k, group, label in _cells(table, groups, own.labels):
                    row: Value = {
                        "model": model,
                        "metric": name,
                        "class": label,
                        "slice": group,
                        "test_set": test_set,
                        "run": None,
                        "rows": int(own.rows[g, k]) if own.rows[g, k] > 0 else 0,
                        "value": value[g][k],
                        "low": low[g][k],
                        "high": high[g][k],
                        "run_sd": run_sd[g][k],
                        "reason": own.reason[g, k],
                    }
                    yield row
                    if group is None and label is None and own.runs and name in by_run:
                        yield from _run_rows(row, own, evaluation.choice.metrics[name])


def _run_rows(mean: Value, own: Measured, metric: Metric) -> Iterator[Value]:
    for run, value in zip(own.runs, _floats(own.run_values[:, 0, 0]), strict=True):
        reason = metric.undefined if value is None else None
        yield {**mean, "run": run, "value": value, "low": None, "high": None, "run_sd": None, "reason": reason}


def _absent(like: Measured, metric: Metric) -> Measured:
    nothing = np.full(like.value.shape, np.nan)
    reason = np.full(like.value.shape, LACKS.get(metric.needs or "", "the model's file lacks its column"), object)
    return Measured(like.labels, like.rows, like.support, nothing, nothing, nothing, reason, like.doubt, (), nothing)


@dataclass(frozen=True)
class _Tested:
    """A comparison that waits for the others of its family."""

    row: Comparison
    error: float
    df: float
    worsening: float


def comparison_rows(evaluation: Evaluation, test_set: str | None, confidence: float) -> list[Comparison]:
    """A metric's comparisons form four families: overall, by class, by slice, and by class and slice."""
    rows: list[Comparison] = []
    families: dict[Any, list[_Tested]] = defaultdict(list)
    for table, groups in _new_groups([table for table in evaluation.tables if table.kind != "time"]):
        for model, by_metric in table.differences.items():
            for name, own in by_metric.items():
                for g, k, row in _unjudged_rows(table, groups, own, (model, name, test_set), confidence):
                    rows.append(row)
                    if row["p_value"] is not None:
                        alone = len(rows) if table.kind == "found" else None  # the search has adjusted its own
                        tested = _Tested(row, own.test.error[g, k], own.test.df[g, k], own.worsening[g, k])
                        families[name, row["class"] is None, row["slice"] is None, alone].append(tested)
    for (name, *_), family in families.items():
        _judge(family, confidence, evaluation.choice.metrics[name].better == "neither")
    return rows


def _unjudged_rows(
    table: Table, groups: Groups, own: Compared, key: tuple[str, str, str | None], confidence: float
) -> Iterator[tuple[int, int, Comparison]]:
    reason, barred = own.reason.copy(), np.zeros(own.difference.shape, bool)
    if table.kind == "fold":
        barred, why = np.isfinite(own.test.error), "single folds are not tested"
    else:
        why = f"the group has fewer than {MIN_GROUP_ROWS} rows"
        if table.kind == "declared":
            barred = np.isfinite(own.difference) & (table.rows[:, None] < MIN_GROUP_ROWS) & bool(own.test.name)
    reason[barred] = why
    difference = _floats(own.difference)
    low, high, p = (_floats(np.where(barred, np.nan, array)) for array in (*own.interval(confidence), own.test.p))
    for g, k, group, label in _cells(table, groups, own.labels):
        row: Comparison = {
            "model": key[0],
            "metric": key[1],
            "class": label,
            "slice": group,
            "test_set": key[2],
            "difference": difference[g][k],
            "low": low[g][k],
            "high": high[g][k],
            "p_value": p[g][k],
            "p_adjusted": None,
            "verdict": "untested",
            "detectable": None,
            "test": None if p[g][k] is None else own.test.name,
            "reason": reason[g, k],
        }
        yield g, k, row


def _judge(family: Sequence[_Tested], confidence: float, undirected: bool) -> None:
    adjusted = holm(np.array([own.row["p_value"] for own in family])).tolist()
    errors, dfs = np.array([(own.error, own.df) for own in family]).T
    for own, p, size in zip(family, adjusted, detectable(errors, dfs, confidence, len(family)).tolist(), strict=True):
        own.row["p_adjusted"], own.row["detectable"] = p, size if 0 < size < np.inf else None
        own.row["verdict"] = "unclear"
        if p < 1 - confidence and own.worsening:
            own.row["verdict"] = "worse" if own.worsening > 0 else "better"
        elif p < 1 - confidence and undirected:
            own.row["verdict"] = "different"


def with_unanimous(summary: Sequence[Comparison], by_set: Sequence[Sequence[Comparison]]) -> Iterator[Comparison]:
    """A model is also better or worse over all test sets if it is so on every one."""

    def key(row: Comparison) -> tuple[Any, ...]:
        return row["model"], row["metric"], row["class"], str(row["slice"])

    sure: dict[Any, list[Comparison]] = defaultdict(list)
    for row in (row for rows in by_set for row in rows if row["verdict"] in ("better", "worse")):
        sure[key(row)].append(row)
    for row in summary:
        each = sure.get(key(row), [])
        if len(each) < len(by_set) or len({own["verdict"] for own in each}) > 1 or row["verdict"] == each[0]["verdict"]:
            yield row
            continue
        weakest = max(each, key=lambda own: own["p_adjusted"] or 0)
        yield {
            **row,
            "p_value": weakest["p_value"],
            "p_adjusted": weakest["p_adjusted"],
            "verdict": weakest["verdict"],
            "test": "each test set's own test",
            "reason": None,
        }


def slice_rows(evaluation: Evaluation, test_set: str | None) -> Iterator[SliceInfo]:
    """The groups, and each model's gap between its best and worst on the primary metric."""
    metric = evaluation.choice.primary
    for table, new in list(_new_groups(evaluation.tables))[1:]:
        if table.kind == "found" and not new:
            continue
        measured = {model: own[metric.id] for model, own in table.values.items() if metric.id in own}
        small = {model: table.small(metric, own)[:, 0] for model, own in measured.items()}
        too_small = small.get(evaluation.standing.ranking[0], table.rows < MIN_GROUP_ROWS)
        groups = [
            GroupInfo(
                slice=group or {},
                rows=int(table.rows[at]),
                rarest=None if table.rarest is None else int(table.rarest[at]),
                small=bool(too_small[at]),
            )
            for at, group in enumerate(table.groups)
        ]
        badness = {m: np.where(small[m], np.nan, metric.badness(own.value[:, 0])) for m, own in measured.items()}
        yield SliceInfo(
            kind=table.kind, columns=table.columns, test_set=test_set, groups=groups, gaps=list(_gaps(groups, badness))
        )


def _gaps(groups: Sequence[GroupInfo], badness: Mapping[str, Array]) -> Iterator[Gap]:
    for model, own in badness.items():
        if np.isfinite(own).sum() > 1:
            best, worst = int(np.nanargmin(own)), int(np.nanargmax(own))
            gap = float(own[worst] - own[best])
            yield Gap(model=model, best=groups[best]["slice"], worst=groups[worst]["slice"], gap=gap)
