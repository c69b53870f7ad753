"""The contract that every file format meets, and the checks that all of them share."""

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from reporter.config.keys import Read
from reporter.core.text import fold, quote, tidy
from reporter.data.values import arrow, cells
from reporter.data.values.numbers import ends_in_sum, numbers
from reporter.errors import InputError

HEAD_ROWS, TAIL_ROWS = 200, 10
TOTAL = re.compile(r"(.* |sub-?)?totals?:?|(totale|totaal|sum|summe|somme|gesamt|average|avg|mean|合计|合計|итого):?")


@dataclass(frozen=True)
class Request:
    """What a reader is told about a file."""

    name: str
    options: Read
    is_known: Callable[[str], bool]  # whether a text is a likely column name; this finds the header


class Reader(ABC):
    """One file. `names` are its columns, and `head` its first rows."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self.notes: list[str] = []
        self.names: list[str] = []
        self.guessed_encoding: str | None = None  # unless it is one of Unicode's, which are certain
        self.decimal: str | None = request.options.decimal

    @abstractmethod
    def columns(self, names: Sequence[str], numeric: Collection[str] = (), rows: int | None = None) -> list[Any]:
        """Arrow columns, of at most `rows` rows. Those in `numeric` may come as floats instead of text."""

    def place(self, row: int) -> str:
        """Where a row is, in the format's own terms."""
        return f"row {row + 1}"

    def last_rows(self) -> Sequence[Sequence[Any]]:
        """The last few rows, in formats where people append totals."""
        return []

    def error(self, problem: str, place: str = "") -> InputError:
        return InputError(f"{self.request.name}{place and ', '}{place}: {problem}")

    def set_names(self, header: Sequence[Any], place: str = "") -> None:
        """Columns without a name get one from their position."""
        self.names = [tidy(str(name)) or f"Unnamed: {index}" for index, name in enumerate(header)]
        for name, times in Counter(self.names).items():
            if times > 1:
                raise self.error(f"the column name {quote(name)} is used {times} times. Rename or remove one.", place)

    def set_nested_names(self, outer: Sequence[Any], leaves: Sequence[Any]) -> None:
        """The keys within records can be any text, so two that read the same are numbered and not refused."""
        self.set_names(outer)
        names = [tidy(str(name)) for name in leaves]
        times = Counter(names)
        self.set_names([f"{name} ({at + 1})" if name and times[name] > 1 else name for at, name in enumerate(names)])

    @cached_property
    def head(self) -> dict[str, list[str]]:
        """The first rows of each column, as text. A column of lists has none."""
        head = {}
        for name, column in zip(self.names, self.columns(self.names, rows=HEAD_ROWS), strict=True):
            column = arrow.unwrapped(column) if self.request.is_known(name) else column
            texts = [] if pa.types.is_nested(column.type) else arrow.as_text(column).to_pylist()
            head[name] = [tidy(text or "") for text in texts]
        return head

    def read(self, names: Sequence[str], numeric: Collection[str], values: Collection[str]) -> dict[str, Any]:
        """The named columns, once the file is known to hold nothing but rows of data. `values` are those of the
        actual values, the predictions and the weights."""
        table = dict(zip(names, self.columns(names, numeric), strict=True))
        table |= {name: arrow.unwrapped(table[name]) for name in values}
        self._refuse_repeated_header(table)
        self._refuse_totals(table)
        return table

    def _refuse_repeated_header(self, table: dict[str, Any]) -> None:
        """A row in which every cell is a column's name, in whatever order or letter case."""
        if not self.request.options.header or not all(map(arrow.is_text, table.values())):
            return
        header = [name.lower() for name in table if not cells.NUMBER.fullmatch(name)]

        def is_name(text: Any) -> Any:
            return pc.is_in(pc.utf8_lower(pc.utf8_trim(text, " \ufeff")), pa.array(header, pa.string()))

        named = [column for name, column in table.items() if not name.startswith("Unnamed: ")]
        named.sort(key=arrow.repeats, reverse=True)  # a column of few values is the quickest to clear
        if not named or not all(_has_letters_for(column, header) for column in named):
            return
        if not all(pc.any(is_name(arrow.distinct(column)[0])).as_py() for column in named):
            return
        repeats = reduce(pc.and_, (is_name(arrow.as_text(column)) for column in named))
        if pc.any(repeats).as_py():
            raise self.error(
                "the header is repeated here, as when files are pasted together. Remove this line, or put the "
                "files in a folder and name the folder.",
                self.place(arrow.first(repeats)),
            )

    def _refuse_totals(self, table: dict[str, Any]) -> None:
        """A row near either end that starts with a word such as Total, unless that is one category among others."""
        starts = set()
        for row in [*zip(*self.head.values(), strict=False), *self.last_rows()]:
            filled = ((name, str(cell)) for name, cell in zip(self.names, row, strict=False) if cell != "")
            starts.add(next(filled, ("", "")))
        for name, word in sorted(start for start in starts if TOTAL.fullmatch(fold(start[1]))):
            column = pc.utf8_trim_whitespace(arrow.as_text(self.columns([name])[0]))
            rows = np.flatnonzero(arrow.to_numpy(pc.equal(column, word.strip()).fill_null(False)))
            others = [text for text in self.head[name] if text and not TOTAL.fullmatch(fold(text))]
            is_label = any(word in texts for other, texts in self.head.items() if other != name)
            if not len(rows) or not others or is_label:
                continue
            numbered = all(cells.as_number(text, ".") is not None for text in others)
            unique = len(rows) == 1 and ("total" in fold(word) or len(set(others)) == len(others))
            closing = unique and rows[0] >= len(column) - TAIL_ROWS and len(word.split()) < 3
            closing = closing and not self._holds_labels(table, name, int(rows[0]))
            if numbered or closing or any(self._adds_up(values[: rows[0] + 1]) for values in table.values()):
                raise self.error(
                    f"this is a totals row ({quote(word)}), not a prediction. Remove it.", self.place(int(rows[0]))
                )

    def _holds_labels(self, table: dict[str, Any], first: str, row: int) -> bool:
        """Whether the rest of a row is words that other rows have too, as a total's would not be."""
        rest = {name: column[row].as_py() for name, column in table.items() if name != first}
        return bool(rest) and all(
            isinstance(cell, str) and cells.as_number(cell, ".") is None and self.head[name].count(tidy(cell)) > 1
            for name, cell in rest.items()
        )

    def _adds_up(self, column: Any) -> bool:
        try:
            return ends_in_sum(arrow.to_numpy(numbers(column, self.decimal)), 1e-3)
        except cells.CellError:
            return False


def _has_letters_for(column: Any, words: list[str]) -> bool:
    """Whether a column's text has the ASCII characters of any of the words, in either case."""
    if column.type != pa.string():
        return True
    text = b"".join(arrow.text_bytes(chunk)[0].data for chunk in arrow.chunks(column))
    return any(all(ord(c) in text or ord(c.upper()) in text for c in set(word) if c.isascii()) for word in words)
