"""The order of the models on the primary metric, and which of them are surely behind the first."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from reporter.core.metric import Metric
from reporter.core.paired import holm
from reporter.core.table import Table

FEATURED = 5


@dataclass(frozen=True)
class Standing:
    """A model that is neither tied with the leader nor behind it could not be tested."""

    ranking: list[str]  # best first
    tied: list[str]
    behind: list[str]
    featured: list[str]  # the leaders and the baseline, which get charts


def ranked(overall: Table, metric: Metric, baseline: str) -> list[str]:
    """The baseline wins an exact tie, and an undefined value comes last."""

    def order(model: str) -> tuple[float, bool]:
        value = overall.values[model][metric.id].value[0, 0]
        return np.inf if np.isnan(value) else metric.badness(value), model != baseline

    return sorted(overall.values, key=order)


def standing(
    ranking: list[str], overall: Table, metric: Metric, baseline: str, level: float, p_value: Callable[[str], float]
) -> Standing:
    """`p_value` tests a model against the leader, and gives NaN where it cannot.

    The leader was picked for its result, so the `level` is shared among all pairs of models, not only the leader's.
    A pair with the baseline keeps its verdict.
    """
    leader, *others = ranking
    challengers = list(overall.differences)
    adjusted = holm(np.array([overall.differences[model][metric.id].test.p[0, 0] for model in challengers]))
    against_baseline = dict(zip(challengers, adjusted, strict=True))

    def adjusted_p(model: str) -> float:
        if baseline in (model, leader):
            return float(against_baseline[leader if model == baseline else model])
        return p_value(model) * len(ranking) * len(others) / 2

    p = {model: adjusted_p(model) for model in others}
    shown = [*ranking[: FEATURED - 1], baseline] if len(ranking) > FEATURED else ranking
    return Standing(
        ranking,
        tied=[model for model in others if p[model] >= level],
        behind=[model for model in others if p[model] < level],
        featured=[model for model in ranking if model in shown],
    )
