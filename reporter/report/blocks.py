"""What a section is made of. Every output format renders these, and all their text is plain text."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from reporter.report.cells import Cell
from reporter.report.charts import Chart

Tone = Literal["good", "bad", "neutral"]


@dataclass(frozen=True)
class Table:
    """The first cell of each row is its header."""

    head: Sequence[Cell]
    rows: Sequence[Sequence[Cell]]
    note: str = ""
    kind: str = ""  # classes for the style sheet: dense, even, facts, or a section's own
    over: Sequence[Cell] = ()  # a header row above `head`
    sortable: bool = False
    total: Sequence[Cell] = ()  # a last row, which sorting leaves in its place


@dataclass(frozen=True)
class Matrices:
    """Shaded tables side by side, each under its title."""

    tables: Sequence[tuple[Cell, Table]]
    across: int
    caption: str


@dataclass(frozen=True)
class Heading:
    text: str
    anchor: str = ""  # for links to it


@dataclass(frozen=True)
class Paragraph:
    text: str
    lead: bool = False  # introduces the next block and stays on its page


@dataclass(frozen=True)
class Markdown:
    text: str


@dataclass(frozen=True)
class Verdict:
    headline: str
    text: str
    tone: Tone


@dataclass(frozen=True)
class Bullets:
    items: Sequence[tuple[str, str]]  # a strong start, and the rest


@dataclass(frozen=True)
class Figure:
    """Charts under one caption, which says how to read them."""

    caption: str
    charts: Sequence[Chart]
    legend: Sequence[Cell] = ()
    metrics: Sequence[str] = ()  # those that it shows, for the glossary


Block = Table | Matrices | Heading | Paragraph | Markdown | Verdict | Bullets | Figure
