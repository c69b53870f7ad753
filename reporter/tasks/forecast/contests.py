"""Two comparisons besides that with the baseline: with the seasonal naive forecast, and along the horizon.

The naive forecast is the last run in the rows, but no model, so it is never ranked, gated or the baseline.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from reporter.core.arrays import Array
from reporter.core.dataset import Dataset
from reporter.core.methods import paired_test
from reporter.core.metric import Estimate, Metric
from reporter.core.sums import Group, Grouping, Sums
from reporter.core.text import Digits, in_sentence
from reporter.results.rows import Finding, Series, finding
from reporter.tasks.exhibits import Scene, rounded
from reporter.tasks.forecast.columns import HORIZON
from reporter.tasks.forecast.metrics import POINT, mase

MAX_STEPS = 400  # of the naive forecast's line in the chart


@dataclass(frozen=True)
class Naive:
    """All values are on the rows that have a naive forecast."""

    metric: Metric
    value: float
    by_horizon: Array
    models: Mapping[str, tuple[float, float]]  # each one's value, and the p-value of its difference
    level: float  # below which a p-value is sure

    def is_beaten_by(self, model: str) -> bool:
        value = self.models[model][0]
        return bool(self.metric.badness(value) < self.metric.badness(self.value) - 1e-9 * abs(self.value))

    def stored(self) -> dict[str, Series]:
        return {"naive": rounded(np.array([self.value]), 12), "naive_by_horizon": rounded(self.by_horizon)}


def _steps_with_naive(data: Dataset, steps: int) -> Array:
    """Each row's step from 0, up to `steps`, which is also for rows without a naive forecast."""
    step = np.minimum(np.asarray(data.columns[HORIZON]) - 1, steps).astype(np.intp)
    return np.where(np.isnan(np.asarray(data.runs[-1].predicted)), steps, step)


def _lacks_naive(data: Dataset) -> Array:
    return np.where(np.isnan(np.asarray(data.runs[-1].predicted)), 1, 0)


def _longest(scene: Scene) -> int:
    return int(max(scene.grouper.parts.total(lambda data: [np.max(data.columns[HORIZON], initial=1)])))


def against_naive(scene: Scene) -> Naive | None:
    measurer, grouper, primary = scene.measurer, scene.grouper, scene.measurer.primary
    if scene.sample.problem.details.season is None or not any(POINT in run.outputs for run in scene.sample.runs):
        return None
    metric = primary if primary.needs in (POINT, "predicted") and primary.better != "zero" else mase

    def naive(grouping: Grouping) -> Estimate:
        return metric.estimate(Sums(measurer.context, grouping, len(scene.sample.runs)))

    whole = scene.overall
    if grouper.parts.total(lambda data: int(_lacks_naive(data).sum())):
        whole = grouper.select("naive", [{}], _lacks_naive)
    reference, models = naive(whole), {}
    if np.isnan(reference.value[0, 0]):
        return None
    for model in scene.shown_runs:
        if own := measurer.estimates(whole, model, [metric]).get(metric.id):
            p = paired_test(own, reference).p[0, 0] if metric.interval else np.nan
            models[model] = float(own.value[0, 0]), float(p)
    steps: list[Group | None] = [{} for _ in range(min(_longest(scene), MAX_STEPS))]
    by_horizon = naive(grouper.select("naive", steps, _steps_with_naive, len(steps))).value[:, 0]
    return Naive(metric, float(reference.value[0, 0]), by_horizon, models, 1 - measurer.context.confidence)


def naive_findings(naive: Naive | None) -> Iterator[Finding]:
    if naive is None:
        return
    for model, (value, p) in naive.models.items():
        if naive.is_beaten_by(model) and not p >= naive.level:
            continue
        digits = Digits.fitting([value, naive.value], unit=naive.metric.unit)
        detail = f"Its {in_sentence(naive.metric.title)} is {digits(value)}, against {digits(naive.value)}"
        if naive.is_beaten_by(model):
            claim, detail = "is not clearly better than", f"{detail}, which could be chance"
        else:
            claim = "is worse than" if p < naive.level else "does not beat"
        yield finding("no_better_than_naive", model, f"{model} {claim} the seasonal naive forecast", f"{detail}.")


def _thirds(data: Dataset, short: int, long: int) -> Array:
    step = np.asarray(data.columns[HORIZON])
    return np.select([step <= short, step >= long], [0, 1], 2)


def reversals(scene: Scene) -> Iterator[Finding]:
    """Between the leader and each other featured model, one is surely behind on the last third of the steps, although
    it is ahead on the first third: surely so, or overall too."""
    measurer, metric, longest = scene.measurer, scene.measurer.primary, _longest(scene)
    leader, *others = scene.featured
    if longest < 2 or not others or metric.interval is None:
        return
    short = max(longest // 3, 1)
    long = longest - short + 1
    grouping = scene.grouper.select("thirds", [{}, {}], _thirds, short, long)
    each = {model: measurer.estimates(grouping, model, [metric])[metric.id] for model in scene.featured}
    for other in others:
        sure = paired_test(each[leader], each[other]).p[:, 0] < (1 - measurer.context.confidence) / len(others)
        early, late = metric.badness(each[other].value[:, 0]) - metric.badness(each[leader].value[:, 0])
        if sure[1] and early * late < 0 and (early > 0 or sure[0]):
            first, last = (leader, other) if early > 0 else (other, leader)
            values = np.array([each[first].value[:, 0], each[last].value[:, 0]])
            digits = Digits.fitting(values.ravel(), unit=metric.unit).apart(*values[:, 0]).apart(*values[:, 1])
            detail = (
                f"Its {in_sentence(metric.title)} is {digits(values[0, 0])} against {digits(values[1, 0])} up to step "
                f"{short}, but {digits(values[0, 1])} against {digits(values[1, 1])} from step {long}."
            )
            yield finding("lead_reverses", first, f"{first} loses its lead over {last} at long horizons", detail)
