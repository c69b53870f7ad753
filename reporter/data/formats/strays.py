"""Rows that are no data: a second header, and totals."""

import re
from functools import reduce
from typing import TYPE_CHECKING, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reporter.core.text import fold, quote, tidy
from reporter.data.values import arrow, cells
from reporter.data.values.numbers import ends_in_sum, numbers

if TYPE_CHECKING:
    from reporter.data.formats.reader import Reader

TAIL_ROWS = 10
TOTAL_WORD = re.compile("total|totale|totaal|sum|summe|somme|gesamt|average|avg|mean|合计|合計|итого")
TOTAL = re.compile(rf"((.* |sub-?)?totals?|{TOTAL_WORD.pattern}):?")


def refuse_repeated_header(reader: "Reader", table: dict[str, Any]) -> None:
    """A row in which every cell is a column's name, in whatever order or letter case."""
    named = [column for name, column in table.items() if not name.startswith("Unnamed: ")]
    if not (named and reader.request.options.header and all(map(arrow.is_text, table.values()))):
        return
    header = pa.array([name.lower() for name in table if not cells.NUMBER.fullmatch(name)], pa.string())

    def is_name(text: Any) -> Any:
        return pc.is_in(pc.utf8_lower(pc.utf8_trim(text, " \ufeff")), header)

    named.sort(key=arrow.repeats, reverse=True)  # a column of few values is the quickest to clear
    if not all(pc.any(is_name(arrow.distinct(column)[0])).as_py() for column in named):
        return
    repeated = reduce(pc.and_, (is_name(arrow.as_text(column)) for column in named))
    if pc.any(repeated).as_py():
        raise reader.error(
            "the header is repeated here, as when files are pasted together. Remove this line, or put the "
            "files in a folder and name the folder.",
            reader.place(arrow.first(repeated)),
        )


def refuse_totals(reader: "Reader", table: dict[str, Any]) -> None:
    """A row near either end that starts with a word such as Total, unless that is one category among others."""
    rows = [*zip(*reader.head.values(), strict=False), *reader.last_rows()]
    if not TOTAL_WORD.search(" ".join(str(row[0] or row) for row in rows if row).lower()):
        return
    starts = {
        next(((name, str(cell)) for name, cell in zip(reader.names, row, strict=False) if cell != ""), ("", ""))
        for row in rows
    }
    for name, word in sorted(start for start in starts if TOTAL.fullmatch(fold(start[1]))):
        if (place := _totals_row(reader, table, name, word)) is not None:
            raise reader.error(
                f"this is a totals row ({quote(word)}), not a prediction. Remove it.", reader.place(place)
            )


def _totals_row(reader: "Reader", table: dict[str, Any], name: str, word: str) -> int | None:
    others = [text for text in reader.head[name] if text and not TOTAL.fullmatch(fold(text))]
    if not others or any(word in texts for other, texts in reader.head.items() if other != name):
        return None
    column = pc.utf8_trim_whitespace(arrow.as_text(reader.columns([name])[0]))
    rows = np.flatnonzero(arrow.to_numpy(pc.equal(column, word.strip()).fill_null(False))).tolist()
    if not rows:
        return None
    row: int = rows[0]
    among_numbers = all(cells.as_number(text, ".") is not None for text in others)
    unique = len(rows) == 1 and ("total" in fold(word) or len(set(others)) == len(others))
    closing = unique and row >= len(column) - TAIL_ROWS and len(word.split()) < 3
    if among_numbers or (closing and not _holds_labels(reader, table, name, row)):
        return row
    return row if any(_adds_up(values[: row + 1], reader.decimal) for values in table.values()) else None


def _holds_labels(reader: "Reader", table: dict[str, Any], first: str, row: int) -> bool:
    """Whether the rest of a row is words that other rows have too, as a total's would not be."""
    rest = {name: column[row].as_py() for name, column in table.items() if name != first}
    return bool(rest) and all(
        isinstance(cell, str) and cells.as_number(cell, ".") is None and reader.head[name].count(tidy(cell)) > 1
        for name, cell in rest.items()
    )


def _adds_up(column: Any, decimal: str | None) -> bool:
    try:
        return ends_in_sum(arrow.to_numpy(numbers(column, decimal)), 1e-3)
    except cells.CellError:
        return False
