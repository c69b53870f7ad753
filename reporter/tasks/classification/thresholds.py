"""Turning scores into labels."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from reporter.config.keys import Model
from reporter.core.arrays import Array
from reporter.core.dataset import Dataset, Prediction, Problem
from reporter.core.parts import Parts
from reporter.core.quantiles import Run as Sorted
from reporter.core.quantiles import quantiles
from reporter.core.text import percent, plain
from reporter.data.study import Run, Sample
from reporter.data.tables import Member
from reporter.errors import InputError

USUAL = {"probability": 0.5, "logit": 0.0}


def with_thresholds(sample: Sample, members: Sequence[Member]) -> Sample:
    """A file's own labels stand, unless the model has a `threshold`."""
    settings = [member.input.settings for member in members]
    thresholds = [_threshold(sample, index, model) for index, model in enumerate(settings)]
    runs = [_noted(*own) for own in zip(sample.runs, thresholds, settings, strict=True)]
    return replace(sample, runs=runs, parts=sample.parts.map(_apply, thresholds, sample.problem))


def _threshold(sample: Sample, index: int, model: Model) -> float | None:
    """The score from which a row is positive."""
    if model.threshold is None:
        return None if "predicted" in sample.runs[index].outputs else USUAL.get(model.scale)
    if (budget := model.threshold.top or model.threshold.fpr) is None:
        return model.threshold.value
    return _within_budget(sample.parts, index, budget, sample.problem.positive if model.threshold.fpr else None)


def _within_budget(parts: Parts[Dataset], index: int, budget: float, without: int | None) -> float:
    highest_unflagged = float(quantiles(parts.map(_sorted, index, without), np.array([[1 - budget]]))[0, 0])
    if np.isnan(highest_unflagged):
        raise InputError("`threshold: {fpr: }` needs negative rows, and there are none. Give a number.")
    above = parts.total(_next_score, index, highest_unflagged)
    return min(above, default=float(np.nextafter(highest_unflagged, np.inf)))


def _sorted(data: Dataset, index: int, without: int | None) -> list[Sorted]:
    rows = slice(None) if without is None else np.flatnonzero(data.actual != without)
    return [Sorted.of(data.runs[index].scores[0], data.weight, rows)]


def _next_score(data: Dataset, index: int, floor: float) -> list[float]:
    scores = data.runs[index].scores[0]
    above = scores[scores > floor]
    return [float(above.min())] if len(above) else []


def _noted(run: Run, threshold: float | None, model: Model) -> Run:
    if threshold is None:
        return run
    budget = ""
    if model.threshold and (share := model.threshold.top or model.threshold.fpr):
        budget = f", which flags at most {percent(share)} of the {'rows' if model.threshold.top else 'negatives'} here"
    reading = f"{run.reading.removesuffix('.')}; positive from {plain(threshold)}{budget}."
    return replace(run, threshold=threshold, outputs=run.outputs | {"predicted"}, reading=reading)


def _apply(data: Dataset, thresholds: Sequence[float | None], problem: Problem) -> Dataset:
    def decide(run: Prediction, threshold: float) -> Array:
        flags = np.stack([column >= threshold for column in run.scores])
        return flags if problem.multilabel else (flags[0] == problem.positive).astype(np.int32)

    runs = zip(data.runs, thresholds, strict=True)
    return replace(data, runs=[run if t is None else replace(run, predicted=decide(run, t)) for run, t in runs])
