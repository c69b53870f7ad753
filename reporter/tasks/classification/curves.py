"""The data behind the classification charts, from all rows and thinned to what a chart can show."""

import numpy as np

from reporter.core.arrays import Array, logistic
from reporter.core.intervals import critical, wilson
from reporter.core.ranks import Tally
from reporter.core.sums import Rows, Sums
from reporter.data.study import Run
from reporter.results.rows import Series
from reporter.tasks.classification.cuts import cut_series
from reporter.tasks.classification.labels import negative, positive
from reporter.tasks.classification.ranking import RECALLS
from reporter.tasks.classification.scores import Calibration, calibration, claims, rankings
from reporter.tasks.exhibits import rounded

POINTS = 120
TOP_SHARES = (0.01, 0.05, 0.1, 0.2, 0.5)
SCORE_BINS = 30


def score_series(sums: Sums, run: Run) -> dict[str, Series]:
    series: dict[str, Series] = {}
    for_classes = sums.cached(rankings) if "scores" in run.outputs else []
    if for_classes and for_classes[0].tally:
        series = _binary(for_classes[0].tally, sums, run.scale, run.threshold)
    elif curves := [ranking.false_alarms for ranking in for_classes if ranking.false_alarms]:
        series = _averaged(curves)
    if "probabilities" in run.outputs and not sums.problem.multilabel:
        series |= _calibration(sums)
    return series


def _spaced(progress: Array) -> Array:
    """Indices that are evenly spaced along a rising quantity, with both ends."""
    if len(progress) <= 2 * POINTS:
        return np.arange(len(progress))
    marks = np.searchsorted(progress, np.linspace(progress[0], progress[-1], POINTS))
    return np.union1d(marks[:-1], [len(progress) - 1])


def _binary(tally: Tally, sums: Sums, scale: str, threshold: float | None) -> dict[str, Series]:
    hits, alarms = np.append(0, tally.hits[::-1]), np.append(0, tally.alarms[::-1])  # from flagging nothing to all
    positives, everyone = hits[-1], hits[-1] + alarms[-1]
    points = np.union1d([0], _spaced(hits / positives + alarms / alarms[-1]))
    flagged = hits[points] + alarms[points]
    series = {
        "recall": rounded(hits[points] / positives),
        "fpr": rounded(alarms[points] / alarms[-1]),
        "precision": rounded(hits[points] / flagged),
        "flagged": rounded(flagged / everyone),
        "top_share": list[float | None](TOP_SHARES),
        "top_recall": rounded(np.interp(np.array(TOP_SHARES) * everyone, hits + alarms, hits) / positives),
    }

    def shown(scores: Array) -> Array:
        return logistic(scores) if scale == "logit" else scores

    hits, alarms, edges = tally.hits[1::2], tally.alarms[1::2], shown(tally.edges)  # each positive's score as threshold
    points = _spaced((edges - edges[0]) / ((edges[-1] - edges[0]) or 1) - hits / positives)
    if sums.problem.costs:
        costs = (sums.problem.costs[0] * alarms + sums.problem.costs[1] * (positives - hits)) / everyone
        cheapest = int(costs.argmin())
        points = np.union1d(points, [cheapest])
        series["at_cost"] = rounded(costs[points])
        idle = float(sums.problem.costs[1] * positives / everyone)  # of flagging nothing, which has no threshold
        series["cheapest"] = (
            [float(tally.edges[cheapest]), float(costs[cheapest])] if costs[cheapest] < idle else [None, idle]
        )
    series |= cut_series(sums, tally.edges[points], threshold, series.get("cheapest", [None])[0])
    hits, alarms = hits[points], alarms[points]
    series |= {
        "at_threshold": rounded(edges[points], 6),
        "at_flagged": rounded((hits + alarms) / everyone),
        "at_precision": rounded(hits / (hits + alarms)),
        "at_recall": rounded(hits / positives),
        "at_f1": rounded(2 * hits / (hits + alarms + positives)),
        "threshold": rounded(shown(np.array([np.nan if threshold is None else threshold])), 6),
    }
    low, high = (0.0, 1.0) if scale != "rank" else _score_range(sums)
    counts = sums.total(_score_histogram, low, high)
    return series | {
        "score_edges": rounded(np.linspace(low, high, SCORE_BINS + 1), 9),
        "score_positive": rounded(positive(sums, counts.T) / positives),
        "score_negative": rounded(negative(sums, counts.T) / (everyone - positives)),
    }


def _score_range(sums: Sums) -> tuple[float, float]:
    ends = sums.total(lambda rows: [end(rows.output.scores[0]) for end in (np.min, np.max) if len(rows.data)])
    return float(min(ends)), float(max(ends) if max(ends) > min(ends) else min(ends) + max(abs(min(ends)), 1))


def _score_histogram(rows: Rows, low: float, high: float) -> Array:
    score = (rows.output.probabilities or rows.output.scores)[0]
    bins = ((score - low) * (SCORE_BINS / (high - low))).astype(np.int32).clip(0, SCORE_BINS - 1)
    return np.bincount(rows.actual * SCORE_BINS + bins, rows.data.weight, 2 * SCORE_BINS).reshape(2, SCORE_BINS)


def _averaged(curves: list[tuple[Array, Array]]) -> dict[str, Series]:
    """One class against the rest, averaged over the classes at each level of recall."""
    fpr, precision = np.mean(curves, 0)
    return {
        "recall": rounded(np.append(RECALLS, 1)),
        "fpr": rounded(np.append(fpr, 1)),
        "precision": rounded(np.append(precision, np.nan)),
    }


def _gap(rows: Rows) -> Array:
    confidence, came_true = claims(rows)
    return np.asarray(came_true - confidence)


def _calibration(sums: Sums) -> dict[str, Series]:
    bins, rows = sums.cached(calibration), float(sums.effective(lambda s: s.weight)[0])

    def points(bins: Calibration) -> tuple[Array, ...]:
        used = bins.weight[0] > 0
        weight = bins.weight[0, used]
        return weight / weight.sum(), *((part[0, used] / weight).clip(0, 1) for part in (bins.expected, bins.observed))

    even, stated_even, _ = points(bins.merged())
    share, stated, observed = points(bins if sums.problem.positive is not None and rows >= 2000 else bins.merged())
    if sums.design.dependent:
        variance = float(sums.spread(sums.mean(_gap)[..., None]).variance[0, 0])
        rows = float(np.fmin(rows, np.divide((share * observed * (1 - observed)).sum(), variance) or rows))
    low, high = wilson(observed, rows * share, critical(sums.context.confidence))
    by_chance = (even * np.sqrt(2 / np.pi * stated_even * (1 - stated_even) / (rows * even))).sum()
    return {
        "calibration_stated": rounded(stated),
        "calibration_observed": rounded(observed),
        "calibration_low": rounded(low),
        "calibration_high": rounded(high),
        "calibration_chance": rounded(np.array([by_chance])),
    }
