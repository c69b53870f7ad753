"""What a reviewer of a classifier should look at."""

import math
from collections.abc import Iterator

from reporter.core.table import MIN_GROUP_ROWS
from reporter.core.text import listing, percent, quoted, shorten
from reporter.results import Results
from reporter.results.rows import Finding, finding
from reporter.tasks.checks import estimate, perfect_scores
from reporter.tasks.classification.cuts import flagging


def _majority(results: Results) -> tuple[str, float]:
    top = max(results.classes, key=lambda item: item["share"])
    return shorten(top["name"]), top["share"]


def perfect_labels(results: Results) -> Iterator[Finding]:
    if _majority(results)[1] < 1:
        yield from perfect_scores(results, "accuracy", "roc_auc")


def perfect_label_sets(results: Results) -> Iterator[Finding]:
    return perfect_scores(results, "subset_accuracy")


def no_skill(results: Results) -> Iterator[Finding]:
    if results.rows < MIN_GROUP_ROWS:
        return
    name, share = _majority(results)
    for model in results.ranking:
        auc, auc_low, auc_high = estimate(results, model, "roc_auc")
        accuracy, _, at_best = estimate(results, model, "accuracy")
        if auc_high < 0.5:
            detail = f"Its ROC AUC is {auc:.3f}. The score may be that of the other class, or need “scale: reversed”."
            yield finding("inverted_scores", model, f"{model} ranks worse than guessing", detail)
        elif accuracy <= share + 1e-12 < 1 and not _is_informed(results, model):
            detail = f"Its accuracy is {accuracy:.3f}, and that answer scores {share:.3f}."
            if auc_low > 0.5:
                detail += " Its scores do rank the rows, so another threshold may help."
            how = "worse" if at_best < share else "no better"
            yield finding("no_skill", model, f"{model} is {how} than always answering “{name}”", detail)


def _is_informed(results: Results, model: str) -> bool:
    """A model that trades accuracy for finding a rare class has skill, which its other metrics show."""
    correlation = estimate(results, model, "mcc")[1]
    if not math.isnan(correlation):
        return correlation > 0
    chance = 1 / sum(item["share"] > 0 for item in results.classes)
    return estimate(results, model, "balanced_accuracy")[0] > chance + 0.1


def flattered_accuracy(results: Results) -> Iterator[Finding]:
    model, (name, share) = results.ranking[0], _majority(results)
    accuracy, balanced = (estimate(results, model, metric)[0] for metric in ("accuracy", "balanced_accuracy"))
    dominant = share >= max(0.3, min(0.7, 2 / len(results.classes)))
    if dominant and accuracy - balanced >= 0.05 and results.rows >= MIN_GROUP_ROWS:
        detail = (
            f"Always answering “{name}” scores {share:.3f}. "
            f"With the classes counted equally, {model} has {balanced:.3f}, not {accuracy:.3f}."
        )
        yield finding("accuracy_flatters", model, "Accuracy flatters here", detail)


def missed_classes(results: Results) -> Iterator[Finding]:
    model = results.ranking[0]
    recalls = {item["name"]: results.metric(model, "recall", item["label"]) for item in results.classes}
    missed = {name: row["value"] or 0 for name, row in recalls.items() if row and (row["high"] or 1) < 1 / 3}
    if never := [name for name, recall in missed.items() if not recall]:
        rows = sum(item["rows"] for item in results.classes if item["name"] in never)
        detail = f"It misses all {rows:,} of {'its' if len(never) == 1 else 'their'} rows."
        yield finding("missed_class", model, f"{model} never finds {_the_classes(never)}", detail)
    if rarely := {name: recall for name, recall in missed.items() if recall}:
        detail = f"It finds {listing(map(percent, rarely.values()), 4)} of them."
        yield finding("missed_class", model, f"{model} misses most rows of {_the_classes(list(rarely))}", detail)


def _the_classes(names: list[str]) -> str:
    return f"the {'class' if len(names) == 1 else 'classes'} {listing((f'“{shorten(name)}”' for name in names), 4)}"


def costly_threshold(results: Results) -> Iterator[Finding]:
    model = results.ranking[0]
    for curves in results.curves:
        if (curves["model"], curves["test_set"]) != (model, results.deciding_set):
            continue
        threshold, cheapest = curves["series"].get("cheapest", (None, None))
        cost, low, _ = estimate(results, model, "cost")
        if threshold is not None and cheapest is not None and cheapest < 0.95 * low:
            digits = results.digits("cost")
            scores = flagging(threshold, results.scale_of(model))
            detail = (
                f"Flagging scores {scores}, its cost would be {digits(cheapest)}, "
                f"not {digits(cost)}. "
                "That is picked on this test set, so confirm it on other rows."
            )
            yield finding("costly_threshold", model, f"Another threshold would make {model} cheaper", detail)


def stray_labels(results: Results) -> Iterator[Finding]:
    classes = len(results.classes)
    for matrix in results.confusion:
        strays, model = matrix["labels"][classes:], matrix["model"]
        if not strays or matrix["test_set"] != results.deciding_set:
            continue
        share = sum(sum(row[classes:]) for row in matrix["counts"]) / sum(map(sum, matrix["counts"]))
        if share >= 0.001:
            verb = "counts" if len(strays) == 1 else "count"
            detail = f"{quoted(strays, 4)}, on {percent(share)} of the rows, {verb} as wrong."
            yield finding("stray_labels", model, f"{model} predicts labels that no row has", detail)
