"""Random splits: each run has its own rows, so models are paired within a run. The splits' rows overlap."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from reporter.analysis import leader
from reporter.analysis.evaluation import Evaluation
from reporter.analysis.stack import Stack, combined_fingerprint, newest_date, stacks_of
from reporter.core.intervals import critical
from reporter.core.metric import Metric
from reporter.core.paired import Test, corrected_t_test, corrected_variance
from reporter.core.table import Measured, Table, compared, measured
from reporter.results.rows import ClassInfo, Confusion
from reporter.tasks.exhibits import Exhibits

ASSUMED_RATIO = 0.5
RATIO_ASSUMED = (
    "The runs are random splits of unknown size, so the tests take a third of the rows for testing. "
    "Set “test_share” to state it."
)


@dataclass(frozen=True)
class Splits:
    names: Sequence[str]  # of the runs
    ratio: float  # a split's test rows over its training rows
    baseline: str
    confidence: float

    def table(self, stack: Stack, metrics: dict[str, Metric]) -> Table:
        first = stack.tables[0]
        values = {
            model: {name: self._measured(stack, model, metrics[name]) for name in stack.metrics(model)}
            for model in first.values
        }
        differences = {}
        for model, by_metric in first.differences.items():
            pairs = {
                metrics[name]: (values[model][name], values[self.baseline][name])
                for name in by_metric
                if name in values[model] and name in values[self.baseline]
            }
            differences[model] = {
                metric.id: compared(metric, own.labels, own.value, other.value, self.test(metric, own, other))
                for metric, (own, other) in pairs.items()
            }
        rows = np.nanmean(stack.by_group([table.rows for table in stack.tables]), 0).round()
        rarest = [table.rarest for table in stack.tables if table.rarest is not None]
        smaller = np.nanmean(stack.by_group(rarest), 0).round() if rarest else None
        return Table(first.kind, first.columns, stack.groups, rows, smaller, True, values, differences)

    def test(self, metric: Metric, own: Measured, other: Measured) -> Test | None:
        if metric.interval is None:
            return None
        name = "corrected t-test over random splits"
        return corrected_t_test(name, own.run_values, other.run_values, self.ratio, metric.ideal)

    def standing(self, overall: Table, primary: Metric) -> leader.Standing:
        ranking = leader.ranked(overall, primary, self.baseline)

        def p_value(model: str) -> float:
            test = self.test(primary, *(overall.values[name][primary.id] for name in (model, ranking[0])))
            return float(test.p[0, 0]) if test else np.nan

        return leader.standing(ranking, overall, primary, self.baseline, 1 - self.confidence, p_value)

    def _measured(self, stack: Stack, model: str, metric: Metric) -> Measured:
        labels, each = stack.labels(model, metric.id), stack.values(model, metric.id)
        value = stack.mean(each, labels)
        _, variance, df = corrected_variance(each, self.ratio)
        # A few splits can agree by chance, but their mean is never surer than the rows allow.
        width = stack.values(model, metric.id, lambda own: own.doubt[1] - own.doubt[0])
        floor = np.sqrt(np.nansum(width**2, 0)) / (2 * (df + 1))
        margin = np.maximum(critical(self.confidence, df) * np.sqrt(variance), floor)
        reason = np.full(value.shape, None, object)
        if metric.interval:
            reason[~(margin > 0)] = "no interval: too few splits have a value, or they all agree"
        else:
            margin = np.full(value.shape, np.nan)
        rows, support = (
            stack.mean(stack.values(model, metric.id, pick), labels).round()
            for pick in (lambda own: own.rows, lambda own: own.support)
        )
        return measured(
            metric,
            self.confidence,
            labels=labels,
            rows=rows,
            support=support,
            value=value,
            ends=(value - margin, value + margin),
            reason=reason,
            runs=dict(zip(self.names, each, strict=True)) if metric.by_run else {},
        )


def over_splits(each: Sequence[Evaluation], ratio: float | None, baseline: str, confidence: float) -> Evaluation:
    """One test set from its splits. Charts and examples are those of the first."""
    first, classes = each[0], _mean_classes(each)
    splits = Splits([str(own.runs[0].name) for own in each], ratio or ASSUMED_RATIO, baseline, confidence)
    labels, metrics = [item["label"] for item in classes], dict(first.choice.metrics)
    tables = [splits.table(stack, metrics) for stack in stacks_of(each, labels, ("overall", "declared", "found"))]

    standing = splits.standing(tables[0], first.choice.primary)
    return replace(
        first,
        tables=tables,
        standing=standing,
        rows=int(tables[0].rows[0]),
        fingerprint=combined_fingerprint(each),
        classes=classes,
        runs=[run for own in each for run in own.runs],
        kept=[counts for own in each for counts in own.kept],
        newest_date=newest_date(each),
        exhibits=_exhibits(each, standing, labels),
        examples=[row for row in first.examples if row["model"] in standing.featured],
        reading={
            **first.reading,
            "Intervals": f"They are over {len(each)} random splits, widened as the splits share rows: each is taken to "
            f"test on {splits.ratio:.3g} rows for every row that it trains on.",
        },
        caveats=[] if ratio or len(standing.ranking) == 1 else [RATIO_ASSUMED],
    )


def _exhibits(each: Sequence[Evaluation], standing: leader.Standing, classes: Sequence[str]) -> Exhibits:
    first = each[0].exhibits
    curves = [own for model in standing.featured for own in first.curves if own["model"] == model]
    matrices = [
        [m for own in each for m in own.exhibits.confusion if m["model"] == model] for model in standing.ranking
    ]
    confusion = [_mean_confusion(own, classes) for own in matrices if len(own) == len(each)]
    return replace(first, curves=curves, confusion=confusion, changes=[])


def _mean_classes(each: Sequence[Evaluation]) -> list[ClassInfo]:
    """A split can lack a rare class."""
    by_label: dict[str, list[ClassInfo]] = defaultdict(list)
    for own in sorted(each, key=lambda own: -len(own.classes)):
        for item in own.classes:
            by_label[item["label"]].append(item)
    return [
        ClassInfo(
            label=label,
            name=items[0]["name"],
            rows=round(sum(item["rows"] for item in items) / len(each)),
            share=sum(item["share"] for item in items) / len(each),
        )
        for label, items in by_label.items()
    ]


def _mean_confusion(matrices: Sequence[Confusion], classes: Sequence[str]) -> Confusion:
    labels = list(dict.fromkeys([*classes, *(label for matrix in matrices for label in matrix["labels"])]))
    index, total = {label: at for at, label in enumerate(labels)}, np.zeros((len(labels), len(labels)))
    for matrix in matrices:
        positions = [index[label] for label in matrix["labels"]]
        total[np.ix_(positions, positions)] += matrix["counts"]
    return Confusion(model=matrices[0]["model"], test_set=None, labels=labels, counts=(total / len(matrices)).tolist())
