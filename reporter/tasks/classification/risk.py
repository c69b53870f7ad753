"""The figures that a model review asks of a binary classifier: Gini, KS and the selection rate."""

from dataclasses import replace

import numpy as np
from scipy import special

from reporter.core import methods
from reporter.core.arrays import Array
from reporter.core.methods import actual, bounded, of_all_rows, through
from reporter.core.metric import Estimate, Interval, metric
from reporter.core.paired import Test, mcnemar
from reporter.core.sums import Sums
from reporter.tasks.classification.labels import changes, negative, positive, predicted
from reporter.tasks.classification.scores import auc_interval, delong_test, rankings, roc_auc, score_metric


def _as_auc(gini: Array) -> Array:
    return np.asarray((gini + 1) / 2)


def _as_gini(auc: Array) -> Array:
    return np.asarray(2 * auc - 1)


def _gini_test(model: Estimate, other: Estimate) -> Test | None:
    test = delong_test(*(replace(own, replicates=_as_auc(own.replicates)) for own in (model, other)))
    return test and replace(test, centre=2 * test.centre, error=2 * test.error)


@score_metric(
    "Gini",
    formula="2 × ROC AUC − 1",
    lowest=-1,
    interval=through(_as_auc, auc_interval, _as_gini),
    test=_gini_test,
    undefined=roc_auc.undefined,
)
def gini(sums: Sums) -> Array:
    """ROC AUC on a scale where 0 is guessing and 1 is perfect. It is also called the accuracy ratio or Somers' D."""
    return _as_gini(roc_auc(sums))


def _optimism(estimate: Estimate) -> Array:
    """What KS gains on average by being measured at the cut that suits these rows best.

    Near that cut the true gap is a parabola and its noise a Brownian motion, whose peak has a known mean (Groeneboom
    1989). The parabola is that of two normal distributions with this KS.
    """
    variance = (1 / estimate.sums.effective(actual)).sum(1, keepdims=True)
    half_distance = special.ndtri((1 + estimate.value.clip(0, 1 - 1e-12)) / 2)
    curvature = 2 * half_distance * np.sqrt(2 * np.pi) * np.exp(half_distance**2 / 2)
    return np.asarray(np.minimum(np.cbrt(variance**2 / curvature), np.sqrt(variance)))


# At a fixed cut, KS is the balanced accuracy on Gini's scale.
_at_fixed_cut = through(_as_auc, bounded(equal_classes=True), _as_gini)


def _ks_interval(estimate: Estimate) -> Interval:
    """The upper end does not move, since scores with a few distinct values gain nothing from the choice of a cut."""
    interval = _at_fixed_cut(estimate)
    return replace(interval, low=interval.low - _optimism(estimate))


def _ks_test(model: Estimate, other: Estimate) -> Test:
    """One model may gain from the choice of a cut where the other does not."""
    return methods.jackknife_test(model, other, np.maximum(_optimism(model), _optimism(other)) ** 2)


@score_metric(
    "KS",
    formula="max |recall − false positive rate|, over the thresholds",
    interval=_ks_interval,
    test=_ks_test,
    undefined=roc_auc.undefined,
)
def ks(sums: Sums) -> Array:
    """The Kolmogorov-Smirnov statistic: the largest gap between the shares of the positive and of the negative rows
    that any one threshold flags. 0 is guessing and 1 is perfect."""
    return np.asarray(sums.cached(rankings)[0].separation)


def _selection_test(model: Estimate, other: Estimate) -> Test | None:
    """A row that only this model flags is a positive that it fixes, or a negative that it breaks.

    The test is the same for both classes, as their rates add up to 1.
    """
    if not (model.countable and other.countable):
        return None
    sums = model.sums
    fixed, broken = changes(sums, other.sums.run)
    gained, lost = positive(sums, fixed) + negative(sums, broken), positive(sums, broken) + negative(sums, fixed)
    return mcnemar(model.value - other.value, gained[:, None], lost[:, None], sums.rows[:, None])


@metric("Selection rate", "neither", "(TP + FP) / all", per_class=True, interval=of_all_rows, test=_selection_test)
def selection_rate(sums: Sums) -> Array:
    """The share of rows that the model predicts as a class, rightly or not."""
    return np.asarray(predicted(sums) / sums.weight[..., None])


METRICS = (gini, ks, selection_rate)
