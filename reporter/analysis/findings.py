"""What a reviewer should look at in any task. Each check speaks only where the evidence supports it."""

from collections.abc import Iterable, Iterator, Mapping

import numpy as np

from reporter.analysis.evaluation import Evaluation
from reporter.core.paired import t_test
from reporter.core.text import count, group_name, in_sentence, listing, shorten
from reporter.results import Results
from reporter.results.results import ALL
from reporter.results.rows import Finding, finding
from reporter.tasks.task import Task

MIN_TREND_PERIODS = 5
TREND_LEVEL = 0.005  # neighbouring periods are alike, which makes a trend look surer than it is


def findings_of(task: Task, results: Results, evaluations: Mapping[str | None, Evaluation]) -> list[Finding]:
    """What concerns the input, from every test set; what concerns the models, from those that decide."""
    findings: list[Finding] = []
    training = {own["name"] for own in results.test_sets if own["training"]}
    for name, evaluation in evaluations.items():
        if name is None and results.decide_on == ALL:
            findings[:0] = [*slice_regressions(results), *uncertain_primary(results)]
            continue
        own = [*evaluation.findings, *rows_left_out(evaluation)]
        if name in training and name != results.decide_on:  # models that learn these rows by heart all agree
            own = [item for item in own if item["kind"] != "identical_predictions"]
        if name == results.decide_on or (results.decide_on == ALL and name not in training):
            own += _about_models(task, results.within(name) if name else results, evaluation)
        findings += [_in_set(item, name, name != results.decide_on) for item in own]
    if task.between_sets:
        findings += task.between_sets.check(results)
    return findings


def _about_models(task: Task, results: Results, evaluation: Evaluation) -> Iterable[Finding]:
    yield from slice_regressions(results)
    yield from weak_slices(results, evaluation)
    for check in task.checks:
        yield from check(results)
    yield from uncertain_primary(results)
    yield from decline(results, evaluation)


def _in_set(item: Finding, test_set: str | None, named: bool) -> Finding:
    title = f"{item['title'].removesuffix('.')}, on {shorten(test_set)}." if named and test_set else item["title"]
    return {
        **item,
        "test_set": test_set,
        "title": title,
        "message": title + item["message"].removeprefix(item["title"]),
    }


def rows_left_out(evaluation: Evaluation) -> Iterator[Finding]:
    rows, left_out = sum(kept.rows for kept in evaluation.kept), sum(kept.left_out for kept in evaluation.kept)
    if not left_out:
        return
    lacked: dict[str, int] = {}
    for kept in evaluation.kept:
        for model, predicted in kept.predicted:
            lacked[model] = max(lacked.get(model, 0), kept.labelled - predicted)
    detail = "They lack an actual value, or another cell that all models need."
    if lacking := [f"{model} lacked {number:,}" for model, number in lacked.items() if number]:
        detail = f"{listing(lacking, 20)}. A model can look better for skipping hard rows."
    yield finding(
        "rows_left_out", None, f"{left_out:,} of {rows + left_out:,} rows are left out for every model", detail
    )


def slice_regressions(results: Results) -> Iterator[Finding]:
    metric = results.primary_metric
    digits, title = results.digits(metric).of_change, results.catalogue[metric]["title"]
    slices = (item for item in results.slices if item["test_set"] == results.deciding_set)
    groups = {str(group["slice"]): group for item in slices for group in item["groups"]}.values()
    for model in results.ranking:
        compared = ((results.comparison(model, metric, None, group["slice"]), group) for group in groups)
        worse = [(row, group) for row, group in compared if row and row["verdict"] == "worse"]
        for row, group in sorted(worse, key=lambda item: (item[0]["p_value"], len(item[1]["slice"]))):
            change = digits(row["difference"], sign=True)
            if row["low"] is not None:
                change += f" ({digits.span(row['low'], row['high'], sign=True)})"
            yield finding(
                "slice_regression",
                model,
                f"{model} is worse than {results.baseline} in {group_name(group['slice'])}",
                f"{title} changes by {change} on {count(group['rows'], 'row')}.",
                group["slice"],
            )


def weak_slices(results: Results, evaluation: Evaluation) -> Iterator[Finding]:
    model, metric = results.baseline, results.primary_metric
    digits = results.digits(metric)
    for group in (candidate.group for candidate in evaluation.confirmed if candidate.model == model):
        if row := results.metric(model, metric, None, group):
            yield finding(
                "weak_slice",
                model,
                f"{model} does worse in {group_name(group)} than elsewhere",
                f"{results.catalogue[metric]['title']} is {digits(row['value'])} on these {row['rows']:,} rows, and "
                f"{digits(results.value(model, metric))} overall.",
                group,
            )


def uncertain_primary(results: Results) -> Iterator[Finding]:
    by_reason: dict[str, list[str]] = {}
    for row in (results.metric(model, results.primary_metric) for model in results.ranking):
        if row and row["value"] is not None and row["reason"]:
            by_reason.setdefault(row["reason"].removeprefix("no interval: "), []).append(row["model"])
    for why, models in by_reason.items():
        title = f"{results.catalogue[results.primary_metric]['title']} has no interval"
        if len(models) < len(results.models):
            title += f" for {listing(models, 3)}"
        yield finding("no_interval", models[0] if len(models) == 1 else None, title, f"{why[0].upper()}{why[1:]}.")


def decline(results: Results, evaluation: Evaluation) -> Iterator[Finding]:
    """The last period's interval lies wholly on the worse side of the first one's, or the periods show a trend."""
    metric, model = evaluation.choice.primary, results.ranking[0]
    for table in (table for table in evaluation.tables if table.kind == "time" and metric.better != "zero"):
        own = table.values[model][metric.id]
        badness, ends = metric.badness(own.value[:, 0]), metric.badness(np.hstack([own.low, own.high]))
        doubt = metric.badness(np.hstack(own.doubt))
        # Where periods have no interval, the last must be surely worse than every period of the first half.
        fell = ends[-1].min() > ends[0].max() or doubt[-1].min() > doubt[: max(len(doubt) // 2, 1)].max()
        if fell or (badness[-1] > badness[0] and _rises(badness)):
            digits = results.digits(metric.id)
            detail = (
                f"Its {in_sentence(metric.title)} is {digits(own.value[0, 0])} in the first period and "
                f"{digits(own.value[-1, 0])} in the last."
            )
            yield finding("decline", model, f"{model} does worse at the end than at the start", detail)


def _rises(values: np.ndarray) -> bool:
    """By the t-test on the slope."""
    steps = np.flatnonzero(np.isfinite(values))
    if len(steps) < MIN_TREND_PERIODS:
        return False
    x, y, df = steps - steps.mean(), values[steps] - values[steps].mean(), np.array(len(steps) - 2)
    slope = (x * y).sum() / (x * x).sum()
    variance = ((y - slope * x) ** 2).sum() / df / (x * x).sum()
    return bool(slope > 1e-9 * np.abs(values[steps]).max() and t_test("", slope, variance, df).p < TREND_LEVEL)
