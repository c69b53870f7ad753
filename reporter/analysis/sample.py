"""Evaluating one sample. This is the last step that sees rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from reporter.analysis import leader, search, slicing
from reporter.analysis.choose import choose, entrants_of
from reporter.analysis.evaluation import Evaluation, Kept
from reporter.analysis.examples import worst_rows
from reporter.analysis.folds import Folds
from reporter.analysis.groupings import group_requests, refuse_shifting_bins, slices_of
from reporter.config.keys import Config
from reporter.config.project import Project
from reporter.core import methods
from reporter.core.dataset import Dataset
from reporter.core.groups import Grouper, make_grouper
from reporter.core.measure import Measurer, Request
from reporter.core.metric import Metric
from reporter.core.runs import can_compare_recipes
from reporter.core.sums import Context, Grouping, Sums
from reporter.core.table import Table
from reporter.core.text import listing, quote, quoted
from reporter.data.study import Sample, Study
from reporter.results.rows import ClassInfo, Finding, finding
from reporter.tasks.exhibits import Scene
from reporter.tasks.registry import TASKS
from reporter.tasks.task import SampleMetrics


@dataclass(frozen=True)
class Setting:
    """What a sample is evaluated under."""

    project: Project
    study: Study
    custom: Sequence[Metric]
    between_sets: SampleMetrics  # the metrics that set a sample against the first test set
    first: Evaluation | None = None  # of the first sample, which settles the primary metric and the slices' bins
    charts: bool = False  # whether its charts' data and worst rows are wanted
    search_level: float | None = None  # of the slice search, if that runs on this sample
    confirmed: Sequence[search.Candidate] = ()  # by the search in another split of the same test set


def evaluate_sample(sample: Sample, setting: Setting) -> Evaluation:
    task = TASKS[setting.study.task]
    named = (metric.id for metric in task.metrics_from_data(sample.problem))
    setting = replace(setting, project=setting.project.spelled_as(named))
    config, study, first = setting.project.config, setting.study, setting.first
    primary = first.choice.primary.id if first else None
    choice = choose(setting.project, study, sample, setting.custom, primary, setting.between_sets(sample))
    context = Context(sample.parts, sample.problem, config.confidence)
    measurer = Measurer(context, entrants_of(study, sample), study.baseline, choice.primary, sample.rows)
    grouper = make_grouper(sample.parts, sample.rows, len(sample.problem.labels), sample.roles, sample.blocks)
    overall, models = grouper.overall(), list(measurer.entrants)
    coders = {
        repr(cut): slicing.make_coder(sample.parts, cut, first.coders.get(repr(cut)) if first else None)
        for cuts in slices_of(config, sample)
        for cut in cuts
    }
    refuse_shifting_bins(setting.project, coders)
    requests = [Request(overall, list(choice.metrics.values()), choice.metrics)]
    requests += group_requests(setting.project, study, sample, choice, grouper, coders)
    tables = measurer.tables(requests, models)

    folds = _folds(tables, sample)
    if folds:
        tables[0] = folds.retested(tables[0], choice, study.baseline)
    standing = _standing(tables[0], measurer, overall, folds)
    reading = dict(sample.reading)
    if "Intervals" not in reading:
        reading["Intervals"] = _describe_dependence(sample, grouper)
    searcher, confirmed = search.Search(task, grouper, measurer, overall), setting.confirmed
    if setting.search_level:
        if choice.primary.interval is None:
            cause = f"`auto` tests the primary metric, and {quote(choice.primary.id)} has no test. Choose another."
            raise setting.project.error(("slices",), cause)
        confirmed, reading["Slice search"] = searcher.run(sample.searchable, standing.ranking, setting.search_level)
    tables += searcher.tables(confirmed)
    if len(sample.parts) > 1 and context.error_bounds:
        reading["Engine"] = (
            f"Dask, in {len(sample.parts):,} parts. "
            f"ROC AUC, average precision and KS are within {1.05 * max(context.error_bounds):.2g} of exact."
        )

    shown_runs = {model: _middle_run(tables[0], measurer, model) for model in standing.ranking}
    charted = standing.ranking if study.random_splits else standing.featured  # other splits may rank them otherwise
    charted = charted if setting.charts else []
    scene = Scene(sample, grouper, measurer, overall, shown_runs, standing.featured, charted, bool(config.examples))
    exhibits = task.exhibits(scene)
    problem, predicted = sample.problem, [(run.model, run.predicted_rows) for run in sample.runs]
    return Evaluation(
        choice=choice,
        tables=tables,
        standing=standing,
        rows=sample.rows,
        weighted=overall.design.weighted,
        fingerprint=sample.fingerprint,
        classes=_classes(config, Sums(context, overall, 0)),
        positive=None if problem.positive is None else problem.classes[problem.positive],
        runs=sample.runs,
        kept=[Kept(sample.rows, sample.left_out, sample.labelled_rows, predicted)],
        newest_date=_newest_date(sample),
        coders=coders,
        confirmed=confirmed,
        exhibits=exhibits,
        examples=worst_rows(task, scene, config.examples),
        inputs=sample.inputs,
        reading=reading,
        findings=[*sample.findings, *_identical_models(sample, tables[0], measurer), *exhibits.findings],
        caveats=[*sample.caveats, *([] if folds else _run_caveats(measurer))],
    )


def _folds(tables: Sequence[Table], sample: Sample) -> Folds | None:
    """None for a single fold too, which is an ordinary test set."""
    for table in tables:
        if table.kind == "fold" and len(table.groups) > 1:
            return Folds(table, sample.folds_per_repeat or len(table.groups))
    return None


def _standing(table: Table, measurer: Measurer, overall: Grouping, folds: Folds | None) -> leader.Standing:
    metric, level = measurer.primary, 1 - measurer.context.confidence
    ranking = leader.ranked(table, metric, measurer.baseline)

    def p_value(model: str) -> float:
        if metric.interval is None:
            return np.nan
        if folds:
            return float(folds.test(metric, model, ranking[0]).p[0, 0])
        pair = [measurer.estimates(overall, name, [metric])[metric.id] for name in (model, ranking[0])]
        column = metric.column(measurer.context.problem)
        rough = float(methods.jackknife_test(pair[0], pair[1]).p[0, column])
        # Where the outcome is beyond doubt, the exact test is not worth another pass over the rows.
        return rough if rough < level * 1e-12 else float(methods.paired_test(*pair).p[0, column])

    return leader.standing(ranking, table, metric, measurer.baseline, level, p_value)


def _middle_run(overall: Table, measurer: Measurer, model: str) -> int:
    runs = list(measurer.entrants[model].runs.values())
    if len(runs) == 1 or not measurer.primary.by_run:
        return runs[0]
    values = overall.values[model][measurer.primary.id].run_values[:, 0, 0]
    return runs[int(np.argsort(measurer.primary.badness(values), kind="stable")[len(runs) // 2])]


def _classes(config: Config, sums: Sums) -> list[ClassInfo]:
    labels = sums.problem.classes
    if not labels:
        return []
    names = list((config.classes or {}).values())
    rows, shares = methods.class_rows(sums)[0], methods.actual(sums)[0, 0] / sums.weight[0, 0]
    return [
        ClassInfo(label=label, name=name or label, rows=int(number), share=float(share))
        for label, name, number, share in zip(
            labels, names if len(names) == len(labels) else labels, rows, shares, strict=True
        )
    ]


def _newest_date(sample: Sample) -> str | None:
    if not sample.dated:
        return None
    newest = max(sample.parts.total(lambda data: [np.max(data.time, initial=-np.inf)]))
    if abs(newest) < slicing.MAX_YEAR_SECONDS:
        return str(np.datetime64(int(newest), "s").astype("datetime64[D]"))
    return None


def _describe_dependence(sample: Sample, grouper: Grouper) -> str:
    units, design = [], grouper.design
    if design.clustered:
        units.append(f"whole clusters of {quoted(sample.roles['cluster'])} ({grouper.units or 'over 1,024'} of them)")
    if design.timed:
        units.append(f"{min(design.batches, design.blocks)} stretches of {quoted(sample.roles['time'])}")
    return f"They allow for dependence within {listing(units)}." if units else "They take the rows as independent."


def _run_caveats(measurer: Measurer) -> Iterator[str]:
    runs = {model: len(entrant.runs) for model, entrant in measurer.entrants.items()}
    challengers = [model for model in runs if model != measurer.baseline]
    if challengers and max(runs.values()) == 1:
        yield "Each model has one run, so this is about these trained models and not their recipes."
    elif thin := [model for model in challengers if not can_compare_recipes(runs[model], runs[measurer.baseline])]:
        yield (
            f"There are too few runs to compare the recipe of {listing(thin, 3)} with that of {measurer.baseline}, "
            "so they are judged as trained models."
        )


def _identical_models(sample: Sample, overall: Table, measurer: Measurer) -> Iterator[Finding]:
    firsts: dict[bytes, str] = {}
    for model, by_metric in overall.values.items():
        values = b"".join(own.value.tobytes() for name, own in by_metric.items() if not np.isnan(own.low).all())
        first = firsts.setdefault(values or by_metric[measurer.primary.id].value.tobytes(), model)
        runs = [next(iter(measurer.entrants[name].runs.values())) for name in (first, model)]
        if first != model and not sample.parts.total(_differ, *runs):
            title = f"{model} and {first} have identical predictions"
            yield finding("identical_predictions", model, title, "Check that one file is not a copy of the other.")


def _differ(data: Dataset, run: int, other: int) -> int:
    first, second = (
        [np.asarray(output.predicted), *output.scores, *output.arrays.values()]
        for output in (data.runs[run], data.runs[other])
    )
    return int(len(first) != len(second) or not all(map(np.array_equal, first, second)))
