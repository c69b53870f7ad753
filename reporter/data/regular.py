"""The fast way through separated text: Arrow's parser, for files on which it and the csv module must agree."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import reduce
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from reporter.arrays import Array, blocks, each
from reporter.data import arrow
from reporter.data.cells import NULL_WORDS

QUOTE, SPACE = b'" '
MISSING = ["", *NULL_WORDS, *map(str.upper, NULL_WORDS), *map(str.title, NULL_WORDS)]
SCAN, STRETCH = 1 << 19, 1 << 22  # bytes


class Irregular(Exception):
    """The text needs a closer look, row by row."""


class RegularText:
    """The text below a header, with a cell in every row for each name. Unless `checked`, it may be invalid UTF-8."""

    def __init__(self, body: memoryview, header: list[str], separator: str, decimal: str, checked: bool) -> None:
        self.header, self.separator, self.decimal, self.checked = header, separator, decimal, checked
        tail = body[-SCAN:].tobytes()
        filled = len(tail.rstrip(separator.encode() + b" \r\n"))
        if not filled or tail[:filled].endswith(b"```") or not separator.isascii():
            raise Irregular
        spare = re.split(rb"[\r\n]", tail[filled:], maxsplit=1)[0]
        if len(header) > 1:  # the empty rows that spreadsheets leave at the end
            body = body[: len(body) - len(tail) + filled + len(spare)]
        self.data = np.frombuffer(body, np.uint8)
        self.line_end = ord("\n" if b"\n" in tail else "\r")
        self.quotes = self._count(QUOTE)
        if separator == " " and not self.quotes and re.search(rb"[ \r\n] ", tail):  # columns aligned with spaces
            padding = self.data == SPACE
            padding[1:] &= self.data[:-1] <= SPACE
            self.data = self.data[~padding]

    def read(self, names: Sequence[str], numeric: Collection[str]) -> list[Any]:
        """The columns, with nulls for empty cells. Those in `numeric` are floats if they all can be."""
        table = self._parse(names, numeric)
        if self.quotes and not (self._has_plain_quotes(len(table)) or self._is_well_quoted(len(table))):
            raise Irregular
        columns = [_with_nulls(table[name]) for name in names]
        if all(pc.any(_is_blank(column)).as_py() for column in sorted(columns, key=arrow.is_text)):
            blank = reduce(pc.and_, map(_is_blank, columns))
            if pc.any(blank).as_py():
                keep = self._filled_rows(arrow.single(blank))
                columns = [column.filter(keep) for column in columns]
        return columns

    def _stretches(self) -> list[Array]:
        """Text without quotes, cut at line ends. A thread for each is faster than Arrow's own, which share the work
        on every block."""
        starts = [0]
        for part in [] if self.quotes else blocks(len(self.data), STRETCH)[1:]:
            if len(ends := np.flatnonzero(self.data[part][:4096] == self.line_end)):
                starts.append(part.start + int(ends[0]))
        return np.split(self.data, starts[1:])

    def _parse(self, names: Sequence[str], numeric: Collection[str] = ()) -> Any:
        stretches = self._stretches()
        options = (
            pyarrow.csv.ReadOptions(column_names=self.header, block_size=1 << 20, use_threads=len(stretches) == 1),
            pyarrow.csv.ParseOptions(delimiter=self.separator, newlines_in_values=bool(self.quotes)),
            pyarrow.csv.ConvertOptions(
                include_columns=names,
                column_types={name: pa.float64() if name in numeric else pa.string() for name in names},
                decimal_point=self.decimal,
                null_values=MISSING,
                check_utf8=not self.checked,
            ),
        )
        with suppress(pa.ArrowInvalid, pa.ArrowKeyError):
            tables = each(lambda text: pyarrow.csv.read_csv(pa.py_buffer(text), *options), stretches, len(self.data))
            return pa.concat_tables(tables)
        if not numeric:
            raise Irregular
        return self._parse(names)

    def _filled_rows(self, blank: Any) -> Any:
        """A row that is blank in the columns read is empty only if it is so in all of them."""
        if len(self.header) == 1:
            raise Irregular
        suspects = self._parse(self.header).filter(blank)
        empty = reduce(pc.and_, (_is_blank(_with_nulls(column)) for column in suspects.columns))
        return pc.invert(pc.replace_with_mask(blank, blank, arrow.single(empty)))

    def _count(self, byte: int) -> int:
        def in_stretch(stretch: slice) -> int:
            data = self.data[stretch]
            return sum(int(np.count_nonzero(data[part] == byte)) for part in blocks(len(data), SCAN))

        return sum(each(in_stretch, blocks(len(self.data), STRETCH), len(self.data)))

    def _has_plain_quotes(self, rows: int) -> bool:
        """No quote has swallowed a line or is left open, and none follows a space, which Arrow would not skip."""
        if self.quotes % 2 or self._count(self.line_end) >= rows + (len(self.header) == 1):
            return False
        before, after = self.data[:-1], self.data[1:]
        return not any(((before[part] == SPACE) & (after[part] == QUOTE)).any() for part in blocks(len(after), SCAN))

    def _is_well_quoted(self, rows: int) -> bool:
        """Every quote opens a cell, closes it or is doubled. Tab-separated text often has no quoting, so there a
        tab within quotes may be a row that two stray quotes have swallowed."""
        if self.quotes % 2 or (self.separator == "\t" and self._count(ord("\t")) != rows * (len(self.header) - 1)):
            return False
        edge: Array = np.isin(np.arange(256), list(f'"\r\n{self.separator}'.encode()))
        seen = 0
        for part in blocks(len(self.data), SCAN):
            places = np.flatnonzero(self.data[part] == QUOTE) + part.start
            outside = np.concatenate([places[seen % 2 :: 2] - 1, places[1 - seen % 2 :: 2] + 1])
            if not edge.take(self.data.take(outside, mode="clip")).all():
                return False
            seen += len(places)
        return True


def _with_nulls(column: Any) -> Any:
    if arrow.is_text(column) and pc.min(lengths := pc.binary_length(column)).as_py() == 0:
        return pc.if_else(pc.equal(lengths, 0), None, column)
    return column


def _is_blank(column: Any) -> Any:
    return pc.ascii_is_space(column).fill_null(True) if arrow.is_text(column) else column.is_null()
