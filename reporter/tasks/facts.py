"""The metrics of every task: how many rows were judged, and what a model's metadata says of it."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reporter.core.arrays import Array
from reporter.core.direction import Better
from reporter.core.metric import Metric, metric
from reporter.core.sums import Sums
from reporter.data.study import Sample


@metric("Rows", "higher", "the number of rows", unit="number", needs=None)
def rows(sums: Sums) -> Array:
    """How many rows the other metrics are computed on."""
    return sums.exact(sums.rows)


def _fact(name: str, title: str, better: Better, formula: str, meaning: str) -> Metric:
    return replace(
        rows, id=name, title=title, better=better, formula=formula, meaning=meaning, unit="share", in_groups=False
    )


COVERAGE = _fact(
    "coverage",
    "Coverage",
    "higher",
    "rows predicted / rows with an actual value",
    "The share of the test set that the model gave a prediction for, before incomplete rows were left out.",
)
LABELLED_SHARE = _fact(
    "labelled_share",
    "Labelled share",
    "higher",
    "rows predicted that have an actual value / rows predicted",
    "The share of the model's predictions that could be judged, because their actual value is known.",
)
FACTS = (COVERAGE, LABELLED_SHARE, rows)


def facts_of(sample: Sample) -> list[Metric]:
    coverage = [run.predicted_rows / sample.labelled_rows for run in sample.runs]
    labelled = [run.predicted_rows / (run.predicted_rows + run.unlabelled_rows) for run in sample.runs]
    return [with_values(COVERAGE, coverage), with_values(LABELLED_SHARE, labelled), rows]


def measure(name: str, better: Better, by_run: Sequence[float]) -> Metric:
    """A number from the models' metadata."""
    fact = _fact(name, name, better, "as stated", "A number from the model's metadata, not measured on the test set.")
    return with_values(replace(fact, unit="number", lowest=-np.inf, by_run=False), by_run)


def with_values(fact: Metric, by_run: Sequence[float]) -> Metric:
    return replace(fact, compute=lambda sums: sums.exact(np.array([by_run[sums.run]])))
