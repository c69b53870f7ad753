"""The forecast task."""

from collections.abc import Iterator

import numpy as np

from reporter.core.arrays import Array
from reporter.core.metric import Metric
from reporter.core.sums import Rows
from reporter.core.text import percent, plain
from reporter.results import Results
from reporter.results.rows import Finding, finding
from reporter.tasks.checks import estimate
from reporter.tasks.forecast.exhibits import forecast_exhibits
from reporter.tasks.forecast.metrics import METRICS, OF_POINTS, mae, mase, metrics_from_data, pinball, rmsse, wql
from reporter.tasks.forecast.reading import READING
from reporter.tasks.forecast.sections import COVERAGE, PRESENTATION
from reporter.tasks.regression.checks import biased_residuals, perfect_fit
from reporter.tasks.regression.metrics import absolute
from reporter.tasks.task import Task


def under_coverage(results: Results) -> Iterator[Finding]:
    """For each model, the interval that surely falls furthest short of its level."""
    levels = {name: info.get("best", 0.0) for name, info in results.catalogue.items() if name.startswith(COVERAGE)}
    for model in results.ranking:
        short = [(level, *estimate(results, model, name)) for name, level in levels.items()]
        if short := [(level, value, low, high) for level, value, low, high in short if high < level]:
            level, value, low, high = max(short, key=lambda own: own[0] - own[1])
            title = f"The {percent(level)} interval of {model} holds only {percent(value)} of the actual values"
            detail = f"That is surely too few ({percent(low)} to {percent(high)}), so it overstates its certainty."
            yield finding("under_coverage", model, title, detail)


def _loss(rows: Rows, metric: Metric) -> Array:
    return (metric.loss or absolute)(rows)


def _example_texts(rows: Rows, row: int) -> tuple[str, str]:
    forecasts = list(rows.output.arrays.values())
    shown = [rows.predicted] if rows.output.predicted is not None else [forecasts[0], forecasts[-1]]
    return plain(float(rows.actual[row])), " to ".join(plain(float(values[row])) for values in shown)


FORECAST = Task(
    name="forecast",
    reading=READING,
    metrics=METRICS,
    metrics_from_data=metrics_from_data,
    primary=(mase, mae, pinball),
    table=(mase, mae, OF_POINTS["rmse"], OF_POINTS["wape"], (wql, rmsse), (wql, OF_POINTS["mean_error"])),
    exhibits=forecast_exhibits,
    checks=(perfect_fit, under_coverage, biased_residuals),
    without={"coverage": "For an interval, use interval_coverage_80 or its like; for the rows kept, use rows."},
    presentation=PRESENTATION,
    search_loss=lambda sums, metric: sums.map(_loss, metric),
    example_loss=lambda rows, metric: np.where((loss := _loss(rows, metric)) > 0, loss, np.nan),
    example_texts=_example_texts,
)
