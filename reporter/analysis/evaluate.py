"""From a project to its results, one test set at a time."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeVar, cast

import numpy as np

from reporter.analysis import rows
from reporter.analysis.choose import table_metrics
from reporter.analysis.evaluation import Evaluation
from reporter.analysis.fairness import disparities
from reporter.analysis.findings import findings_of
from reporter.analysis.gates import judge_gates
from reporter.analysis.sample import Setting, evaluate_sample
from reporter.analysis.scope import refuse_unknown_sets
from reporter.analysis.sets import Summary, over_sets
from reporter.analysis.splits import over_splits
from reporter.config.clock import now
from reporter.config.project import Project
from reporter.core.metric import Metric
from reporter.core.parts import Engine
from reporter.core.text import count
from reporter.data.study import NamedSet, Study
from reporter.results import Results
from reporter.results.results import ALL
from reporter.results.rows import Comparison, Costs, InputInfo, MetricInfo, ModelInfo, SetInfo, UsedThreshold
from reporter.tasks.load import load_study
from reporter.tasks.registry import TASKS
from reporter.tasks.task import SampleMetrics
from reporter.version import VERSION

MAX_CHARTED_SETS = 3
MAX_RUN_ROWS = 100_000  # past this, single runs keep only the comparison table's metrics
Row = TypeVar("Row", bound=Mapping[str, Any])
Progress = Callable[[str], None]
Evaluations = Mapping[str | None, Evaluation]  # by test set; None also stands for the summary over all


def evaluate_project(project: Project, engine: Engine, custom: Sequence[Metric], progress: Progress) -> Results:
    with np.errstate(all="ignore"):
        progress(f"reading {count(len({item.location for item in project.inputs}), 'input')}")
        study = load_study(project, engine)
        refuse_unknown_sets(project, study)
        by_set = _evaluate_sets(project, study, custom, progress)
        project = project.spelled_as(name for own in by_set.values() for name in own.choice.metrics)
        summary = None
        if study.decide_on == ALL:
            deciding = [by_set[own.name] for own in study.test_sets if _decides(study, own)]
            summary = over_sets(deciding, study.baseline, project.config.confidence)
        evaluations = {**by_set, None: summary.evaluation} if summary else by_set
        results = _results(project, study, evaluations, summary)
        results = replace(results, gates=judge_gates(project, results, evaluations))
        task = TASKS[study.task]
        results = replace(results, fairness=disparities(project, results, evaluations, task.fairness))
        return replace(results, findings=findings_of(task, results, evaluations))


def _decides(study: Study, test_set: NamedSet) -> bool:
    """Training rows decide nothing, unless they are asked for by name or there are no others."""
    if study.decide_on == ALL:
        return not test_set.training or all(own.training for own in study.test_sets)
    return test_set.name == study.decide_on


def _evaluate_sets(project: Project, study: Study, custom: Sequence[Metric], progress: Progress) -> Evaluations:
    """A deciding set comes first, as it settles the slices' bins; before it, training splits, whose size is needed."""
    study, between_sets = _with_first_set_read(study)
    config, deciding = project.config, [own for own in study.test_sets if _decides(study, own)]
    done: dict[str | None, Evaluation] = {}
    training_rows = None
    for test_set in sorted(
        study.test_sets, key=lambda own: (not (own.training and study.random_splits), own not in deciding)
    ):
        decides = test_set in deciding
        setting = Setting(
            project,
            study,
            custom,
            first=next(iter(done.values()), None),
            charts=decides and len(deciding) <= MAX_CHARTED_SETS,
            search_level=(1 - config.confidence) / len(deciding) if decides and config.search else None,
            between_sets=between_sets,
        )
        each = list(_evaluate_samples(test_set, setting, progress))
        if test_set.training:
            training_rows = sum(own.rows for own in each) / len(each)
        done[test_set.name] = each[0]
        if len(each) > 1:
            shown = sum(own.rows for own in each) / len(each) / training_rows if training_rows else None
            ratio = share / (1 - share) if (share := config.test_share) else shown
            done[test_set.name] = over_splits(each, ratio, study.baseline, config.confidence)
    return {own.name: done[own.name] for own in study.test_sets}


def _with_first_set_read(study: Study) -> tuple[Study, SampleMetrics]:
    """Where the task compares test sets, the first one's rows stay in memory until it is their turn."""
    between_sets, (first, *others) = TASKS[study.task].between_sets, study.test_sets
    if between_sets is None or not others:
        return study, lambda sample: ()
    held = list(first.samples())
    waiting = replace(first, samples=lambda: (held.pop(0) for _ in range(len(held))))
    return replace(study, test_sets=[waiting, *others]), between_sets.against(held)


def _evaluate_samples(test_set: NamedSet, setting: Setting, progress: Progress) -> Iterator[Evaluation]:
    """Of several random splits, the first is charted and searched."""
    for sample in test_set.samples():
        where = f" of {test_set.name}" if test_set.name else ""
        progress(f"evaluating {count(len(setting.study.models), 'model')} on {count(sample.rows, 'row')}{where}")
        evaluation = evaluate_sample(sample, setting)
        del sample  # before the next one is read
        yield evaluation
        first, confirmed = setting.first or evaluation, evaluation.confirmed
        setting = replace(setting, first=first, charts=False, search_level=None, confirmed=confirmed)


def _results(project: Project, study: Study, evaluations: Evaluations, summary: Summary | None) -> Results:
    config, created = project.config, now()
    main = evaluations[None if study.decide_on == ALL else study.decide_on]
    metrics = {name: metric for own in (main, *evaluations.values()) for name, metric in own.choice.metrics.items()}
    overall = main.tables[0].values.values()
    defined = {name for by_metric in overall for name, own in by_metric.items() if not np.isnan(own.value).all()}
    shown = table_metrics(config.metrics, TASKS[study.task], main.choice, defined)
    by_run = shown if sum(len(own.runs) for own in evaluations.values()) * len(metrics) > MAX_RUN_ROWS else metrics

    def gathered(rows_of: Callable[[Evaluation], Iterable[Row]]) -> list[Row]:
        return [cast(Row, {**row, "test_set": name}) for name, own in evaluations.items() for row in rows_of(own)]

    results = Results(
        reporter_version=VERSION,
        created=created,
        as_of=config.as_of.isoformat() if config.as_of else main.newest_date or created[:10],
        title=config.title,
        description=config.description,
        metadata=config.metadata,
        task=study.task,
        rows=main.rows,
        weighted=main.weighted,
        fingerprint=main.fingerprint,
        confidence=config.confidence,
        baseline=study.baseline,
        primary_metric=main.choice.primary.id,
        decide_on=study.decide_on,
        test_sets=[_set_info(own.name, own.training, evaluations[own.name]) for own in study.test_sets if own.name],
        ranking=main.standing.ranking,
        tied_with_leader=main.standing.tied,
        behind_leader=main.standing.behind,
        caveats=[*study.caveats, *main.caveats],
        featured=main.standing.featured,
        table_metrics=shown,
        measures=[*config.measures, *(name for name in metrics if name in defined and metrics[name].traded)],
        positive=main.positive,
        classes=main.classes,
        models=list(_model_infos(study, main)),
        inputs=_inputs(study, evaluations),
        reading=dict(main.reading),
        catalogue={name: _metric_info(metric) for name, metric in metrics.items()},
        slices=[row for name, own in evaluations.items() for row in rows.slice_rows(own, name)],
        metrics=[row for name, own in evaluations.items() for row in rows.value_rows(own, name, by_run)],
        comparisons=_comparisons(study, evaluations, config.confidence),
        ranks=summary.ranks if summary else [],
        rank_test=summary.rank_test if summary else None,
        confusion=gathered(lambda own: own.exhibits.confusion),
        changes=gathered(lambda own: own.exhibits.changes),
        costs=cast(Costs, config.costs.model_dump()) if config.costs else None,
        thresholds=[row for own in study.test_sets for row in _thresholds(evaluations[own.name], own.name)],
        lift=gathered(lambda own: own.exhibits.lift),
        curves=gathered(lambda own: own.exhibits.curves),
        examples=gathered(lambda own: own.examples),
    )
    return replace(results, pareto=_pareto(main, results.measures))


def _inputs(study: Study, evaluations: Evaluations) -> list[InputInfo]:
    """A task may read further files for a test set."""
    listed = {info["path"] for info in study.inputs}
    further = {info["path"]: info for own in evaluations.values() for info in own.inputs if info["path"] not in listed}
    return [*study.inputs, *further.values()]


def _comparisons(study: Study, evaluations: Evaluations, confidence: float) -> list[Comparison]:
    by_set = {name: rows.comparison_rows(own, name, confidence) for name, own in evaluations.items()}
    if study.decide_on == ALL:
        deciding = [by_set[own.name] for own in study.test_sets if _decides(study, own)]
        by_set[None] = list(rows.with_unanimous(by_set[None], deciding))
    return [row for own in by_set.values() for row in own]


def _set_info(name: str, training: bool, own: Evaluation) -> SetInfo:
    return SetInfo(
        name=name,
        rows=own.rows,
        fingerprint=own.fingerprint,
        training=training,
        positive=own.positive,
        classes=own.classes,
        ranking=own.standing.ranking,
        tied_with_leader=own.standing.tied,
        behind_leader=own.standing.behind,
        featured=own.standing.featured,
    )


def _model_infos(study: Study, main: Evaluation) -> Iterator[ModelInfo]:
    for model in study.models:
        runs = [run for run in main.runs if run.model == model.name]
        others = f" Its other {count(len(runs) - 1, 'run')} likewise." if len(runs) > 1 else ""
        yield ModelInfo(
            name=model.name,
            notes=model.notes,
            metadata=dict(model.metadata),
            reading=runs[0].reading + others,
            scale=runs[0].scale,
            threshold=runs[0].threshold if len({run.threshold for run in runs}) == 1 else None,
            runs=[run.name for run in runs if run.name is not None],
        )


def _thresholds(own: Evaluation, test_set: str | None) -> Iterator[UsedThreshold]:
    for run in own.runs:
        if run.threshold is not None:
            yield UsedThreshold(
                model=run.model,
                test_set=test_set,
                run=run.name,
                threshold=run.threshold,
                origin=run.origin,
                default=run.rule is None,
            )


def _metric_info(metric: Metric) -> MetricInfo:
    info = MetricInfo(
        title=metric.title, better=metric.better, unit=metric.unit, formula=metric.formula, meaning=metric.meaning
    )
    if metric.best:
        info["best"] = metric.best
    return info


def _pareto(main: Evaluation, measures: Iterable[str]) -> list[str]:
    """The models that no other beats on the primary metric and every measure, in ranking order."""
    primary = main.choice.primary
    metrics = [primary, *(main.choice.metrics[name] for name in measures if name != primary.id)]
    if len(metrics) == 1:
        return []
    ranking, values = main.standing.ranking, main.tables[0].values
    badness = np.array([[own.badness(values[model][own.id].value[0, 0]) for own in metrics] for model in ranking])
    badness[np.isnan(badness)] = np.inf
    beaten = [((badness <= own).all(1) & (badness < own).any(1)).any() for own in badness]
    return [model for model, is_beaten in zip(ranking, beaten, strict=True) if not is_beaten]
