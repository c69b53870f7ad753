"""From a project to its results, one test set at a time."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from reporter.analysis.assemble import assemble
from reporter.analysis.evaluation import Evaluation, Evaluations
from reporter.analysis.fairness import disparities
from reporter.analysis.findings import findings_of
from reporter.analysis.gates import judge_gates
from reporter.analysis.sample import Setting, evaluate_sample
from reporter.analysis.scope import refuse_unknown_sets
from reporter.analysis.sets import over_sets
from reporter.analysis.splits import over_splits
from reporter.config.project import Project
from reporter.core.forks import in_forks
from reporter.core.metric import Metric
from reporter.core.parts import Engine
from reporter.core.text import count
from reporter.data.study import NamedSet, Study
from reporter.results import Results
from reporter.results.results import ALL
from reporter.tasks.load import load_study
from reporter.tasks.registry import TASKS
from reporter.tasks.task import SampleMetrics

MAX_CHARTED_SETS = 3
MAX_SHARED_ROWS = 1_000_000  # rows × runs of a test set; smaller sets are shared out among the cores
Progress = Callable[[str], None]


def evaluate_project(project: Project, engine: Engine, custom: Sequence[Metric], progress: Progress) -> Results:
    with np.errstate(all="ignore"):
        progress(f"reading {count(len({item.location for item in project.inputs}), 'input')}")
        study = load_study(project, engine)
        refuse_unknown_sets(project, study)
        by_set = _evaluate_sets(project, study, custom, progress)
        project = project.spelled_as(name for own in by_set.values() for name in own.choice.metrics)
        summary = None
        if study.decide_on == ALL:
            deciding = [by_set[own.name] for own in study.deciding_sets]
            summary = over_sets(deciding, study.baseline, project.config.confidence)
        evaluations = {**by_set, None: summary.evaluation} if summary else by_set
        results = assemble(project.config, study, evaluations, summary)
        results = replace(results, gates=judge_gates(project, results, evaluations))
        task = TASKS[study.task]
        results = replace(results, fairness=disparities(project, results, evaluations, task.fairness))
        return replace(results, findings=findings_of(task, results, evaluations))


def _evaluate_sets(project: Project, study: Study, custom: Sequence[Metric], progress: Progress) -> Evaluations:
    """A deciding set comes first, as it settles the slices' bins; before it, training splits, whose size is needed."""
    study, between_sets = _with_first_set_read(study)
    deciding = study.deciding_sets
    opening, *others = sorted(
        study.test_sets, key=lambda own: (not (own.training and study.random_splits), own not in deciding)
    )
    setting = Setting(project, study, custom, between_sets)
    first = _evaluate_set(opening, setting, None, progress)
    training_rows = _rows_per_split([first]) if opening.training else None

    def evaluate(test_sets: list[NamedSet]) -> list[Evaluation]:
        return [_evaluate_set(own, replace(setting, first=first), training_rows, progress) for own in test_sets]

    rest = in_forks(evaluate, others) if _can_share_out(project, first) else evaluate(others)
    done = dict(zip([own.name for own in (opening, *others)], [first, *rest], strict=True))
    return {own.name: done[own.name] for own in study.test_sets}


def _can_share_out(project: Project, first: Evaluation) -> bool:
    """Small test sets cost mostly Python time. Large ones use threads, and must not be in memory together."""
    is_local = project.config.engine == "memory" and not any(item.location.remote for item in project.inputs)
    return is_local and first.rows * len(first.runs) <= MAX_SHARED_ROWS


def _evaluate_set(test_set: NamedSet, setting: Setting, training_rows: float | None, progress: Progress) -> Evaluation:
    config, study = setting.project.config, setting.study
    if test_set in (deciding := study.deciding_sets):
        level = (1 - config.confidence) / len(deciding) if config.search else None
        setting = replace(setting, charts=len(deciding) <= MAX_CHARTED_SETS, search_level=level)
    each = list(_evaluate_samples(test_set, setting, progress))
    if len(each) == 1:
        return each[0]
    ratio = None  # of the test rows to the training rows
    if config.test_share:
        ratio = config.test_share / (1 - config.test_share)
    elif test_set.training:
        ratio = 1.0
    elif training_rows:
        ratio = _rows_per_split(each) / training_rows
    return over_splits(each, ratio, study.baseline, config.confidence)


def _rows_per_split(evaluations: Sequence[Evaluation]) -> float:
    return float(np.mean([kept.rows for own in evaluations for kept in own.kept]))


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
