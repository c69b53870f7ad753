"""The data behind the forecast charts, and the findings that need the rows."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from reporter.core.arrays import Array
from reporter.core.dataset import Dataset
from reporter.core.sums import Rows
from reporter.data.pieces import ID_SEPARATOR
from reporter.results.rows import Curves, Series
from reporter.tasks.exhibits import Exhibits, Scene, rounded
from reporter.tasks.forecast import contests, order
from reporter.tasks.forecast.columns import ends
from reporter.tasks.forecast.metrics import OF_POINTS, POINT, intervals_of, mae, pinball, quantile

MAX_CUTOFFS = 60
MAX_DATES = 200
MAX_WORST_SERIES = 4
Stored = dict[str, Series]


def forecast_exhibits(scene: Scene) -> Exhibits:
    naive = contests.against_naive(scene)
    findings = [*contests.naive_findings(naive), *contests.reversals(scene)]
    if not scene.charted:
        return Exhibits(findings=findings)
    wins, worst = _wins(scene), _worst_series(scene) if scene.examples else {}
    by_cutoff = _by_cutoff(scene) if "cutoff" in scene.sample.roles else {}
    shown_rows = scene.grouper.parts.map(_latest)
    labels = {"time": ["date" if scene.sample.dated else "number"], "worst_series": list(worst.values())}
    if naive:
        labels["naive"] = [naive.metric.id, str(scene.sample.problem.details.season)]

    def curves(model: str) -> Curves:
        series = {**by_cutoff.get(model, {}), **wins.get(model, {}), **_below_quantiles(scene, model)}
        series |= naive.stored() if naive else {}
        for name, key in (("total", None), *((f"series{at}", key) for at, key in enumerate(worst))):
            series |= _over_time(scene, model, name, shown_rows, key)
        return Curves(model=model, test_set=None, series=series, labels=labels)

    return Exhibits(findings=findings, curves=scene.measurer.each(curves, scene.charted))


def _by_cutoff(scene: Scene) -> dict[str, Stored]:
    """Of very many cutoffs, neighbours go together under the last of them."""
    cutoffs = np.array(sorted(scene.grouper.parts.total(lambda data: set(np.unique(data.arrays["cutoff"]).tolist()))))
    if len(cutoffs) < 2:
        return {}
    lasts = cutoffs[::-1][:: -(-len(cutoffs) // MAX_CUTOFFS)][::-1]
    grouping = scene.grouper.select(
        "cutoff", [{} for _ in lasts], lambda data: np.searchsorted(lasts, data.arrays["cutoff"])
    )
    metrics = {"cutoff_error": scene.measurer.primary, "cutoff_bias": OF_POINTS["mean_error"]}
    stored: dict[str, Stored] = {}
    for model in scene.charted if scene.measurer.primary.in_groups else []:
        values = scene.measurer.estimates(grouping, model, list(metrics.values()))
        stored[model] = {name: rounded(values[m.id].value[:, 0]) for name, m in metrics.items() if m.id in values}
        stored[model]["cutoffs"] = lasts.tolist()
    return stored


def _below_quantiles(scene: Scene, model: str) -> Stored:
    def counts(rows: Rows) -> dict[str, float]:
        weight = np.ones(len(rows.data)) if rows.data.weight is None else rows.data.weight
        return {share: float(weight @ (rows.actual <= values)) for share, values in rows.output.arrays.items()}

    sums = scene.sums(model)
    below = {float(share): weight for share, weight in sums.total(counts).items()}
    shares = np.array([below[share] for share in sorted(below)]) / sums.weight[0, 0]
    return {"quantiles": [*sorted(below)], "below_quantiles": rounded(shares)} if below else {}


def _latest(data: Dataset) -> tuple[Array | slice, Array, Array]:
    """The rows that have each series' latest forecast of a date; their distinct times, and each one's index."""
    rows: Array | slice = slice(None)
    times, rank = order.ranked(np.asarray(data.time))
    if "cutoff" in data.arrays:
        keys = order.numbered(np.asarray(data.arrays["series"]))[1] * len(times) + rank
        ordering = np.lexsort((np.asarray(data.arrays["cutoff"]), keys))
        rows = ordering[order.last_of_each(keys[ordering])]
    return rows, times, rank[rows]


def _over_time(scene: Scene, model: str, name: str, shown_rows: Any, series: int | None) -> Stored:
    """The actual values, the forecast and the ends of its main interval; summed over the series, or of one."""
    outputs, levels = scene.run(model).outputs, scene.sample.problem.details.levels
    level = next((level for level in levels if intervals_of(level) in outputs), None)

    def totals(rows: Rows, shown: tuple[Array | slice, Array, Array]) -> dict[float, Array]:
        latest, times, index = shown
        columns = [rows.actual, rows.predicted if POINT in outputs else rows.actual * np.nan]
        columns += [quantile(rows, share) for share in ends(level)] if level else []
        own = slice(None) if series is None else np.asarray(rows.data.arrays["series"])[latest] == series
        sums = np.column_stack([np.bincount(index[own], values[latest][own], len(times)) for values in columns])
        present = np.flatnonzero(np.bincount(index[own]))[-MAX_DATES - 1 :]
        return dict(zip(times[present].tolist(), sums[present], strict=True))

    by_time = scene.sums(model).total(totals, shown_rows)
    times = sorted(by_time)[-MAX_DATES:]
    values = zip(("actual", "forecast", "low", "high"), np.array([by_time[time] for time in times]).T, strict=False)
    stored = {f"{name}_{key}": rounded(own, 6) for key, own in values}
    return stored | {f"{name}_time": [*times], f"{name}_level": [level], f"{name}_dates": [len(by_time)]}


def _by_series(data: Dataset, losses: Sequence[Array]) -> tuple[Array, Array]:
    """The series; and by model and series, the mean of the losses that are known."""
    names, index = order.numbered(np.asarray(data.arrays["series"]))

    def mean(loss: Array) -> Array:
        weight = np.where(np.isnan(loss), 0, 1 if data.weight is None else data.weight)
        return np.asarray(np.bincount(index, np.nan_to_num(loss) * weight) / np.bincount(index, weight))

    return names, np.array([mean(loss) for loss in losses]).reshape(len(losses), len(names))


def _wins(scene: Scene) -> dict[str, Stored]:
    """The share of the series in which each model has the lowest error. Models that tie share a series."""
    entrants = scene.measurer.entrants
    metric = next((own for own in (mae, pinball) if all(model.gives(own) for model in entrants.values())), None)
    if metric is None or metric.loss is None or len(entrants) < 2:
        return {}
    loss = metric.loss

    def wins(rows: Rows) -> tuple[Array, int]:
        each = ([loss(rows.of_run(run)) for run in model.runs.values()] for model in entrants.values())
        errors = np.vstack([_by_series(rows.data, losses)[1].mean(0) for losses in each])
        best = errors <= errors.min(0) * (1 + 1e-12)
        return np.nansum(best / best.sum(0), 1), int(best.any(0).sum())

    won, series = scene.sums(scene.measurer.baseline).total(wins)
    shares = zip(entrants, (won / series).tolist(), strict=True)
    return {model: {f"wins_{metric.id}": [share, series]} for model, share in shares} if series > 1 else {}


def _worst_series(scene: Scene) -> Mapping[int, str]:
    """The names of those in which the leader does worst, by their hashes."""
    loss, columns = scene.measurer.primary.loss, len(scene.sample.roles.get("series", []))
    if loss is None or not columns:
        return {}

    def worst(rows: Rows) -> Iterator[tuple[float, str, int]]:
        keys, (errors,) = _by_series(rows.data, [loss(rows)])
        for at in np.argsort(-errors, kind="stable")[: min(MAX_WORST_SERIES, np.isfinite(errors).sum())]:
            row = int(np.argmax(rows.data.arrays["series"] == keys[at]))
            yield -errors[at], " / ".join(rows.data.ids[row].as_py().split(ID_SEPARATOR)[:columns]), int(keys[at])

    ranked = sorted(scene.sums(next(iter(scene.shown_runs))).total(lambda rows: list(worst(rows))))
    return {key: name for _, name, key in ranked[:MAX_WORST_SERIES]}
