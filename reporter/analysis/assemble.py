"""The results of a study, put together from the evaluations of its test sets."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any, TypeVar, cast

import numpy as np

from reporter.analysis import rows
from reporter.analysis.choose import table_metrics
from reporter.analysis.evaluation import Evaluation, Evaluations
from reporter.analysis.sets import Summary
from reporter.config.clock import now
from reporter.config.keys import Config
from reporter.core.metric import Metric
from reporter.core.text import count
from reporter.data.study import Study
from reporter.results import Results
from reporter.results.results import ALL
from reporter.results.rows import Comparison, Costs, InputInfo, MetricInfo, ModelInfo, SetInfo, UsedThreshold, Value
from reporter.tasks.registry import TASKS
from reporter.version import VERSION

MAX_RUN_ROWS = 100_000  # past this, single runs keep only the comparison table's metrics
Row = TypeVar("Row", bound=Mapping[str, Any])


def assemble(config: Config, study: Study, evaluations: Evaluations, summary: Summary | None) -> Results:
    """Without gates and findings, which are worked out from these results."""
    created = now()
    main = evaluations[None if study.decide_on == ALL else study.decide_on]
    metrics = {name: metric for own in (main, *evaluations.values()) for name, metric in own.choice.metrics.items()}
    defined = _defined_metrics(main)
    shown = table_metrics(config.metrics, TASKS[study.task], main.choice, defined)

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
        metrics=_values(evaluations, shown, list(metrics)),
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


def _defined_metrics(own: Evaluation) -> set[str]:
    overall = own.tables[0].values.values()
    return {name for by_metric in overall for name, measured in by_metric.items() if not np.isnan(measured.value).all()}


def _values(evaluations: Evaluations, shown: list[str], metrics: list[str]) -> list[Value]:
    runs = sum(len(own.runs) for own in evaluations.values())
    by_run = set(shown if runs * len(metrics) > MAX_RUN_ROWS else metrics)
    return [row for name, own in evaluations.items() for row in rows.value_rows(own, name, by_run)]


def _inputs(study: Study, evaluations: Evaluations) -> list[InputInfo]:
    """A task may read further files for a test set."""
    listed = {info["path"] for info in study.inputs}
    further = {info["path"]: info for own in evaluations.values() for info in own.inputs if info["path"] not in listed}
    return [*study.inputs, *further.values()]


def _comparisons(study: Study, evaluations: Evaluations, confidence: float) -> list[Comparison]:
    by_set = {name: rows.comparison_rows(own, name, confidence) for name, own in evaluations.items()}
    if study.decide_on == ALL:
        deciding = [by_set[own.name] for own in study.deciding_sets]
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
