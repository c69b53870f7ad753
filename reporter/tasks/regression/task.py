"""The regression task."""

import numpy as np

from reporter.core.arrays import Array
from reporter.core.metric import Metric
from reporter.core.sums import Rows
from reporter.core.text import plain
from reporter.tasks.regression import checks, metrics, sections
from reporter.tasks.regression.metrics import absolute, mae, mape, mean_error, mpe, mse, r2, rmse, wape
from reporter.tasks.regression.reading import READING
from reporter.tasks.regression.residuals import residual_exhibits
from reporter.tasks.task import Task


def _example_loss(rows: Rows, metric: Metric) -> Array:
    loss = (metric.loss or absolute)(rows)
    return np.where(loss > 0, loss, np.nan)


def _example_texts(rows: Rows, row: int) -> tuple[str, str]:
    return plain(float(rows.actual[row])), plain(float(rows.predicted[row]))


REGRESSION = Task(
    name="regression",
    reading=READING,
    metrics=metrics.METRICS,
    primary=(rmse,),
    table=(rmse, mae, mse, r2, (mape, wape), (mpe, mean_error)),
    exhibits=residual_exhibits,
    checks=(checks.perfect_fit, checks.no_skill, checks.biased_residuals),
    presentation=sections.PRESENTATION,
    search_loss=lambda sums, metric: sums.map(metric.loss or absolute),
    example_loss=_example_loss,
    example_texts=_example_texts,
)
