"""The data behind the classification charts, from all rows and thinned to what a chart can show."""

from itertools import pairwise

import numpy as np

from reporter.core.arrays import Array, logistic
from reporter.core.intervals import critical, wilson
from reporter.core.ranks import Tally
from reporter.core.sums import Rows, Sums
from reporter.data.study import Run
from reporter.results.rows import Series
from reporter.tasks.classification.cuts import Cuts, Loss, oriented, shortest
from reporter.tasks.classification.labels import negative, positive
from reporter.tasks.classification.ranking import RECALLS
from reporter.tasks.classification.scores import Calibration, calibration, claims, rankings
from reporter.tasks.exhibits import rounded

POINTS = 120
TOP_SHARES = (0.01, 0.05, 0.1, 0.2, 0.5)
SCORE_BINS = 30


def score_series(sums: Sums, run: Run, cuts: Cuts | None = None) -> dict[str, Series]:
    """`cuts` are for a binary task."""
    series: dict[str, Series] = {}
    for_classes = sums.cached(rankings) if "scores" in run.outputs else []
    if cuts and (tally := for_classes[0].tally):
        series = _from_the_top(tally) | _by_threshold(tally, cuts, sums, run) | _distribution(sums, run.scale)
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


def _from_the_top(tally: Tally) -> dict[str, Series]:
    hits, alarms = np.append(0, tally.hits[::-1]), np.append(0, tally.alarms[::-1])  # from flagging nothing to all
    positives, everyone = hits[-1], hits[-1] + alarms[-1]
    points = np.union1d([0], _spaced(hits / positives + alarms / alarms[-1]))
    flagged = hits[points] + alarms[points]
    return {
        "recall": rounded(hits[points] / positives),
        "fpr": rounded(alarms[points] / alarms[-1]),
        "precision": rounded(hits[points] / flagged),
        "flagged": rounded(flagged / everyone),
        "top_share": list[float | None](TOP_SHARES),
        "top_recall": rounded(np.interp(np.array(TOP_SHARES) * everyone, hits + alarms, hits) / positives),
    }


def _charted(scores: Array, scale: str) -> Array:
    """Logits are charted as probabilities, and other scores as their file has them."""
    return logistic(scores) if scale == "logit" else -scores if scale == "reversed" else scores


def _by_threshold(tally: Tally, cuts: Cuts, sums: Sums, run: Run) -> dict[str, Series]:
    """Exact counts at a spread of round thresholds, the run's own and the cheapest, each as a config takes it."""
    positives, negatives = cuts.totals
    height = logistic(tally.edges) if run.scale == "logit" else tally.edges
    spread = tally.edges[_spaced((height - height[0]) / ((height[-1] - height[0]) or 1) - tally.hits[1::2] / positives)]
    cost = cuts.cost(sums.problem.costs) if sums.problem.costs else None
    series = _cheapest(cuts, cost) if cost else {}
    marked = [*cuts.stated(spread[:1]), run.threshold, *series.get("cheapest", [])[:1]]
    between = (shortest(*pair) for pair in pairwise(spread.tolist()))
    points = np.unique([*between, *(oriented(own, run.scale) for own in marked if own is not None)])
    hits, alarms = cuts.flagged(points)
    if cost:
        series |= {"at_cost": rounded(cost(hits, alarms)), "cut_cost": cost(hits, alarms).tolist()}
    own = np.nan if run.threshold is None else oriented(run.threshold, run.scale)
    return series | {
        "cut_threshold": [oriented(point, run.scale) for point in points.tolist()],
        "cut_tp": hits.tolist(),
        "cut_fp": alarms.tolist(),
        "cut_totals": [positives, negatives],
        "cut_own": [run.threshold],
        "at_threshold": rounded(_charted(points, run.scale), 6),
        "at_flagged": rounded((hits + alarms) / (positives + negatives)),
        "at_precision": rounded(hits / (hits + alarms)),
        "at_recall": rounded(hits / positives),
        "at_f1": rounded(cuts.f1(hits, alarms)),
        "threshold": rounded(_charted(np.array([own]), run.scale), 6),
    }


def _cheapest(cuts: Cuts, cost: Loss) -> dict[str, Series]:
    """The threshold, or None where flagging nothing is cheapest, and its cost."""
    cut = np.array([cuts.best(cost)])
    return {"cheapest": [cuts.stated(cut)[0] if np.isfinite(cut[0]) else None, float(cost(*cuts.flagged(cut))[0])]}


def _distribution(sums: Sums, scale: str) -> dict[str, Series]:
    low, high = (0.0, 1.0) if scale in ("probability", "logit") else _score_range(sums)
    counts, edges = sums.total(_score_histogram, low, high).T, np.linspace(low, high, SCORE_BINS + 1)
    if scale == "reversed":
        counts, edges = counts[::-1], -edges[::-1]
    shares = counts / counts.sum(0)
    return {
        "score_edges": rounded(edges, 9),
        "score_positive": rounded(positive(sums, shares)),
        "score_negative": rounded(negative(sums, shares)),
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
