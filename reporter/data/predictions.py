"""From a model's columns to its labels, scores and probabilities."""

from dataclasses import replace
from functools import reduce

import numpy as np

from reporter.config.keys import Model
from reporter.config.yaml_text import flow
from reporter.core.arrays import Array, logistic, members
from reporter.core.dataset import Dataset, Prediction, Problem, most_probable
from reporter.core.parts import Parts
from reporter.core.quantiles import Run, quantiles
from reporter.core.text import quote
from reporter.data import conventions
from reporter.data.roles import Outputs
from reporter.errors import InputError


def interpret(
    actual: Array, predicted: list[Array], scores: list[Array], outputs: Outputs, model: Model, problem: Problem
) -> Prediction:
    """Binary and multilabel scores get their labels later, once the threshold is known."""
    given = None if not predicted else np.stack(predicted) == 1 if problem.task == "multilabel" else predicted[0]
    if not scores:
        return Prediction(given, [], [])
    if problem.task == "multiclass":
        labels = most_probable(scores)[0] if given is None else given
        scores = _softmax(scores) if model.scale == "logit" else scores
        return Prediction(labels, scores, [] if model.scale == "rank" else scores, _chosen(scores, actual))
    if problem.task == "binary":
        scores = [_positive_score(given, scores, outputs, model, problem)]
    if model.scale == "logit":
        return Prediction(given, scores, list(map(logistic, scores)))
    return Prediction(given, scores, [] if model.scale == "rank" else scores)


def _positive_score(
    given: Array | None, scores: list[Array], outputs: Outputs, model: Model, problem: Problem
) -> Array:
    if outputs.confidence:
        return np.where(given == problem.positive, scores[0], 1 - scores[0])
    if len(scores) == 2:
        own, other = scores[problem.positive], scores[1 - problem.positive]
        return own if model.scale == "probability" else own - other
    if outputs.score or problem.classes[problem.positive] in outputs.probabilities:
        return scores[0]
    return 1 - scores[0] if model.scale == "probability" else -scores[0]


def _chosen(columns: list[Array], labels: Array) -> Array:
    """Each row's value in the column of its label."""
    chosen = np.empty(len(labels))
    for column, rows in zip(columns, members(labels, len(columns)), strict=True):
        chosen[rows] = column.take(rows)
    return chosen


def _softmax(logits: list[Array]) -> list[Array]:
    top = reduce(np.maximum, logits)
    odds = [np.exp(column - top) for column in logits]
    total = reduce(np.add, odds)
    return [column / total for column in odds]


def find_threshold(data: Parts[Dataset], index: int, model: Model, outputs: Outputs, problem: Problem) -> float | None:
    """The score from which a row is positive; None where the file's own labels stand, or there can be none."""
    if model.threshold is None:
        unlabelled = not outputs.predicted and problem.task in ("binary", "multilabel")
        return {"probability": 0.5, "logit": 0.0, "rank": None}[model.scale] if unlabelled else None
    if (budget := model.threshold.top or model.threshold.fpr) is None:
        return model.threshold.value
    runs = data.map(_score_runs, index, problem.positive if model.threshold.fpr else None)
    highest_unflagged = float(quantiles(runs, np.array([[1 - budget]]))[0, 0])
    if np.isnan(highest_unflagged):
        raise InputError("`threshold: {fpr: }` needs negative rows, and there are none. Give a number.")
    above = data.total(_next_score, index, highest_unflagged)
    return min(above, default=float(np.nextafter(highest_unflagged, np.inf)))


def _score_runs(data: Dataset, index: int, without: int | None) -> list[Run]:
    rows = slice(None) if without is None else np.flatnonzero(data.actual != without)
    return [Run.of(data.runs[index].scores[0], data.weight, rows)]


def _next_score(data: Dataset, index: int, floor: float) -> list[float]:
    scores = data.runs[index].scores[0]
    above = scores[scores > floor]
    return [float(above.min())] if len(above) else []


def apply_thresholds(data: Dataset, thresholds: list[float | None], problem: Problem) -> Dataset:
    def decide(model: Prediction, threshold: float) -> Array:
        flags = np.stack([column >= threshold for column in model.scores])
        return flags if problem.task == "multilabel" else (flags[0] == problem.positive).astype(np.int32)

    models = zip(data.runs, thresholds, strict=True)
    return replace(data, runs=[m if t is None else replace(m, predicted=decide(m, t)) for m, t in models])


def refuse_wrong_score(data: Parts[Dataset], index: int, outputs: Outputs, problem: Problem, name: str) -> None:
    """A guessed score has to fit the labels in its own file."""
    ends = np.array(data.total(_score_ends, index, problem.positive))
    (low_flagged, low_rest), (high_flagged, high_rest) = ends[:, 0].min(0), ends[:, 1].max(0)
    column, positive = outputs.score, problem.classes[problem.positive]
    keep = f"If it is the score of {quote(positive)}, say so: `columns: {{score: {flow(column)}}}`."
    if high_rest > low_flagged >= 0.5 <= low_rest and max(high_flagged, high_rest) <= 1:
        raise InputError(
            f"{name}: {quote(column)} is never below 0.5, and no threshold on it gives the file's labels, so it looks "
            f"like the confidence in the predicted class. If it is, rename it to prediction_score. {keep}"
        )
    if -np.inf < high_flagged < low_rest < np.inf:
        other = problem.classes[1 - problem.positive]
        raise InputError(
            f"{name}: {quote(column)} is lowest where the file predicts {quote(positive)}, so it looks like the score "
            f"of {quote(other)}. If it is, set `columns: {{probabilities: {flow({other: column})}}}`. {keep}"
        )
    if high_rest > low_flagged and conventions.key(column or "") == conventions.VAGUE_SCORE:
        raise InputError(
            f"{name}: no threshold on {quote(column)} gives the file's labels, so it may not be this model's. "
            f"If it is not, name the labels alone: `columns: {{predicted: {flow(outputs.predicted[0])}}}`. {keep}"
        )


def refuse_bare_confidence(data: Parts[Dataset], index: int, column: str, name: str) -> None:
    """Without labels to check it against, a column that is just called score must at least go both ways."""
    lowest, classes = data.total(_lowest_score, index)
    if min(lowest) >= 0.5 and len(classes) > 1:
        raise InputError(
            f"{name}: {quote(column)} is never below 0.5, so it looks like the confidence in the predicted class. If "
            "it is, rename it to prediction_score and name the predicted labels with `columns: {predicted: NAME}`. "
            f"If it is the score of the positive class, say so: `columns: {{score: {flow(column)}}}`."
        )


def _lowest_score(data: Dataset, index: int) -> tuple[list[float], set[int]]:
    return [data.runs[index].scores[0].min(initial=np.inf)], set(np.flatnonzero(np.bincount(data.actual)).tolist())


def _score_ends(data: Dataset, index: int, positive: int) -> list[list[list[float]]]:
    model = data.runs[index]
    flagged = np.asarray(model.predicted == positive)
    sides = [model.scores[0].compress(flags) for flags in (flagged, ~flagged)]
    return [[[side.min(initial=np.inf) for side in sides], [side.max(initial=-np.inf) for side in sides]]]
