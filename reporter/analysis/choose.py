"""Which metrics a report has, which of them ranks the models, and which the comparison table shows."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from reporter.config.keys import Gate
from reporter.config.project import AT_MOST_ONE, Project
from reporter.config.yaml_text import Place
from reporter.core.measure import Entrant
from reporter.core.metric import Metric
from reporter.core.text import did_you_mean, fold, quote, quoted
from reporter.data.study import Sample, Study
from reporter.errors import InputError
from reporter.tasks import facts
from reporter.tasks.registry import ADDED, TASKS, catalogue
from reporter.tasks.task import Task

TABLE_WIDTH = 6
UNDIRECTED = "{} is neither better nor worse for being higher."


@dataclass(frozen=True)
class Choice:
    metrics: Mapping[str, Metric]  # those that some model can give
    primary: Metric
    own: Sequence[str]  # those that the user brought, which the comparison table always shows
    from_data: Sequence[str]  # those that are named after the files' columns


def entrants_of(study: Study, sample: Sample) -> dict[str, Entrant]:
    entrants = {}
    for model in study.models:
        runs = {run.name: at for at, run in enumerate(sample.runs) if run.model == model.name}
        outputs = frozenset.intersection(*(sample.runs[at].outputs for at in runs.values()))
        entrants[model.name] = Entrant(runs, outputs)
    return entrants


def choose(
    project: Project,
    study: Study,
    sample: Sample,
    custom: Sequence[Metric] = (),
    primary: str | None = None,
    between_sets: Sequence[Metric] = (),
) -> Choice:
    """`primary` is the metric that another sample of the study has settled on."""
    config, task, entrants = project.config, TASKS[study.task], entrants_of(study, sample).values()
    from_data = task.metrics_from_data(sample.problem)
    own = [*custom, *_measures(project, study, sample)]
    declared = [*from_data, *task.metrics, *between_sets, *ADDED[task.name].values()]
    known = [fact for fact in facts.facts_of(sample) if fact.id not in task.without]
    _refuse_taken_names(task, custom, [*declared, *known])
    applicable = _applicable(project, sample, [*declared, *known], own)
    metrics = {name: metric for name, metric in applicable.items() if any(model.gives(metric) for model in entrants)}

    usual = _usual_primary([metric for metric in task.primary or declared[:1] if metric.id in applicable], entrants)
    checker = _Checker(project, task, sample, applicable, metrics, len(study.test_sets) > 1)
    chosen = checker.check(("primary_metric",), config.primary_metric or primary or usual.id)
    _refuse_unfit_primary(project, chosen, entrants_of(study, sample))
    for index, name in enumerate(config.metrics):
        checker.check(("metrics", index), name)
    for index, gate in enumerate(config.gates):
        # Where metrics are named after columns, another test set may be the one that has it.
        if gate.metric in metrics or not from_data or len(study.test_sets) == 1:
            checker.check_gate(index, gate)
    return Choice(metrics, chosen, [metric.id for metric in own], [metric.id for metric in from_data])


def _refuse_taken_names(task: Task, custom: Sequence[Metric], built_in: Sequence[Metric]) -> None:
    taken = {metric.id for metric in built_in}
    for metric in custom:
        if metric.id in taken:
            raise InputError(f"Loss({metric.id!r}): this {task.name} task already has that metric. Choose a new name.")
        taken.add(metric.id)


def _applicable(
    project: Project, sample: Sample, built_in: Sequence[Metric], own: Sequence[Metric]
) -> dict[str, Metric]:
    applicable: dict[str, Metric] = {}
    for metric in (*built_in, *own):
        if metric.when(sample.problem) and applicable.setdefault(metric.id, metric) is not metric and metric in own:
            raise project.error(("measures",), f"{quote(metric.id)} is already a metric. Rename the key.")
    return applicable


def _usual_primary(candidates: Sequence[Metric], entrants: Collection[Entrant]) -> Metric:
    return next((metric for metric in candidates if all(model.gives(metric) for model in entrants)), candidates[-1])


def _refuse_unfit_primary(project: Project, metric: Metric, entrants: Mapping[str, Entrant]) -> None:
    if metric.better == "neither":
        raise project.error(("primary_metric",), f"{UNDIRECTED.format(metric.id)} Rank the models by another metric.")
    for name, model in entrants.items():
        if not model.gives(metric):
            problem = f"{quote(metric.id)} ranks the models, but {quote(name)} gives no {_lacking(metric)}"
            raise project.error(("primary_metric",), problem)


def _measures(project: Project, study: Study, sample: Sample) -> list[Metric]:
    def value(model: str, key: str) -> float:
        metadata = next({fold(k): v for k, v in own.metadata.items()} for own in study.models if own.name == model)
        try:
            number = float(metadata[fold(key)])
        except KeyError:
            problem = f"the metadata of {quote(model)} has no {quote(key)}. Add it"
        except (TypeError, ValueError):
            problem = f"{quote(key)} of {quote(model)} is {quote(metadata[fold(key)])}. Make it one number"
        else:
            if math.isfinite(number):
                return number
            problem = f"{quote(key)} of {quote(model)} is {number}. Make it a finite number"
        raise project.error(("measures", key), f"{problem}, or remove the measure.")

    return [
        facts.measure(key, better, [value(run.model, key) for run in sample.runs])
        for key, better in project.config.measures.items()
    ]


def _lacking(metric: Metric) -> str:
    need = "labels. Set a `threshold`" if metric.needs == "predicted" else f"{metric.needs}. Name their columns"
    return f"{need}, or choose another metric."


@dataclass(frozen=True)
class _Checker:
    """Refuses a metric in the config that this sample cannot give."""

    project: Project
    task: Task
    sample: Sample
    applicable: Mapping[str, Metric]
    available: Mapping[str, Metric]
    several_sets: bool

    def check(self, place: Place, name: str, label: str | None = None) -> Metric:
        if problem := self._absence(name) or self._misuse(self.available[name], label, place[0] == "gates"):
            raise self.project.error(place, problem)
        return self.available[name]

    def check_gate(self, index: int, gate: Gate) -> None:
        gated, place = self.check(("gates", index, "metric"), gate.metric, gate.label), ("gates", index)
        if gated.better == "neither" and (gate.relative or gate.max_drop is not None):
            raise self.project.error(place, f"{UNDIRECTED.format(gated.id)} Use min, max, min_ratio or max_gap.")
        if gated.unit == "share" and gate.exceeds_one:
            raise self.project.error(place, AT_MOST_ONE.format(gated.id))

    def _absence(self, name: str) -> str | None:
        if name in self.available:
            return None
        if name in self.applicable:
            return f"{quote(name)} needs {_lacking(self.applicable[name])}"
        if name not in catalogue():
            varies = self.several_sets and self.task.metrics_from_data(self.sample.problem)
            within = " that every test set has" if varies else ""
            return f"there is no metric {quote(name)}{within}. {did_you_mean(name, self.available)}"
        advice = next((own.advice for own in self.task.metrics if own.id == name), self.task.without.get(name))
        advice = advice or f"Choose from {quoted(self.available, 40, 'or')}."
        return f"{quote(name)} does not apply to this {self.task.name} task. {advice}"

    def _misuse(self, metric: Metric, label: str | None, in_gate: bool) -> str | None:
        name = metric.id
        if label is None and not metric.has_overall(self.sample.problem):
            other_way = ", or add `class:`" if in_gate else ""
            return (
                f"a {self.task.name} task has a {name} for each class. Use {name}_macro or {name}_weighted{other_way}."
            )
        if label is not None and not metric.per_class:
            return f"{quote(name)} has no value per class. Remove `class`, or use precision, recall or f1."
        return None


def table_metrics(stated: Sequence[str], task: Task, choice: Choice, defined: Collection[str]) -> list[str]:
    primary = choice.primary.id
    if stated:
        return list(dict.fromkeys(stated if primary in stated else [primary, *stated]))
    usual = []
    for entry in task.table:
        usual += [metric.id for metric in (entry if isinstance(entry, tuple) else [entry]) if metric.id in defined][:1]
    from_data = [name for name in choice.from_data if name in defined]
    names = list(dict.fromkeys([primary, *choice.own, *usual, *from_data]))
    return names[: max(TABLE_WIDTH, len(choice.own) + 1)]
