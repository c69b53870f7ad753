"""Metrics of predicted labels. A predicted label that is no class counts as wrong."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from reporter.core import methods
from reporter.core.arrays import Array
from reporter.core.methods import actual, bounded, of_all_rows, positive_mean, proportion, through
from reporter.core.metric import Estimate, Metric, metric
from reporter.core.paired import Test, mcnemar
from reporter.core.sums import Rows, Sums
from reporter.core.text import in_sentence


def wrong(rows: Rows) -> Array:
    """Whether a row is wrong; for multilabel, the share of its labels that are."""
    misses = rows.actual != rows.predicted
    return np.asarray(misses.mean(0) if misses.ndim == 2 else misses)


def _predicted_class(rows: Rows) -> tuple[Array, None]:
    """In a binary task a label that is no class counts as the wrong one, so that all rates share one 2 × 2 table."""
    if rows.problem.positive is not None and rows.problem.strays:
        return np.where(rows.predicted > 1, 1 - rows.actual, rows.predicted), None
    return rows.predicted, None


def _hit(rows: Rows) -> tuple[Array, Array | None]:
    return (
        (rows.actual & rows.predicted, None)
        if rows.problem.multilabel
        else (rows.actual, rows.actual == rows.predicted)
    )


def _right_alone(rows: Rows, run: int, other: int) -> tuple[Array, Array | None]:
    alone = (rows.actual == rows.of_run(run).predicted) & (rows.actual != rows.of_run(other).predicted)
    return (rows.actual & alone, None) if rows.problem.multilabel else (rows.actual, alone)


def changes(sums: Sums, other: int) -> tuple[Array, Array]:
    """By group and actual class, the rows that this run fixes and that it breaks, against another."""
    classes = len(sums.problem.classes)
    fixed, broken = (sums.unweighted.by_class(_right_alone, *pair) for pair in ((sums.run, other), (other, sums.run)))
    return fixed[0, :, :classes], broken[0, :, :classes]


def hits(sums: Sums) -> Array:
    return sums.by_class(_hit)[..., : len(sums.problem.classes)]


def predicted(sums: Sums) -> Array:
    return sums.by_class(_predicted_class)[..., : len(sums.problem.classes)]


def _actual_or_predicted(sums: Sums) -> Array:
    return np.asarray(actual(sums) + predicted(sums) - hits(sums))


def negative(sums: Sums, by_class: Array) -> Array:
    return by_class[..., 1 - (sums.problem.positive or 0)]


def positive(sums: Sums, by_class: Array) -> Array:
    return by_class[..., sums.problem.positive]


def share_of_actual(pick: Callable[[Sums, Array], Array]) -> dict[str, Any]:
    """The interval and test for the share of some actual rows that is right or wrong. `pick` chooses their classes."""

    def test(model: Estimate, other: Estimate) -> Test | None:
        sums = model.sums
        if not (model.countable and other.countable):
            return None
        counts = (
            methods.with_class_axis(pick(sums, part)) for part in (*changes(sums, other.sums.run), actual(sums)[0])
        )
        return mcnemar(model.value - other.value, *counts)

    def size(sums: Sums) -> Array:
        return pick(sums, actual(sums))

    return {"interval": proportion(size), "test": test, "support": size}


label_metric = partial(metric, loss=wrong, rests_on_classes=True)


@metric("Accuracy", "higher", "correct / all", loss=wrong, **share_of_actual(lambda _, counts: counts.sum(-1)))
def accuracy(sums: Sums) -> Array:
    """The share of rows that get the right label. It can look high merely because one class is common."""
    return np.asarray(hits(sums).sum(-1) / actual(sums).sum(-1))


@label_metric(
    "Precision",
    "higher",
    "TP / (TP + FP)",
    per_class=True,
    interval=proportion(predicted),
    support=_actual_or_predicted,
    undefined="no row is predicted as this class",
)
def precision(sums: Sums) -> Array:
    """Of the rows predicted as a class, the share that really belong to it."""
    return np.asarray(hits(sums) / predicted(sums))


@label_metric(
    "Recall",
    "higher",
    "TP / (TP + FN)",
    per_class=True,
    undefined="no row has this class",
    **share_of_actual(lambda _, counts: counts),
)
def recall(sums: Sums) -> Array:
    """Of the rows that really belong to a class, the share that the model finds."""
    return np.asarray(hits(sums) / actual(sums))


# F1 is 2J / (1 + J), where J = TP / (TP + FP + FN) is a proportion.
_f1_interval = through(
    lambda f1: f1 / (2 - f1),
    proportion(_actual_or_predicted),
    lambda j: 2 * j / (1 + j),
)


@label_metric(
    "F1",
    "higher",
    "2 TP / (2 TP + FP + FN)",
    per_class=True,
    interval=_f1_interval,
    support=_actual_or_predicted,
    undefined="no row has this class or is predicted as it",
)
def f1(sums: Sums) -> Array:
    """Precision and recall in one number, their harmonic mean. It is high only when both are."""
    return np.asarray(2 * hits(sums) / (actual(sums) + predicted(sums)))


def averages(base: Metric, undefined_as_zero: bool, size: methods.Size = actual) -> tuple[Metric, Metric]:
    """The macro and the weighted mean of a per-class metric, over the classes that occur in the actual values."""

    def compute(sums: Sums, equal: bool) -> Array:
        weights, values = actual(sums) > 0 if equal else actual(sums), base(sums)
        values = np.where(np.isfinite(values) if undefined_as_zero else weights > 0, values, 0)
        return np.asarray((values * weights).sum(-1) / weights.sum(-1))

    def average(kind: str, equal: bool, formula: str, meaning: str) -> Metric:
        return replace(
            base,
            id=f"{base.id}_{kind}",
            title=f"{kind.title()} {in_sentence(base.title)}",
            meaning=f"The average of each class's {in_sentence(base.title)}, in which {meaning}.",
            formula=formula,
            compute=partial(compute, equal=equal),
            per_class=False,
            interval=bounded(equal, size),
            test=None,
            support=None,
            undefined="no class has rows" if undefined_as_zero else "the actual values hold only one class",
        )

    return (
        average("macro", True, "mean over the classes", "every class counts the same, however rare"),
        average(
            "weighted",
            False,
            "mean over the classes, weighted by their rows",
            "each class counts by its share of the rows",
        ),
    )


precision_macro, precision_weighted = averages(precision, undefined_as_zero=True, size=predicted)
recall_macro, recall_weighted = averages(recall, undefined_as_zero=True)
f1_macro, f1_weighted = averages(f1, undefined_as_zero=True)


@label_metric("Balanced accuracy", "higher", "mean recall over the classes", interval=bounded(equal_classes=True))
def balanced_accuracy(sums: Sums) -> Array:
    """Accuracy as if all classes were equally common. Always answering one class scores 1 / classes."""
    return recall_macro(sums)


def _agreement(sums: Sums) -> tuple[Array, Array, Array, Array]:
    """The observed agreement and that by chance, and the chance that two actual, or two predicted, labels agree."""
    true, given = sums.truth.by_class(methods.actual_class), sums.by_class(_predicted_class)
    true, given = true / true.sum(-1, keepdims=True), given / given.sum(-1, keepdims=True)
    return accuracy(sums), (true * given).sum(-1), (true * true).sum(-1), (given * given).sum(-1)


@label_metric(
    "MCC",
    "higher",
    "correlation of the actual and predicted labels",
    lowest=-1,
    interval=bounded(),
    undefined="the actual or the predicted labels are all the same",
)
def mcc(sums: Sums) -> Array:
    """Matthews correlation: 1 is perfect and 0 is no better than guessing, however rare a class is."""
    observed, chance, true, given = sums.cached(_agreement)
    return np.asarray((observed - chance) / np.sqrt((1 - true) * (1 - given)))


@label_metric(
    "Kappa",
    "higher",
    "(accuracy − chance) / (1 − chance)",
    lowest=-1,
    interval=bounded(),
    undefined="the actual and predicted labels are all one class",
)
def kappa(sums: Sums) -> Array:
    """Cohen's kappa: how much of the way from guessing with the same label frequencies to perfect the model gets."""
    observed, chance, _, _ = sums.cached(_agreement)
    return np.asarray((observed - chance) / (1 - chance))


NO_NEGATIVES, NO_POSITIVES = "no row is negative", "no row is positive"


@label_metric("Specificity", "higher", "TN / (TN + FP)", undefined=NO_NEGATIVES, **share_of_actual(negative))
def specificity(sums: Sums) -> Array:
    """Of the negative rows, the share that the model leaves unflagged."""
    return negative(sums, recall(sums))


@label_metric(
    "NPV",
    "higher",
    "TN / (TN + FN)",
    interval=proportion(lambda sums: negative(sums, predicted(sums))),
    support=lambda sums: negative(sums, _actual_or_predicted(sums)),
    undefined="no row is predicted negative",
)
def npv(sums: Sums) -> Array:
    """Negative predictive value: of the rows left unflagged, the share that really are negative."""
    return negative(sums, precision(sums))


@label_metric("False positive rate", "lower", "FP / (FP + TN)", undefined=NO_NEGATIVES, **share_of_actual(negative))
def fpr(sums: Sums) -> Array:
    """Of the negative rows, the share that the model flags by mistake."""
    return 1 - specificity(sums)


@label_metric("False negative rate", "lower", "FN / (FN + TP)", undefined=NO_POSITIVES, **share_of_actual(positive))
def fnr(sums: Sums) -> Array:
    """Of the positive rows, the share that the model misses."""
    return 1 - positive(sums, recall(sums))


def _row_cost(rows: Rows) -> Array:
    false_positive, false_negative = rows.problem.costs or (0, 0)
    return np.asarray(wrong(rows) * np.where(rows.actual == rows.problem.positive, false_negative, false_positive))


@metric(
    "Cost",
    "lower",
    "(FP × cost of one + FN × cost of one) / all",
    unit="number",
    interval=methods.class_loss,
    when=lambda problem: problem.costs is not None,
    advice="Set `costs`.",
    loss=_row_cost,
)
def cost(sums: Sums) -> Array:
    """The average cost of mistakes per row, at the costs in the config."""
    return sums.mean(_row_cost)


def _all_right(rows: Rows) -> Array:
    return np.asarray((rows.actual == rows.predicted).all(0))


@metric("Subset accuracy", "higher", "rows with every label right / all", interval=of_all_rows, loss=wrong)
def subset_accuracy(sums: Sums) -> Array:
    """The share of rows whose whole set of labels is right."""
    return sums.mean(_all_right)


@metric("Hamming loss", "lower", "wrong labels / (rows × classes)", interval=positive_mean, loss=wrong)
def hamming_loss(sums: Sums) -> Array:
    """The share of single yes-or-no decisions that are wrong."""
    return sums.mean(wrong)


pooled_metric = partial(label_metric, better="higher", interval=bounded())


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


PER_CLASS = (precision, recall, f1)
AVERAGES = (precision_macro, precision_weighted, recall_macro, recall_weighted, f1_macro, f1_weighted)
SINGLE_LABEL = (accuracy, *PER_CLASS, *AVERAGES, balanced_accuracy, mcc, kappa)
BINARY = (*SINGLE_LABEL, specificity, npv, fpr, fnr, cost)
MULTILABEL = (*PER_CLASS, *AVERAGES, subset_accuracy, hamming_loss, precision_micro, recall_micro, f1_micro)
