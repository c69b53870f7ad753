"""What a chart shows, as values. `drawing` puts them on a matplotlib Axes."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import TYPE_CHECKING, Literal

from reporter.report.cells import GUIDE, Cell, Style

if TYPE_CHECKING:
    from matplotlib.axes import Axes

Numbers = Sequence[float | None]
Limits = tuple[float, float]

WIDTH, WIDE, HEIGHT = 246, 493, 186  # points. The first is a column of a paper
LEFT, BOTTOM, RIGHT, TOP = 43, 31, 14, 11  # fixed margins, since measuring the labels would take a second draw


@dataclass(frozen=True)
class Line:
    """`low` and `high` shade a band around it, or where it is not joined give each point a bar."""

    x: Numbers
    y: Numbers
    style: Style
    low: Numbers = ()
    high: Numbers = ()
    markers: bool = False
    width: float = 1.5
    joined: bool = True
    label: str = ""  # what it is, unless its style says so by being a model's
    notes: Sequence[str] = ()  # for each point, shown with its numbers when a reader points at it
    stepped: bool = False  # the outline of a histogram, as `steps` makes it


@dataclass(frozen=True)
class Density:
    """Occupied cells of a square grid that spans the axes."""

    x: Sequence[int]
    y: Sequence[int]
    counts: Sequence[int]
    size: int
    most: int  # the count that gets the darkest shade
    colour: str


@dataclass(frozen=True)
class Axis:
    """A `date` axis takes values from `day`. Without `ticks`, round ones are chosen."""

    label: str
    limits: Limits
    ticks: Sequence[tuple[float, str]] = ()
    scale: Literal["linear", "log", "date"] = "linear"
    thinned: bool = False  # its ticks are in an order, so that those which do not fit across can go


@dataclass(frozen=True)
class Chart:
    """Models are best named in the title or the figure's legend, where names wrap and find their fonts."""

    name: str  # for `Results.figure` and the figure's files; a model in the title is added to it
    alt: str  # its point, for a reader who cannot see it
    x: Axis
    y: Axis
    lines: Sequence[Line] = ()
    density: Density | None = None
    title: Cell | None = None
    wide: bool = False  # takes the page's whole width
    scrolls: bool = False  # a wide one keeps its width on a phone, where it would otherwise be drawn narrow
    height: float | None = None  # in points, instead of the usual one
    draw: "Callable[[Axes], object] | None" = None  # anything else, drawn last; it may move or hide the axes

    @property
    def size(self) -> tuple[float, float]:
        return WIDE if self.wide else WIDTH, self.height or HEIGHT


def extent(series: Iterable[Numbers], margin: float = 0.05) -> Limits:
    """Limits that hold all the values, with some room."""
    values = [value for numbers in series for value in numbers if value is not None] or [0.0]
    low, high = min(values), max(values)
    room = max((high - low) * margin, abs(high) * 1e-9) if high > low else abs(high) * 0.1 or 1.0
    return low - room, high + room


def day(date: str) -> float:
    """An ISO date or time as a value on a `date` axis: the days since 1970, on the clock that it is written in."""
    return datetime.fromisoformat(date).replace(tzinfo=UTC).timestamp() / 86_400


def guide(x: Numbers, y: Numbers) -> Line:
    """A thin grey line to compare with."""
    return Line(x, y, GUIDE, width=0.7)


def steps(edges: Numbers, heights: Numbers, style: Style, filled: bool = False, label: str = "") -> Line:
    """A histogram's outline."""
    x, y = [edge for edge in edges for _ in (0, 1)], [0, *(height for height in heights for _ in (0, 1)), 0]
    low, high = ([0] * len(y), y) if filled else ((), ())
    return Line(x, y, style, low, high, width=1.1, label=label, stepped=True)
