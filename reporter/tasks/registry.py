"""The tasks, and the metrics that a user has added to them."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any, Literal

import numpy as np

from reporter.config.project import Vocabulary
from reporter.core import methods
from reporter.core import metric as declaring
from reporter.core.direction import Better
from reporter.core.metric import Formula, Metric
from reporter.core.text import did_you_mean, quote
from reporter.errors import InputError
from reporter.report import section_titles
from reporter.tasks.classification.task import BINARY, MULTICLASS, MULTILABEL
from reporter.tasks.facts import FACTS
from reporter.tasks.forecast.task import FORECAST
from reporter.tasks.graded.task import GRADED
from reporter.tasks.regression.task import REGRESSION

TASKS = {task.name: task for task in (REGRESSION, BINARY, MULTICLASS, MULTILABEL, FORECAST, GRADED)}
ADDED: dict[str, dict[str, Metric]] = defaultdict(dict)  # by task and id
KINDS: dict[str, dict[str, Any]] = {
    "mean": {"interval": methods.signed_mean, "unit": "number", "lowest": -np.inf},
    "loss": {"interval": methods.positive_mean, "unit": "number"},
    "share": {"interval": methods.of_all_rows, "unit": "share"},
}


def catalogue() -> dict[str, Metric]:
    """Every metric that is known before any file is read."""
    declared = (metric for task in TASKS.values() for metric in (*task.metrics, *ADDED[task.name].values()))
    return {metric.id: metric for metric in (*FACTS, *declared)}


def vocabulary(extra_metrics: Iterable[str] = ()) -> Vocabulary:
    """An extra metric may have the name of another task's."""
    metrics, extra = catalogue(), list(extra_metrics)
    return Vocabulary(
        tasks=list(TASKS),
        metrics=[*metrics, *extra],
        shares={name for name, own in metrics.items() if own.unit == "share" and name not in extra},
        sections=list(section_titles(task.presentation for task in TASKS.values())),
    )


def metric(
    title: str,
    tasks: str | Sequence[str],
    better: Better,
    formula: str = "",
    *,
    kind: Literal["mean", "loss", "share"] = "mean",
    needs: Literal["predicted", "scores", "probabilities"] = "predicted",
) -> Callable[[Formula], Metric]:
    """Add a metric to tasks. The function's name is its id, and its docstring is its sentence in the glossary.

    `kind` chooses the interval: a "loss" is never below 0, a "share" lies between 0 and 1, and a "mean" is any number.
    """
    names = [tasks] if isinstance(tasks, str) else list(tasks)
    for word, choices in ((kind, KINDS), (better, ("higher", "lower", "zero")), *((name, TASKS) for name in names)):
        if word not in choices:
            raise InputError(f"metric({title!r}): {quote(word)} is unknown. {did_you_mean(word, map(str, choices))}")

    def add(compute: Formula) -> Metric:
        added = declaring.metric(title, better, formula, needs=needs, **KINDS[kind])(compute)
        for name in names:
            if any(added.id == own.id for own in (*FACTS, *TASKS[name].metrics)):
                raise InputError(f"metric({title!r}): {quote(added.id)} is a built-in metric. Rename the function.")
            ADDED[name][added.id] = added
        return added

    return add
