"""Metrics of scores and probabilities."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from reporter.core import intervals, methods
from reporter.core.arrays import Array
from reporter.core.dataset import most_probable
from reporter.core.methods import actual, of_all_rows
from reporter.core.metric import Estimate, Interval, metric
from reporter.core.paired import Test, t_test
from reporter.core.quantiles import Run, quantiles
from reporter.core.sums import Rows, Sums
from reporter.tasks.classification.labels import averages, positive
from reporter.tasks.classification.ranking import Ranking, delong_variance, rank

EPSILON = float(np.finfo(float).eps)
DELONG_ROWS = 30
CALIBRATION_BINS = 15
TOP_SPLITS = (0.98, 0.995)  # the last bin is kept in three, as a rare class has all its high scores there


def rankings(sums: Sums) -> list[Ranking]:
    if sums.problem.positive is not None:
        return [rank(sums, 0, sums.problem.positive)]
    return [rank(sums, label, label) for label in range(len(sums.problem.classes))]


def _side_sizes(sums: Sums) -> tuple[Array, Array]:
    """The effective numbers of positives and negatives behind each ranking."""
    own = [sums.problem.positive] if sums.problem.positive is not None else slice(None)
    return sums.effective(actual)[:, own], sums.effective(lambda s: s.weight[..., None] - actual(s))[:, own]


def _withheld(estimate: Estimate) -> methods.Withheld:
    return methods.unreliable(estimate.spread, estimate.sums) if estimate.sums.design.dependent else ()


def auc_interval(estimate: Estimate) -> Interval:
    """Newcombe's score interval, scaled to the observed variance as far as the rows allow."""
    positives, negatives = _side_sizes(estimate.sums)
    auc = estimate.value
    evidence = np.minimum(positives, negatives) * 2 * np.minimum(auc, 1 - auc)
    effect, z = methods.design_effect(estimate, intervals.auc_variance(auc, positives, negatives), evidence)
    ends = intervals.score_interval(auc, lambda true: effect * intervals.auc_variance(true, positives, negatives), z)
    return Interval(*ends, _withheld(estimate))


def delong_test(model: Estimate, other: Estimate) -> Test | None:
    if not (model.countable and other.countable):
        return None
    own, others = (estimate.sums.cached(rankings)[0].placements for estimate in (model, other))
    if own is None or others is None:
        return None
    smaller = methods.smaller_class(model)
    variance = model.sums.remember((delong_variance, other.sums.run), lambda: delong_variance(model.sums, own, others))
    variance = np.where(smaller >= methods.MIN_CLASS_ROWS, variance, np.nan)
    normal = (smaller >= DELONG_ROWS) & (model.sums.grouping.overall)
    name = "DeLong" if normal.all() else "DeLong, with t"
    return t_test(name, model.value - other.value, variance, np.where(normal, np.inf, smaller - 1), smaller)


def true_probability(rows: Rows) -> Array:
    """The probability given to what actually happened; for multilabel, one row of them per class."""
    columns = rows.output.probabilities
    if rows.problem.positive is not None:
        return np.asarray(np.abs(columns[0] - (rows.actual != rows.problem.positive)))
    if rows.problem.multilabel:
        return np.asarray(np.abs(np.array(columns) - ~rows.actual))
    return np.asarray(rows.output.actual_score)


def _mean_over_labels(values: Array) -> Array:
    return np.asarray(values.mean(0)) if values.ndim == 2 else values


def surprise(rows: Rows) -> Array:
    return _mean_over_labels(-np.log(true_probability(rows).clip(EPSILON, 1 - EPSILON)))


def squared_miss(rows: Rows) -> Array:
    miss = (1 - (true := true_probability(rows))) ** 2
    if rows.problem.positive is not None or rows.problem.multilabel:
        return _mean_over_labels(miss)
    miss -= true**2
    for column in rows.output.probabilities:
        miss += column * column
    return np.asarray(np.maximum(miss, 0))


score_metric = partial(metric, better="higher", needs="scores", rests_on_classes=True)
probability_metric = partial(
    metric, better="lower", needs="probabilities", interval=methods.class_loss, loss=squared_miss
)


@score_metric(
    "ROC AUC",
    formula="P(a positive scores above a negative)",
    interval=auc_interval,
    test=delong_test,
    undefined="the actual values hold only one class",
)
def roc_auc(sums: Sums) -> Array:
    """The chance that a random positive row scores higher than a random negative one, ties counting half. 0.5 is
    guessing and 1 is perfect. It does not depend on the threshold."""
    return np.stack([ranking.auc for ranking in sums.cached(rankings)], axis=-1)


roc_auc_per_class = replace(roc_auc, per_class=True)
roc_auc_macro, roc_auc_weighted = averages(roc_auc_per_class, undefined_as_zero=False)


def _precision_interval(estimate: Estimate) -> Interval:
    """The wider of Wilson's and the logit interval, with the positives as trials, scaled to the observed variance."""
    positives, value = _side_sizes(estimate.sums)[0], estimate.value
    effect, z = methods.design_effect(estimate, value * (1 - value) / positives, positives * (1 - value))
    wilson, logit = (method(value, positives / effect, z) for method in (intervals.wilson, intervals.logit))
    return Interval(np.fmin(wilson[0], logit[0]), np.fmax(wilson[1], logit[1]), _withheld(estimate))


@score_metric(
    "Average precision",
    formula="Σ precision × gain in recall, over the thresholds",
    interval=_precision_interval,
    support=lambda sums: positive(sums, actual(sums)),
    undefined="no row is positive",
)
def average_precision(sums: Sums) -> Array:
    """The area under the precision-recall curve. Guessing scores the share of positives, and 1 is perfect."""
    return np.asarray(sums.cached(rankings)[0].average_precision)


@probability_metric("Log loss", formula="mean(−ln p(actual class))", unit="number", loss=surprise)
def log_loss(sums: Sums) -> Array:
    """How surprised the model is by what happened. Being confident and wrong costs the most."""
    return sums.mean(surprise)


@probability_metric("Brier score", formula="mean((probability − outcome)²)", unit="number")
def brier(sums: Sums) -> Array:
    """The squared error of the probabilities, summed over the classes of a multiclass task. 0 is perfect."""
    return sums.mean(squared_miss)


@dataclass(frozen=True)
class Calibration:
    """By group and bin: the weight, the sum of the probabilities, and the weight of the rows that came true."""

    weight: Array
    expected: Array
    observed: Array

    def merged(self) -> "Calibration":
        """With the last bin in one piece."""
        starts = np.arange(CALIBRATION_BINS)
        return Calibration(*(np.add.reduceat(sums, starts, 1) for sums in (self.weight, self.expected, self.observed)))


def claims(rows: Rows) -> tuple[Array, Array]:
    """The probability whose calibration is judged, and whether its class came true."""
    if rows.problem.positive is not None:
        return rows.output.probabilities[0], rows.actual == rows.problem.positive
    labels, confidence = most_probable(rows.output.probabilities)
    return confidence, labels == rows.actual


def _confidence_runs(rows: Rows) -> tuple[list[Run], list[Run]]:
    confidence, came_true = claims(rows)
    groups = rows.cells.members
    true_rows = [np.flatnonzero(came_true)] if groups is None else [g.compress(came_true.take(g)) for g in groups]
    weight = rows.data.weight
    return [Run.of(confidence, weight, g) for g in rows.cells.rows], [Run.of(confidence, weight, g) for g in true_rows]


def _bin_sums(runs: tuple[list[Run], list[Run]], edges: Array) -> Array:
    sums = []
    for every, true, tops in zip(*runs, edges, strict=True):
        ends = every.positions(tops)
        mass = every.values if every.cumulative is None else every.values * np.diff(every.cumulative)
        expected = np.cumsum([piece.sum() for piece in np.split(mass, ends[:-1])])
        sums.append(np.diff([every.weight_before(ends), expected, true.weight_before(true.positions(tops))], prepend=0))
    return np.array(sums)


def calibration(sums: Sums) -> Calibration:
    """Bins of equal weight. Equal probabilities stay in one bin."""
    runs = sums.map(_confidence_runs)
    shares = np.tile(
        [*np.arange(1, CALIBRATION_BINS) / CALIBRATION_BINS, *TOP_SPLITS, 1], (len(sums.grouping.groups), 1)
    )
    edges = quantiles(runs.map(lambda pair: pair[0]), shares)
    edges[:, -1] = np.inf
    return Calibration(*runs.total(_bin_sums, edges).swapaxes(0, 1))


@probability_metric("Calibration error", formula="mean |observed − predicted| over 15 equal bins", interval=None)
def ece(sums: Sums) -> Array:
    """How far the stated probabilities (multiclass: of the top class) are from how often things happen. Chance alone
    keeps it above 0, so it has no interval."""
    bins = sums.cached(calibration).merged()
    return sums.exact(np.abs(bins.observed - bins.expected).sum(1) / bins.weight.sum(1))


def _in_top_five(rows: Rows) -> Array:
    """The predicted label is the first guess. Of tied classes the earlier ranks higher, as it does for that label."""
    true, actual, predicted = np.asarray(rows.output.actual_score), rows.actual.astype(np.int16), rows.predicted
    ahead = np.zeros(len(true), np.int16)
    for index, column in enumerate(rows.output.scores):
        ahead += (column > true) | ((column == true) & (index < actual)) | (predicted == index)
    return np.asarray((ahead < 5) | (predicted == actual))


@metric(
    "Top-5 accuracy",
    "higher",
    "actual class among the 5 most probable / all",
    needs="scores",
    interval=of_all_rows,
    when=lambda problem: len(problem.classes) > 5,
    loss=lambda rows: ~_in_top_five(rows),
)
def top_5_accuracy(sums: Sums) -> Array:
    """The share of rows whose actual class is among the model's five best guesses."""
    return sums.mean(_in_top_five)


BINARY = (roc_auc, average_precision, log_loss, brier, ece)
MULTILABEL = (roc_auc_per_class, roc_auc_macro, roc_auc_weighted, log_loss, brier)
MULTICLASS = (*MULTILABEL, ece, top_5_accuracy)
