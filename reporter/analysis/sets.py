"""The summary over test sets: plain means, ranks, and tests that count each set once."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np

from reporter.analysis import leader
from reporter.analysis.evaluation import Evaluation
from reporter.analysis.stack import Stack, combined_fingerprint, newest_date, stacks_of
from reporter.core import rank_tests
from reporter.core.arrays import Array
from reporter.core.intervals import critical
from reporter.core.metric import Metric
from reporter.core.paired import Test, holm, t_test
from reporter.core.runs import RunNoise, interval_with_runs, p_with_lasting_luck
from reporter.core.table import Compared, Measured, Table, compared, measured
from reporter.results.rows import ClassInfo, Rank, RankTest
from reporter.tasks.exhibits import Exhibits

WILCOXON = "Wilcoxon's signed-rank test over test sets"
FEW_SETS = f"the models differ on fewer than {rank_tests.MIN_SETS} test sets"
MAX_LACKING = 0.2  # the share of the sets that may have no interval


@dataclass(frozen=True)
class Summary:
    evaluation: Evaluation
    ranks: list[Rank]
    rank_test: RankTest


def over_sets(each: Sequence[Evaluation], baseline: str, confidence: float) -> Summary:
    first, classes = each[0], _shared_classes(each)
    metrics, primary = first.choice.metrics, first.choice.primary
    stacks = stacks_of(each, [item["label"] for item in classes], ("overall", "declared"))
    tables = [_table(stack, metrics, baseline, confidence) for stack in stacks]
    ranks = [row for metric in metrics.values() for row in _ranks(stacks[0], metric, baseline)]
    mean_rank = {row["model"]: row["mean_rank"] for row in ranks if row["metric"] == primary.id}
    ranking = sorted(leader.ranked(tables[0], primary, baseline), key=lambda model: mean_rank.get(model, 0))
    pairs = {pair: float(_test(stacks[0], primary, *pair)[0][0, 0]) for pair in combinations(ranking, 2)}
    standing = leader.standing(
        ranking, tables[0], primary, baseline, 1 - confidence, lambda model: pairs[ranking[0], model]
    )
    evaluation = replace(
        first,
        choice=replace(first.choice, metrics={name: own for e in each for name, own in e.choice.metrics.items()}),
        tables=tables,
        standing=_with_unanimous(standing, [own.standing for own in each]),
        rows=sum(own.rows for own in each),
        fingerprint=combined_fingerprint(each),
        classes=classes,
        positive=first.positive if classes and all(own.positive == first.positive for own in each) else None,
        newest_date=newest_date(each),
        kept=[],
        confirmed=[],
        exhibits=Exhibits(),
        examples=[],
        findings=[],
        caveats=list(dict.fromkeys(caveat for own in each for caveat in own.caveats)),
    )
    bars = _bars(ranking, pairs, confidence) if len(each) >= rank_tests.MIN_SETS else []
    return Summary(
        evaluation, ranks, RankTest(friedman_p=rank_tests.friedman(_ranks_by_set(stacks[0], primary)), bars=bars)
    )


def _shared_classes(each: Sequence[Evaluation]) -> list[ClassInfo]:
    """The classes over all rows, if every set has the same."""
    if len({tuple(item["label"] for item in own.classes) for own in each}) > 1:
        return []
    return [
        ClassInfo(
            label=items[0]["label"],
            name=items[0]["name"],
            rows=sum(item["rows"] for item in items),
            share=float(np.average([item["share"] for item in items], weights=[own.rows for own in each])),
        )
        for items in zip(*(own.classes for own in each), strict=True)
    ]


def _table(stack: Stack, metrics: Mapping[str, Metric], baseline: str, confidence: float) -> Table:
    first = stack.tables[0]
    values = {
        model: {
            name: _measured(stack, model, metrics[name], confidence)
            for name in stack.metrics(model)
            if stack.labels(model, name)
        }
        for model in first.values
    }
    differences = {
        model: {
            name: _compared(stack, model, baseline, metrics[name], own, values[baseline][name])
            for name, own in values[model].items()
            if name in values[baseline]
        }
        for model in first.differences
    }
    rows = np.nansum(stack.by_group([table.rows for table in stack.tables]), 0)
    rarest = [table.rarest for table in stack.tables if table.rarest is not None]
    smaller = np.nansum(stack.by_group(rarest), 0) if rarest else None
    has_tests = any(table.has_tests for table in stack.tables)
    return Table(first.kind, first.columns, stack.groups, rows, smaller, has_tests, values, differences)


def _error_of_mean(errors: Array, values: Array) -> Array:
    """Of independent sets. One without an error of its own counts with the largest of the others."""
    present = np.isfinite(values)
    lacking = present & ~np.isfinite(errors)
    squares = np.where(lacking, np.fmax.reduce(errors), errors) ** 2
    error = np.sqrt(np.where(present, squares, 0).sum(0)) / present.sum(0)
    return np.where(lacking.sum(0) > MAX_LACKING * present.sum(0), np.nan, error)


def _measured(stack: Stack, model: str, metric: Metric, confidence: float) -> Measured:
    """The interval is that of the mean over these sets: it covers their rows and the runs, not the choice of sets."""
    labels, each = stack.labels(model, metric.id), stack.values(model, metric.id)
    value = stack.mean(each, labels)
    low = value - _error_of_mean(each - stack.values(model, metric.id, lambda own: own.low), each)
    high = value + _error_of_mean(stack.values(model, metric.id, lambda own: own.high) - each, each)
    runs = {
        run: stack.mean(values, labels)
        for run, values in zip(stack.runs(model, metric.id), stack.run_values(model, metric.id), strict=True)
    }
    if len(runs) > 1:
        # A run that is good on one set tends to be good on the others, which the sets' own intervals cannot know.
        variance = np.var(list(runs.values()), 0, ddof=1)
        apart = _error_of_mean(stack.values(model, metric.id, lambda own: own.run_sd), each) ** 2
        noise = RunNoise(len(runs), variance, np.maximum(variance - apart, 0))
        low, high = interval_with_runs(value, (low, high), np.inf, noise, confidence)
    reason = np.full(value.shape, None, object)
    if metric.interval:
        reason[~np.isfinite(low + high)] = "no interval: too many of the test sets have none"
    return measured(
        metric,
        confidence,
        labels=labels,
        rows=np.nansum(stack.values(model, metric.id, lambda own: own.rows), 0),
        support=np.nansum(stack.values(model, metric.id, lambda own: own.support), 0),
        value=value,
        ends=(low, high),
        reason=reason,
        runs=runs,
    )


def _compared(stack: Stack, model: str, baseline: str, metric: Metric, own: Measured, other: Measured) -> Compared:
    if metric.needs is None:  # a fact about the run, and no result
        return compared(metric, own.labels, own.value, other.value, None)
    values, others = (stack.values(name, metric.id) for name in (model, baseline))
    difference, each = own.value - other.value, values - others
    p, worsening = _test(stack, metric, model, baseline)
    p[np.isnan(difference)] = np.nan

    sets = np.isfinite(each).sum(0)
    within = _error_of_mean(stack.differences(model, metric.id, lambda one: one.test.error), each)
    df = np.nansum(stack.differences(model, metric.id, lambda one: one.test.df), 0) / sets
    between = np.sqrt(np.nansum((each - difference) ** 2, 0) / (sets - 1) / sets)
    by_sets = (sets >= rank_tests.MIN_SETS) & ~(between * critical(0.95, sets - 1) < within * critical(0.95, df))
    test = Test(WILCOXON, difference, np.where(by_sets, between, within), np.where(by_sets, sets - 1, df), p)
    reason = np.full(p.shape, None, object)
    reason[np.isnan(p)] = FEW_SETS
    reason[np.isnan(difference)] = "a value is undefined"
    return Compared(own.labels, difference, worsening, test, reason, t_test("", difference, within**2, df).p)


def _test(stack: Stack, metric: Metric, model: str, other: str) -> tuple[Array, Array]:
    """By group and label: the p-value, and a number that is above 0 where the model is the worse."""
    if metric.better == "neither":
        p = _test(stack, replace(metric, better="lower"), model, other)[0]
        return p, np.zeros(p.shape)
    own, others = (_comparable(metric, stack.values(name, metric.id)) for name in (model, other))
    differences = rank_tests.settled(own - others, np.fmax.reduce(np.abs([*own, *others])))
    p, worsening = np.empty((2, *own.shape[1:]))
    for cell in np.ndindex(p.shape):
        p[cell], worsening[cell] = rank_tests.wilcoxon(differences[:, *cell])
    by_run = [_comparable(metric, stack.run_values(name, metric.id)) for name in (model, other)]
    return np.maximum(p, p_with_lasting_luck(differences, by_run)), worsening


def _comparable(metric: Metric, values: Array) -> Array:
    """Lower is better, and sets of any scale count alike."""
    if metric.unit == "target" and metric.better != "higher":
        return np.asarray(np.log(metric.badness(values) + np.finfo(float).tiny))
    return np.asarray(metric.badness(values))


def _ranks_by_set(overall: Stack, metric: Metric) -> Array:
    """By set and model. An undefined value comes last."""
    values = np.column_stack([overall.values(model, metric.id)[:, 0, 0] for model in overall.tables[0].values])
    badness = metric.badness(values)
    badness = rank_tests.settled(badness, np.fmax.reduce(np.abs(badness), 1, keepdims=True))
    return np.array([rank_tests.mid_ranks(row) for row in np.where(np.isnan(badness), np.inf, badness)])


def _ranks(overall: Stack, metric: Metric, baseline: str) -> Iterator[Rank]:
    models = list(overall.tables[0].values)
    if metric.better == "neither":
        return
    if not all(metric.id in overall.metrics(model) and None in overall.labels(model, metric.id) for model in models):
        return
    ranks = _ranks_by_set(overall, metric)
    reference = ranks[:, models.index(baseline)]
    for model, own in zip(models, ranks.T, strict=True):
        wins, ties, losses = (int(sets.sum()) for sets in (own < reference, own == reference, own > reference))
        yield Rank(model=model, metric=metric.id, mean_rank=float(own.mean()), wins=wins, ties=ties, losses=losses)


def _with_unanimous(standing: leader.Standing, each: Sequence[leader.Standing]) -> leader.Standing:
    """A model is also behind if it is surely behind the same leader on every set."""
    first, *others = standing.ranking
    behind = [
        model
        for model in others
        if model in standing.behind or all(own.ranking[0] == first and model in own.behind for own in each)
    ]
    return replace(standing, behind=behind, tied=[model for model in standing.tied if model not in behind])


def _bars(ranking: list[str], pairs: Mapping[tuple[str, str], float], confidence: float) -> list[list[str]]:
    """The longest stretches of the ranking in which no pair is told apart."""
    adjusted = holm(np.array(list(pairs.values())))
    apart = {pair for pair, p in zip(pairs, adjusted, strict=True) if p < 1 - confidence}
    bars, end = [], 0
    for start in range(len(ranking)):
        stop = max(end, start + 1)
        while stop < len(ranking) and not any((model, ranking[stop]) in apart for model in ranking[start:stop]):
            stop += 1
        if stop > max(end, start + 1):
            bars.append(ranking[start:stop])
        end = stop
    return bars
