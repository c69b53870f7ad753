"""A table's cells, and the look that a model keeps throughout a report."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from reporter.core.direction import Better

Mark = Literal["", "better", "worse", "pass", "fail", "unjudged", "tied"]
SIGNS: dict[Mark, str] = {"better": "▲", "worse": "▼", "pass": "✓", "fail": "✗", "unjudged": "?", "tied": "•"}


@dataclass(frozen=True)
class Style:
    """A model's look, distinct in greyscale and to colour-blind readers."""

    name: str
    colour: str
    dashes: tuple[float, ...] = ()
    marker: str = "o"


BASELINE = Style("baseline", "#5b6573")
CHALLENGERS = (
    Style("first", "#0072b2", (4, 1.6), "s"),
    Style("second", "#d55e00", (5, 1.2, 1, 1.2), "D"),
    Style("third", "#00875f", (1, 1.3), "P"),
    Style("fourth", "#a8508a", (8, 2), "X"),
)
ONLY = Style("only", CHALLENGERS[0].colour)
OTHER = Style("other", "#8b94a1")
GUIDE = Style("guide", "#aab1bb")
INK = Style("ink", "#1b2430")


@dataclass(frozen=True)
class Bar:
    """An estimate and its interval, as percentages of a cell's width."""

    style: Style
    point: float
    low: float | None
    high: float | None
    dots: Sequence[float] = ()  # the values that the estimate is a mean of


@dataclass(frozen=True)
class Cell:
    text: str = ""
    below: str = ""  # in small type; can have two lines
    number: bool = False
    sort: float | None = None
    strong: bool = False
    faint: bool = False  # not to be relied on; sorting puts it last
    mark: Mark = ""
    style: Style | None = None  # of the model that it names
    span: int = 1
    shade: float | None = None  # from 0 to 1
    mistake: bool = False  # is shaded to stand out
    bars: Sequence[Bar] = ()
    reference: float | None = None  # where the line behind the bars is
    metric: str = ""  # that it names, which the glossary then explains
    better: Better | None = None  # in a heading: which values sorting puts first


def count_cell(number: float) -> Cell:
    return Cell(f"{number:,.0f}", number=True, sort=number)


def width_of(column: Sequence[Cell]) -> float:
    """In characters, of a heading that can wrap and the numbers beneath it, which cannot."""
    heading, *cells = column
    beneath = [0.84 * len(line) for cell in cells for line in cell.below.splitlines()]
    return max(*map(len, heading.text.split(" ")), *(len(cell.text) + 2 for cell in cells), *beneath) + 1.5
