"""The joined rows, as the metrics see them, and what is known about them as a whole."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from reporter.core.arrays import Array


@dataclass(frozen=True)
class Prediction:
    """One run's output. Scores are a list of columns: one for a binary task, else one per class."""

    predicted: Array | None  # numbers, class codes, or for multilabel a class × row matrix of flags
    scores: list[Array]
    probabilities: list[Array]  # empty for rank scores
    actual_score: Array | None = None  # multiclass: each row's score for its actual class
    negated: bool = False  # the file has the scores the other way round, with lower meaning positive
    arrays: Mapping[str, Array] = field(default_factory=dict)  # a task's further outputs, by name


@dataclass(frozen=True)
class Categories:
    labels: list[str]  # the empty text stands for an empty cell
    codes: Array


@dataclass(frozen=True)
class Dataset:
    """One part of the rows. Every array has the same rows in the same order."""

    actual: Array
    runs: list[Prediction]
    weight: Array | None
    unit: Array  # a hash of the row's cluster, else of its id, else of its number
    time: Array | None
    columns: dict[str, Array | Categories]  # to slice by; a missing number is NaN
    folds: list[Categories]
    ids: Any  # an Arrow array of ids or row numbers, kept only for `examples`
    arrays: Mapping[str, Array | Categories] = field(default_factory=dict)  # a task's further columns, by name

    def __len__(self) -> int:
        return len(self.unit)


@dataclass(frozen=True)
class Problem:
    """The task. A class code is an index into `classes`; codes past them are predicted labels that are no class."""

    task: str
    classes: list[str] = field(default_factory=list)
    strays: list[str] = field(default_factory=list)
    positive: int | None = None  # in a binary task
    multilabel: bool = False  # a row can have several classes, and labels are a class × row matrix of flags
    costs: tuple[float, float] | None = None  # of a false positive and of a false negative
    details: Any = None  # whatever else the task's own metrics need to know

    @property
    def labels(self) -> list[str]:
        return self.classes + self.strays


def most_probable(scores: list[Array]) -> tuple[Array, Array]:
    """Each row's top class, the first on a tie, and its score."""
    labels, best = np.zeros(len(scores[0]), np.int16), scores[0].copy()
    for index, column in enumerate(scores[1:], 1):
        np.maximum(labels, (column > best) * np.int16(index), out=labels)
        np.maximum(best, column, out=best)
    return labels, best
