"""Telling regression from classification by the values, where the config names no task."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from reporter.core.text import quote, quoted
from reporter.data import conventions
from reporter.data.classes import in_order, is_number, known_pair
from reporter.data.questions import Answer, ask
from reporter.data.reading import Evidence
from reporter.tasks import refusals
from reporter.tasks.classification.binding import named_classes
from reporter.tasks.label_survey import Labels

MAX_GUESSED_CLASSES = 20
BRACKETED = re.compile(r"\[.*\]|\{.*\}|\(.*,.*\)")


@dataclass(frozen=True)
class Inferred:
    task: str
    why: str


def infer(test_sets: Sequence[Evidence]) -> Inferred:
    """The widest task of any test set is that of all."""
    inferred = [_infer(Labels(evidence)) for evidence in test_sets]
    widest = min(inferred, key=lambda own: ("regression", "multiclass", "binary").index(own.task))
    within = "" if all(own.task == widest.task for own in inferred) else " in one of the test sets"
    return Inferred(widest.task, f"because {widest.why}{within}")


def _infer(labels: Labels) -> Inferred:
    _refuse_lists(labels)
    actual = labels.actual.difference(conventions.UNLABELLED_MARKS) or labels.actual
    if named := named_classes(labels):
        origin = "the config lists" if labels.stated else "the probability columns name"
        return Inferred("binary" if len(named) <= 2 else "multiclass", f"{origin} {len(named)} classes")
    if labels.continuous:
        return Inferred("regression", "the actual values hold fractions")
    if len(actual) == 2 or known_pair(actual) or (labels.evidence.project.config.positive and len(actual) == 1):
        return Inferred("binary", f"the actual values are {quoted(in_order(actual))}")
    if words := sorted(label for label in actual if not is_number(label)):
        if len(words) < 3 and len(actual) - len(words) > MAX_GUESSED_CLASSES:
            problem = f"found {quote(words[0])} among numbers. Correct the cell, or empty it."
            marks = Answer("If it marks a missing amount", {"ignore": words, "task": "regression"})
            raise ask(labels.place(words[0]), problem, marks, Answer("If all are classes", {"task": "multiclass"}))
        return Inferred("multiclass", "the actual values are text labels")
    if any(labels.fractional(*column) for column in labels.predicted_columns):
        return Inferred("regression", "the predictions hold fractions")
    if len(actual) > MAX_GUESSED_CLASSES:
        raise ask(
            labels.where,
            f"the actual and predicted values are whole numbers, more than {MAX_GUESSED_CLASSES} distinct ones.",
            Answer("If they are amounts", {"task": "regression"}),
            Answer("If they are classes", {"task": "multiclass"}),
        )
    return Inferred("multiclass", f"both sides are whole numbers, with {len(actual)} distinct actual values")


def _refuse_lists(labels: Labels) -> None:
    """Cells such as ['bug', 'ui'] or bug|ui. As classes, the same labels in another order would count as wrong."""
    seen = labels.actual.difference(labels.stated)
    bracketed = [
        label for label in seen if BRACKETED.fullmatch(label) and not re.fullmatch(r"[\[(].*\d, ?.*\d[\])]", label)
    ]
    bracketed += [label for label in seen if re.fullmatch(r"\[\d+(, ?\d+)+\]", label)]
    pieces = {label: re.split(r"\s*[|;,]\s*", label) for label in seen if not is_number(label)}
    joined = [label for label, own in pieces.items() if len(own) > 1 and all(piece in seen for piece in own)]
    if joined or (len(bracketed) > len(seen) / 2 and any(re.search("[, ]", label) for label in bracketed)):
        example = max(joined or bracketed, key=lambda label: (len(label), label))
        raise refusals.label_lists(labels.where, example)
