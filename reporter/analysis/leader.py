"""Tests between whole models: over cross-validation folds, and against the leader."""

from dataclasses import dataclass, replace

import numpy as np

from reporter.analysis.measure import Measured, Measurements, Measurer
from reporter.metrics import Metric
from reporter.metrics.catalogue import Estimate
from reporter.metrics.methods import jackknife_test, paired_test
from reporter.metrics.sums import Grouping, Sums
from reporter.stats.paired import Test, corrected_t_test


@dataclass(frozen=True)
class Folds:
    measured: dict[int, Measurements]
    per_repeat: int

    @classmethod
    def of(cls, grouping: Grouping, measured: dict[int, Measurements], repeats: list[str]) -> "Folds | None":
        """None for a single fold, which is an ordinary test set."""
        repetitions = {tuple(group[name] for name in repeats) for group in grouping.groups if group}
        return (
            cls(measured, max(round(len(grouping.groups) / len(repetitions)), 2)) if len(grouping.groups) > 1 else None
        )

    def test(self, metric: Metric, model: int, other: int) -> Test:
        a, b = (self.measured[index][metric.id].value for index in (model, other))
        test = corrected_t_test(a - b, 1 / (self.per_repeat - 1))
        if metric.better == "zero":
            return replace(test, p=np.maximum(test.p, corrected_t_test(a + b, 1 / (self.per_repeat - 1)).p))
        return test


def tied_with(
    leader: int,
    others: list[int],
    metric: Metric,
    overall: Grouping,
    measured: dict[int, Measured],
    measurer: Measurer,
    folds: Folds | None,
) -> list[int]:
    """The models that a paired test cannot tell from the leader.

    The leader was picked for its result, so the level is shared among all pairs of models, not only the leader's.
    """
    context = measurer.against(leader).context
    level = (1 - context.confidence) / max(len(measured) * (len(measured) - 1) / 2, 1)
    column = metric.column(context.problem)

    def estimate(model: int) -> Estimate:
        return Estimate(metric, Sums(context, overall, model), np.asarray(measured[model].replicates))

    best = estimate(leader)

    def p_value(model: int) -> float:
        if folds:
            return float(folds.test(metric, model, leader).p[0, column])
        p = float(jackknife_test(estimate(model), best).p[0, column])
        # Where the outcome is beyond doubt, the exact test is not worth another pass over the rows.
        return p if p < level * 1e-9 else float(paired_test(estimate(model), best).p[0, column])

    return [model for model in others if metric.interval is None or not p_value(model) < level]
