"""The contract that every file format meets."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import pyarrow as pa

from reporter.config.keys import Read
from reporter.core.text import quote, tidy
from reporter.data.formats.strays import refuse_repeated_header, refuse_totals
from reporter.data.values import arrow
from reporter.errors import InputError

HEAD_ROWS = 200
EMPTY = "the file is empty. Check the job that wrote it."


@dataclass(frozen=True)
class Request:
    """What a reader is told about a file."""

    name: str
    options: Read
    is_known: Callable[[str], bool]  # whether a text is a likely column name; this finds the header

    def error(self, problem: str, place: str = "") -> InputError:
        return InputError(f"{self.name}, {place}: {problem}" if place else f"{self.name}: {problem}")


class Reader(ABC):
    """One file. `names` are its columns, and `head` its first rows."""

    def __init__(self, request: Request) -> None:
        self.request = request
        self.notes: list[str] = []
        self.names: list[str] = []
        self.roles: Mapping[str, Sequence[str]] = {}  # the columns whose role the format itself states
        self.brief: set[str] = set()  # columns of prose, which may come shortened to save memory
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
        return self.request.error(problem, place)

    def set_names(self, header: Sequence[Any], place: str = "") -> None:
        """Columns without a name get one from their position."""
        self.names = [tidy(str(name)) or f"Unnamed: {index}" for index, name in enumerate(header)]
        for name, times in Counter(self.names).items():
            if times > 1:
                raise self.error(f"the column name {quote(name)} is used {times} times. Rename or remove one.", place)

    def set_nested_names(self, paths: Sequence[Sequence[Any]]) -> None:
        """The keys within records can be any text, so two that read the same are numbered and not refused."""
        self.set_names([path[0] for path in paths if len(path) == 1])
        names = [tidy(".".join(map(str, path))) for path in paths]
        times = Counter(names)
        self.set_names([f"{name} ({at + 1})" if name and times[name] > 1 else name for at, name in enumerate(names)])

    @cached_property
    def head(self) -> dict[str, list[str]]:
        """The first rows of each column, as text. A column of lists has none."""
        head = {}
        for name, column in zip(self.names, self.columns(self.names, rows=HEAD_ROWS), strict=True):
            column = arrow.unwrapped(column) if self.request.is_known(name) else column
            texts = [] if pa.types.is_nested(column.type) else arrow.as_text(column).to_pylist()
            head[name] = [tidy(text) if text else "" for text in texts]
        return head

    def read(self, names: Sequence[str], numeric: Collection[str], values: Collection[str]) -> dict[str, Any]:
        """The named columns, once the file is known to hold nothing but rows of data. `values` are those of the
        actual values, the predictions and the weights."""
        table = dict(zip(names, self.columns(names, numeric), strict=True))
        table |= {name: arrow.unwrapped(table[name]) for name in values}
        refuse_repeated_header(self, table)
        refuse_totals(self, table)
        return table


class Columns(Reader):
    """Arrow columns that are already in memory."""

    def __init__(self, table: Mapping[str, Any], request: Request) -> None:
        super().__init__(request)
        self.set_names(list(table))
        self.table = dict(zip(self.names, table.values(), strict=True))

    def columns(self, names: Sequence[str], numeric: Collection[str] = (), rows: int | None = None) -> list[Any]:
        return [self.table[name][:rows] for name in names]
