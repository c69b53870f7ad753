"""The metrics. Each is one declaration; importing a family adds it to the catalogue."""

from reporter.metrics import labels, regression, scores  # noqa: F401
from reporter.metrics.catalogue import CATALOGUE, Metric

__all__ = ["CATALOGUE", "Metric"]
