"""Metrics of predicted labels. A predicted label that is no class counts as wrong."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from reporter.core import methods
from reporter.core.arrays import Array
from reporter.core.methods import actual, bounded, of_all_rows, positive_mean, proportion, through
from reporter.core.metric import (
    BINARY,
    CATALOGUE,
    CLASSIFICATION,
    MULTILABEL,
    SINGLE_LABEL,
    Estimate,
    metric,
)
from reporter.core.paired import Test, mcnemar
from reporter.core.sums import Rows, Sums
from reporter.core.text import in_sentence


def wrong(rows: Rows) -> Array:
    """Whether a row is wrong; for multilabel, the share of its labels that are."""
    misses = rows.actual != rows.predicted
    return np.asarray(misses.mean(0) if misses.ndim == 2 else misses)


def _predicted_class(rows: Rows) -> tuple[Array, None]:
    return rows.predicted, None


def _hit(rows: Rows) -> tuple[Array, Array | None]:
    return (
        (rows.actual & rows.predicted, None) if rows.actual.ndim == 2 else (rows.actual, rows.actual == rows.predicted)
    )


def _fixed(rows: Rows) -> tuple[Array, Array | None]:
    right, was_wrong = rows.actual == rows.predicted, rows.actual != rows.baseline.predicted
    return (rows.actual & right & was_wrong, None) if rows.actual.ndim == 2 else (rows.actual, right & was_wrong)


def _broken(rows: Rows) -> tuple[Array, Array | None]:
    return _fixed(replace(rows, index=rows.baseline_index, baseline_index=rows.index))


def changes(sums: Sums) -> tuple[Array, Array]:
    """By actual class, the rows that the model fixes and that it breaks, against the baseline."""
    classes = len(sums.problem.classes)
    return sums.unweighted.by_class(_fixed)[0, :, :classes], sums.unweighted.by_class(_broken)[0, :, :classes]


def hits(sums: Sums) -> Array:
    return sums.by_class(_hit)[..., : len(sums.problem.classes)]


def predicted(sums: Sums) -> Array:
    return sums.by_class(_predicted_class)[..., : len(sums.problem.classes)]


def negative(sums: Sums, by_class: Array) -> Array:
    return by_class[..., 1 - sums.problem.positive]


def positive(sums: Sums, by_class: Array) -> Array:
    return by_class[..., sums.problem.positive]


def share_of_actual(pick: Callable[[Sums, Array], Array]) -> dict[str, Any]:
    """The interval and test for the share of some actual rows that is right or wrong. `pick` chooses their classes."""

    def test(model: Estimate, other: Estimate) -> Test | None:
        sums = model.sums
        if not sums.design.plain:
            return None
        counts = (methods.with_class_axis(pick(sums, part)) for part in (*changes(sums), actual(sums)[0]))
        return mcnemar(model.value - other.value, *counts)

    return {"interval": proportion(lambda sums: pick(sums, actual(sums))), "test": test}


label_metric = partial(metric, loss=wrong, rests_on_classes=True)


@metric(
    "Accuracy", SINGLE_LABEL, "higher", "correct / all", loss=wrong, **share_of_actual(lambda _, counts: counts.sum(-1))
)
def accuracy(sums: Sums) -> Array:
    """The share of rows that get the right label. It can look high merely because one class is common."""
    return np.asarray(hits(sums).sum(-1) / actual(sums).sum(-1))


@label_metric(
    "Precision",
    CLASSIFICATION,
    "higher",
    "TP / (TP + FP)",
    per_class=CLASSIFICATION,
    interval=proportion(predicted),
    undefined="no row is predicted as this class",
)
def precision(sums: Sums) -> Array:
    """Of the rows predicted as a class, the share that really belong to it."""
    return np.asarray(hits(sums) / predicted(sums))


@label_metric(
    "Recall",
    CLASSIFICATION,
    "higher",
    "TP / (TP + FN)",
    per_class=CLASSIFICATION,
    undefined="no row has this class",
    **share_of_actual(lambda _, counts: counts),
)
def recall(sums: Sums) -> Array:
    """Of the rows that really belong to a class, the share that the model finds."""
    return np.asarray(hits(sums) / actual(sums))


# F1 is 2J / (1 + J), where J = TP / (TP + FP + FN) is a proportion.
_f1_interval = through(
    lambda f1: f1 / (2 - f1),
    proportion(lambda sums: actual(sums) + predicted(sums) - hits(sums)),
    lambda j: 2 * j / (1 + j),
)


@label_metric(
    "F1",
    CLASSIFICATION,
    "higher",
    "2 TP / (2 TP + FP + FN)",
    per_class=CLASSIFICATION,
    interval=_f1_interval,
    undefined="no row has this class or is predicted as it",
)
def f1(sums: Sums) -> Array:
    """Precision and recall in one number, their harmonic mean. It is high only when both are."""
    return np.asarray(2 * hits(sums) / (actual(sums) + predicted(sums)))


def declare_averages(name: str, tasks: set[str], undefined_as_zero: bool) -> None:
    """Declare the means of a per-class metric over the classes that occur in the actual values."""
    base = CATALOGUE[name]

    def average(sums: Sums, equal: bool) -> Array:
        weights = actual(sums) > 0 if equal else actual(sums)
        values = sums.once(base.compute)
        values = np.where(np.isfinite(values) if undefined_as_zero else weights > 0, values, 0)
        return np.asarray((values * weights).sum(-1) / weights.sum(-1))

    for kind, formula, meaning in (
        ("macro", "mean over the classes", "every class counts the same, however rare"),
        ("weighted", "mean over the classes, weighted by their rows", "each class counts by its share of the rows"),
    ):
        CATALOGUE[f"{name}_{kind}"] = replace(
            base,
            id=f"{name}_{kind}",
            title=f"{kind.title()} {in_sentence(base.title)}",
            meaning=f"The average of each class's {in_sentence(base.title)}, in which {meaning}.",
            formula=formula,
            compute=partial(average, equal=kind == "macro"),
            tasks=tasks,
            per_class=(),
            interval=bounded(0, kind == "macro", predicted if name == "precision" else actual),
            test=None,
            undefined="no class has rows" if undefined_as_zero else "the actual values hold only one class",
        )


for _name in ("precision", "recall", "f1"):
    declare_averages(_name, CLASSIFICATION, undefined_as_zero=True)


@label_metric(
    "Balanced accuracy", SINGLE_LABEL, "higher", "mean recall over the classes", interval=bounded(0, equal_classes=True)
)
def balanced_accuracy(sums: Sums) -> Array:
    """Accuracy as if all classes were equally common. Always answering one class scores 1 / classes."""
    return sums.once(CATALOGUE["recall_macro"].compute)


def _agreement(sums: Sums) -> tuple[Array, Array, Array, Array]:
    """The observed agreement and that by chance, and the chance that two actual, or two predicted, labels agree."""
    true, given = sums.truth.by_class(methods.actual_class), sums.by_class(_predicted_class)
    true, given = true / true.sum(-1, keepdims=True), given / given.sum(-1, keepdims=True)
    return sums.once(accuracy), (true * given).sum(-1), (true * true).sum(-1), (given * given).sum(-1)


@label_metric(
    "MCC",
    SINGLE_LABEL,
    "higher",
    "correlation of the actual and predicted labels",
    interval=bounded(-1),
    undefined="the actual or the predicted labels are all the same",
)
def mcc(sums: Sums) -> Array:
    """Matthews correlation: 1 is perfect and 0 is no better than guessing, however rare a class is."""
    observed, chance, true, given = sums.once(_agreement)
    return np.asarray((observed - chance) / np.sqrt((1 - true) * (1 - given)))


@label_metric(
    "Kappa",
    SINGLE_LABEL,
    "higher",
    "(accuracy − chance) / (1 − chance)",
    interval=bounded(-1),
    undefined="the actual and predicted labels are all one class",
)
def kappa(sums: Sums) -> Array:
    """Cohen's kappa: how much of the way from guessing with the same label frequencies to perfect the model gets."""
    observed, chance, _, _ = sums.once(_agreement)
    return np.asarray((observed - chance) / (1 - chance))


NO_NEGATIVES, NO_POSITIVES = "no row is negative", "no row is positive"


@label_metric("Specificity", BINARY, "higher", "TN / (TN + FP)", undefined=NO_NEGATIVES, **share_of_actual(negative))
def specificity(sums: Sums) -> Array:
    """Of the negative rows, the share that the model leaves unflagged."""
    return negative(sums, sums.once(recall))


@label_metric(
    "NPV",
    BINARY,
    "higher",
    "TN / (TN + FN)",
    interval=proportion(lambda sums: negative(sums, predicted(sums))),
    undefined="no row is predicted negative",
)
def npv(sums: Sums) -> Array:
    """Negative predictive value: of the rows left unflagged, the share that really are negative."""
    return negative(sums, sums.once(precision))


@label_metric(
    "False positive rate", BINARY, "lower", "FP / (FP + TN)", undefined=NO_NEGATIVES, **share_of_actual(negative)
)
def fpr(sums: Sums) -> Array:
    """Of the negative rows, the share that the model flags by mistake."""
    return 1 - specificity(sums)


@label_metric(
    "False negative rate", BINARY, "lower", "FN / (FN + TP)", undefined=NO_POSITIVES, **share_of_actual(positive)
)
def fnr(sums: Sums) -> Array:
    """Of the positive rows, the share that the model misses."""
    return 1 - positive(sums, sums.once(recall))


def _row_cost(rows: Rows) -> Array:
    false_positive, false_negative = rows.problem.costs or (0, 0)
    return np.asarray(wrong(rows) * np.where(rows.actual == rows.problem.positive, false_negative, false_positive))


@metric(
    "Cost",
    BINARY,
    "lower",
    "(FP × cost of one + FN × cost of one) / all",
    unit="number",
    interval=methods.class_loss,
    when=lambda problem: problem.costs is not None,
    loss=_row_cost,
)
def cost(sums: Sums) -> Array:
    """The average cost of mistakes per row, at the costs in the config."""
    return sums.mean(_row_cost)


def _all_right(rows: Rows) -> Array:
    return np.asarray((rows.actual == rows.predicted).all(0))


@metric("Subset accuracy", MULTILABEL, "higher", "rows with every label right / all", interval=of_all_rows, loss=wrong)
def subset_accuracy(sums: Sums) -> Array:
    """The share of rows whose whole set of labels is right."""
    return sums.mean(_all_right)


@metric("Hamming loss", MULTILABEL, "lower", "wrong labels / (rows × classes)", interval=positive_mean, loss=wrong)
def hamming_loss(sums: Sums) -> Array:
    """The share of single yes-or-no decisions that are wrong."""
    return sums.mean(wrong)


pooled_metric = partial(label_metric, tasks=MULTILABEL, better="higher", interval=bounded(0))


@pooled_metric("Micro precision", formula="Σ TP / Σ (TP + FP)", undefined="no label is predicted")
def precision_micro(sums: Sums) -> Array:
    """Of all the labels that the model gives, the share that are right."""
    return np.asarray(hits(sums).sum(-1) / predicted(sums).sum(-1))


@pooled_metric("Micro recall", formula="Σ TP / Σ (TP + FN)", undefined="no row has a label")
def recall_micro(sums: Sums) -> Array:
    """Of all the labels that rows really have, the share that the model finds."""
    return np.asarray(hits(sums).sum(-1) / actual(sums).sum(-1))


@pooled_metric("Micro F1", formula="2 Σ TP / Σ (2 TP + FP + FN)", undefined="no row has or is given a label")
def f1_micro(sums: Sums) -> Array:
    """F1 over all labels of all rows together, so common classes count most."""
    return np.asarray(2 * hits(sums).sum(-1) / (actual(sums) + predicted(sums)).sum(-1))
