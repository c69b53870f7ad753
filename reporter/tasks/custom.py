"""Metrics of the user's own, from a loss per row."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np

from reporter.core.arrays import Array
from reporter.core.methods import positive_mean, signed_mean
from reporter.core.metric import Estimate, Interval, Metric
from reporter.core.sums import Rows
from reporter.errors import InputError


@dataclass(frozen=True)
class Loss:
    """A metric that is the weighted mean of `function(actual, output)`, where lower is better.

    The function gets NumPy arrays and returns one number per row. Labels come as text, and multilabel values as
    row × class flags. With `on="probabilities"` the output is a row × class matrix; in a binary task it is the
    positive class's probability, and `actual` is then 1 for that class and 0 for the other.
    """

    name: str
    function: Callable[[Any, Any], Any]
    title: str = ""
    description: str = ""
    on: Literal["predicted", "probabilities"] = "predicted"

    def __post_init__(self) -> None:
        if not re.fullmatch(r"[a-z][a-z0-9_]*", self.name):
            raise InputError(f"Loss({self.name!r}): choose a name of lower-case letters, digits and underscores.")

    def __call__(self, rows: Rows) -> Array:
        problem = rows.problem
        actual, output = rows.actual.T, rows.predicted.T
        if problem.classes and not problem.multilabel:
            labels = np.array(problem.labels, object)
            actual, output = labels[actual], labels[output] if self.on == "predicted" else output
        if self.on == "probabilities" and problem.positive is not None:
            actual, output = (rows.actual == problem.positive).astype(float), rows.output.probabilities[0]
        elif self.on == "probabilities":
            output = np.column_stack(rows.output.probabilities)
        losses = np.asarray(self.function(actual.copy(), output.copy()), float)
        if losses.shape != (len(rows.data),):
            raise InputError(
                f"Loss({self.name!r}): the function gave the shape {losses.shape}. Return one number per row."
            )
        return losses

    def metric(self) -> Metric:
        def interval(estimate: Estimate) -> Interval:
            negative = estimate.sums.total(lambda rows: int((self(rows) < 0).any()))
            return (signed_mean if negative else positive_mean)(estimate)

        return Metric(
            id=self.name,
            title=self.title or self.name,
            meaning=self.description or "The average of a loss that the report's author defined.",
            formula="mean(loss)",
            compute=lambda sums: sums.mean(self),
            better="lower",
            unit="number",
            lowest=-np.inf,
            needs=self.on,
            undefined="the loss is not a finite number for some row",
            interval=interval,
            loss=self,
        )
