"""A loss per row that stands in for a metric, and the rows where it is highest."""

import numpy as np

from reporter.analysis.groups import bin_of
from reporter.core.arrays import Array
from reporter.core.methods import actual
from reporter.core.metric import Metric
from reporter.core.parts import Parts
from reporter.core.quantiles import Run, quantiles
from reporter.core.sums import Rows, Sums
from reporter.core.text import plain
from reporter.data.align import show_id
from reporter.results.rows import Example
from reporter.tasks.classification.labels import wrong
from reporter.tasks.classification.scores import squared_miss
from reporter.tasks.regression.metrics import absolute


def row_losses(sums: Sums, metric: Metric) -> Parts[Array]:
    """Rank metrics have no loss per row. How far a row stands on the wrong side of the ranking serves instead."""
    if metric.loss or metric.needs != "scores" or sums.problem.task != "binary":
        return sums.map(metric.loss or _any_loss)
    runs = sums.map(lambda rows: [Run.of(rows.model.scores[0], rows.data.weight)])
    edges = quantiles(runs, np.arange(1, 64)[None] / 64)[0]
    weights = actual(sums)[0, 0]
    sides = sums.map(_wrong_side, edges)
    means = sums.total(lambda rows, side: np.bincount(rows.actual, side * _weight(rows), 2), sides) / weights
    return sums.map(lambda rows, side: (side - means[rows.actual]) * (weights.sum() / weights)[rows.actual], sides)


def _any_loss(rows: Rows) -> Array:
    if rows.problem.task == "regression":
        return absolute(rows)
    return squared_miss(rows) if rows.model.probabilities else _misses(rows)


def _misses(rows: Rows) -> Array:
    return np.zeros(len(rows.data)) if rows.model.predicted is None else wrong(rows)


def _weight(rows: Rows) -> Array | float:
    return 1.0 if rows.data.weight is None else rows.data.weight


def _wrong_side(rows: Rows, edges: Array) -> Array:
    rank = bin_of(rows.model.scores[0], edges) / len(edges)
    return np.where(rows.actual == rows.problem.positive, 1 - rank, rank)


def worst_rows(sums: Sums, metric: Metric, name: str, number: int) -> list[Example]:
    found = sums.total(_worst, metric, name, number)
    return sorted(found, key=lambda row: (-row["loss"], row["id"]))[:number]


def _worst(rows: Rows, metric: Metric, name: str, number: int) -> list[Example]:
    """For classes, the mistakes that the model was surest of."""
    model, problem = rows.model, rows.problem
    if problem.task == "binary" and model.scores and not model.probabilities:
        loss = np.where(rows.actual == problem.positive, -model.scores[0], model.scores[0])
    else:
        loss = (metric.loss or _any_loss)(rows) if problem.task == "regression" else _any_loss(rows)
    loss = np.nan_to_num(np.asarray(loss, float))
    eligible = np.flatnonzero(loss >= np.sort(loss)[-number:][:1].min(initial=np.inf))
    eligible = eligible[np.lexsort((rows.data.unit[eligible], -loss[eligible]))][:number]

    def show(values: Array | None, row: int) -> str:
        if values is None or problem.task == "regression":
            return "" if values is None else plain(float(values[row]))
        return ", ".join(
            problem.labels[k] for k in (np.flatnonzero(values[:, row]) if values.ndim == 2 else [values[row]])
        )

    def example(row: int) -> Example:
        value = rows.data.ids[row].as_py()
        score = f" ({plain(float(model.scores[0][row]), 3)})" if problem.task == "binary" and model.scores else ""
        return Example(
            model=name,
            test_set=None,
            id=f"row {value + 1}" if isinstance(value, int) else show_id(value),
            actual=show(rows.actual, row),
            predicted=(show(model.predicted, row) + score).strip(),
            loss=float(loss[row]),
        )

    return [
        example(row)
        for row in eligible.tolist()
        if loss[row] > 0 or not (model.probabilities or model.predicted is not None)
    ]
