"""Each task's part of the report."""

from reporter.report import Presentation
from reporter.tasks.classification.sections import MULTILABEL, SINGLE_LABEL
from reporter.tasks.regression.sections import PRESENTATION

PRESENTATIONS: dict[str, Presentation] = {
    "binary": SINGLE_LABEL,
    "multiclass": SINGLE_LABEL,
    "multilabel": MULTILABEL,
    "regression": PRESENTATION,
}
