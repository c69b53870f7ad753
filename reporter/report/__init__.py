"""From `Results` to a document of blocks. A section needs nothing that is not named here."""

from reporter.report.blocks import Block, Bullets, Figure, Heading, Markdown, Matrices, Paragraph, Slider, Table, Track
from reporter.report.cells import GUIDE, INK, OTHER, Cell, Style, count_cell
from reporter.report.charts import Axis, Chart, Density, Line, day, extent, guide, steps
from reporter.report.document import Document, compose, headline, section_titles
from reporter.report.presentation import Presentation, Section
from reporter.report.report import Report
from reporter.report.user_sections import section

__all__ = [
    "GUIDE",
    "INK",
    "OTHER",
    "Axis",
    "Block",
    "Bullets",
    "Cell",
    "Chart",
    "Density",
    "Document",
    "Figure",
    "Heading",
    "Line",
    "Markdown",
    "Matrices",
    "Paragraph",
    "Presentation",
    "Report",
    "Section",
    "Slider",
    "Style",
    "Table",
    "Track",
    "compose",
    "count_cell",
    "day",
    "extent",
    "guide",
    "headline",
    "section",
    "section_titles",
    "steps",
]
