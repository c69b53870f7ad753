"""The fast way through separated text: Arrow's parser, for files on which it and the csv module must agree."""

import re
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import partial, reduce
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from reporter.core.arrays import Array, blocks, each
from reporter.data.values import arrow
from reporter.data.values.cells import NULL_WORDS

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
        if separator == " " and re.search(rb"[ \r\n] ", tail) and not _occurrences(QUOTE, self.data):  # aligned columns
            padding = self.data == SPACE
            padding[1:] &= self.data[:-1] <= SPACE
            self.data = self.data[~padding]
        self.stretches, self.quotes = self._cut()

    def read(self, names: Sequence[str], numeric: Collection[str]) -> list[Any]:
        """The columns, with nulls for empty cells. Those in `numeric` are floats if they all can be."""
        table = self._parse(names, numeric)
        if self.quotes and not (self._has_plain_quotes(len(table)) or self._is_well_quoted(len(table))):
            raise Irregular
        columns = [arrow.with_nulls(table[name]) for name in names]
        if all(pc.any(_is_blank(column)).as_py() for column in sorted(columns, key=arrow.is_text)):
            blank = reduce(pc.and_, map(_is_blank, columns))
            if pc.any(blank).as_py():
                keep = self._filled_rows(arrow.single(blank))
                columns = [column.filter(keep) for column in columns]
        return columns

    def _cut(self) -> tuple[list[Array], int]:
        """The text in stretches that end at a line end outside quotes, and the number of quotes. A thread for each
        stretch is faster than Arrow's own threads, which hand every block from core to core."""
        starts = [
            part.start + int(ends[0]) + 1
            for part in blocks(len(self.data) - 1, STRETCH)[1:]
            if len(ends := np.flatnonzero(self.data[:-1][part][:4096] == self.line_end))
        ]
        quotes = np.cumsum(each(partial(_occurrences, QUOTE), np.split(self.data, starts), len(self.data)))
        outside = [start for start, before in zip(starts, quotes, strict=False) if before % 2 == 0]
        return np.split(self.data, outside), int(quotes[-1])

    def _parse(self, names: Sequence[str], numeric: Collection[str] = ()) -> Any:
        options = (
            pyarrow.csv.ReadOptions(column_names=self.header, block_size=1 << 20, use_threads=False),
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
            buffers = list(map(pa.py_buffer, self.stretches))
            tables = each(lambda text: pyarrow.csv.read_csv(text, *options), buffers, len(self.data))
            return pa.concat_tables(tables)
        if not numeric:
            raise Irregular
        return self._parse(names)

    def _filled_rows(self, blank: Any) -> Any:
        """A row that is blank in the columns read is empty only if it is so in all of them."""
        if len(self.header) == 1:
            raise Irregular
        suspects = self._parse(self.header).filter(blank)
        empty = reduce(pc.and_, (_is_blank(arrow.with_nulls(column)) for column in suspects.columns))
        return pc.invert(pc.replace_with_mask(blank, blank, arrow.single(empty)))

    def _count(self, byte: int) -> int:
        return sum(each(partial(_occurrences, byte), self.stretches, len(self.data)))

    def _has_plain_quotes(self, rows: int) -> bool:
        """No quote has swallowed a line or is left open, and none follows a space, which Arrow would not skip."""
        if self.quotes % 2 or self._count(self.line_end) >= rows + (len(self.header) == 1):
            return False
        return not any(each(_has_quote_after_space, self.stretches, len(self.data)))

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


def _occurrences(byte: int, data: Array) -> int:
    return sum(int(np.count_nonzero(data[part] == byte)) for part in blocks(len(data), SCAN))


def _has_quote_after_space(data: Array) -> bool:
    before, after = data[:-1], data[1:]
    return any(((before[part] == SPACE) & (after[part] == QUOTE)).any() for part in blocks(len(after), SCAN))


def _is_blank(column: Any) -> Any:
    return pc.ascii_is_space(column).fill_null(True) if arrow.is_text(column) else column.is_null()
