"""Turning scores into labels: by a stated threshold, or by one that is found on a test set."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from reporter.config.keys import Threshold
from reporter.config.project import Project
from reporter.core.arrays import Array
from reporter.core.dataset import Dataset, Prediction, Problem
from reporter.core.quantiles import Run as Sorted
from reporter.core.quantiles import quantiles
from reporter.core.text import did_you_mean, plain, quote
from reporter.data.study import NamedSet, Run, Sample, Study
from reporter.errors import InputError
from reporter.results.results import ALL
from reporter.tasks.classification.cuts import Cuts, flagging, oriented

USUAL = {"probability": 0.5, "logit": 0.0}
FLATTERED = (
    "A threshold was picked as the best on the rows that judge it, which flatters the model. "
    "Find it on another test set with “fit_on”."
)
RunKey = tuple[str, str | None]  # the model and the run


def with_thresholds(sample: Sample) -> Sample:
    """A file's own labels stand, unless the model has a `threshold`. Those with `fit_on` wait for `carried_over`."""
    thresholds = {}
    for at, run in enumerate(sample.runs):
        if run.rule and not run.rule.fit_on:
            thresholds[at] = _find(sample, at, run.rule)
        elif not run.rule and "predicted" not in run.outputs and run.scale in USUAL:
            thresholds[at] = USUAL[run.scale]
    return _applied(sample, thresholds)


def _find(sample: Sample, at: int, rule: Threshold) -> float:
    """As a config takes it."""
    if rule.value is not None:
        return rule.value
    run, problem = sample.runs[at], sample.problem
    cuts = Cuts.of(sample.parts, at, problem.positive, run.scale)
    positives, negatives = cuts.totals
    if not rule.top and not (negatives and (positives or rule.fpr)):
        lacking = "positive" if negatives else "negative"
        raise InputError(
            f"{quote(run.model)}: its `threshold` needs {lacking} rows, and there are none. Give a number."
        )
    if rule.top:
        cut = np.nextafter(cuts.quantiles(np.array([1 - rule.top]))[0], np.inf)
    elif rule.fpr:
        of_negatives = sample.parts.map(_negative_scores, at, problem.positive)
        cut = np.nextafter(quantiles(of_negatives, np.array([[1 - rule.fpr]]))[0, 0], np.inf)
    elif rule.best == "f1":
        cut = cuts.best(lambda hits, alarms: -cuts.f1(hits, alarms))
    elif problem.costs:
        cut = cuts.best(cuts.cost(problem.costs))
    else:
        raise InputError(f"{quote(run.model)}: `best: cost` needs `costs: {{false_positive: 1, false_negative: 5}}`.")
    return cuts.stated(np.array([cut]))[0]


def _negative_scores(data: Dataset, at: int, positive: int) -> list[Sorted]:
    return [Sorted.of(data.runs[at].scores[0], data.weight, np.flatnonzero(data.actual != positive))]


def _applied(sample: Sample, thresholds: Mapping[int, float]) -> Sample:
    """`thresholds` are by the run's index."""
    if not thresholds:
        return sample
    runs = [_noted(run, thresholds[at]) if at in thresholds else run for at, run in enumerate(sample.runs)]
    cuts = {at: oriented(threshold, runs[at].scale) for at, threshold in thresholds.items()}
    return replace(sample, runs=runs, parts=sample.parts.map(_labelled, cuts, sample.problem))


def _noted(run: Run, threshold: float) -> Run:
    origin = f", {_origin(run.rule)}" if run.rule and run.rule.value is None else ""
    reading = f"{run.reading.removesuffix('.')}; positive {flagging(threshold, run.scale)}{origin}."
    return replace(
        run, threshold=threshold, origin=_origin(run.rule), outputs=run.outputs | {"predicted"}, reading=reading
    )


def _origin(rule: Threshold | None) -> str:
    if rule is None or rule.value is not None:
        return "stated in the config" if rule else "the default"
    where = f"on {quote(rule.fit_on)}" if rule.fit_on else "here"
    if budget := rule.top or rule.fpr:
        among = "rows" if rule.top else "negatives"
        return f"the cut that flags at most {plain(100 * budget, 12)}% of the {among} {where}"
    return f"the cut that gives the {'lowest cost' if rule.best == 'cost' else 'highest F1'} {where}"


def _labelled(data: Dataset, cuts: Mapping[int, float], problem: Problem) -> Dataset:
    def decide(run: Prediction, cut: float) -> Array:
        flags = np.stack([column >= cut for column in run.scores])
        return flags if problem.multilabel else (flags[0] == problem.positive).astype(np.int32)

    runs = [replace(run, predicted=decide(run, cuts[at])) if at in cuts else run for at, run in enumerate(data.runs)]
    return replace(data, runs=runs)


def carried_over(study: Study, project: Project) -> Study:
    """The study with each `fit_on` threshold found on that test set, and used on all."""
    by_name = {own.name: own for own in study.test_sets if own.name}
    rules = {index: model.threshold for index, model in enumerate(project.config.models) if model.threshold}
    for index, rule in rules.items():
        if rule.fit_on and rule.fit_on not in by_name:
            advice = did_you_mean(rule.fit_on, by_name) if by_name else "The study has no named sets."
            place = ("models", index, "threshold", "fit_on")
            raise project.error(place, f"there is no test set {quote(rule.fit_on)}. {advice}")
    if any(rule.best and _is_deciding(study, rule.fit_on) for rule in rules.values()):
        study = replace(study, caveats=[*study.caveats, FLATTERED])
    if not any(rule.fit_on for rule in rules.values()):
        return study
    carrier = _Carrier(by_name)
    return replace(study, test_sets=[replace(own, samples=partial(carrier.samples, own)) for own in study.test_sets])


def _is_deciding(study: Study, fit_on: str | None) -> bool:
    """Whether a threshold is found on rows that decide. Without `fit_on`, each test set finds its own."""
    if fit_on and study.decide_on == ALL:
        return not any(own.training for own in study.test_sets if own.name == fit_on)
    return fit_on in (None, study.decide_on)


@dataclass(frozen=True)
class _Carrier:
    """Remembers the thresholds that each test set gave. A set that is needed before its turn is read twice."""

    test_sets: Mapping[str, NamedSet]
    _fitted: dict[str | None, dict[RunKey, float]] = field(default_factory=dict)

    def samples(self, test_set: NamedSet) -> Iterator[Sample]:
        fitted = dict(self._fitted.get(test_set.name, {}))
        for sample in test_set.samples():
            fitted |= _fit(sample, test_set.name, known=fitted)
            thresholds = {
                at: _of_run(run, fitted if source == test_set.name else self._fitted_on(source))
                for at, run in enumerate(sample.runs)
                if run.rule and (source := run.rule.fit_on)
            }
            sample = _applied(sample, thresholds)
            yield sample
        self._fitted[test_set.name] = fitted

    def _fitted_on(self, name: str) -> dict[RunKey, float]:
        if name not in self._fitted:
            each = (_fit(sample, name, known={}) for sample in self.test_sets[name].samples())
            self._fitted[name] = {key: threshold for fitted in each for key, threshold in fitted.items()}
        return self._fitted[name]


def _fit(sample: Sample, test_set: str | None, known: Mapping[RunKey, float]) -> dict[RunKey, float]:
    """The thresholds that are to be found on this test set."""
    return {
        (run.model, run.name): _find(sample, at, run.rule)
        for at, run in enumerate(sample.runs)
        if run.rule and run.rule.fit_on == test_set and (run.model, run.name) not in known
    }


def _of_run(run: Run, fitted: Mapping[RunKey, float]) -> float:
    if (run.model, run.name) not in fitted:
        own = quote(run.model) if run.name is None else f"run {quote(run.name)} of {quote(run.model)}"
        raise InputError(
            f"{own} has no predictions on {quote(run.rule and run.rule.fit_on)} to find its `threshold` on. "
            "Add them, or give a number."
        )
    return fitted[run.model, run.name]
