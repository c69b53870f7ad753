"""A loss per row that stands in for a metric, for the slice search and the worst rows."""

import numpy as np

from reporter.core.arrays import Array
from reporter.core.groups import bin_of
from reporter.core.methods import actual
from reporter.core.metric import Metric
from reporter.core.parts import Parts
from reporter.core.quantiles import Run, quantiles
from reporter.core.sums import Rows, Sums
from reporter.core.text import plain
from reporter.tasks.classification.labels import wrong
from reporter.tasks.classification.scores import squared_miss


def search_loss(sums: Sums, metric: Metric) -> Parts[Array]:
    return sums.map(metric.loss or _miss)


def binary_search_loss(sums: Sums, metric: Metric) -> Parts[Array]:
    """Rank metrics have no loss per row. How far a row stands on the wrong side of the ranking serves instead."""
    if metric.loss or metric.needs != "scores":
        return search_loss(sums, metric)
    scores = sums.map(lambda rows: [Run.of(rows.output.scores[0], rows.data.weight)])
    sides = sums.map(_wrong_side, quantiles(scores, np.arange(1, 64)[None] / 64)[0])
    weights = actual(sums)[0, 0]
    means = sums.total(_sum_by_class, sides) / weights
    return sums.map(lambda rows, side: (side - means[rows.actual]) * (weights.sum() / weights)[rows.actual], sides)


def _miss(rows: Rows) -> Array:
    if rows.output.probabilities:
        return squared_miss(rows)
    return np.zeros(len(rows.data)) if rows.output.predicted is None else wrong(rows)


def _wrong_side(rows: Rows, edges: Array) -> Array:
    rank = bin_of(rows.output.scores[0], edges) / len(edges)
    return np.where(rows.actual == rows.problem.positive, 1 - rank, rank)


def _sum_by_class(rows: Rows, values: Array) -> Array:
    return np.bincount(rows.actual, values if rows.data.weight is None else values * rows.data.weight, 2)


def example_loss(rows: Rows, metric: Metric) -> Array:
    """The mistakes that the model was surest of."""
    scores = rows.output.scores
    if rows.problem.positive is not None and scores and not rows.output.probabilities:
        return np.where(rows.actual == rows.problem.positive, -scores[0], scores[0])
    return np.where((loss := _miss(rows)) > 0, loss, np.nan)


def example_texts(rows: Rows, row: int) -> tuple[str, str]:
    def labels(codes: Array | None) -> str:
        if codes is None:
            return ""
        own = np.flatnonzero(codes[:, row]) if rows.problem.multilabel else [codes[row]]
        return ", ".join(rows.problem.labels[code] for code in own)

    predicted = labels(rows.output.predicted)
    if rows.problem.positive is not None and rows.output.scores:
        score = float(rows.output.scores[0][row])
        predicted += f" ({plain(0 - score if rows.output.negated else score, 3)})"
    return labels(rows.actual), predicted.strip()
