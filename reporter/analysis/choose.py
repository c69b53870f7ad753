"""Which metrics a report has, which of them ranks the models, and which the comparison table shows."""

from collections.abc import Sequence
from dataclasses import dataclass

from reporter.config.project import Project
from reporter.config.yaml_text import Place
from reporter.core.metric import Metric
from reporter.core.text import quote, quoted
from reporter.data.study import Sample

TABLE = {
    "regression": ("rmse", "mae", "mse", "r2", "mape", "mpe"),
    "binary": ("roc_auc", "cost", "accuracy", "precision", "recall", "f1", "log_loss", "average_precision"),
    "multiclass": ("f1_macro", "accuracy", "precision_macro", "recall_macro", "roc_auc_macro", "log_loss", "mcc"),
    "multilabel": (
        "f1_macro",
        "f1_micro",
        "subset_accuracy",
        "hamming_loss",
        "roc_auc_macro",
        "precision_macro",
        "recall_macro",
    ),
}
STAND_INS = {"mape": "wape", "mpe": "mean_error"}  # for actual values of 0
TABLE_WIDTH = 6


@dataclass(frozen=True)
class Choice:
    metrics: dict[str, Metric]
    primary: Metric
    outputs: list[set[str]]


def choose(project: Project, loaded: Sample, catalogue: Sequence[Metric]) -> Choice:
    config, task = project.config, loaded.problem.task
    outputs = [{"nothing", *run.outputs} for run in loaded.runs]
    applicable = {metric.id: metric for metric in catalogue if metric.applies(loaded.problem)}
    metrics = {name: metric for name, metric in applicable.items() if any(metric.needs in own for own in outputs)}

    def check(place: Place, name: str, label: str | None = None) -> None:
        if name not in applicable:
            fix = "Set `costs`." if name == "cost" and task == "binary" else f"Choose from {quoted(metrics, 40, 'or')}."
            raise project.error(place, f"{quote(name)} does not apply to this {task} task. {fix}")
        if name not in metrics:
            need = {"predicted": "labels. Set a `threshold`"}.get(
                needs := applicable[name].needs, f"{needs}. Name their columns"
            )
            raise project.error(place, f"{quote(name)} needs {need}, or choose another metric.")
        if task in metrics[name].per_class and task != "binary" and label is None:
            other_way = ", or add `class:`" * (place[0] == "gates")
            raise project.error(
                place, f"a {task} task has a {name} for each class. Use {name}_macro or {name}_weighted{other_way}."
            )
        if label is not None and task not in metrics[name].per_class:
            raise project.error(
                place, f"{quote(name)} has no value per class. Remove `class`, or use precision, recall or f1."
            )

    default = TABLE[task][0] if task != "binary" or all("scores" in own for own in outputs) else "f1"
    if task == "multilabel" and not any("predicted" in own for own in outputs):
        default = "roc_auc_macro"
    check(("primary_metric",), config.primary_metric or default)
    primary = metrics[config.primary_metric or default]
    for model, gives_now in zip(project.models, outputs, strict=True):
        if primary.needs not in gives_now:
            need = (
                "labels. Give it a `threshold`"
                if primary.needs == "predicted"
                else f"{primary.needs}. Name their columns"
            )
            raise project.error(
                ("primary_metric",),
                f"{quote(primary.id)} ranks the models, but {quote(model.name)} gives no {need}, or choose another "
                "metric.",
            )
    for index, name in enumerate(config.metrics):
        check(("metrics", index), name)
    for index, gate in enumerate(config.gates):
        check(("gates", index, "metric"), gate.metric, gate.label)
    return Choice(metrics, primary, outputs)


def table_metrics(
    stated: Sequence[str], task: str, primary: str, defined: Sequence[str], own: Sequence[str]
) -> list[str]:
    """`own` are the user's custom metrics."""
    if stated:
        return list(dict.fromkeys([*stated] if primary in stated else [primary, *stated]))
    usual = (name if name in defined else STAND_INS.get(name, name) for name in TABLE[task])
    return list(dict.fromkeys([primary, *own, *(name for name in usual if name in defined)]))[
        : max(TABLE_WIDTH, len(own) + 1)
    ]
