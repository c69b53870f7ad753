"""What a section is made of. Every output format renders these, and all their text is plain text."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

Numbers = Sequence[float | None]
Limits = tuple[float, float]
Tone = Literal["good", "bad", "neutral"]


@dataclass(frozen=True)
class Style:
    """A model's look, distinct in greyscale and to colour-blind readers."""

    name: str
    colour: str
    dashes: tuple[float, ...] = ()
    marker: str = "o"


@dataclass(frozen=True)
class Bar:
    """An estimate and its interval, as percentages of a cell's width."""

    style: Style
    point: float
    low: float | None
    high: float | None


@dataclass(frozen=True)
class Cell:
    text: str = ""
    below: str = ""
    number: bool = False
    sort: float | None = None
    strong: bool = False
    faint: bool = False
    mark: str = ""  # better, worse, pass or fail
    style: Style | None = None
    span: int = 1
    shade: float | None = None
    bars: Sequence[Bar] = ()
    reference: float | None = None  # where the line behind the bars is


@dataclass(frozen=True)
class Table:
    """The first cell of each row is its header."""

    head: Sequence[Cell]
    rows: Sequence[Sequence[Cell]]
    note: str = ""
    kind: str = ""
    over: Sequence[Cell] = ()  # a header row above `head`
    sortable: bool = False


@dataclass(frozen=True)
class Matrices:
    tables: Sequence[tuple[Cell, Table]]
    across: int
    caption: str


@dataclass(frozen=True)
class Heading:
    text: str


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
class Line:
    """`low` and `high` shade a band around it."""

    x: Numbers
    y: Numbers
    style: Style
    low: Numbers = ()
    high: Numbers = ()
    markers: bool = False
    width: float = 1.3


@dataclass(frozen=True)
class Density:
    """Occupied cells of a square grid that spans the axes."""

    x: Sequence[int]
    y: Sequence[int]
    counts: Sequence[int]
    size: int
    most: int
    colour: str


@dataclass(frozen=True)
class Axis:
    label: str
    limits: Limits
    ticks: Sequence[tuple[float, str]] = ()


@dataclass(frozen=True)
class Chart:
    """Holds no text of the user's: names stand around it in the page, where they wrap and find their fonts."""

    alt: str
    x: Axis
    y: Axis
    lines: Sequence[Line] = ()
    density: Density | None = None
    title: Cell | None = None
    wide: bool = False


@dataclass(frozen=True)
class Figure:
    caption: str
    charts: Sequence[Chart]
    legend: Sequence[Cell] = field(default_factory=list)


Block = Table | Matrices | Heading | Paragraph | Markdown | Verdict | Bullets | Figure
