"""Every number and every chart's data. This is what results.json stores, and all that rendering sees."""

from reporter.results.results import Results

__all__ = ["Results"]
