"""What the classification tasks add to a report."""

from dataclasses import replace

from reporter.core.text import count, percent
from reporter.report import Presentation, Report, Section
from reporter.tasks.classification import (
    class_sections,
    confusion_sections,
    ranking_sections,
    threshold_sections,
    validation_sections,
)


def _classes(report: Report) -> str:
    results = report.results
    if results.positive is not None:
        share = next(item["share"] for item in results.classes if item["label"] == results.positive)
        return f"positive class “{report.label(results.positive)}” ({percent(share)})"
    return count(len(results.classes), "class", "classes") if results.classes else "classification"


SINGLE_LABEL = Presentation(
    sections=[
        Section("What changed", class_sections.changes, per_set=True, one_run=True),
        Section("Thresholds in use", validation_sections.decisions),
        Section("Confusion matrices", confusion_sections.confusion, per_set=True, findings=("stray_labels",)),
        Section("Classes", class_sections.classes, per_set=True, findings=("missed_class", "accuracy_flatters")),
        Section(
            "Ranking and calibration",
            ranking_sections.ranking,
            per_set=True,
            one_run=True,
            findings=("inverted_scores",),
        ),
        Section("Gini, KS and stability", validation_sections.validation, findings=("score_shift",)),
        Section(
            "Scores and thresholds",
            threshold_sections.thresholds,
            per_set=True,
            one_run=True,
            findings=("costly_threshold",),
        ),
    ],
    describe=_classes,
    terms="TP: in the class and predicted as it. FP: predicted as it but not in it. "
    "FN: in it but not predicted as it. TN: neither.",
    worst_rows="predictions that are furthest from the truth",
)
MULTILABEL = replace(SINGLE_LABEL, describe=lambda report: f"{_classes(report)}, multilabel")
