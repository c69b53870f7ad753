"""Sections that a user adds, which can yield plainer things than blocks."""

from collections.abc import Callable, Iterable, Iterator
from functools import wraps
from typing import Any

from reporter.core.text import plain
from reporter.errors import InputError
from reporter.report.blocks import Block, Figure, Markdown, Table
from reporter.report.cells import Cell
from reporter.report.charts import Axis, Chart
from reporter.report.presentation import USER_SECTIONS, Section
from reporter.report.report import Report

Writer = Callable[[Report], Iterable[Any]]


def section(title: str) -> Callable[[Writer], Writer]:
    """Add a section to every report that this process renders, or replace the one that has the function's name.

    The function takes a `Report`, and yields Markdown text, DataFrames, functions that draw on an Axes, or blocks.
    """

    def declare(write: Writer) -> Writer:
        @wraps(write)
        def blocks(report: Report) -> Iterator[Block]:
            return (_as_block(item, write.__name__, title) for item in write(report))

        USER_SECTIONS[write.__name__] = Section(title, blocks)
        return write

    return declare


def _as_block(item: Any, name: str, title: str) -> Block:
    if isinstance(item, Block):
        return item
    if isinstance(item, str):
        return Markdown(item)
    if hasattr(item, "itertuples"):
        head = [Cell(str(column), number=kind.kind in "iuf") for column, kind in item.dtypes.items()]
        rows = [[Cell(str(index)), *map(_as_cell, values)] for index, *values in item.itertuples()]
        return Table([Cell(str(item.index.name or "")), *head], rows, sortable=len(rows) > 2)
    if callable(item):
        return _as_figure(item, name, " ".join((item.__doc__ or title).split()))
    raise InputError(
        f"The section {name!r} yielded a {type(item).__name__}. "
        "Yield text, a DataFrame, a function that draws on an Axes, or a block."
    )


def _as_cell(value: Any) -> Cell:
    if isinstance(value, bool) or not isinstance(value, int | float):
        return Cell(str(value))
    return Cell(plain(value), number=True, sort=value) if abs(value) < float("inf") else Cell("n/a", number=True)


def _as_figure(draw: Callable[[Any], object], name: str, caption: str) -> Figure:
    def draw_to_fit(axes: Any) -> None:
        axes.autoscale()
        draw(axes)

    blank = Axis("", (0, 1))
    return Figure(caption, [Chart(name, caption, blank, blank, wide=True, scrolls=True, draw=draw_to_fit)])
