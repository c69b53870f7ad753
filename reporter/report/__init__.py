"""From `Results` to a document of blocks. Sections appear in the order in which they are imported here."""

from reporter.report import summary, slices, changes, classes, scores, residuals, trends, appendix  # noqa: F401, I001
from reporter.report.document import SECTIONS, Document, compose

__all__ = ["SECTIONS", "Document", "compose"]
