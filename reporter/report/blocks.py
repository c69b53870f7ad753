"""What a section is made of. Every output format renders these, and all their text is plain text."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

from reporter.report.cells import Cell, width_of
from reporter.report.charts import Chart

PAGE_CHARACTERS, TEXT_CHARACTERS = 104, 14  # across a table, and the least that a column of names or bars takes
Tone = Literal["good", "bad", "unjudged", "neutral"]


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
    title: str = ""  # above it, where the heading does not say what it holds

    @property
    def crowded(self) -> bool:
        """Whether its numbers fit a page only if their intervals wrap."""
        columns = zip(self.head, *self.rows, strict=False) if self.rows else ()
        return sum(width_of(column) if column[0].number else TEXT_CHARACTERS for column in columns) > PAGE_CHARACTERS

    def without_bars(self) -> "Table":
        """For formats that cannot draw."""
        drawn = {at for row in self.rows for at, cell in enumerate(row) if cell.bars or cell.reference is not None}

        def keep(row: Sequence[Cell]) -> list[Cell]:
            return [cell for at, cell in enumerate(row) if at not in drawn]

        over, start = [], 0
        for cell in self.over:
            span = len(set(range(start, start + cell.span)) - drawn)
            start += cell.span
            if span:
                over.append(replace(cell, span=span))
        return replace(self, head=keep(self.head), rows=list(map(keep, self.rows)), total=keep(self.total), over=over)


@dataclass(frozen=True)
class Matrices:
    """Tables of square, shaded cells, side by side and each under its title. Sizes are in units of the font's size."""

    name: str  # as a chart's
    caption: str
    tables: Sequence[tuple[Cell, Table]]  # `over` and the first cell of `head` name the two directions
    across: int
    side: float  # of a cell
    names_width: float


@dataclass(frozen=True)
class Heading:
    text: str
    anchor: str = ""  # for links to it
    test_set: str = ""  # that the blocks after it are about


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
    caveats: str = ""  # sentences that limit it


@dataclass(frozen=True)
class Bullets:
    items: Sequence[tuple[str, str]]  # a strong start, and the rest
    evidence: Sequence[str] = ()  # for each item, a heading's anchor or a finding's kind, to link to


@dataclass(frozen=True)
class Figure:
    """Charts under one caption, which says how to read them."""

    caption: str
    charts: Sequence[Chart]
    legend: Sequence[Cell] = ()
    metrics: Sequence[str] = ()  # those that it shows, for the glossary
    aside: Table | None = None  # a small table, in the place of one more chart


@dataclass(frozen=True)
class Track:
    """What one model gives at each position of a slider."""

    model: Cell
    positions: Sequence[str]
    values: Sequence[Sequence[str]]
    start: int


@dataclass(frozen=True)
class Slider:
    """Lets a reader on screen move through stored values. It needs a table beside it for everyone else."""

    caption: str
    label: str  # of the positions
    outputs: Sequence[str]  # of the values
    tracks: Sequence[Track]


Block = Table | Matrices | Heading | Paragraph | Markdown | Verdict | Bullets | Figure | Slider
