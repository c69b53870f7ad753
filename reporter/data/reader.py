"""The contract that every file format meets, and the checks that all of them share."""

import re
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc

from reporter.config import Read
from reporter.data import cells
from reporter.errors import InputError
from reporter.text import fold, quote, tidy

HEAD_ROWS = 200
TOTAL = re.compile(
    r"((grand|sub) ?)?(totals?|totale?|totaal|sum|summe|somme|gesamt|average|avg|mean|合计|合計|итого):?"
)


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
        self.decimal: str | None = request.options.decimal

    @abstractmethod
    def columns(self, names: Sequence[str], numeric: Collection[str] = (), rows: int | None = None) -> list[Any]:
        """Arrow columns, of at most `rows` rows. Those in `numeric` may come as floats instead of text."""

    def place(self, row: int) -> str:
        """Where a row is, in the format's own terms."""
        return f"row {row + 1}"

    def last_row(self) -> Sequence[Any]:
        """The last row's cells, in formats where people append totals."""
        return []

    def error(self, problem: str, place: str = "") -> InputError:
        return InputError(f"{self.request.name}{place and ', '}{place}: {problem}")

    def set_names(self, header: Sequence[Any], place: str = "") -> None:
        """Columns without a name get one from their position."""
        self.names = [tidy(str(name)) or f"Unnamed: {index}" for index, name in enumerate(header)]
        for name, times in Counter(self.names).items():
            if times > 1:
                raise self.error(f"the column name {quote(name)} is used {times} times. Rename or remove one.", place)

    @cached_property
    def head(self) -> dict[str, list[str]]:
        """The first rows of each column, as labels."""
        columns = self.columns(self.names, rows=HEAD_ROWS)
        return {
            name: []
            if pa.types.is_nested(column.type)
            else [tidy(text or "") for text in cells.as_text(column).to_pylist()]
            for name, column in zip(self.names, columns, strict=True)
        }

    def repeats(self, name: str) -> bool:
        """Whether a column starts with few distinct values, as labels do."""
        return len(set(self.head.get(name, ()))) <= HEAD_ROWS / 4

    def read(self, names: Sequence[str], numeric: Collection[str] = ()) -> dict[str, Any]:
        """The named columns, once the file is known to hold nothing but rows of data."""
        table = dict(zip(names, self.columns(names, numeric), strict=True))
        table |= {name: cells.coded(table[name]) for name in names if name not in numeric and self.repeats(name)}
        self._refuse_repeated_header(table)
        self._refuse_totals(len(table[names[0]]))
        return table

    def _refuse_repeated_header(self, table: dict[str, Any]) -> None:
        if not self.request.options.header or not all(map(cells.is_text, table.values())):
            return
        named = {name: column for name, column in table.items() if not name.startswith("Unnamed: ")}
        coded_first = sorted(named, key=lambda name: not pa.types.is_dictionary(named[name].type))
        if not named or not all(pc.any(_holds(cells.spellings(named[name]), name)).as_py() for name in coded_first):
            return
        repeats = reduce(pc.and_, (_holds(cells.as_text(column), name) for name, column in named.items()))
        if pc.any(repeats).as_py():
            raise self.error(
                "the header is repeated here, as when files are pasted together. Remove this line, or put the "
                "files in a folder and name the folder.",
                self.place(cells.first(repeats)),
            )

    def _refuse_totals(self, rows: int) -> None:
        """A last row that starts with a word such as Total, which no other row of that column has."""
        filled = ((name, str(cell)) for name, cell in zip(self.names, self.last_row(), strict=False) if cell != "")
        name, word = next(filled, ("", ""))
        if rows > 1 and TOTAL.fullmatch(fold(word)):
            column = cells.as_text(self.columns([name])[0])
            others = (values[: rows - 1] for values in self.head.values())
            if pc.sum(pc.equal(column, word)).as_py() == 1 and not any(tidy(word) in values for values in others):
                raise self.error(
                    f"this is a totals row ({quote(word)}), not a prediction. Remove it.", self.place(rows - 1)
                )


def _holds(column: Any, name: str) -> Any:
    return pc.equal(pc.utf8_trim(column, " \ufeff"), name)
