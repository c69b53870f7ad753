"""What a reviewer should look at. Each check is one function, and speaks only where the evidence supports it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from reporter.analysis.search import Candidate
from reporter.analysis.tables import MIN_GROUP_ROWS
from reporter.core.dataset import Dataset
from reporter.core.direction import badness
from reporter.core.text import Digits, count, group_name, in_sentence, listing, percent, plain, quoted, shorten
from reporter.data.study import Sample
from reporter.results import Results
from reporter.results.rows import Finding, finding


@dataclass(frozen=True)
class Evidence:
    results: Results
    loaded: Sample
    found: list[Candidate]

    @property
    def names(self) -> list[str]:
        return [model["name"] for model in self.results.models]

    @property
    def majority(self) -> tuple[str, float]:
        top = max(self.results.classes, key=lambda item: item["share"])
        return shorten(top["name"]), top["share"]

    def end(self, model: str, metric: str, end: str) -> float:
        """A value or an end of its interval; NaN, which fails every comparison, where there is none."""
        value = dict(self.results.metric(model, metric) or {}).get(end)
        return value if isinstance(value, float) else np.nan


CHECKS: list[Callable[[Evidence], Iterator[Finding]]] = []


def check(function: Callable[[Evidence], Iterator[Finding]]) -> Callable[[Evidence], Iterator[Finding]]:
    CHECKS.append(function)
    return function


def find_all(evidence: Evidence) -> list[Finding]:
    return [item for function in CHECKS for item in function(evidence)]


@check
def rows_left_out(evidence: Evidence) -> Iterator[Finding]:
    loaded = evidence.loaded
    if loaded.left_out:
        lacking = [
            f"{name} lacked {loaded.labelled_rows - rows:,}"
            for name, rows in zip(evidence.names, [run.predicted_rows for run in loaded.runs], strict=True)
            if rows < loaded.labelled_rows
        ]
        detail = (
            f"{listing(lacking, 20)}. A model can look better for skipping hard rows."
            if lacking
            else "They lack an actual value, or another cell that all models need."
        )
        total = loaded.rows + loaded.left_out
        yield finding(
            "rows_left_out", None, f"{loaded.left_out:,} of {total:,} rows are left out for every model", detail
        )


@check
def identical_predictions(evidence: Evidence) -> Iterator[Finding]:
    def differs(data: Dataset, a: int, b: int) -> int:
        first, second = ([model.predicted, *model.scores] for model in (data.runs[a], data.runs[b]))
        return int(len(first) != len(second) or not all(map(np.array_equal, first, second)))  # type: ignore[arg-type]

    results, names = evidence.results, evidence.names
    firsts: dict[tuple[float | None, ...], int] = {}
    for index, name in enumerate(names):
        first = firsts.setdefault(tuple(results.value(name, metric) for metric in results.catalogue), index)
        if first != index and not evidence.loaded.parts.total(differs, first, index):
            yield finding(
                "identical_predictions",
                name,
                f"{name} and {names[first]} have identical predictions",
                "Check that one file is not a copy of the other.",
            )


@check
def perfect_score(evidence: Evidence) -> Iterator[Finding]:
    results = evidence.results
    varied = results.task not in ("binary", "multiclass") or evidence.majority[1] < 1
    for model in results.ranking if results.rows >= 20 and varied else []:
        for metric in ("accuracy", "subset_accuracy", "roc_auc", "r2"):
            if evidence.end(model, metric, "value") >= 1 - 1e-9:
                yield finding(
                    "perfect_score",
                    model,
                    f"{model} has a perfect {in_sentence(results.catalogue[metric]['title'])}",
                    "That is rare on unseen data. "
                    "Check that the actual values did not leak into its inputs or training rows.",
                )
                break


@check
def slice_regressions(evidence: Evidence) -> Iterator[Finding]:
    results = evidence.results
    metric = results.primary_metric
    digits, title = results.digits(metric), results.catalogue[metric]["title"]
    rows = [
        r
        for r in results.comparisons
        if r["verdict"] == "worse" and r["slice"] and r["metric"] == metric and r["class"] is None
    ]
    for row in sorted(
        rows, key=lambda row: (results.ranking.index(row["model"]), row["p_value"], len(row["slice"] or {}))
    ):
        value = results.metric(row["model"], metric, None, row["slice"])
        span = f" ({digits.span(row['low'], row['high'], sign=True)})" * (row["low"] is not None)
        yield finding(
            "slice_regression",
            row["model"],
            f"{row['model']} is worse than {results.baseline} in {group_name(row['slice'] or {})}",
            f"{title} changes by {digits(row['difference'], sign=True)}{span} on "
            f"{count(value['rows'] if value else 0, 'row')}.",
            row["slice"],
        )


@check
def weak_slices(evidence: Evidence) -> Iterator[Finding]:
    results = evidence.results
    model, metric = results.baseline, results.primary_metric
    digits = results.digits(metric)
    for candidate in evidence.found if len(results.models) == 1 else []:
        if row := results.metric(model, metric, None, candidate.group):
            yield finding(
                "weak_slice",
                model,
                f"{model} does worse in {group_name(candidate.group)} than elsewhere",
                f"{results.catalogue[metric]['title']} is {digits(row['value'])} on these {row['rows']:,} rows, and "
                f"{digits(results.value(model, metric))} overall.",
                candidate.group,
            )


@check
def no_skill(evidence: Evidence) -> Iterator[Finding]:
    """A model that trades accuracy for finding a rare class has skill, which its other metrics show."""
    results, end = evidence.results, evidence.end
    for model in results.ranking if results.rows >= MIN_GROUP_ROWS else []:
        if end(model, "roc_auc", "high") < 0.5:
            detail = f"Its ROC AUC is {end(model, 'roc_auc', 'value'):.3f}. The score may be that of the other class."
            yield finding("inverted_scores", model, f"{model} ranks worse than guessing", detail)
        elif end(model, "r2", "value") <= 1e-9:
            yield finding(
                "no_skill",
                model,
                f"{model} is no better than always predicting the mean",
                f"Its R² is {results.digits('r2')(results.value(model, 'r2'))}.",
            )
        elif (
            results.task in ("binary", "multiclass")
            and end(model, "accuracy", "value") <= evidence.majority[1] + 1e-12 < 1
        ):
            name, share = evidence.majority
            chance = 1 / sum(item["share"] > 0 for item in results.classes)
            informed = end(model, "mcc", "low") > 0 or (
                np.isnan(end(model, "mcc", "low")) and end(model, "balanced_accuracy", "value") > chance + 0.1
            )
            if not informed:
                ranks = " Its scores do rank the rows, so another threshold may help." * (
                    end(model, "roc_auc", "low") > 0.5
                )
                detail = (
                    f"Its accuracy is {end(model, 'accuracy', 'value'):.3f}, and that answer scores {share:.3f}.{ranks}"
                )
                yield finding("no_skill", model, f"{model} is no better than always answering “{name}”", detail)


@check
def flattered_accuracy(evidence: Evidence) -> Iterator[Finding]:
    results, end = evidence.results, evidence.end
    model = results.ranking[0]
    accuracy, balanced = end(model, "accuracy", "value"), end(model, "balanced_accuracy", "value")
    if accuracy - balanced >= 0.05 and results.rows >= MIN_GROUP_ROWS:
        name, share = evidence.majority
        if share >= min(0.7, 2 / len(results.classes)) and share >= 0.3:
            detail = (
                f"Always answering “{name}” scores {share:.3f}. "
                f"With the classes counted equally, {model} has {balanced:.3f}, not {accuracy:.3f}."
            )
            yield finding("accuracy_flatters", model, "Accuracy flatters here", detail)


@check
def missed_classes(evidence: Evidence) -> Iterator[Finding]:
    results = evidence.results
    model = results.ranking[0]
    rows = (results.metric(model, "recall", item["label"]) for item in results.classes if results.task != "binary")
    if missed := [row for row in rows if row and row["high"] is not None and row["high"] < 1 / 3]:
        names = listing(
            (
                f"“{shorten(results.class_name(row['class'] or ''))}” ({percent(row['value'] or 0)} found)"
                for row in missed
            ),
            4,
        )
        yield finding(
            "missed_class", model, f"{model} misses most rows of {count(len(missed), 'class', 'classes')}", f"{names}."
        )


@check
def costly_threshold(evidence: Evidence) -> Iterator[Finding]:
    results = evidence.results
    model = results.ranking[0]
    for curves in (curves for curves in results.curves if curves["model"] == model and "cheapest" in curves["series"]):
        (threshold, cost), digits = curves["series"]["cheapest"], results.digits("cost")
        if threshold is not None and cost is not None and cost < 0.95 * evidence.end(model, "cost", "low"):
            detail = (
                f"From {plain(threshold, 4)} its cost would be {digits(cost)}, not "
                f"{digits(results.value(model, 'cost'))}. That is picked on this test set, so confirm it on other rows."
            )
            yield finding("costly_threshold", model, f"Another threshold would make {model} cheaper", detail)


@check
def biased_residuals(evidence: Evidence) -> Iterator[Finding]:
    """Beyond noise even among several models, and large enough to matter beside the error."""
    results, end = evidence.results, evidence.end
    for model in results.ranking if results.task == "regression" else []:
        bias, low, high = (end(model, "mean_error", key) for key in ("value", "low", "high"))
        if abs(bias) > (high - low) / 2 * (1 + np.log(len(results.models)) / 6) and abs(bias) >= 0.1 * end(
            model, "rmse", "value"
        ):
            digits = Digits.fitting([bias])
            detail = f"Its mean error is {digits(bias, sign=True)} ({digits.span(low, high, sign=True)})."
            yield finding(
                "biased_residuals", model, f"{model} predicts too {'low' if bias > 0 else 'high'} on average", detail
            )


@check
def stray_labels(evidence: Evidence) -> Iterator[Finding]:
    classes = len(evidence.results.classes)
    for matrix in evidence.results.confusion:
        share = sum(sum(row[classes:]) for row in matrix["counts"]) / sum(map(sum, matrix["counts"]))
        if share >= 0.001:
            strays = matrix["labels"][classes:]
            detail = f"{quoted(strays, 4)}, on {percent(share)} of the rows, count{'s' * (len(strays) == 1)} as wrong."
            yield finding("stray_labels", matrix["model"], f"{matrix['model']} predicts labels that no row has", detail)


@check
def uncertain_primary(evidence: Evidence) -> Iterator[Finding]:
    results = evidence.results
    reasons: dict[str, list[str]] = {}
    for row in (results.metric(model, results.primary_metric) for model in results.ranking):
        if row and row["value"] is not None and row["reason"]:
            reasons.setdefault(row["reason"].removeprefix("no interval: "), []).append(row["model"])
    for why, models in reasons.items():
        whose = f" for {listing(models, 3)}" * (len(models) < len(results.models))
        title = f"{results.catalogue[results.primary_metric]['title']} has no interval{whose}"
        yield finding("no_interval", models[0] if len(models) == 1 else None, title, f"{why[0].upper()}{why[1:]}.")


@check
def decline(evidence: Evidence) -> Iterator[Finding]:
    """The last period's interval lies wholly on the worse side of the first one's."""
    results = evidence.results
    metric = results.primary_metric
    info, digits = results.catalogue[metric], results.digits(metric)
    for item in (item for item in results.slices if item["kind"] == "time" and info["better"] != "zero"):
        first, last = (results.metric(results.ranking[0], metric, None, item["groups"][at]["slice"]) for at in (0, -1))
        before, after = (
            [badness(end, info["better"]) for end in (row["low"], row["high"]) if end is not None] if row else []
            for row in (first, last)
        )
        if first and last and before and after and min(after) > max(before):
            detail = (
                f"Its {in_sentence(info['title'])} is {digits(first['value'])} in the first period and "
                f"{digits(last['value'])} in the last."
            )
            yield finding(
                "decline", first["model"], f"{first['model']} does worse at the end than at the start", detail
            )
