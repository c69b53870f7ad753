"""The data behind the regression charts: binned counts of all rows, on axes that the models share."""

from functools import reduce

import numpy as np
from scipy import special

from reporter.core.arrays import Array
from reporter.core.dataset import Dataset
from reporter.core.measure import Request
from reporter.core.quantiles import Run, quantiles
from reporter.core.sums import Rows
from reporter.results.rows import GRID, Curves, Group, Series
from reporter.tasks.exhibits import Exhibits, Scene, rounded
from reporter.tasks.regression.metrics import mae, residual

BANDS = 12
RANGE_SHARES = np.array([0, 0.01, 0.99, 1])
Limits = tuple[float, float]


def residual_exhibits(scene: Scene) -> Exhibits:
    if not scene.charted:
        return Exhibits()
    models, measurer, grouper = scene.charted, scene.measurer, scene.grouper
    sums = list(map(scene.sums, models))
    edge = max(0.5 / measurer.rows, 0.0005)
    normal = np.linspace(special.ndtri(edge), -special.ndtri(edge), min(measurer.rows, 61))
    shares = np.tile(np.concatenate([RANGE_SHARES, special.ndtr(normal)]), (2, 1))
    marks = np.array(measurer.each(lambda own: quantiles(own.map(_runs), shares), sums))
    truth = quantiles(grouper.parts.map(lambda data: [Run.of(data.actual, data.weight)]), RANGE_SHARES[None])
    values = _limits(np.vstack([truth, marks[:, 0, :4]]))
    reach = max(map(abs, _limits(np.vstack([marks[:, 1, :4], np.zeros(4)]))))
    errors = (-reach, reach)
    digits = min(17, 5 + max(0, int(np.log10(max(map(abs, values)) / (values[1] - values[0])))))

    def curves(at: int) -> Curves:
        fit, spread, moments = sums[at].total(_bins, values, errors)
        weight, rows, first, second = moments[:, 1:-1].reshape(4, BANDS, -1).sum(2)
        mean = np.where(rows >= 5, first / weight, np.nan)
        inner = spread[:, 1:-1].sum(0).reshape(GRID if measurer.rows >= 2000 else GRID // 3, -1).sum(1)
        series = {
            "value_limits": list[float | None](values),
            "residual_limits": list[float | None](errors),
            "outside": rounded(np.array([1 - grid[1:-1, 1:-1].sum() / grid.sum() for grid in (fit, spread)]).round(9)),
            "band_centre": rounded(values[0] + (np.arange(BANDS) + 0.5) * (values[1] - values[0]) / BANDS, digits),
            "band_mean": rounded(mean),
            "band_sd": rounded(np.sqrt(np.maximum(second / weight - mean**2, 0))),
            "histogram": rounded(inner / spread.sum()),
            "normal_quantiles": rounded(normal),
            "residual_quantiles": rounded(marks[at, 1, 4:]),
        }
        return Curves(
            model=models[at],
            test_set=None,
            series=series | changes.get(models[at], {}),
            grids={"fit": _sparse(fit, measurer.rows), "residual": _sparse(spread, measurer.rows)},
        )

    changes = _changes(scene, values) if len(models) > 1 else {}
    return Exhibits(curves=measurer.each(curves, range(len(models))))


def _runs(rows: Rows) -> list[Run]:
    return [Run.of(values, rows.data.weight) for values in (rows.predicted, residual(rows))]


def _limits(ranges: Array) -> Limits:
    """All values, unless outliers would squeeze the rest into a corner."""
    least, low, high, most = ranges[:, 0].min(), ranges[:, 1].min(), ranges[:, 2].max(), ranges[:, 3].max()
    if high > low:
        least, most = max(least, low - (high - low) * 0.35), min(most, high + (high - low) * 0.35)
    margin = max((most - least) * 0.03, abs(most) * 1e-9) if most > least else abs(most) * 0.1 or 1.0
    return float(least - margin), float(most + margin)


def _bin(values: Array, limits: Limits, bins: int = GRID) -> Array:
    """Bins 1 to `bins`, with one more on each side for what lies outside."""
    scaled = values - limits[0]
    scaled *= bins / (limits[1] - limits[0])
    scaled += 1
    return np.asarray(scaled.clip(0, bins + 1, out=scaled).astype(np.int16))


def _bins(rows: Rows, values: Limits, errors: Limits) -> tuple[Array, ...]:
    size, weight, error = GRID + 2, rows.data.weight, residual(rows)
    column = _bin(rows.predicted, values)
    fit, spread = (
        np.bincount(column * size + row, weight, size * size).reshape(size, size)
        for row in (_bin(rows.actual, values), _bin(error, errors))
    )
    weighted, column = error if weight is None else error * weight, column.astype(np.intp)
    return (
        fit,
        spread,
        np.array([np.bincount(column, part, size) for part in (weight, None, weighted, weighted * error)]),
    )


def _sparse(grid: Array, rows: int) -> list[list[int]]:
    """The occupied cells as predicted bin, other bin, and rows (of average weight)."""
    inner = grid[1:-1, 1:-1] * (rows / grid.sum())
    x, y = np.nonzero(inner)
    return [x.tolist(), y.tolist(), np.maximum(inner[x, y].round(), 1).astype(int).tolist()]


def _consensus_band(data: Dataset, runs: list[int], limits: Limits) -> Array:
    """Binning by one model's prediction, or by the actual value, would favour one side."""
    mean = reduce(np.add, (np.asarray(data.runs[run].predicted) for run in runs)) / len(runs)
    band = _bin(mean, limits, BANDS)
    return np.where(band == 0, BANDS, band - 1)


def _changes(scene: Scene, limits: Limits) -> dict[str, dict[str, Series]]:
    """By model, the change in MAE against the baseline, along the range of predictions."""
    bands: list[Group | None] = [{} for _ in range(BANDS)]
    runs = [scene.shown_runs[model] for model in scene.charted]
    grouping = scene.grouper.select("range", bands, _consensus_band, runs, limits)
    (table,) = scene.measurer.tables([Request(grouping, [mae])], scene.charted)
    changes = {}
    for model, by_metric in table.differences.items():
        own = by_metric[mae.id]
        arrays = (own.difference, *own.interval(scene.measurer.context.confidence))
        changes[model] = {
            name: rounded(np.where(table.rows >= 10, array[:, 0], np.nan))
            for name, array in zip(("change", "change_low", "change_high"), arrays, strict=True)
        }
    return changes
