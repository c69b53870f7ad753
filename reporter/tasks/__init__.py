"""What is particular to each task."""

from reporter.core.metric import CATALOGUE, Metric
from reporter.tasks.classification import (
    labels,  # noqa: F401
    scores,  # noqa: F401
)
from reporter.tasks.regression import metrics as regression  # noqa: F401

__all__ = ["CATALOGUE", "Metric"]
