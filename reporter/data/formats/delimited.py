"""CSV, TSV, ARFF and other separated text."""

import re
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from functools import cached_property, reduce
from itertools import chain, islice, repeat, zip_longest
from typing import Any

import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from reporter.config.encoding import decode, encoding_of
from reporter.core.text import count, quote, tidy
from reporter.data.formats import quoting
from reporter.data.formats.decimals import late_mark
from reporter.data.formats.dialect import ARFF, SEPARATORS, find_dialect, last_line, lines_of, rows_of
from reporter.data.formats.grid import Row, width
from reporter.data.formats.reader import HEAD_ROWS, Reader, Request
from reporter.data.formats.strays import TAIL_ROWS
from reporter.data.values import arrow, cells

BLOCK = 1 << 20  # Arrow parses this many bytes at a time, and a row must fit in them


class Delimited(Reader):
    def __init__(self, data: bytes, request: Request) -> None:
        super().__init__(request)
        data = self._as_utf8(data)
        self.dialect = dialect = find_dialect(data, request)
        self.lone = width(dialect.header) == 1  # an empty line is then an empty cell
        self.body = quoting.standardised(self._below_header(data), dialect)
        self.first_rows = [row for _, row in islice(self._rows(), HEAD_ROWS)]
        widest = max(map(width, self.first_rows[:20]), default=1)
        self.size = max(width(dialect.header), min(widest, len(dialect.header)), 1)  # with unnamed columns in use
        self.set_names(dialect.header[: self.size], f"line {dialect.header_line}")
        sample = self.first_rows[: max(10, 600 // self.size)]
        self.decimal = self.decimal or cells.usual_mark(cell for row in sample for cell in row)
        self.notes.append(f"{SEPARATORS.get(dialect.separator, quote(dialect.separator))}-separated")
        if request.options.header and dialect.header_line > 1:
            self.notes.append(f"header on line {dialect.header_line}")

    def _as_utf8(self, data: bytes) -> bytes:
        name, stated = self.request.name, self.request.options.encoding
        encoding = stated or encoding_of(data) or ""
        if not stated and encoding in ("ascii", "utf-8"):
            return data
        if not (stated or encoding.lower().startswith("utf")):
            self.guessed_encoding = encoding
            _refuse_two_encodings(data, name)
        if encoding.lower() != "utf-8":
            self.notes.append(f"encoding {encoding}")
        return decode(data, name, encoding).encode()

    def _below_header(self, data: bytes) -> memoryview:
        """A view, since a copy of a large file takes as long as parsing it."""
        start = sum(len(line.encode()) for line in islice(lines_of(data), self.dialect.skip))
        if ARFF.match(data):
            data, start = re.sub(rb"(?m)^%.*", b"", data[start:]), 0
        if self.lone:  # Python's csv module can end its lines with \r\r\n on Windows
            data, start = data[start:].replace(b"\r\r\n", b"\n").rstrip().removesuffix(b"```").rstrip(), 0
        return memoryview(data)[start:]

    def _rows(self) -> Iterator[Row]:
        """With the lines counted from the first one below the header."""
        return rows_of(self.body, self.dialect.separator, 0, self.dialect.quote, blank=self.lone)

    @cached_property
    def head(self) -> dict[str, list[str]]:
        """Straight from the first rows, unless they may hold vectors of one entry."""
        if not self.first_rows or "[" in "".join(self.first_rows[0]):
            return super().head
        columns = chain(zip_longest(*self.first_rows, fillvalue=""), repeat([""]))
        return {
            name: list(map(str.strip if "".join(column).isascii() else tidy, column))
            for name, column in zip(self.names, columns, strict=False)
        }

    def read(self, names: Sequence[str], numeric: Collection[str], values: Collection[str]) -> dict[str, Any]:
        """The decimal mark is the one that the `values` prove, in their first rows or else in any."""
        hint, separator = self.decimal, self.dialect.separator
        proven = self.request.options.decimal or cells.usual_mark(t for n in values for t in self.head[n][:50])
        self.decimal = proven
        sure = proven or (separator == "," and hint != ",")  # or else 1.234 must stay text for now
        table = super().read(names, numeric if sure else (), values)
        self.decimal = proven or late_mark(self, table, values, separator, hint)
        return table

    def columns(self, names: Sequence[str], numeric: Collection[str] = (), rows: int | None = None) -> list[Any]:
        if rows is not None or not self.first_rows:
            first_rows, indices = self.first_rows[:rows], map(self.names.index, names)
            return [pa.array([row[at] if at < len(row) else "" for row in first_rows], pa.string()) for at in indices]
        size = max(self.size, len(self.first_rows[0]))
        for floats in (numeric, ()) if numeric else ((),):  # as text, a bad number can be shown with its line
            with suppress(pa.ArrowInvalid):
                table = self._parse(self.body, size, names, floats, BLOCK)
                if not self._is_square(table, names):
                    break
                if quoting.may_swallow_rows(self.body, self.dialect, len(table), self.size):
                    self._refuse_bad_rows()
                return [arrow.with_nulls(table[name]) for name in names]
        self._refuse_bad_rows()
        body = self.body if self.lone and size == 1 else memoryview(quoting.squared(self.body, self.dialect, self.size))
        table = self._parse(body, self.size, names, (), min(len(body) + 1, 1 << 30))
        return [arrow.with_nulls(table[name]) for name in names]

    def _parse(self, body: memoryview, size: int, names: Sequence[str], numeric: Collection[str], block: int) -> Any:
        """The named columns, and any past the header's last name, which a trailing separator makes."""
        dialect, spare = self.dialect, [f"\0{index}" for index in range(size - self.size)]
        return pyarrow.csv.read_csv(
            pa.py_buffer(body),
            pyarrow.csv.ReadOptions(column_names=self.names + spare, block_size=block, use_threads=len(body) > block),
            pyarrow.csv.ParseOptions(
                delimiter=dialect.separator,
                quote_char=dialect.quote,
                newlines_in_values=quoting.holds(body, dialect.quote.encode()),
                ignore_empty_lines=not self.lone,
            ),
            pyarrow.csv.ConvertOptions(
                include_columns=[*names, *spare],
                column_types={name: pa.float64() if name in numeric else pa.string() for name in [*names, *spare]},
                decimal_point=self.decimal or ".",
                null_values=["", *(dialect.missing or cells.NULL_SPELLINGS)],
                strings_can_be_null=bool(dialect.missing),
                quoted_strings_can_be_null=not dialect.missing,
                check_utf8=False,
            ),
        )

    def _is_square(self, table: Any, names: Sequence[str]) -> bool:
        """Whether no row has more cells than the header, and none can be empty."""
        if not all(pc.all(_is_blank(column)).as_py() for column in table.columns[len(names) :]):
            return False
        columns = sorted(table.columns[: len(names)], key=arrow.is_text)
        if self.lone or not all(pc.any(_is_blank(column)).as_py() for column in columns):
            return True
        return not pc.any(reduce(pc.and_, map(_is_blank, columns))).as_py()

    def _refuse_bad_rows(self) -> None:
        lines = list(lines_of(self.body))
        for line, row in self._rows():
            end = last_line((line, row)) if self.dialect.quote in lines[line - 1] else line
            may_be_open = end > line or line == len(lines)
            if may_be_open and quoting.has_stray_quote(lines[line - 1 : end], self.dialect, self.first_rows):
                raise self.error(
                    "a quote opens here and does not close within its cell. The file may be cut off; if the quote is "
                    "part of the text, write the file with quoting.",
                    f"line {self.dialect.skip + line}",
                )
            if row and (len(row) < self.size or width(row) > len(self.dialect.header)):
                cause = "The file may be cut off" if len(row) < self.size else "A separator inside a value needs quotes"
                raise self.error(
                    f"this row has {count(len(row), 'cell')} (from {quote(row[0])}) and the header has "
                    f"{self.size}. {cause}; correct or remove the line.",
                    f"line {self.dialect.skip + line}",
                )

    def place(self, row: int) -> str:
        return f"line {self.dialect.skip + next(islice(self._rows(), row, None))[0]}"

    def last_rows(self) -> Sequence[Sequence[str]]:
        filled = bytes(self.body[-20_000:]).rstrip(b' "\r\n' + self.dialect.separator.encode())
        lines = filled.decode(errors="ignore").splitlines()[-TAIL_ROWS:]
        return [[cell.strip(' "') for cell in line.split(self.dialect.separator)] for line in lines]


def _refuse_two_encodings(data: bytes, name: str) -> None:
    """A UTF-8 file to which a Windows program has added rows would spell each accented label in two ways."""
    accented = re.search(rb"[\x80-\xff][^\r\n]*", data)
    if accented and "\ufffd" not in accented[0].decode(errors="replace"):
        decode(data, name, "utf-8")


def _is_blank(column: Any) -> Any:
    return pc.utf8_is_space(arrow.with_nulls(column)).fill_null(True) if arrow.is_text(column) else column.is_null()
