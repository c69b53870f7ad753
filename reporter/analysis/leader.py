"""Tests between whole models: over cross-validation folds, and against the leader."""

from dataclasses import dataclass, replace

import numpy as np

from reporter.analysis.measure import Measured, Measurements
from reporter.core.direction import badness
from reporter.core.methods import jackknife_test, paired_test
from reporter.core.metric import Estimate, Metric
from reporter.core.paired import Test, corrected_t_test
from reporter.core.sums import Context, Grouping, Sums


@dataclass(frozen=True)
class Folds:
    measured: dict[int, Measurements]
    per_repeat: int

    @classmethod
    def of(cls, grouping: Grouping, measured: dict[int, Measurements], per_repeat: int) -> "Folds | None":
        """None for a single fold, which is an ordinary test set."""
        return cls(measured, per_repeat) if len(grouping.groups) > 1 else None

    def test(self, metric: Metric, model: int, other: int) -> Test:
        a, b = (self.measured[index][metric.id].value for index in (model, other))
        test = corrected_t_test(a - b, 1 / (self.per_repeat - 1))
        if metric.better == "zero":
            return replace(test, p=np.maximum(test.p, corrected_t_test(a + b, 1 / (self.per_repeat - 1)).p))
        return test


@dataclass(frozen=True)
class Race:
    """The models on the primary metric."""

    metric: Metric
    overall: Grouping
    measured: dict[int, Measured]
    context: Context

    def ranking(self) -> list[int]:
        """Best first. The baseline wins an exact tie, and an undefined value comes last."""

        def order(model: int) -> tuple[float, bool]:
            value = self.measured[model].value[0, self.metric.column(self.context.problem)]
            return np.inf if np.isnan(value) else badness(value, self.metric.better), model != self.context.baseline

        return sorted(self.measured, key=order)

    def tied_with_leader(self, verdicts: dict[int, str], folds: Folds | None) -> list[int]:
        """The models that a paired test cannot tell from the leader. A pair with the baseline keeps its verdict.

        The leader was picked for its result, so the level is shared among all pairs of models, not only the leader's.
        """
        leader, *others = self.ranking()
        baseline, column = self.context.baseline, self.metric.column(self.context.problem)
        level = (1 - self.context.confidence) / max(len(self.measured) * len(others) / 2, 1)
        context = replace(self.context, baseline=leader)

        def estimate(model: int) -> Estimate:
            return Estimate(
                self.metric, Sums(context, self.overall, model), np.asarray(self.measured[model].replicates)
            )

        best = estimate(leader)

        def is_behind(model: int) -> bool:
            if baseline in (model, leader) or self.metric.interval is None:
                return self.metric.interval is not None and verdicts[leader if model == baseline else model] in (
                    "better",
                    "worse",
                )
            if folds:
                return bool(folds.test(self.metric, model, leader).p[0, column] < level)
            # Where the outcome is beyond doubt, the exact test is not worth another pass over the rows.
            certain = jackknife_test(estimate(model), best).p[0, column] < level * 1e-9
            return bool(certain or paired_test(estimate(model), best).p[0, column] < level)

        return [model for model in others if not is_behind(model)]
